//! Permissions, hooks and undo on Windows, where commands are PowerShell and names have no case.

use crate::kit::*;

fn command(line: &str) -> Answer {
    Answer::call("run_command", json!({"command": line}))
}

#[test]
fn a_reading_command_runs_unasked_and_any_other_waits_for_a_yes() {
    let project = Project::with(&[("src/a.txt", "alpha"), (".env", "hush-7d41")]);
    let calls = script![
        command(r"Get-Content src\a.txt"),
        command("Get-Content .ENV"),
        command("Set-Content no.txt x"),
        command("Set-Content yes.txt x"),
        done()
    ];
    let results = project.run_typing("n\nn\ny\n", calls, &[]).exits(0).results();
    assert_has(&results[0], &["alpha"]);
    assert_lacks(&results[1], &["hush-7d41"]);
    assert_eq!(["no.txt", "yes.txt"].map(|name| project.root.join(name).exists()), [false, true]);
}

#[test]
fn rules_and_guards_hold_for_every_spelling_of_a_path() {
    let rules =
        json!({"version": 1, "rules": [{"effect": "deny", "tool": "edit", "path": "generated/**"}]}).to_string();
    let project = Project::with(&[(".harness/permissions.json", &rules), ("generated/a", "a"), (".env", "hush-7d41")]);
    let absolute = project.root.join("generated").join("a").display().to_string();
    let paths = [r"GENERATED\A", r"generated\new\b", "generated./a", &absolute.to_uppercase(), r".HARNESS\hooks.json"];
    let calls = paths
        .iter()
        .fold(read_call(".Env"), |calls, path| calls.and_call("write_file", json!({"path": path, "content": "{}"})));
    let results = project
        .run(script![calls, write_call(r"src\free", "x"), done()], &["--mode", "accept_edits"])
        .exits(0)
        .results();
    assert_eq!(project.read("src/free"), "x");
    assert_lacks(&results[0], &["hush-7d41"]);
    assert_eq!(project.read("generated/a"), "a", "{results:#?}");
    assert!(!project.root.join("generated/new").exists(), "{results:#?}");
    assert!(!project.root.join(".harness/hooks.json").exists(), "{results:#?}");
}

#[test]
fn a_hook_reads_the_call_on_stdin_and_can_deny_it() {
    let hook = "$call = [Console]::In.ReadToEnd() | ConvertFrom-Json; \
                [Console]::Error.WriteLine(\"Not $($call.tool_input.content).\"); exit 2";
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": hook}]}]}});
    let project = Project::with(&[(".harness/hooks.json", &hooks.to_string())]);
    let run = project.run(script![write_call("a", "é 日本"), done()], &["--auto", "--trust"]).exits(0);
    assert_has(&run.results()[0], &["objects: Not é 日本."]);
    assert!(!project.root.join("a").exists());
}

#[test]
fn one_call_or_a_whole_task_is_reverted_with_its_commands() {
    let project = Project::with(&[("a", "old\r\n"), ("d/é", "kept")]);
    let line = "Move-Item d moved; Add-Content a more";
    let server = Server::start(script![write_call("a", "new\n"), command(line), write_call("last", "x"), done()]);
    let mut editor = project.serve_unasked(&server);
    assert_eq!(editor.task("Go.")["outcome"], "done");
    assert_eq!([project.read("a"), project.read("moved/é")], ["new\r\nmore\r\n", "kept"]);

    let last_call = item_target(editor.view.last("tool"));
    assert_eq!(rows(&editor.preview(&last_call)["files"]), "last restore");
    editor.undo(&last_call);
    assert!(!project.root.join("last").exists());
    drop(editor);

    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!([project.read("a"), project.read("d/é")], ["old\r\n", "kept"]);
    assert!(!project.root.join("moved").exists());
}
