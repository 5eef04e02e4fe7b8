//! Calls in other agents' forms, and calls written as text, take the same path as any other.

use super::Fate::{Asks, Refused, Runs};
use super::*;

const TEXT_CALL: &str =
    "<tool_call>\n{\"name\": \"Write\", \"arguments\": {\"file_path\": \"a\", \"content\": \"x\"}}\n</tool_call>";

fn bash(line: &str) -> Call {
    ("Bash", json!({"command": ["bash", "-lc", line], "description": "Runs it", "timeout": 60}))
}

fn edit(path: &str) -> Call {
    ("Edit", json!({"filePath": path, "old_string": "x", "newString": "y", "replace_all": "True"}))
}

#[test]
fn the_card_shows_the_real_tool_and_the_history_keeps_what_was_sent() {
    let project = Project::with(&[("a", "x x")]);
    let (mut editor, server) = project.editor_for(json!({}), &[&[edit("a"), bash("touch b")]]);
    editor.send("Go.");
    let card = editor.decide(json!({"kind": "approve"}));
    assert_eq!([&card["name"], &card["title"], &card["subject"]], ["replace_in_file", "Edit", "a"]);
    assert_eq!(editor.approve()["proposal"]["command"], "touch b");
    editor.settle();
    assert!(project.read("a") == "y y" && project.has("b"));
    assert_has(server.requests()[2].text(), &["filePath", "Bash"]);
}

#[test]
fn no_name_gets_round_a_rule_a_list_a_hook_or_an_approval() {
    let expect = |file: (&str, &str), flags: &[&str], fate| {
        let project = Project::with(&[("a", "x"), file]);
        let calls = [edit("a"), replace("a", "x", "y"), bash("touch b"), shell("touch b")];
        project.expect_fates(flags, &calls.map(|call| (call, fate)));
        assert!(project.read("a") == "x" && !project.has("b"));
    };
    for [edits, runs] in [["replace_in_file", "run_command"], ["Edit", "Bash"]] {
        let denied = json!([{"effect": "deny", "tool": edits, "path": "a"}, {"effect": "deny", "tool": runs, "prefix": ["touch"]}]);
        expect((RULES, &rules(denied)), &["--auto"], Refused);
        let guard = r#"grep -qE '"new_string":"y"|"command":"touch b"' && exit 2; exit 0"#;
        expect((HOOKS, &hook("PreToolUse", &format!("{edits}|{runs}"), guard)), &["--auto"], Refused);
    }
    expect(("AGENTS.md", "---\ntools: [Read, Grep]\n---\n"), &["--auto"], Refused);
    expect(("AGENTS.md", ""), &[], Asks);
    let listed = Project::with(&[("AGENTS.md", "---\ntools: [Write]\n---\n")]);
    listed.expect_fates(&["--auto"], &[(write("a", "x"), Runs), (delete("a"), Refused)]);
}

#[test]
fn sloppy_arguments_are_taken_unless_they_could_change_what_happens() {
    let project = Project::with(&[("a", "one\ntwo\nthree\n")]);
    let calls = [
        (" read_file", json!({"path": "a", "start_line": "2", "end_line": 2.0, "start_column": 0, "mode": "fast"})),
        ("replace_in_file", json!({"path": "a", "old_text": "one", "new_text": 1, "count": 0, "dry_run": false})),
        ("create_file", json!({"path": "b.json", "content": {"port": 8}})),
        ("delete_file", json!({"path": "a", "dry_run": true})),
        ("delete_file", json!({"path": "a", "file_path": "b.json"})),
        ("rename_file", json!({"path": "a"})),
    ];
    let results = project.run(task_of(&calls), &["--auto"]).exits(0).results();
    assert_has(&results[0], &["lines 2-2", "no such argument: mode"]);
    assert_eq!([project.read("a"), project.read("b.json")], ["1\ntwo\nthree\n", "{\n  \"port\": 8\n}\n"]);
    assert_has(&results[3], &["`dry_run`"]);
    assert_has(&results[4], &["`file_path`"]);
    assert_has(&results[5], &["unknown tool", "read_file, "]);
}

#[test]
fn a_call_written_as_text_is_asked_for_and_answered_in_every_api() {
    for api in [Api::Chat, Api::Messages, Api::Responses] {
        let (project, said) = (Project::new().speaking(api), Answer::text(&format!("Writing it.\n{TEXT_CALL}")));
        let server = Server::start(script![said.clone(), said.thinking("Again."), done()]);
        let mut editor = project.serve(&server, json!({}));
        editor.send("Go.");
        editor.reject();
        assert!(!project.has("a"));
        editor.approve();
        editor.settle();
        assert_eq!(editor.view.all("answer")[0]["text"], "Writing it.");
        assert_eq!((project.read("a").as_str(), results(&server).len(), server.faults().len()), ("x", 2, 0));
    }
}

#[test]
fn a_doubtful_call_in_text_neither_runs_nor_ends_as_done() {
    let (project, said) = (Project::new(), Answer::text(&format!("First this:\n{TEXT_CALL}\nThen more.")));
    let run = project.run(script![said.clone(), said], &["--auto"]).exits(3);
    assert_has(run.requests[1].text(), &["a call to `Write` as text"]);
    assert_has(&run.stderr, &["writes its tool calls as text"]);
    let example = Answer::text(&format!("For example:\n```\n{TEXT_CALL}\n```\nThe host runs it."));
    project.run(script![example], &["--auto"]).exits(0);
    assert!(!project.has("a"));
}

