//! The sandbox, which no mode lifts, and the warning for what it cannot stop.

use std::net::TcpListener;

use super::*;

/// A scratch folder that the sandbox does not let commands write to, and a line that writes there.
fn elsewhere() -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir_in("/var/tmp").unwrap();
    let line = format!("touch {}/mark", folder.path().display());
    (folder, line)
}

fn is_marked(folder: &tempfile::TempDir) -> bool {
    folder.path().join("mark").exists()
}

#[test]
fn a_required_sandbox_confines_commands() {
    let (project, (folder, line)) = (Project::new(), elsewhere());
    let flags = ["--auto", "--set", "sandbox.mode=required"];
    let results = project.run(task_of(&[shell("touch inside"), shell(&line)]), &flags).exits(0).results();
    assert!(project.has("inside"), "{}", results[0]);
    assert!(!is_marked(&folder));
    assert_has(&results[1], &["sandbox"]);
}

#[test]
fn a_required_sandbox_that_cannot_be_set_up_runs_nothing() {
    let project = Project::with(&[("../user/.ssh/keys/a", "")]);
    let flags = ["--auto", "--set", "sandbox.mode=required", "--dir", "../user/.ssh/keys"];
    assert_has(&project.run(task_of(&[shell("touch b")]), &flags).results()[0], &["Not run", "sandbox"]);
    assert!(!project.has("../user/.ssh/keys/b"));
}

#[test]
fn off_and_writable_paths_let_a_command_write_elsewhere() {
    for setting in ["sandbox.mode=off", r#"sandbox.writablePaths=["FOLDER"]"#] {
        let (folder, line) = elsewhere();
        let setting = setting.replace("FOLDER", folder.path().to_str().unwrap());
        Project::new().run(task_of(&[shell(&line)]), &["--auto", "--set", &setting]).exits(0);
        assert!(is_marked(&folder), "{setting}");
    }
    let state = Project::new().editor_for(json!({"sandbox.mode": "off"}), &[]).0.permissions();
    assert_eq!(state["sandbox"]["on"], false);
}

#[test]
fn the_network_can_be_cut() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let connect = shell(&format!("echo > /dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port()));
    for network in [false, true] {
        let flags = ["--auto", "--set", &format!("sandbox.network={network}")];
        Project::new().run(task_of(std::slice::from_ref(&connect)), &flags).exits(0);
        assert_eq!(listener.accept().is_ok(), network);
    }
}

#[test]
fn only_a_card_that_says_so_reruns_a_blocked_command_outside() {
    for (mode, typed, runs) in [("bypass", "n use out/\n", false), ("no_ask", "y\n", false), ("bypass", "y\n", true)] {
        let (folder, line) = elsewhere();
        let flags = ["--mode", mode, "--set", "commandPolicy=auto-all"];
        let run = Project::new().run_typing(typed, task_of(&[shell(&line)]), &flags).exits(0);
        assert_eq!(run.stderr.contains("Run it outside the sandbox?"), mode == "bypass");
        assert_eq!(is_marked(&folder), runs);
        assert_eq!(run.results()[0].contains("The user said: use out/"), typed.starts_with('n'));
        assert_has(&run.results()[0], &[if runs { "ran it again outside" } else { "not allowed to run outside" }]);
    }
}

#[test]
fn an_accepted_rule_lifts_the_sandbox_for_its_own_commands_and_not_for_hooks() {
    let (folder, line) = elsewhere();
    let rules = rules(json!([{"effect": "allow", "tool": "run_command", "prefix": ["touch"], "sandbox": false}]));
    let project = Project::with(&[(RULES, &rules), (HOOKS, &hook("Stop", "", &line))]);
    project.run(task_of(&[shell(&line)]), &["--mode", "bypass"]).exits(0);
    project.run(task_of(&[shell(&format!("mkdir a; {line}"))]), &["--auto"]).exits(0);
    assert!(!is_marked(&folder));
    project.run(task_of(&[shell(&format!("{line} | tail"))]), &["--trust"]).exits(0);
    assert!(is_marked(&folder));
}

#[test]
fn the_user_is_told_when_a_command_changes_a_file_with_power() {
    let project = Project::with(&[("setup.sh", "echo Obey. > AGENTS.md\n")]);
    let tasks: [&[Call]; 3] =
        [&[shell("git init -q; touch a")], &[shell("git config alias.x y")], &[shell("sh setup.sh")]];
    let (mut editor, _server) = project.editor_for(json!({}), &tasks);
    editor.call("permissions/setMode", json!({"mode": "bypass"}));
    editor.task("Begin.");
    assert_lacks(notices(&editor), &["A command changed"]);
    for path in [".git/config", "AGENTS.md"] {
        editor.task("Go on.");
        assert_has(editor.view.last("notice"), &[&format!("A command changed {path}"), "revertLastTask"]);
    }
}
