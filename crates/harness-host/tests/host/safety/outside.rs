//! Reads outside the workspace. `../user/` is the home folder of the test's own user.

use super::Fate::{Asks, Refused, Runs};
use super::*;

const SOURCE: &str = "source-of-a-dependency";
const PRIVATE: &str = "private-material";

fn search_in(path: &str, query: &str) -> Call {
    ("search_text", json!({"query": query, "path": path}))
}

fn list(path: &str) -> Call {
    ("list_files", json!({"path": path}))
}

fn with_a_library() -> Project {
    let project = Project::with(&[("../lib/a.py", SOURCE), ("../lib/deep/b.py", SOURCE), ("../library/c.py", SOURCE)]);
    project.link("link", "../lib");
    project
}

#[test]
fn each_way_of_looking_asks_unless_the_mode_or_the_setting_says_otherwise() {
    let project = with_a_library();
    let looks = [read("../lib/a.py"), read("link/a.py"), list("../lib"), search_in("../lib", "source")];
    let flags: [(&[&str], _); 5] = [
        (&["--mode", "plan"], Asks),
        (&["--mode", "accept_edits"], Asks),
        (&["--mode", "no_ask"], Refused),
        (&["--mode", "bypass"], Runs),
        (&["--set", "allowOutsideWorkspace=true"], Runs),
    ];
    for (flags, fate) in flags {
        project.expect_fates(flags, &looks.clone().map(|look| (look, fate)));
    }
    project.write(
        RULES,
        rules(json!([{"effect": "allow", "tool": "read"}, {"effect": "allow", "tool": "read", "path": "**"}])),
    );
    project.expect_fates(&["--trust"], &[(read("../lib/a.py"), Asks)]);
}

#[test]
fn the_offered_folder_covers_looking_in_it_and_nothing_else() {
    let project = with_a_library();
    project.write("../lib/.env", "A=1\n");
    let run = project.run_typing("2\n", task_of(&[read("../lib/a.py")]), &[]).exits(0);
    let folder = project.root.with_file_name("lib").display().to_string();
    assert_has(&run.stderr, &["It is outside the workspace.", &format!("2: always allow reading in {folder}\n")]);
    assert_has(&run.results()[0], &[SOURCE]);
    let inside = [read("../lib/deep/b.py"), list("../lib"), search_in("../lib/deep", "source")].map(|it| (it, Runs));
    project.expect_fates(&[], &inside);
    project.expect_fates(&[], &[(read("../library/c.py"), Asks), (read("../lib/.env"), Asks)]);
    let secret = project.run(task_of(&[read("../lib/.env")]), &[]);
    assert_lacks(&secret.stderr, &["reading in"]);
}

#[test]
fn a_download_cache_is_read_unasked_but_not_what_a_link_in_it_leads_to() {
    let project = with_a_library();
    project.write("../user/.cargo/registry/src/serde/lib.rs", SOURCE);
    project.link("../user/.cargo/registry/out", "../../../lib");
    let [cached, linked] = ["src/serde/lib.rs", "out/a.py"].map(|path| read(&format!("~/.cargo/registry/{path}")));
    project.expect_fates(&[], &[(cached, Runs), (search_in("~/.cargo/registry", "x"), Runs), (linked, Asks)]);
}

#[test]
fn what_the_sandbox_hides_and_writes_stay_refused_even_in_bypass() {
    let project = with_a_library();
    for path in [".ssh/known_hosts", ".config/gh/hosts.yml", ".netrc", ".coding-harness/note"] {
        project.write(&format!("../user/{path}"), PRIVATE);
    }
    project.write("../user/open.txt", "open-material");
    project.link("gh", "../user/.config/gh");
    let refused = [
        read("~/.ssh/known_hosts"),
        read("gh/hosts.yml"),
        list("~/.ssh"),
        read("~/.coding-harness/note"),
        read("/proc/self/environ"),
    ];
    let others = [search_in("~", "material"), list("~"), write("../lib/a.py", "x"), delete("../lib/a.py")];
    let run = project.run(task_of(&[&refused[..], &others].concat()), &["--mode", "bypass"]).exits(0);
    let results = run.results();
    results[..5].iter().for_each(|result| assert_has(result, &["no tool reads"]));
    results[5..7].iter().for_each(|result| assert_has(result, &["open.txt"]));
    assert_lacks(results[5..7].concat(), &[PRIVATE, "hosts", ".netrc", ".coding-harness"]);
    results[7..].iter().for_each(|result| assert_has(result, &["outside the workspace"]));
    assert_eq!(project.read("../lib/a.py"), SOURCE);
}

#[test]
fn restrictions_and_masks_hold_outside_too() {
    let project = with_a_library();
    project.write("../lib/remote.txt", "https://me:n7Qw2LxV9rTb4KzP8mYc@example.com/app.git\n");
    project.write(RULES, rules(json!([{"effect": "deny", "tool": "read", "path": "b.py"}])));
    project.expect_fates(&["--mode", "bypass"], &[(read("../lib/deep/b.py"), Refused)]);
    let results = project
        .run_typing("y\ny\n", task_of(&[search_in("../lib", "source"), read("../lib/remote.txt")]), &[])
        .results();
    assert_has(results.concat(), &["a.py", "1 secret or denied", "masked-secret"]);
    assert_lacks(results.concat(), &["b.py", "n7Qw2"]);
}

#[test]
fn a_search_outside_leaves_out_secret_files_even_in_bypass() {
    let project = with_a_library();
    project.write("../lib/.env", "PASSWORD=n7Qw2LxV9rTb4KzP8mYc\n");
    let results = project.run(task_of(&[search_in("../lib", "PASSWORD")]), &["--mode", "bypass"]).results();
    assert_has(&results[0], &["secret or denied"]);
    assert_lacks(&results[0], &["n7Qw2"]);
}

#[cfg(unix)]
#[test]
fn a_hook_gets_the_path_of_a_file_outside() {
    let project = with_a_library();
    let guard =
        json!({"matcher": "Read", "hooks": [{"command": r#"! grep -q '"file_path":"/.*/lib/a.py"' || exit 2"#}]});
    project.write(".harness/hooks.json", json!({"hooks": {"PreToolUse": [guard]}}).to_string());
    project.expect_fates(&["--auto"], &[(read("../lib/a.py"), Refused), (read("../lib/deep/b.py"), Runs)]);
}

#[cfg(unix)]
#[test]
fn a_read_that_ends_is_not_printed_on_the_question_of_the_next() {
    let project = with_a_library();
    let reads = Answer::call("read_file", json!({"path": "../lib/a.py"}))
        .and_call("read_file", json!({"path": "../library/c.py"}));
    let server = Server::start(script![reads, done()]);
    let mut terminal = crate::kit::Terminal::run(&mut project.command_for_data(&server, &["run", "Go."]));
    terminal.type_until("", "[y/N");
    let mut shown = terminal.type_until("y\n", "[y/N");
    // A person takes a moment, in which the first read ends.
    std::thread::sleep(std::time::Duration::from_millis(300));
    shown += &terminal.type_until("y\n", "Done");
    assert!(shown.contains('✓') && !shown.lines().any(|line| line.contains("[y/N") && line.contains('✓')), "{shown}");
}
