//! The four hook events, and hooks that fail.

use super::Fate::{Refused, Runs};
use super::*;

#[test]
fn a_hook_before_a_call_reads_it_on_stdin_and_can_deny_it() {
    let project =
        Project::with(&[(HOOKS, &hook("PreToolUse", "Edit | Write", "cat > in.log; echo Frozen. >&2; exit 2"))]);
    let results = project.expect_fates(&["--auto"], &[(write("a", "$(touch b)"), Refused), (shell("pwd"), Runs)]);
    assert_has(&results[0], &["objects: Frozen."]);
    let input: Value = serde_json::from_str(&project.read("in.log")).unwrap();
    assert_eq!([&input["hook_event_name"], &input["tool_name"]], ["PreToolUse", "write_file"]);
    assert_eq!(input["tool_input"], json!({"path": "a", "content": "$(touch b)", "file_path": project.root.join("a")}));
    assert!(!project.has("a") && !project.has("b"));
}

#[test]
fn a_guard_that_does_not_say_yes_denies() {
    let answers = [
        ("exit 1", "exit code 1"),
        ("./missing-guard", "exit code 127"),
        ("kill -9 $$", "signal 9"),
        (r#"echo '{"decision": "block", "reason": "No."}'"#, "objects: No."),
        (r#"echo '{"hookSpecificOutput": {"permissionDecision": "ask"}}'"#, "objects"),
    ];
    let slow = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": "sleep 600", "timeout": 0.05}]}]}});
    let files = answers.map(|(command, cause)| (hook("PreToolUse", "*", command), cause));
    for (file, cause) in files.into_iter().chain([(slow.to_string(), "did not finish in 0.05 s")]) {
        let project = Project::with(&[(HOOKS, &file)]);
        assert_has(&project.expect_fates(&["--auto"], &[(write("a", "x"), Refused)])[0], &[cause]);
        assert!(!project.has("a"));
    }
}

#[test]
fn a_hook_after_a_call_complains_to_the_model_and_fails_to_the_user() {
    let project = Project::with(&[(HOOKS, &hook("PostToolUse", "write_file", "grep -o Created >&2; exit 2"))]);
    assert_has(&project.run(task_of(&[write("a", "x")]), &["--auto"]).exits(0).results()[0], &["objects: Created"]);

    project.write(HOOKS, hook("PostToolUse", "write_file", "exit 7"));
    let run = project.run(task_of(&[write("b", "x")]), &["--auto"]).exits(0);
    assert_has(&run.stderr, &["failed with exit code 7"]);
    assert_eq!(run.results(), ["Created b (1 line)."]);
}

#[test]
fn a_prompt_hook_adds_context_or_keeps_the_message_from_the_model() {
    let project = Project::with(&[(HOOKS, &hook("UserPromptSubmit", "", "! grep -q hunter2 && echo Ticket 42"))]);
    let (mut editor, server) = project.editor_for(json!({}), &[&[]]);
    editor.accept_project();
    assert_eq!(editor.task("My password is hunter2.")["outcome"], "failed");
    assert_has(notices(&editor), &["The message was not sent"]);
    assert_eq!(editor.task("Hello.")["outcome"], "done");
    assert_has(server.requests()[0].text(), &["Ticket 42", "Hello."]);
    assert_lacks(server.requests()[0].text(), &["hunter2"]);
}

#[test]
fn a_stop_hook_sends_the_model_back_a_limited_number_of_times() {
    let project = Project::with(&[(HOOKS, &hook("Stop", "", "test -e done.log || { echo Unfinished. >&2; exit 2; }"))]);
    let stubborn = project.run((0..6).flat_map(|_| task_of(&[])).collect(), &["--auto"]).exits(3);
    assert_eq!(stubborn.requests.len(), 6);

    let script = task_of(&[]).into_iter().chain(task_of(&[write("done.log", "x")])).collect();
    assert_has(project.run(script, &["--auto"]).exits(0).requests[1].text(), &["objects: Unfinished."]);
}

#[test]
fn stop_ends_a_hook_that_hangs() {
    let project = Project::with(&[(HOOKS, &hook("PreToolUse", "", "touch began.log; sleep 600"))]);
    let (mut editor, _server) = project.editor_for(json!({"editPolicy": "auto"}), &[&[write("a", "x")]]);
    editor.accept_project();
    editor.send("Go.");
    editor.wait_until("the hook", |_| project.has("began.log"));
    editor.call_here("conversation/stop", json!({}));
    editor.settle();
    assert_eq!(editor.view.last("tool")["status"], "cancelled");
    assert!(!project.has("a"));
}

#[test]
fn what_the_user_types_on_a_card_passes_the_prompt_hook_too() {
    let project = Project::with(&[(HOOKS, &hook("UserPromptSubmit", "", "! grep -q hunter2 && echo Ticket 42"))]);
    let question = ("ask_user", json!({"question": "Which?"}));
    for (call, mode) in
        [(question, "ask"), (("finish_plan", json!({"plan": "All."})), "plan"), (write("a", "x"), "ask")]
    {
        let (calls, flags) = ([call], ["--trust", "--mode", mode]);
        let passed = project.run_typing("the blue one\n", task_of(&calls), &flags).exits(0);
        assert_has(&passed.results()[0], &["the blue one", "Ticket 42"]);
        assert_has(&project.run_typing("it is hunter2\n", task_of(&calls), &flags).exits(0).stderr, &["was not sent"]);
        assert_lacks(project.run(task_of(&[]), &["--continue"]).exits(0).requests[0].text(), &["hunter2"]);
    }
}

#[test]
fn a_queued_message_that_a_hook_refuses_is_never_sent_or_answered() {
    let (project, gate) =
        (Project::with(&[(HOOKS, &hook("UserPromptSubmit", "", "! grep -q hunter2"))]), Gate::default());
    let server = Server::start(script![done().held(&gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.accept_project();
    editor.send("Go.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    editor.send("It is hunter2.");
    gate.open();
    editor.settle();
    assert_has(notices(&editor), &["The message was not sent"]);
    assert_eq!((editor.view.last("taskEnd")["outcome"].as_str(), server.requests().len()), (Some("waiting"), 1));
    editor.task("Go on.");
    assert_lacks(server.requests()[1].text(), &["hunter2"]);
}
