//! The shapes of rule, and rules files that are broken.

use super::Fate::{Asks, Refused, Runs};
use super::*;

#[test]
fn each_part_of_a_line_is_judged_and_the_strictest_wins() {
    let rules = rules(json!([
        {"effect": "allow", "tool": "run_command", "prefix": ["mkdir", "-p"]},
        {"effect": "allow", "tool": "execute", "command": "touch a"},
        {"effect": "deny", "tool": "run_command", "prefix": ["uname"], "reason": "Not here."},
        {"effect": "deny", "tool": "run_command", "command": "echo 'a b' > c"},
    ]));
    let expected = [
        (shell("pwd && env X=1 uname -a"), Refused),
        (shell("echo $(uname)"), Refused),
        (shell("mkdir -p x/y && touch a && ls"), Runs),
        (shell("mkdir z"), Asks),
        (shell("touch a b"), Asks),
        (shell("mkdir -p x; touch b"), Asks),
        (shell("mkdir -p $(touch b)"), Asks),
        (shell("touch a > b"), Asks),
        (shell("touch a > \"$OUT\"b"), Asks),
        (shell("pwd; echo 'a b' > c"), Refused),
    ];
    let project = Project::with(&[(RULES, &rules)]);
    let results = project.expect_fates(&["--trust"], &expected);
    assert_has(&results[0], &["rule 3 of .harness/permissions.json", "Not here."]);
    assert!(project.has("x/y") && project.has("a") && !project.has("b"));
}

#[test]
fn a_path_rule_holds_however_the_file_is_reached() {
    let rules = rules(json!([
        {"effect": "deny", "tool": "edit", "path": "generated/**"},
        {"effect": "deny", "tool": "delete_file", "path": "*.lock"},
        {"effect": "deny", "tool": "read", "path": "private"},
    ]));
    let files = [("generated/a.rs", "a\n"), ("sub/b.lock", "b\n"), ("docs/private/plan.txt", "the merger\n")];
    let project = Project::with(&files);
    project.write(RULES, rules);
    project.link("alias", "generated");
    let expected = [
        (write("generated/new/b.rs", "x"), Refused),
        (write("sub/../Generated/a.rs", "x"), Refused),
        (write("alias/a.rs", "x"), Refused),
        (shell("echo x > generated/a.rs"), Refused),
        (shell("mv generated elsewhere"), Refused),
        (read("generated/a.rs"), Runs),
        (delete("sub/b.lock"), Refused),
        (read("sub/b.lock"), Runs),
        (write("sub/b.lock", "c\n"), Runs),
        (read("docs/private/plan.txt"), Refused),
        (shell("grep -r the docs"), Refused),
        (replace("docs/private/plan.txt", "the merge r", "x"), Refused),
        (search("the"), Runs),
    ];
    assert_lacks(project.expect_fates(&["--mode", "bypass"], &expected).concat(), &["merger"]);
    assert_eq!(project.read("generated/a.rs"), "a\n");
}

#[test]
fn disabled_permissions_ignore_even_a_broken_file() {
    let project = Project::with(&[(RULES, "{ broken"), ("a", "x")]);
    project.expect_fates(&["--set", "permissions.enabled=false"], &[(read("a"), Runs), (write("b", "x"), Asks)]);
}

#[test]
fn a_bom_crlf_comments_trailing_commas_and_the_form_of_accents_change_nothing() {
    let text = "\u{feff}// Règles\r\n{\"rules\": [\r\n /* été */ {\"effect\": \"deny\", \"tool\": \"edit\", \"path\": \"café/**\",},\r\n],}\r\n";
    let expected = [(write("café/a", "x"), Refused), (write("cafe\u{301}/a", "x"), Refused), (write("a", "x"), Runs)];
    for text in [text, &text.replace('é', "e\u{301}")] {
        Project::with(&[(RULES, text)]).expect_fates(&["--auto"], &expected);
    }
}

