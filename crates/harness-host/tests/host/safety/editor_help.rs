//! What the tools get from the editor: encodings, errors, symbols and several folders.

use super::*;

#[test]
fn non_ascii_text_enters_a_legacy_file_only_when_the_editor_names_its_encoding() {
    for (label, expected) in [(json!("windows-1252"), &b"caf\xe9 th\xe9\n"[..]), (Value::Null, b"caf\xe9 tea\n")] {
        let project = Project::new();
        project.write("a", b"caf\xe9 x\n");
        let calls = [replace("a", "x", "tea"), replace("a", "tea", "thé")];
        let (mut editor, server) = project.editor_for(json!({"editPolicy": "auto"}), &[&calls]);
        let is_named = label.is_string();
        editor.on("editor/encoding", move |_| label.clone());
        editor.task("Go.");
        assert_eq!(std::fs::read(project.root.join("a")).unwrap(), expected);
        assert_has(&results(&server)[1], &[if is_named { "Made 1 replacement" } else { "encoding" }]);
    }
}

#[test]
fn an_edit_reports_only_the_errors_that_it_caused() {
    let project = Project::with(&[("a.rs", "error old\nfine\n")]);
    let calls = [replace("a.rs", "error old", "warning mild\nerror old\nerror new"), replace("a.rs", "fine", "good")];
    let (mut editor, server) = project.editor_for(json!({"editPolicy": "auto"}), &[&calls]);
    let path = project.root.join("a.rs");
    editor.on("editor/diagnostics", move |_| {
        let text = std::fs::read_to_string(&path).unwrap();
        let problems = text.lines().zip(1..).filter_map(|(text, line)| Some((text.split_once(' ')?, line)));
        problems
            .map(|((severity, message), line)| json!({"path": path, "line": line, "column": 1, "severity": severity, "message": message}))
            .collect()
    });
    editor.task("Go.");
    assert!(results(&server)[0].ends_with("\nNew errors:\na.rs:3:1: error: new"), "{:?}", results(&server));
    assert_lacks(&results(&server)[1], &["New errors"]);
}

#[test]
fn find_symbol_asks_about_the_nearest_whole_word() {
    let project = Project::with(&[("a.rs", "run();\n\n\n/* 🦀 */ rerun(run);\n")]);
    let calls = [
        json!({"name": "run", "path": "a.rs", "line": 3}),
        json!({"name": "run", "path": "a.rs", "references": true}),
        json!({"name": "run"}),
        json!({"name": "walk", "path": "a.rs"}),
    ];
    let (mut editor, server) = project.editor_for(json!({}), &[&calls.map(|arguments| ("find_symbol", arguments))]);
    let library = json!({"path": project.root.with_file_name("library.rs"), "line": 9, "column": 1});
    editor.on("editor/symbols", move |params| {
        let query = &params["query"];
        json!([{"at": query.get("at").unwrap_or(&library), "text": query["kind"]}])
    });
    editor.task("Go.");
    let results = results(&server);
    assert_eq!(results[..2], ["a.rs:4:16: definition", "a.rs:1:1: references"]);
    assert!(results[2].ends_with("library.rs:9:1:"), "what is outside is not quoted: {}", results[2]);
    assert_has(&results[3], &["`walk` does not appear in a.rs"]);
}

#[test]
fn every_root_works_and_has_its_own_rules() {
    let project = Project::with(&[("a.txt", "needle\n"), ("../lib/b.txt", "needle\n"), ("../outside.txt", "needle\n")]);
    project
        .write("../lib/.harness/permissions.json", rules(json!([{"effect": "deny", "tool": "edit", "path": "kept"}])));
    let calls = [
        search("needle"),
        replace("lib/b.txt", "needle", "pin"),
        ("run_command", json!({"command": "cp b.txt c.txt", "cwd": "lib"})),
        write("kept", "x"),
        write("lib/kept", "x"),
        write("../outside.txt", "x"),
    ];
    let results = project.run(task_of(&calls), &["--auto", "--dir", ".", "--dir", "../lib"]).exits(0).results();
    assert_has(&results[0], &["in 2 files", "a.txt", "lib/b.txt"]);
    assert_eq!(project.read("../lib/c.txt"), "pin\n");
    assert!(project.has("kept") && !project.has("../lib/kept"));
    assert_has(&results[5], &["outside the workspace"]);
}
