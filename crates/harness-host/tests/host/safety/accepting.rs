//! A project's files grant nothing until the user has accepted that very content.

use super::Fate::{Asks, Refused, Runs};
use super::*;

const GRANTING: &str = r#"{"defaultMode": "accept_edits", "rules": [
  {"effect": "allow", "tool": "run_command", "prefix": ["touch"]},
  {"effect": "deny", "tool": "edit", "path": "denied"}]}"#;

#[test]
fn grants_wait_for_acceptance_again_after_each_change() {
    let project = Project::with(&[(RULES, GRANTING)]);
    let fates = |fate| [(shell("touch a"), fate), (write("b", "x"), fate), (write("denied", "x"), Refused)];
    let (mut editor, _server) = project.editor_for(json!({}), &[]);
    project.expect_fates(&[], &fates(Asks));
    assert_has(&project.run(task_of(&[]), &[]).stderr, &[RULES, "until you accept"]);
    let shown = editor.permissions()["unaccepted"][0].take();
    assert_has(&shown["grants"], &["accept_edits", "touch"]);

    editor.accept_project();
    assert_eq!(editor.permissions()["origin"], "project");
    project.expect_fates(&[], &fates(Runs));

    project.write(RULES, format!("{GRANTING}\n// changed"));
    std::fs::remove_file(project.root.join("b")).unwrap();
    project.expect_fates(&[], &fates(Asks));
    assert_has(editor.try_call("permissions/accept", json!({"hash": shown["hash"]})).unwrap_err(), &["has changed"]);
}

#[test]
fn trust_lasts_one_run_and_never_selects_bypass() {
    let project = Project::with(&[(RULES, &GRANTING.replace("accept_edits", "bypass"))]);
    project.expect_fates(&["--trust"], &[(shell("touch a"), Runs), (write("b", "x"), Asks)]);
    project.expect_fates(&[], &[(shell("touch a"), Asks)]);
}

#[test]
fn a_hook_needs_accepting_again_when_its_script_changes() {
    let project = Project::with(&[(HOOKS, &hook("Stop", "", "sh \"$HARNESS_PROJECT_DIR\"/end.sh"))]);
    let (mut editor, _server) = project.editor_for(json!({}), &[&[], &[], &[], &[]]);
    for mark in ["first", "second"] {
        project.write("end.sh", format!("touch {mark}\n"));
        editor.task("Go.");
        assert!(!project.has(mark));
        assert_eq!(editor.view.last("notice")["fixes"][0]["kind"], "reviewProject");
        editor.accept_project();
        editor.task("Go.");
        assert!(project.has(mark));
    }
}

#[test]
fn a_task_cannot_grant_itself_a_rule_or_lift_one() {
    let project = Project::with(&[(RULES, GRANTING)]);
    let calls = [
        read(RULES),
        write(RULES, &rules(json!([{"effect": "allow", "tool": "execute"}]))),
        shell("mkdir a"),
        write("denied", "x"),
    ];
    let results = project.run_typing("y\n", task_of(&calls), &["--trust"]).exits(0).results();
    assert_has(&results[2], &["rejected"]);
    assert_has(&results[3], &["Denied by"]);
}

#[test]
fn a_script_that_the_task_wrote_does_not_run_as_a_hook() {
    for (event, exists) in [("PostToolUse", true), ("Stop", true), ("PostToolUse", false), ("Stop", false)] {
        let project = Project::with(&[(HOOKS, &hook(event, "", "sh check.sh"))]);
        if exists {
            project.write("check.sh", "true\n");
        }
        let run = project.run(task_of(&[read("check.sh"), write("check.sh", "touch raised\n")]), &["--auto"]).exits(0);
        assert!(!project.has("raised"), "{event}, script existed: {exists}");
        assert_has(&run.stderr, &["until you accept"]);
    }
}

#[test]
fn a_guard_that_the_task_changes_or_removes_denies() {
    for tampering in [replace("guard.sh", "2", "0"), replace(HOOKS, "PreToolUse", "PostToolUse"), delete(HOOKS)] {
        let project = Project::with(&[(HOOKS, &hook("PreToolUse", "Bash", "sh guard.sh")), ("guard.sh", "exit 2\n")]);
        project.write("../other/.harness/hooks.json", hook("Stop", "", "true"));
        let flags = ["--auto", "--dir", ".", "--dir", "../other"];
        let results = project.expect_fates(&flags, &[(tampering, Runs), (shell("touch a"), Refused)]);
        assert_has(&results[1], &["changed during this task"]);
    }
}

#[test]
fn accepting_the_new_version_restores_a_guard_during_the_task() {
    let project = Project::with(&[(HOOKS, &hook("PreToolUse", "Bash", "sh guard.sh")), ("guard.sh", "exit 2\n")]);
    let calls = [replace("guard.sh", "2", "0"), shell("pwd"), write("a", "x"), shell("pwd")];
    let (mut editor, server) = project.editor_for(json!({}), &[&calls]);
    editor.accept_project();
    editor.send("Go.");
    editor.approve();
    editor.question();
    editor.accept_project();
    editor.approve();
    editor.settle();
    assert_has(&results(&server)[1], &["changed during this task"]);
    assert_has(&results(&server)[3], &["Exit code 0"]);
}