#[test]
fn a_broken_file_stops_the_task_and_opens_at_its_line() {
    let flawed_rules = [
        (r#"{"effect": "allow" "tool": "edit"}"#, "comma"),
        (r#"{"effect": "permit", "tool": "edit"}"#, "permit"),
        (r#"{"effect": "allow"}"#, "tool"),
        (r#"{"effect": "allow", "tool": "Terminal"}"#, "run_command"),
        (r#"{"effect": "allow", "tool": "run_command", "prefx": ["ls"]}"#, "prefx"),
        (r#"{"effect": "allow", "tool": "run_command", "prefix": []}"#, "empty"),
        (r#"{"effect": "allow", "tool": "run_command", "prefix": ["cargo test"]}"#, "each word"),
        (r#"{"effect": "allow", "tool": "run_command", "prefix": ["a"], "command": "a"}"#, "only one"),
        (r#"{"effect": "deny", "tool": "run_command", "path": "a"}"#, "file tools"),
        (r#"{"effect": "deny", "tool": "run_command", "command": " "}"#, "empty"),
        (r#"{"effect": "deny", "tool": "edit", "path": ""}"#, "empty"),
        (r#"{"effect": "deny", "tool": "edit", "path": "a[b"}"#, "a[b"),
        (r#"{"effect": "ask", "tool": "run_command", "sandbox": false}"#, "sandbox"),
    ];
    let in_rules = |rule| format!("{{\"rules\": [\n{{\"effect\": \"ask\", \"tool\": \"read\"}},\n{rule}\n]}}\n");
    let other_flaws = [
        (RULES, "{\n\n\"version\": 2\n}", "version 1"),
        (RULES, "{\n\n\"defaultMode\": \"Accept Edits\"\n}", "accept_edits"),
        (HOOKS, "{\"hooks\": {\n\n\"PreTool\": []\n}}", "PreToolUse"),
        (HOOKS, "{\"hooks\": {\"Stop\": [{\n\n\"matcher\": \"(\",\n\"hooks\": []}]}}", "unclosed"),
        (HOOKS, "{\"hooks\": {\"Stop\": [{\"hooks\": [\n\n{\"type\": \"command\"}\n]}]}}", "command"),
    ];
    let flaws = flawed_rules.map(|(rule, cause)| (RULES, in_rules(rule), cause)).into_iter();
    let project = Project::new();
    let (mut editor, server) = project.editor_for(json!({}), &[]);
    for (file, text, cause) in flaws.chain(other_flaws.map(|(file, text, cause)| (file, text.to_owned(), cause))) {
        project.write(file, &text);
        assert_eq!(editor.task("Go.")["outcome"], "failed", "{text}");
        let notice = editor.view.last("notice").clone();
        assert_has(&notice["text"], &[&format!("{file}:3: "), cause]);
        assert_eq!(notice["fixes"][0], json!({"kind": "openFile", "path": project.root.join(file), "line": 3}));
        assert_eq!(editor.permissions()["problem"]["text"], notice["text"]);
        project.write(file, "");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn an_unknown_default_mode_starts_in_ask_and_keeps_the_rules() {
    let rules = r#"{"rules": [{"effect": "deny", "tool": "edit", "path": "b", "reason": "Not b."}],
        "defaultMode": "yolo"}"#;
    let laxer = ("../second/.harness/permissions.json", r#"{"defaultMode": "accept_edits"}"#);
    let project = Project::with(&[(RULES, rules), laxer]);
    let flags = ["--trust", "--dir", ".", "--dir", "../second"];
    let run = project.run(task_of(&[write("a", "x"), write("b", "x")]), &flags).exits(0);
    assert_has(&run.stderr, &["permissions.json:2: `defaultMode` is ignored", "`yolo`", "accept_edits"]);
    assert_has(&run.results()[1], &["Not b."]);
    assert!(!project.root.join("a").exists());
}
