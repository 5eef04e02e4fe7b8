//! Read-only subagents.

use super::*;

const ENABLED: [&str; 2] = ["--set", "subagents.enabled=true"];

fn is_child(request: &Recorded) -> bool {
    !request.tool_names().contains(&"delegate_task")
}

/// The parent delegates these tasks in one reply, and is then done. `child` plays every subagent.
fn delegating(tasks: &[&str], child: impl Fn(&Recorded) -> Answer + Send + Sync + 'static) -> Vec<Step> {
    let calls = tasks.iter().fold(Answer::default(), |all, task| all.and_call("delegate_task", json!({"task": task})));
    script![Step::with(move |request| match request.tool_results().len() {
        _ if is_child(request) => child(request).usage(100, 10),
        0 => calls.clone().usage(1000, 1),
        _ => done().usage(1000, 1),
    })]
}

#[test]
fn subagents_run_side_by_side_and_only_their_findings_and_usage_come_back() {
    let (project, gate) = (Project::with(&[("a.txt", "raw material")]), Gate::default());
    let held = gate.clone();
    let server = Server::start(delegating(&["Look left.", "Look right."], move |request| {
        let side = if request.text().contains("Look left.") { "Found west." } else { "Found east." };
        if request.tool_results().is_empty() { read_call("a.txt").held(&held) } else { Answer::text(side) }
    }));
    let mut editor = project.serve(&server, json!({"subagents.enabled": true}));
    editor.send("The parent's own words.");
    editor.wait_until("both to ask", |_| server.requests().len() == 3);
    gate.open();
    editor.settle();
    let requests = server.requests();
    assert_eq!(requests[1].tool_names(), ["read_file", "list_files", "search_text", "get_diagnostics"]);
    assert_lacks(requests[1].text(), &["own words"]);
    assert_extends(&requests[5], &requests[0]);
    assert_lacks(requests[5].text(), &["raw material"]);
    let findings = requests[5].tool_results();
    assert!(findings[0].ends_with("Found west.") && findings[1].ends_with("Found east."), "{findings:?}");
    assert_eq!(editor.view.last("taskEnd")["usage"]["inputTokens"], 2400);
    assert_eq!(editor.view.status["usage"]["inputTokens"], 2400);
}

#[test]
fn stop_ends_a_subagent_and_keeps_what_it_spent() {
    let (project, gate) = (Project::new(), Gate::default());
    let held = gate.clone();
    let server = Server::start(delegating(&["Look."], move |request| match request.tool_results().len() {
        0 => Answer::call("list_files", json!({})),
        _ => Answer::text("So far").held(&held),
    }));
    let mut editor = project.serve(&server, json!({"subagents.enabled": true}));
    editor.send("Go.");
    editor.wait_until("its second request", |_| server.requests().len() == 3);
    gate.wait_until_reached();
    editor.stop();
    gate.wait_until_abandoned();
    assert_eq!(editor.view.last("tool")["status"], "cancelled");
    assert!(editor.view.status["usage"]["inputTokens"].as_u64().unwrap() >= 1100);
}

#[test]
fn the_tasks_limits_count_all_its_subagents_together() {
    for limit in ["limits.maxSteps=10", "limits.maxTokens=1950"] {
        let endless = delegating(&["One.", "Two.", "Three."], |_| Answer::call("list_files", json!({})));
        let run = Project::new().run(endless, &[ENABLED, ["--set", limit]].concat()).exits(3);
        // Two more may be on their way when the limit is reached.
        assert!((10..=12).contains(&run.requests.len()), "{limit}: {}", run.requests.len());
        assert!(run.requests[1..].iter().all(|request| is_child(request)));
    }
}

#[test]
fn a_subagent_cannot_read_a_secret_write_run_ask_or_delegate() {
    let project = Project::with(&[(".env", "KEY=hunter2")]);
    let script = delegating(&["Look."], |request| match request.tool_results().len() {
        0 => read_call(".env")
            .and_call("write_file", json!({"path": "made", "content": "a"}))
            .and_call("run_command", json!({"command": "mkdir made"}))
            .and_call("ask_user", json!({"question": "May I?"}))
            .and_call("delegate_task", json!({"task": "Deeper."}))
            .and_call("search_text", json!({"query": "KEY"})),
        _ => done(),
    });
    let run = project.run_typing("y\ny\ny\n", script, &[ENABLED, ["--mode", "accept_edits"]].concat()).exits(0);
    let results = run.requests[2].tool_results();
    assert!(results[..5].iter().all(|result| result.contains("Refused.")), "{results:?}");
    run.requests.iter().for_each(|request| assert_lacks(request.text(), &["hunter2"]));
    assert!(!project.root.join("made").exists());
}
