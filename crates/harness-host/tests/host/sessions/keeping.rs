//! Drafts and queues, conversations that have left memory, and settings that change under an open one.

use super::*;

fn draft_of(editor: &mut Editor, id: &str) -> Value {
    editor.call("conversation/open", json!({"id": id}))["draft"].take()
}

#[test]
fn each_conversation_has_its_own_draft_even_before_its_first_message() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    editor.call_here("conversation/setDraft", json!({"text": "For the first."}));
    let first = editor.begin_another();
    let second = editor.view.id.clone();
    assert_eq!(draft_of(&mut editor, &second), "");
    editor.call_here("conversation/setDraft", json!({"text": "For the second."}));
    project.run(script![done()], &["--continue", "--auto"]).exits(0);

    let mut editor = editor.reload(&project, &server, &second);
    assert_eq!([&first, &second].map(|id| draft_of(&mut editor, id)), ["For the first.", "For the second."]);
    assert_eq!(editor.call("conversations/list", json!({})).as_array().unwrap().len(), 1);
}

#[test]
fn with_saving_off_no_draft_reaches_the_disk() {
    let (project, server) = (Project::new(), Server::start(script![]));
    let mut editor = project.serve(&server, json!({}));
    editor.call("configure", project.configuration(&server, json!({"chat.saveEnabled": false})));
    editor.call_here("conversation/setDraft", json!({"text": "Private."}));
    let id = editor.begin_another();
    assert_eq!(draft_of(&mut editor, &id), "Private.");
    assert!(!project.saved_files().iter().any(|file| file.ends_with("session.json")));
}

#[test]
fn a_queued_message_comes_back_and_waits_for_the_user() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Answer::text("So far").held(&gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("One.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    editor.send("A long thought.");
    editor.process.kill();
    assert_lacks(project.run(script![done()], &["--continue"]).exits(0).requests[0].text(), &["A long thought."]);

    let mut reloaded = project.serve(&server, json!({}));
    reloaded.open(Some(&editor.view.id));
    assert!(reloaded.view.is_idle() && reloaded.view.status["queued"][0]["text"] == "A long thought.");
    reloaded.task("Two.");
    assert_has(server.requests()[1].text(), &["A long thought.", "Two."]);
}

#[test]
fn a_message_queued_behind_a_card_goes_when_the_card_is_answered_after_a_reload() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("One.");
    editor.question();
    editor.send("Then this.");
    let id = editor.view.id.clone();
    let mut editor = editor.reload(&project, &server, &id);
    editor.decide(json!({"kind": "approve"}));
    editor.settle();
    assert_has(server.requests()[1].text(), &["Then this."]);
}

#[test]
fn a_conversation_that_left_memory_goes_on_with_its_events_and_what_was_allowed() {
    let server = Server::start(script![write_call("a", "a"), done(), write_call("b", "b"), done()]);
    let project = Project::new();
    let mut editor = project.serve(&server, json!({}));
    editor.send("One.");
    let for_this_conversation = editor.question()["approval"]["always"].as_array().unwrap().len() - 1;
    editor.decide(json!({"kind": "allowAlways", "option": for_this_conversation, "inProject": false}));
    editor.settle();
    (0..10).for_each(|_| drop(editor.call("conversation/open", json!({}))));
    editor.task("Two.");
    assert_eq!((editor.messages(), &*project.read("b")), (vec!["One.", "Two."], "b"));
}

#[test]
fn a_change_outside_the_workspace_is_reverted_once_a_setting_allows_it() {
    let (project, server) = (Project::new(), Server::start(script![done(), write_call("../outside", "a"), done()]));
    let mut editor = project.serve_unasked(&server);
    editor.task("One.");
    editor.call("configure", project.configuration(&server, json!({"allowOutsideWorkspace": true})));
    editor.task("Two.");
    assert_eq!(project.read("../outside"), "a");
    editor.undo(&last_task());
    assert!(!project.root.join("../outside").exists());
}

#[test]
fn a_damaged_state_file_costs_the_draft_and_not_the_conversation() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    std::fs::write(project.saved_path("session.json"), "{\"mode\":").unwrap();
    let id = editor.view.id.clone();
    let mut editor = editor.reload(&project, &server, &id);
    assert_eq!((editor.task("Two.")["outcome"].take(), editor.mode()), (json!("done"), json!("ask")));
}

#[test]
fn a_conversation_that_left_memory_follows_a_new_save_folder() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    editor.call("configure", project.configuration(&server, json!({"chat.saveFolder": "chats"})));
    (0..10).for_each(|_| drop(editor.call("conversation/open", json!({}))));
    editor.task("Two.");
    assert_has(server.requests()[1].text(), &["One.", "Two."]);
}
