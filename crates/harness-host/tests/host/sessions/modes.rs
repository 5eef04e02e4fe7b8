//! A mode or an agent that is picked in one conversation.

use super::*;

const READER: (&str, &str) = (".harness/agents/reader.yaml", "kind: Harness\nname: reader\nfileWrite: false\n");

fn plan_call() -> Answer {
    Answer::call("finish_plan", json!({"plan": "Write a."}))
}

#[test]
fn bypass_in_a_new_conversation_leaves_a_running_one_asking() {
    for names_it in [true, false] {
        let (project, gate) = (Project::new(), Gate::default());
        let server = Server::start(script![write_call("a", "a").held(&gate), done()]);
        let mut editor = project.serve(&server, json!({}));
        editor.send("Go.");
        editor.wait_until("the held request", |_| server.requests().len() == 1);
        let first = editor.begin_another();
        let choice = json!({"mode": "bypass"});
        editor.call("permissions/setMode", if names_it { editor.here(choice) } else { choice });
        assert_eq!(editor.mode(), "bypass");
        editor.open(Some(&first));
        gate.open();
        assert_eq!(editor.question()["subject"], "a");
        assert_eq!(editor.mode(), "ask");
    }
}

#[test]
fn a_waiting_plan_stays_a_plan_whatever_is_picked_elsewhere() {
    let (project, server) = (Project::new(), Server::start(script![plan_call(), write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.set_mode("plan");
    editor.send("Plan.");
    editor.question();
    let planning = editor.begin_another();
    assert_eq!(editor.mode(), "ask", "a new conversation never begins in another's plan");
    editor.set_mode("accept_edits");

    let mut editor = editor.reload(&project, &server, &planning);
    assert_eq!(editor.question()["approval"]["proposal"]["kind"], "plan");
    assert_eq!((editor.mode(), server.requests().len()), (json!("plan"), 1));
    editor.decide(json!({"kind": "approve"}));
    assert_eq!(editor.question()["subject"], "a", "it goes on in its own mode");
    editor.open(None);
    assert_eq!(editor.mode(), "accept_edits");
}

#[test]
fn a_waiting_card_outlasts_any_choice_in_any_conversation() {
    let edit = || write_call("a", "a");
    let question = || Answer::call("ask_user", json!({"question": "Which?"}));
    let cases: [(_, &dyn Fn() -> Answer, _, _); 5] = [
        ("ask", &edit, "permissions/setMode", json!({"mode": "plan"})),
        ("ask", &edit, "permissions/setMode", json!({"mode": "no_ask"})),
        ("ask", &edit, "agents/choose", json!({"name": "reader"})),
        ("ask", &question, "permissions/setMode", json!({"mode": "no_ask"})),
        ("plan", &plan_call, "permissions/setMode", json!({"mode": "bypass"})),
    ];
    for ((mode, call, method, choice), is_elsewhere) in cases.iter().flat_map(|case| [(case, true), (case, false)]) {
        let (project, server) = (Project::with(&[READER]), Server::start(script![call(), done()]));
        let mut editor = project.serve(&server, json!({}));
        editor.set_mode(mode);
        editor.send("Go.");
        let (before, id) = (editor.question(), editor.view.id.clone());
        if is_elsewhere {
            editor.open(None);
        }
        editor.call_here(method, choice.clone());
        let mut editor = editor.reload(&project, &server, &id);
        assert_eq!(editor.question()["approval"]["proposal"], before["approval"]["proposal"], "{choice}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_card_goes_on_waiting_while_its_task_cannot_be_set_up() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.question();
    let id = editor.view.id.clone();
    project.write(".harness/permissions.json", "{ broken");
    let mut editor = editor.reload(&project, &server, &id);
    editor.settle();
    assert_has(editor.view.notices(), &["permissions.json"]);
    project.write(".harness/permissions.json", "{}");
    editor.open(Some(&id));
    assert_eq!(editor.question()["subject"], "a");
}

#[test]
fn an_agent_runs_its_own_conversation_and_new_ones() {
    let (project, server) = (Project::with(&[READER]), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    let plain = editor.begin_another();
    editor.call_here("agents/choose", json!({"name": "reader"}));
    editor.task("Two.");
    let reading = editor.view.id.clone();
    let mut editor = editor.reload(&project, &server, &plain);
    editor.task("Three.");
    for id in [Some(&*reading), None] {
        editor.open(id);
        editor.task("More.");
    }
    let can_write: Vec<_> = server.requests().iter().map(|it| it.tool_names().contains(&"write_file")).collect();
    assert_eq!(can_write, [true, false, true, false, false]);
}

#[test]
fn the_terminal_continues_in_the_conversations_mode_and_a_flag_lasts_for_one_run() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.set_mode("accept_edits");
    editor.task("One.");
    editor.open(None);
    editor.set_mode("no_ask");
    let writes = |name: &str, flags: &[&str]| {
        project.run(script![write_call(name, "x"), done()], flags).exits(0);
        project.root.join(name).exists()
    };
    assert!(!writes("a", &["--continue", "--mode", "plan"]));
    assert!(writes("b", &["--continue"]));
    assert!(writes("c", &["--auto"]));
    assert!(!writes("d", &["--continue"]));
}

#[test]
fn a_fork_has_the_mode_of_its_original() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    let original = editor.begin_another();
    editor.set_mode("bypass");
    let fork = editor.call("conversation/fork", json!({"conversation": original}));
    editor.open(fork.as_str());
    assert_eq!(editor.mode(), "ask");
}

#[test]
fn a_conversation_with_only_a_log_keeps_its_plan_and_gains_no_mode() {
    for mode in ["plan", "ask"] {
        let (project, server) = (Project::new(), Server::start(script![done()]));
        let mut editor = project.serve(&server, json!({}));
        editor.set_mode(mode);
        editor.task("One.");
        std::fs::remove_file(project.saved_path("session.json")).unwrap();
        let id = editor.begin_another();
        editor.set_mode("bypass");
        assert_eq!(editor.reload(&project, &server, &id).mode(), mode);
    }
}

#[test]
fn typing_in_a_stale_window_does_not_bring_a_laxer_mode_back() {
    let (project, server) = (Project::new(), Server::start(script![done(), write_call("a", "a"), done()]));
    let (mut stale, mut other) = (project.serve_unasked(&server), project.serve(&server, json!({})));
    stale.task("One.");
    other.open(Some(&stale.view.id));
    other.set_mode("ask");
    stale.call_here("conversation/setDraft", json!({"text": "Two"}));
    stale.send("Two.");
    assert_eq!(stale.question()["subject"], "a");
}

#[test]
fn a_stricter_mode_is_kept_also_with_saving_off() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve_unasked(&server);
    editor.task("One.");
    editor.call("configure", project.configuration(&server, json!({"chat.saveEnabled": false})));
    editor.task("Two.");
    editor.set_mode("ask");
    let id = editor.view.id.clone();
    assert_eq!(editor.reload(&project, &server, &id).mode(), "ask");
}

#[test]
fn the_card_of_a_conversation_with_only_a_log_outlasts_another_agent() {
    let (project, server) = (Project::with(&[READER]), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.question();
    editor.process.finish("").exits(0);
    std::fs::remove_file(project.saved_path("session.json")).unwrap();
    let mut reloaded = project.serve(&server, json!({}));
    reloaded.call_here("agents/choose", json!({"name": "reader"}));
    reloaded.open(Some(&editor.view.id));
    assert_eq!(reloaded.question()["subject"], "a");
}

#[test]
fn a_card_outlasts_a_reload_that_comes_before_it_is_back() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.question();
    let id = editor.view.id.clone();
    let mut editor = editor.reload(&project, &server, &id);
    // The task now waits for an answer about unsaved text, which it never gets.
    let is_resumed = || std::fs::read_to_string(project.saved_path("log.jsonl")).unwrap().contains("resumed");
    editor.wait_until("the task to go on", |_| is_resumed());
    assert_eq!(editor.reload(&project, &server, &id).question()["subject"], "a");
}

#[test]
fn a_running_task_follows_a_mode_from_another_window() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![write_call("a", "a").held(&gate), done()]);
    let (mut running, mut other) = (project.serve_unasked(&server), project.serve(&server, json!({})));
    running.send("Go.");
    running.wait_until("the held request", |_| server.requests().len() == 1);
    other.open(Some(&running.view.id));
    other.set_mode("plan");
    gate.open();
    running.settle();
    assert_eq!((&running.view.status["mode"], project.root.join("a").exists()), (&json!("plan"), false));
}