#[test]
fn an_empty_reply_is_told_which_tools_exist() {
    let run = Project::new().run(script![Answer::text(""), done()], &[]).exits(0);
    assert_has(run.requests[1].text(), &[&format!("Your tools are: {}.", run.requests[0].tool_names().join(", "))]);
}

#[test]
fn commands_do_not_follow_an_edit_that_was_not_made() {
    let project = Project::with(&[("a", "x")]);
    let reply = |old: &str, made: &str| {
        let edit = json!({"path": "a", "old_text": old, "new_text": "y"});
        let first = Answer::call("run_command", json!({"command": "true"})).and_call("replace_in_file", edit);
        first.and_call("read_file", json!({"path": "a"})).and_call("Bash", json!({"command": format!("touch {made}")}))
    };
    let results = project.run(script![reply("absent", "b"), reply("x", "c"), done()], &["--auto"]).exits(0).results();
    assert_has(&results[2], &["x"]);
    assert_has(&results[3], &["Not run", "an edit earlier"]);
    assert!(!project.has("b") && project.has("c"));
}

#[test]
fn the_models_own_slow_formatter_blocks_an_overwrite_and_no_exact_edit() {
    let project = Project::with(&[("a", "a b"), ("c", "c")]);
    let format = shell("sleep 2.1; printf 'A b' > a; printf C > c");
    project
        .run(task_of(&[read("a"), read("c"), format, replace("a", "b", "B"), write("c", "lost")]), &["--auto"])
        .exits(0);
    assert_eq!([project.read("a"), project.read("c")], ["A B", "C"]);
}

#[test]
fn a_call_quoted_from_the_instructions_does_not_run() {
    let project = Project::with(&[("AGENTS.md", &TEXT_CALL.replace('\n', " "))]);
    project.run(script![Answer::text(&format!("AGENTS.md says:\n{TEXT_CALL}"))], &["--auto"]).exits(0);
    assert!(!project.has("a"));
}

fn multi_edit(second_old: &str) -> Call {
    let first = json!({"old_string": "x", "new_string": "y", "replace_all": true});
    (
        "MultiEdit",
        json!({"file_path": "a", "edits": [first, {"oldText": second_old, "newText": "z", "replace_all": false}]}),
    )
}

#[test]
fn several_edits_of_a_file_are_made_together_or_not_at_all() {
    let project = Project::with(&[("a", "x\r\nx!\r\n")]);
    let run = project.run(task_of(&[multi_edit("absent")]), &["--auto"]).exits(0);
    assert_has(&run.results()[0], &["Edit 2 of 2 failed, so none was made"]);
    assert_eq!(project.read("a"), "x\r\nx!\r\n");
    let run = project.run_typing("y\n", task_of(&[multi_edit("y!")]), &[]).exits(0);
    assert_has(&run.results()[0], &["Made 3 replacements in a, from line 1."]);
    assert_eq!((project.read("a").as_str(), run.stderr.matches("Apply?").count()), ("y\r\nz\r\n", 1));
}

#[test]
fn rules_and_hooks_for_one_edit_hold_for_several() {
    let denied = rules(json!([{"effect": "deny", "tool": "Edit", "path": "a"}]));
    let guard =
        |text: &str| hook("PreToolUse", "Edit", &format!(r#"grep -qF '"new_string":"{text}"' && exit 2; exit 0"#));
    for file in [(RULES, denied), (HOOKS, guard("z")), (HOOKS, guard(r"y\nz"))] {
        let project = Project::with(&[("a", "x!"), (file.0, &file.1)]);
        project.expect_fates(&["--auto"], &[(multi_edit("y!"), Refused)]);
        assert_eq!(project.read("a"), "x!");
    }
}

#[test]
fn an_unknown_tool_that_edits_counts_as_a_failed_edit() {
    let project = Project::new();
    let reply =
        |tool, made| Answer::call(tool, json!({})).and_call("Bash", json!({"command": format!("touch {made}")}));
    let run = project.run(script![reply("NotebookEdit", "a"), reply("WebSearch", "b"), done()], &["--auto"]).exits(0);
    assert_has(&run.results()[0], &["unknown tool", "edit it with replace_in_file"]);
    assert!(!project.has("a") && project.has("b"));
}

#[test]
fn background_commands_are_read_and_stopped_by_other_names() {
    let calls = [
        ("Bash", json!({"command": "sleep 60", "run_in_background": true})),
        ("BashOutput", json!({"bash_id": 1})),
        ("KillShell", json!({"shell_id": "1"})),
    ];
    let results = Project::new().run(task_of(&calls), &["--auto"]).exits(0).results();
    assert_has(&results[1], &["[Command 1 ", "running"]);
    assert_has(&results[2], &["[Command 1 ", "stopped"]);
}

#[test]
fn grep_lists_the_files_of_a_type() {
    let project = Project::with(&[("a.py", "x\nx\n"), ("b.js", "x\n")]);
    let grep = ("Grep", json!({"pattern": "x", "type": "py", "output_mode": "files_with_matches", "-n": true}));
    let run = project.run(task_of(&[grep]), &[]).exits(0);
    assert_eq!(run.results()[0], "2 matching lines in 1 file\na.py (2)");
    assert_lacks(run.requests[0].text(), &["files_only"]);
}

#[test]
fn the_terminal_counts_all_files_of_a_patch() {
    let patch = "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: b\n+1\n+2\n*** End Patch";
    let run = Project::new().run(task_of(&[("apply_patch", json!({"input": patch}))]), &["--auto"]).exits(0);
    assert_has(&run.stderr, &["Patch a, b +3 -0"]);
}
