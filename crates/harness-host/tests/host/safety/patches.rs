//! `apply_patch`: one card, all files or none, and every rule and hook of the single-file tools.

use super::Fate::{Asks, Refused, Runs};
use super::*;

const FILES: [(&str, &str); 3] = [("a", "one\r\ntwo\r\n"), ("old", "gone\n"), ("from", "x\ny\n")];
const UPDATE: &str = "*** Update File: a\n@@\n one\n-two\n+2";
const ADD: &str = "*** Add File: new/b\n+new";
const DELETE: &str = "*** Delete File: old";
const MOVE: &str = "*** Update File: from\n*** Move to: new/to\n-y\n+z";

fn text_of(sections: &[&str]) -> String {
    format!("*** Begin Patch\n{}\n*** End Patch", sections.join("\n"))
}

fn patch(sections: &[&str]) -> Call {
    ("apply_patch", json!({"input": text_of(sections)}))
}

#[track_caller]
fn assert_untouched(project: &Project) {
    FILES.iter().for_each(|(path, text)| assert_eq!(project.read(path), *text));
    assert!(!project.has("new"));
}

#[track_caller]
fn assert_patched(project: &Project) {
    assert_eq!(["a", "new/b", "new/to"].map(|path| project.read(path)), ["one\r\n2\r\n", "new\n", "x\nz\n"]);
    assert!(!project.has("old") && !project.has("from"));
}

#[test]
fn one_card_covers_every_file_and_one_revert_takes_all_back() {
    let (project, all) = (Project::with(&FILES), patch(&[UPDATE, ADD, DELETE, MOVE]));
    let (mut editor, _server) = project.editor_for(json!({}), &[&[all.clone(), all]]);
    editor.send("Go.");
    editor.reject();
    let card = editor.question();
    assert_untouched(&project);
    assert_eq!([&card["title"], &card["subject"]], ["Patch", "a, new/b, old, from"]);
    assert_eq!(card["approval"]["proposal"]["edits"].as_array().unwrap().len(), 5);
    let part = json!({"approval": card["approval"]["id"], "decision": {"kind": "approveHunks", "hunks": [0]}});
    assert_has(editor.refusal("approval/answer", part), &["together or not at all"]);
    editor.approve();
    editor.settle();
    assert_patched(&project);
    assert_eq!(editor.view.last("tool")["changes"].as_array().unwrap().len(), 5);
    editor.undo(&item_target(&card));
    assert_untouched(&project);
}

#[test]
fn a_here_document_is_a_patch_in_the_terminal() {
    let project = Project::with(&FILES);
    let line = format!("apply_patch <<'END'\n{}\nEND", text_of(&[UPDATE, ADD, DELETE, MOVE]));
    let run = project.run_typing("y\n", task_of(&[shell(&line)]), &[]).exits(0);
    assert_has(&run.stderr, &["+2", "new/to", "Apply all of them?"]);
    assert_patched(&project);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_untouched(&project);
    project.write("sub/a", "one\ntwo\n");
    let line = format!("cd sub && apply_patch <<END\n{}\nEND", text_of(&[UPDATE]));
    project.expect_fates(&["--mode=accept_edits"], &[(shell(&line), Runs), (patch(&[ADD, DELETE]), Asks)]);
    assert_eq!(project.read("sub/a"), "one\n2\n");
}

#[cfg(unix)]
#[test]
fn a_moved_file_keeps_its_mode_there_and_back() {
    use std::os::unix::fs::PermissionsExt;
    for mode in [0o600, 0o755] {
        let project = Project::with(&FILES);
        let mode_of = |path| project.root.join(path).metadata().unwrap().permissions().mode() & 0o777;
        std::fs::set_permissions(project.root.join("from"), PermissionsExt::from_mode(mode)).unwrap();
        project.run(task_of(&[patch(&[MOVE])]), &["--auto"]).exits(0);
        assert_eq!(mode_of("new/to"), mode);
        project.offline(&["revert", "--yes"]).exits(0);
        assert_untouched(&project);
        assert_eq!(mode_of("from"), mode);
    }
}

#[test]
fn nothing_is_written_if_any_file_does_not_fit() {
    let project = Project::with(&FILES);
    project.link("link", "from");
    let flaws = [
        ("*** Update File: from\n-y \n+z", "A hunk was not found"),
        ("*** Delete File: missing", "does not exist"),
        ("*** Add File: ../outside\n+x", "outside the workspace"),
        ("*** Add File: ./new/b\n+x", "twice"),
        ("*** Add File: new/b/c\n+x", "not a folder"),
        ("*** Update File: from\n*** Move to: old", "already exists"),
        ("*** Update File: link\n*** Move to: other", "a link"),
        ("*** Delete File: from\n*** Add File: from\n+unseen", "have not seen"),
    ];
    let calls = flaws.map(|(section, _)| patch(&[UPDATE, ADD, section]));
    let results = project.run(task_of(&calls), &["--auto"]).exits(0).results();
    flaws.iter().zip(results).for_each(|((_, cause), result)| assert_has(result, &[cause]));
    assert_untouched(&project);
}

