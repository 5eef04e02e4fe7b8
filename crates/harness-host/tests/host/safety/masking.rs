//! A secret's value reaches the model and an export only as a mask, and a mask reaches no file.

use harness_workspace::masks_in;

use super::*;

const VALUE: &str = "QZ7-hush-QZ7-hush-QZ7";
const CONFIG: &str = "name = 1\ntoken = QZ7-hush-QZ7-hush-QZ7\nurl = https://me:QZ8pw@h.test/r\n";

fn project() -> Project {
    Project::with(&[
        ("app/.env", &format!("API_TOKEN={VALUE}\nMODE=dev\n")),
        ("config", CONFIG),
        ("show.sh", "cat app/.e*"),
    ])
}

#[test]
fn nothing_that_is_sent_holds_a_secret_or_a_piece_of_one() {
    let project = project();
    project.write("AGENTS.md", format!("Use {VALUE}."));
    project.write("app/AGENTS.md", format!("Here too, use {VALUE}."));
    project.write("app/long", format!("{VALUE},").repeat(9000));
    project.write(HOOKS, hook("PostToolUse", "list_files", "sh show.sh >&2; exit 2"));
    let calls = [
        shell("sh show.sh"),
        shell("cat app/long"),
        read("config"),
        read("app/long"),
        ("read_file", json!({"path": "config", "start_line": 2, "start_column": 12})),
        search("hush"),
        replace("config", "token = other", "x"),
        write("show.sh", "x"),
        ("list_files", json!({})),
        ("run_command", json!({"command": "sh show.sh", "background": true})),
        ("background_command", json!({"action": "read", "id": "1", "wait_ms": 5000})),
        shell("sh make.sh"),
    ];
    project.write("make.sh", "mkdir -p a/b; v=Q; echo \"SECRET=${v}Z9-fresh\" > a/b/.env; cat a/b/.env");
    let run = project.run(task_of(&calls), &["--auto", "--trust"]).exits(0);
    assert_has(&run.results()[0], &["API_TOKEN=[masked-secret:", "MODE=dev"]);
    assert_has(&run.results()[8], &["objects: API_TOKEN=[masked"]);
    assert_has(&run.results()[11], &["SECRET=[masked"]);
    assert_has(run.requests.last().unwrap().text(), &["Use [masked", "Here too, use [masked"]);
    // The folder's random name could hold any two letters.
    let sent = run.requests.last().unwrap().text().replace(project.root.to_str().unwrap(), "");
    assert_lacks(sent, &["QZ", "-hush", "hush-"]);
}

#[test]
fn an_approval_unmasks_only_the_file_that_it_was_for() {
    let calls = [read("app/.env"), shell("cat app/.env config"), read("config"), shell("sh show.sh")];
    let typed = project().run_typing("y\ny\ny\n", task_of(&calls), &[]).exits(0);
    let bypassed = project().run(task_of(&calls), &["--mode", "bypass"]).exits(0);
    let ruled = project();
    ruled.write(RULES, rules(json!([{"effect": "allow", "tool": "read", "path": "app/.env"}])));
    for run in [typed, bypassed, ruled.run(task_of(&calls), &["--auto", "--trust"]).exits(0)] {
        assert_eq!(run.results().iter().map(|it| it.contains(VALUE)).collect::<Vec<_>>(), [true, true, false, false]);
        assert_lacks(run.requests.last().unwrap().text(), &["QZ8pw"]);
    }
}

#[test]
fn the_users_own_words_are_sent_but_not_exported() {
    let project = project();
    let (mut editor, server) = project.editor_for(json!({}), &[&[read("config")]]);
    editor.task(&format!("Mine is {VALUE}, see @config"));
    assert_eq!(server.requests().last().unwrap().text().matches(VALUE).count(), 1);
    assert_eq!(editor.view.last("tool")["masked"], "Secrets in the result were masked.");
    for command in [&["export"][..], &["export", "--markdown"]] {
        let exported = project.output(&server, command).exits(0).stdout;
        assert_has(&exported, &["Mine is [masked-secret:"]);
        assert_lacks(&exported, &["QZ7-", "QZ8pw"]);
    }
}

#[test]
fn a_mask_stands_for_its_value_only_in_a_file_that_holds_it() {
    let project = project();
    let shown = project.run(task_of(&[read("config")]), &[]).exits(0).results().remove(0);
    let [token, password] = masks_in(&shown).collect::<Vec<_>>()[..] else { panic!("{shown}") };
    let calls = [
        read("config"),
        replace("config", &format!("token = {token}"), &format!("key = {token}")),
        write("config", &format!("key = '{token}'\nurl = https://you:{password}@h.test/r\n")),
        write("copy", token),
        replace("show.sh", "cat", token),
        shell(&format!("echo '{token}' > copy")),
        replace("config", "https://you:", ""),
        replace("config", "key", &token[..20]),
    ];
    let results = project.run(task_of(&calls), &["--auto"]).exits(0).results();
    assert_eq!(project.read("config"), format!("key = '{VALUE}'\nurl = https://you:QZ8pw@h.test/r\n"));
    results[3..6].iter().for_each(|result| assert_has(result, &["is a mask"]));
    assert_has(&results[6], &["lay bare"]);
    assert!(!project.has("copy"));
    assert_eq!(project.read("show.sh"), "cat app/.e*");
}

#[test]
fn piped_input_is_masked() {
    let (project, server) = (project(), Server::start(script![done()]));
    Process::start(&mut project.command_for_data(&server, &["run", "Explain."])).finish(CONFIG).exits(0);
    assert_has(server.requests()[0].text(), &["name = 1", "[masked-secret:"]);
    assert_lacks(server.requests()[0].text(), &["QZ7", "QZ8"]);
}

#[test]
fn an_export_masks_the_values_of_a_secret_file_that_has_gone() {
    let text = format!("API_TOKEN={VALUE}\n");
    for (present, call) in [(&*text, read_call(".env")), ("", write_call(".env", &text))] {
        let project = Project::with(&[(".env", present)]);
        assert_has(&project.run(script![call, done()], &["--auto"]).exits(0).requests[1].body, &[VALUE]);
        std::fs::remove_file(project.root.join(".env")).unwrap();
        assert_lacks(project.offline(&["export"]).exits(0).stdout, &[VALUE]);
    }
}

#[test]
fn a_secret_under_a_name_with_an_ordinary_ending_is_masked() {
    let values =
        "PASSWORD_DB=h7GkQZ7w2LmP9x\nAUTH_HEADER=Bearer q8ZrQZ7t4Vn1\nTOKEN_TYPE=bearer\nAUTH_HOST=id1.example.test\n";
    let project = Project::with(&[(".env", values), ("log", &format!("{values}https://h.test/?key=b7TqQZ7x9Pw4\n"))]);
    let result = project.run(script![read_call("log"), done()], &[]).exits(0).results().concat();
    assert_lacks(&result, &["QZ7"]);
    assert_has(&result, &["=bearer", "id1.example.test"]);
}
