//! The user approves part of a proposal, or their own version of it.

use super::*;

#[track_caller]
fn answer(project: &Project, call: Call, decision: Value) -> String {
    let (mut editor, server) = project.editor_for(json!({}), &[&[call]]);
    editor.send("Go.");
    editor.decide(decision);
    editor.settle();
    results(&server).remove(0)
}

fn hunks(indexes: &[usize]) -> Value {
    json!({"kind": "approveHunks", "hunks": indexes})
}

fn edited(text: &str) -> Value {
    json!({"kind": "approveEdited", "text": text})
}

#[test]
fn only_the_chosen_hunks_are_applied() {
    let text = |first, last| format!("\u{feff}{first}\r\n{}{last}", "same\r\n".repeat(20));
    let project = Project::with(&[("a", &text("top", "bottom"))]);
    let proposal = || replace("a", &text("top", "bottom")[3..], &text("TOP", "BOTTOM")[3..]);
    for nothing in [&[][..], &[7]] {
        assert_has(answer(&project, proposal(), hunks(nothing)), &["rejected"]);
    }
    let result = answer(&project, proposal(), hunks(&[1]));
    assert_eq!(project.read("a"), text("top", "BOTTOM"));
    assert_has(&result, &["The user changed your proposal", "+BOTTOM"]);
    assert_lacks(&result, &["TOP"]);
}

#[test]
fn the_one_hunk_of_a_deletion_deletes() {
    let project = Project::with(&[("a", "one\n")]);
    answer(&project, delete("a"), hunks(&[0]));
    assert!(!project.has("a"));
}

#[test]
fn an_edited_proposal_keeps_the_files_bom_and_endings() {
    let project = Project::with(&[("a", "\u{feff}one\r\ntwo\r\n")]);
    assert_has(answer(&project, replace("a", "one", "1"), edited("ün\ntwo\n")), &["-one", "+ün"]);
    assert_eq!(project.read("a"), "\u{feff}ün\r\ntwo\r\n");
}

#[test]
fn what_the_user_types_into_a_secret_file_stays_there() {
    let project = Project::with(&[(".env", "OLD=hunter2\nKEY=\n")]);
    let result = answer(&project, replace(".env", "KEY=", "KEY=todo"), edited("OLD=hunter2\nKEY=swordfish\n"));
    assert_has(project.read(".env"), &["swordfish"]);
    assert_lacks(result, &["hunter2", "swordfish"]);
}

#[test]
fn an_edited_command_runs_instead_unless_a_rule_or_hook_denies_it() {
    let project = Project::with(&[
        (RULES, &rules(json!([{"effect": "deny", "tool": "run_command", "prefix": ["mkdir"]}]))),
        (HOOKS, &hook("PreToolUse", "", "! grep -q hooked")),
    ]);
    project.editor_for(json!({}), &[]).0.accept_project();
    assert_has(answer(&project, shell("touch a"), edited("touch b")), &["This ran instead: touch b"]);
    assert_has(answer(&project, shell("touch a"), edited("mkdir c")), &["Denied by"]);
    assert_has(answer(&project, shell("touch a"), edited("touch hooked")), &["The hook"]);
    assert_eq!(["a", "b", "c", "hooked"].map(|path| project.has(path)), [false, true, false, false]);
}

#[test]
fn a_proposal_is_shown_and_edited_in_the_encoding_that_the_editor_names() {
    let project = Project::new();
    project.write("a", b"caf\xe9 x\r\n");
    let (mut editor, _server) = project.editor_for(json!({}), &[&[replace("a", "x", "tea")]]);
    editor.on("editor/encoding", |_| json!("windows-1252"));
    editor.send("Go.");
    let card = editor.question();
    let sides = editor.call_here("diff/sides", json!({"item": card["id"], "absolutePath": project.root.join("a")}));
    assert_eq!(sides, json!({"before": "café x\n", "after": "café tea\n"}));
    editor.decide(edited("café thé\n"));
    editor.settle();
    assert_eq!(std::fs::read(project.root.join("a")).unwrap(), b"caf\xe9 th\xe9\r\n");
}