#[test]
fn a_file_that_changes_while_the_card_waits_cancels_the_whole_patch() {
    let project = Project::with(&FILES);
    let (mut editor, server) = project.editor_for(json!({}), &[&[patch(&[UPDATE, ADD, DELETE])]]);
    editor.send("Go.");
    editor.question();
    project.write("old", "mine");
    editor.approve();
    editor.settle();
    assert_has(&results(&server)[0], &["old changed on disk"]);
    project.write("old", "gone\n");
    assert_untouched(&project);
}

#[test]
fn the_rules_lists_and_hooks_of_other_tools_hold_for_each_file() {
    let rule = |effect, tool, path| (RULES, rules(json!([{"effect": effect, "tool": tool, "path": path}])));
    let guard = |matcher, word| (HOOKS, hook("PreToolUse", matcher, &format!("grep -q '{word}' && exit 2; exit 0")));
    for ((file, text), fate) in [
        (rule("deny", "edit", "new"), Refused),
        (rule("deny", "apply_patch", "a"), Refused),
        (rule("deny", "delete_file", "old"), Refused),
        (rule("deny", "delete_file", "from"), Refused),
        (rule("deny", "read", "from"), Refused),
        (rule("ask", "replace_in_file", "a"), Asks),
        (rule("ask", "Write", "b"), Asks),
        (guard("Edit", r#"new_string":"one.n2"#), Refused),
        (guard("Write", r#"file_path":"[^"]*new/to"#), Refused),
        (guard("apply_patch", "Begin Patch"), Refused),
        (("AGENTS.md", "---\ntools: [read, execute, replace_in_file]\n---\n".to_owned()), Refused),
    ] {
        let project = Project::with(&FILES);
        project.write(file, text);
        project.expect_fates(&["--auto"], &[(patch(&[UPDATE, ADD, DELETE, MOVE]), fate)]);
        assert_untouched(&project);
    }
    Project::with(&FILES).expect_fates(&["--mode=plan"], &[(patch(&[ADD]), Refused)]);
}

#[test]
fn an_allowed_patch_runs_in_no_ask_unless_a_rule_asks_about_a_part() {
    let project = Project::with(&FILES);
    let both = json!([{"effect": "allow", "tool": "apply_patch"}, {"effect": "ask", "tool": "delete_file"}]);
    project.write(RULES, rules(both));
    project.editor_for(json!({}), &[]).0.accept_project();
    project.expect_fates(&["--mode=no_ask"], &[(patch(&[ADD, DELETE]), Refused), (patch(&[UPDATE, ADD]), Runs)]);
}

#[test]
fn a_hunk_can_name_a_secret_by_its_mask_and_a_miss_does_not_show_it() {
    let text = "url = postgres://app:hunter2hunter2@db/app\nport = 1\n";
    let project = Project::with(&[("a", text)]);
    let around_the_secret = Step::with(|request| {
        let line = request.tool_results()[0].lines().nth(1).unwrap().to_owned();
        let input = text_of(&[&format!("*** Update File: a\n {line}\n-port = 1\n+port = 2")]);
        Answer::call("apply_patch", json!({ "input": input }))
    });
    let miss = Answer::call("apply_patch", patch(&["*** Update File: a\n-url = postgres://app:x@db/app"]).1);
    let run = project.run(script![read_call("a"), around_the_secret, miss, done()], &["--auto"]).exits(0);
    assert_eq!(project.read("a"), text.replace("= 1", "= 2"));
    assert_has(&run.results()[2], &["nearest text"]);
    assert_lacks(run.requests[3].text(), &["hunter2"]);
}

#[test]
fn it_is_offered_to_the_models_that_know_it_in_the_form_of_their_api() {
    for (api, model, form) in [
        (Api::Responses, "gpt-6.2-sol", json!("custom")),
        (Api::Responses, "gpt-oss-20b", json!("function")),
        (Api::Chat, "openai/gpt-5.4", json!("function")),
        (Api::Responses, "qwen3", Value::Null),
    ] {
        let (project, plain) = (Project::with(&FILES).speaking(api), json!(text_of(&[UPDATE, ADD, DELETE, MOVE])));
        let script =
            script![Answer::call("apply_patch", plain).thinking("A patch."), write_call("new/b", "new\n"), done()];
        let run = project.run(script, &["--auto", "--model", model]).exits(0);
        let place = run.requests[0].tool_names().iter().position(|name| *name == "apply_patch");
        assert_eq!(place.map_or(&Value::Null, |place| &run.requests[0].body["tools"][place]["type"]), &form, "{model}");
        assert_eq!(run.requests[1].text().contains("custom_tool_call_output"), form == "custom");
        assert_extends(&run.requests[2], &run.requests[1]);
        assert_patched(&project);
        project.run(script![done()], &["--continue", "--model", "another"]).exits(0);
    }
}

#[test]
fn an_endpoint_without_custom_tools_gets_a_function() {
    let script = script![Response::error(400, "Unsupported tool type: custom"), done()];
    let run = Project::new().speaking(Api::Responses).run(script, &["--model", "gpt-5.4"]).exits(0);
    assert!(run.requests[1].tool_names().contains(&"apply_patch") && !run.requests[1].text().contains("lark"));
}
