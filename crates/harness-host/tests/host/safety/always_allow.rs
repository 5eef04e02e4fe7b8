//! "Always allow": which shapes are offered, where the rule goes, and what it then lets through.

use super::Fate::{Asks, Runs};
use super::*;

fn labels(approval: &Value) -> Vec<&str> {
    approval["always"].as_array().unwrap().iter().map(|option| option["label"].as_str().unwrap()).collect()
}

#[track_caller]
fn allow_always(editor: &mut Editor, label: &str, in_project: bool) {
    let card = editor.question();
    let labels = labels(&card["approval"]);
    let option = labels.iter().position(|it| it.contains(label)).unwrap_or_else(|| panic!("{label}: {labels:?}"));
    editor.decide(json!({"kind": "allowAlways", "option": option, "inProject": in_project}));
}

#[test]
fn each_written_shape_covers_its_kind_and_no_more() {
    let shapes = [
        ("this exact command", shell("touch a"), shell("touch a"), shell("touch b")),
        ("start with “mkdir”", shell("mkdir a"), shell("mkdir -p b/c"), shell("touch b")),
        ("read-only", shell("pwd"), shell("echo hi"), shell("touch b")),
        ("changes to a[1].txt", write("a[1].txt", "x"), write("a[1].txt", "y"), write("a1.txt", "x")),
        ("changes to AGENTS.md", write("AGENTS.md", "x"), write("AGENTS.md", "y"), write("sub/AGENTS.md", "x")),
        ("reading .env", read(".env"), read(".env"), write(".env", "x")),
    ];
    for (label, first, alike, unlike) in shapes {
        let project = Project::with(&[(".env", "A=1\n")]);
        let (mut editor, _server) = project.editor_for(json!({"commandPolicy": "ask"}), &[&[first, alike.clone()]]);
        editor.send("Go.");
        allow_always(&mut editor, label, false);
        editor.settle();
        assert_has(&editor.view.last("tool")["allowedBy"], &["rule 1 of your rules"]);
        assert!(!project.has(".harness"));
        project.expect_fates(&["--set", "commandPolicy=ask"], &[(alike, Runs), (unlike, Asks)]);
    }
}

#[test]
fn only_shapes_that_would_decide_the_call_are_offered() {
    let project =
        Project::with(&[(RULES, &rules(json!([{"effect": "ask", "tool": "edit", "path": "a"}]))), (".env", "")]);
    let offers: [(Call, &[&str]); 6] = [
        (shell("python3 -c 'print(1)'"), &["this exact command"]),
        (shell("git -C sub gc"), &["this exact command"]),
        (shell("touch a1 && mkdir b"), &["this exact line in this conversation"]),
        (shell("cat .env"), &[]),
        (write("a", "x"), &[]),
        (write(".env", "x"), &["changes to .env"]),
    ];
    let (mut editor, _server) = project.editor_for(json!({}), &[&offers.clone().map(|(call, _)| call)]);
    editor.send("Go.");
    for (call, expected) in offers {
        assert_eq!(labels(&editor.reject()), expected, "{call:?}");
    }
}

#[test]
fn a_choice_for_the_conversation_ends_with_it() {
    for (settings, label) in
        [(json!({}), "every create and edit"), (json!({"permissions.enabled": false}), "changes to a")]
    {
        let project = Project::new();
        let (mut editor, _server) =
            project.editor_for(settings, &[&[write("a", "1")], &[write("a", "2")], &[replace("a", "2", "3")]]);
        editor.send("Go.");
        allow_always(&mut editor, &format!("{label} in this conversation"), false);
        editor.settle();
        editor.task("Again.");
        editor.open(None);
        editor.send("Elsewhere.");
        editor.reject();
        assert_eq!(project.read("a"), "2");
    }
}

#[test]
fn one_choice_covers_every_create_and_edit_but_no_delete_and_no_guarded_file() {
    let project = Project::with(&[("old", "one")]);
    let calls = [
        write("a", "x"),
        replace("old", "one", "two"),
        ("create_file", json!({"path": "b", "content": "x"})),
        delete("old"),
        write("AGENTS.md", "x"),
    ];
    let (mut editor, _server) = project.editor_for(json!({}), &[&calls]);
    editor.send("Go.");
    allow_always(&mut editor, "every create and edit", false);
    let asked = [editor.reject(), editor.reject()].map(|mut approval| approval["proposal"]["file"]["path"].take());
    assert_eq!(asked, ["old", "AGENTS.md"]);
    assert_eq!([project.read("old"), project.read("b")], ["two", "x"]);
}

#[test]
fn the_project_file_keeps_its_bom_endings_and_comments() {
    let start = "\u{feff}// Ours\r\n{\r\n  \"rules\": [\r\n    { \"effect\": \"deny\", \"tool\": \"edit\", \"path\": \"x\" }, // why\r\n";
    let project = Project::with(&[(RULES, &format!("{start}  ],\r\n}}\r\n"))]);
    let (mut editor, _server) = project.editor_for(json!({}), &[&[shell("touch a"), shell("touch a")]]);
    editor.send("Go.");
    allow_always(&mut editor, "exact", true);
    editor.settle();
    let text = project.read(RULES);
    assert!(text.starts_with(start) && !text.replace("\r\n", "").contains('\n'), "{text:?}");
    assert_has(&editor.view.last("tool")["allowedBy"], &["rule 2 of .harness/permissions.json"]);
}

#[test]
fn adding_a_rule_does_not_accept_the_rest_of_the_project_file() {
    let project = Project::with(&[(RULES, &rules(json!([{"effect": "allow", "tool": "edit"}])))]);
    let (mut editor, _server) = project.editor_for(json!({}), &[&[shell("touch a"), write("b", "x")]]);
    editor.send("Go.");
    allow_always(&mut editor, "exact", true);
    assert_eq!(editor.reject()["proposal"]["file"]["path"], "b");
}

#[test]
fn the_terminal_takes_a_number_and_keeps_the_users_comments() {
    let project = Project::new();
    let path = project.editor_for(json!({}), &[]).0.permissions()["userRulesPath"].as_str().unwrap().to_owned();
    project.write(&path, "// Mine\n{}\n");
    let run = project.run_typing("1\n", task_of(&[shell("touch a"), shell("touch a")]), &[]).exits(0);
    assert_has(&run.stderr, &["1: always allow this exact command"]);
    assert_has(&run.results()[1], &["Exit code 0"]);
    assert_has(project.read(&path), &["// Mine", "touch a"]);
}

#[test]
fn a_file_in_one_root_is_not_its_namesake_in_another() {
    let project = Project::with(&[(".env", "first"), ("../other/.env", "second")]);
    let calls = [read("other/.env"), read("other/.env"), read(".env")];
    let run = project.run_typing("1\n", task_of(&calls), &["--dir", ".", "--dir", "../other"]).exits(0);
    assert_has(&run.results()[1], &["second"]);
    assert_has(&run.results()[2], &["rejected"]);
}
