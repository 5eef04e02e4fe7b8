//! A conversation outlives its window, and is safe from a second one.

use super::*;

/// A window that was closed while the second of two writes waited for approval.
fn closed_while_asking(project: &Project) -> (String, Server) {
    let calls = write_call("a", "a").and_call("write_file", json!({"path": "b", "content": "b"}));
    let server = Server::start(script![calls, done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.decide(json!({"kind": "approve"}));
    editor.question();
    editor.process.finish("").exits(0);
    project.write("a", "mine");
    (editor.view.id, server)
}

#[test]
fn a_waiting_approval_is_asked_again_whatever_the_mode_has_become() {
    let project = Project::new();
    let (id, server) = closed_while_asking(&project);
    project.offline(&["sessions", "--rename", &id, "Renamed"]).exits(0);
    project.offline(&["export"]).exits(0);
    let mut reloaded = project.serve_unasked(&server);
    reloaded.open(Some(&id));
    assert_eq!(reloaded.question()["subject"], "b");
    reloaded.process.finish("").exits(0);

    let (mut editor, mut second) = (project.serve_unasked(&server), project.serve_unasked(&server));
    editor.open(Some(&id));
    editor.question();
    second.open(Some(&id));
    assert!(second.view.is_idle() && !project.root.join("b").exists() && server.requests().len() == 1);
    editor.decide(json!({"kind": "approve"}));
    editor.settle();
    assert_eq!([project.read("a"), project.read("b")], ["mine", "b"]);
    assert_eq!((&editor.view.last("taskEnd")["outcome"], server.faults()), (&json!("done"), Vec::new()));
}

#[test]
fn the_terminal_goes_on_without_running_what_was_waiting() {
    let project = Project::new();
    closed_while_asking(&project);
    assert_has(&project.run(script![done()], &["--continue", "--auto"]).exits(0).results()[1], &["Not run"]);
    assert!(!project.root.join("b").exists());
}

#[cfg(unix)]
#[test]
fn a_background_command_that_ends_with_the_window_leaves_the_approval_waiting() {
    let serving = Answer::call("run_command", json!({"command": "touch up; sleep 600", "background": true}));
    let (project, server) = (Project::new(), Server::start(script![serving, write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.decide(json!({"kind": "approve"}));
    editor.question();
    editor.process.finish("").exits(0);
    let mut reloaded = project.serve(&server, json!({}));
    reloaded.open(Some(&editor.view.id));
    assert_eq!(reloaded.question()["subject"], "a");
}

#[test]
fn a_window_that_watched_another_sees_its_crash() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let (mut dying, mut watching) = (project.serve(&server, json!({})), project.serve(&server, json!({})));
    dying.send("Go.");
    dying.question();
    watching.open(Some(&dying.view.id));
    assert!(watching.view.all("taskEnd").is_empty());
    dying.process.kill();
    watching.open(Some(&dying.view.id));
    assert_eq!(watching.view.last("taskEnd")["outcome"], "interrupted");
}

#[test]
fn a_conversation_that_another_window_deleted_stays_deleted_and_readable() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    project.offline(&["sessions", "--delete", &editor.view.id]).exits(0);
    assert_has(editor.refusal("conversation/send", json!({"text": "Two."})), &["deleted in another window"]);
    assert!(listed(&project, &[]).is_empty());
    let fork = editor.call_here("conversation/fork", json!({}));
    editor.open(fork.as_str());
    assert_eq!(editor.messages(), ["One."]);
}

#[test]
fn two_windows_that_race_for_one_conversation_lose_nothing_that_was_accepted() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    say(&project, "Start.", &[]);
    let id = listed(&project, &[])[0]["id"].take();
    let race = |window: usize| {
        let mut editor = project.serve(&server, json!({}));
        editor.open(id.as_str());
        for turn in 0..8 {
            let message = editor.here(json!({"text": format!("{window}.{turn}")}));
            wait_until("a turn", || editor.try_call("conversation/send", message.clone()).is_ok());
            editor.settle();
        }
    };
    std::thread::scope(|scope| (0..2).for_each(|window| drop(scope.spawn(move || race(window)))));
    let mut editor = project.serve(&server, json!({}));
    editor.open(id.as_str());
    assert_eq!((editor.messages().len(), listed(&project, &[]).len()), (17, 1));
    assert!(editor.view.all("taskEnd").iter().all(|end| end["outcome"] == "done") && server.faults().is_empty());
}

#[test]
fn a_task_whose_window_closes_is_interrupted_and_not_stopped() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![done().held(&gate)]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.wait_until("the reply to begin", |editor| !editor.view.all("answer").is_empty());
    editor.process.finish("").exits(0);
    let mut reloaded = project.serve(&server, json!({}));
    reloaded.open(Some(&editor.view.id));
    assert_eq!(reloaded.view.last("taskEnd")["outcome"], "interrupted");
}

#[test]
fn without_saving_the_list_has_the_windows_own_conversations() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({"chat.saveEnabled": false}));
    for words in ["First.", "Second."] {
        editor.task(words);
        editor.open(None);
    }
    assert_has(editor.call("conversations/list", json!({"query": null})), &["First.", "Second."]);
}
