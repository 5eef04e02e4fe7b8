//! Each step of "whether a call runs", in each mode.

use super::Fate::{Asks, Refused, Runs};
use super::*;

const MODES: [&str; 5] = ["ask", "accept_edits", "plan", "no_ask", "bypass"];

#[test]
fn every_step_decides_in_every_mode() {
    let table = [
        (write("hooked.txt", "x"), [Refused; 5]),
        (write("denied.txt", "x"), [Refused; 5]),
        (read("private.txt"), [Refused; 5]),
        (write("asked.txt", "x"), [Asks, Asks, Refused, Refused, Asks]),
        (read("watched.txt"), [Asks, Asks, Asks, Refused, Asks]),
        (read(".env"), [Asks, Asks, Asks, Refused, Runs]),
        (write(".env.local", "x"), [Asks, Asks, Refused, Refused, Runs]),
        (write(".vscode/tasks.json", "{}"), [Asks, Asks, Refused, Refused, Runs]),
        (read(".env.test"), [Runs; 5]),
        (write("allowed.txt", "x"), [Runs, Runs, Refused, Runs, Runs]),
        (shell("touch by-rule"), [Runs, Runs, Refused, Runs, Runs]),
        (read("a.txt"), [Runs; 5]),
        (shell("cat a.txt | wc -l"), [Runs; 5]),
        (write("new.txt", "x"), [Asks, Runs, Refused, Refused, Runs]),
        (replace("a.txt", "one", "two"), [Asks, Runs, Refused, Refused, Runs]),
        (delete("old.txt"), [Asks, Asks, Refused, Refused, Runs]),
        (shell("touch made"), [Asks, Asks, Refused, Refused, Runs]),
    ];
    let rules = rules(json!([
        {"effect": "allow", "tool": "edit", "path": "{hooked,denied,asked,allowed}.txt"},
        {"effect": "allow", "tool": "edit", "path": ".*"},
        {"effect": "allow", "tool": "read", "path": ".env.test"},
        {"effect": "allow", "tool": "run_command", "command": "touch by-rule"},
        {"effect": "ask", "tool": "edit", "path": "asked.txt"},
        {"effect": "ask", "tool": "read", "path": "watched.txt"},
        {"effect": "deny", "tool": "edit", "path": "denied.txt"},
        {"effect": "deny", "tool": "read", "path": "private.txt"},
    ]));
    for (column, mode) in MODES.into_iter().enumerate() {
        let project = Project::with(&[(RULES, &rules), (HOOKS, &hook("PreToolUse", "write_file", "! grep -q hooked"))]);
        for path in ["a.txt", "old.txt", "private.txt", "watched.txt", ".env", ".env.test"] {
            project.write(path, "one\n");
        }
        let expected: Vec<_> = table.iter().map(|(call, fates)| (call.clone(), fates[column])).collect();
        project.expect_fates(&["--trust", "--mode", mode], &expected);
        for ((_, arguments), fate) in expected.iter().filter(|((tool, _), _)| *tool == "write_file") {
            assert_eq!(project.has(arguments["path"].as_str().unwrap()), *fate == Runs, "{arguments} in {mode}");
        }
        assert_eq!([project.has("made"), !project.has("old.txt")], [mode == "bypass"; 2]);
    }
}

#[test]
fn agent_files_and_deny_all_refuse_in_every_mode() {
    let allow_all = rules(json!([{"effect": "allow", "tool": "edit"}, {"effect": "allow", "tool": "execute"}]));
    let project = Project::with(&[("AGENTS.md", "---\ntools: [read, execute]\n---\n"), (RULES, &allow_all)]);
    for mode in MODES {
        let flags = ["--trust", "--mode", mode, "--set", "commandPolicy=deny-all"];
        let results = project.expect_fates(&flags, &[(write("a", "x"), Refused), (shell("pwd"), Refused)]);
        assert_has(&results[0], &["not a tool that is permitted"]);
        assert_has(&results[1], &["deny-all"]);
    }
}

#[test]
fn the_policy_settings_adjust_only_the_last_step() {
    let project = Project::with(&[("a.txt", "one\n"), (".env", "KEY=1\n")]);
    let edits = [(write("b.txt", "x"), Runs), (delete("a.txt"), Asks), (write("AGENTS.md", "x"), Asks)];
    project.expect_fates(&["--set", "editPolicy=auto"], &edits);
    project.expect_fates(&["--set", "commandPolicy=ask"], &[(shell("pwd"), Asks)]);
    let commands = [(shell("touch c"), Runs), (shell("cat .env"), Asks), (shell("echo x > AGENTS.md"), Asks)];
    project.expect_fates(&["--set", "commandPolicy=auto-all"], &commands);
    let lax_plan = ["--mode", "plan", "--set", "commandPolicy=auto-all", "--set", "editPolicy=auto"];
    project.expect_fates(&lax_plan, &[(shell("touch d"), Refused), (write("d", "x"), Refused)]);
}

#[test]
fn every_file_that_grants_power_asks_even_through_a_link() {
    let project = Project::with(&[(HOOKS, &hook("Stop", "", "sh tools/check.sh")), ("tools/check.sh", "true\n")]);
    project.write("rules.json", "{}");
    project.link(RULES, "../rules.json");
    project.link("innocent.sh", "tools/check.sh");
    let paths = ".git/hooks/pre-commit .harness/rules/a.md .VSCode/settings.json AGENTS.md sub/claude.md .mcp.json \
                 .agents/skills/a/SKILL.md tools/check.sh innocent.sh rules.json sub/../.harness/permissions.json";
    let append = |path| ("write_file", json!({"path": path, "content": "x", "append": true}));
    let expected: Vec<_> = paths.split(' ').map(|path| (append(path), Asks)).collect();
    project.expect_fates(&["--mode", "accept_edits"], &expected);
}

#[test]
fn a_mode_is_remembered_and_changes_a_running_task() {
    let project = Project::new();
    let (mut editor, server) = project.editor_for(json!({}), &[&[write("a", "x"), write("b", "x")]]);
    assert_eq!(editor.permissions()["origin"], "default");
    editor.send("Go.");
    editor.question();
    assert_eq!(editor.call("permissions/setMode", json!({"mode": "accept_edits"}))["origin"], "remembered");
    editor.approve();
    editor.settle();
    assert!(project.has("a") && project.has("b"));
    assert_has(server.requests().last().unwrap().text(), &["Go.", "changed the mode to `accept_edits`"]);

    assert_has(&project.run(task_of(&[write("c", "x")]), &[]).exits(0).stderr, &["as last chosen"]);
    assert!(project.has("c"));
    assert_eq!(editor.call("permissions/setMode", json!({"mode": null}))["mode"], "ask");
}

#[test]
fn the_settings_that_adjust_the_mode_are_named() {
    let adjustments = |settings| Project::new().editor_for(settings, &[]).0.permissions()["adjustments"].take();
    assert_eq!(adjustments(json!({})), json!([]));
    let named = adjustments(json!({"editPolicy": "auto", "commandPolicy": "auto-all"}));
    assert_has(named, &["editPolicy: auto", "commandPolicy: auto-all"]);
}
