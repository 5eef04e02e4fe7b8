//! Messages that are sent while the conversation is busy.

use super::*;

fn wait_for_tasks(editor: &mut Editor, messages: usize) {
    editor.wait_until("the queue to empty", |it| it.view.all("user").len() == messages && it.view.is_idle());
}

#[test]
fn queued_messages_can_be_edited_and_removed_until_the_next_step() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Answer::call("list_files", json!({})).held(&gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    ["Draft.", "Mistake.", "Last."].iter().for_each(|text| editor.send(text));
    editor.wait_until("three messages", |it| it.view.status["queued"][2].is_object());
    let queued = editor.view.status["queued"].clone();
    editor.call_here("queue/edit", json!({"id": queued[0]["id"], "text": "Edited."}));
    editor.call_here("queue/edit", json!({"id": queued[1]["id"], "text": null}));
    gate.open();
    editor.settle();
    assert_eq!(texts(&editor, "user", "text"), ["Go.", "Edited.", "Last."]);
    let requests = server.requests();
    assert_has(requests[1].text(), &["Edited.", "Last."]);
    assert_extends(&requests[1], &requests[0]);
    assert_eq!(requests.len(), 2);
    assert!(editor.try_call("queue/edit", editor.here(json!({"id": queued[0]["id"], "text": "Late."}))).is_err());
}

#[test]
fn after_stop_a_queued_message_waits_and_then_goes_ahead_of_the_next() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Answer::text("So far").held(&gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("One.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    editor.send("Two.");
    editor.stop();
    editor.call_here("conversation/compact", json!({"locally": true}));
    editor.settle();
    assert_eq!(editor.view.status["queued"][0]["text"], "Two.");
    editor.task("Three.");
    assert_eq!(texts(&editor, "user", "text"), ["One.", "Two.", "Three."]);
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_message_sent_during_a_compaction_starts_after_it() {
    let (project, gate) = (Project::new(), Gate::default());
    let script = script![Answer::text(&filler(5000)), done(), Answer::text(SUMMARY).held(&gate), done()];
    let server = Server::start(script);
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    editor.task("Two.");
    editor.call_here("conversation/compact", json!({"locally": false}));
    editor.wait_until("the held request", |_| server.requests().len() == 3);
    editor.send("Three.");
    gate.open();
    wait_for_tasks(&mut editor, 3);
    assert_has(server.requests()[3].text(), &[SUMMARY, "Three."]);
}

#[test]
fn a_message_sent_during_a_revert_starts_after_it() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a.txt", "a"), done()]));
    let mut editor = project.serve(&server, json!({"editPolicy": "auto"}));
    editor.task("One.");
    let target = json!({"kind": "lastTask"});
    let preview = editor.call_here("undo/preview", json!({"target": target}));
    let revert = editor.here(json!({"target": target, "fingerprint": preview["fingerprint"], "skip": []}));
    let message = editor.here(json!({"text": "Two."}));
    // The revert asks for the editor's state, and is answered only after both requests.
    for (id, method, params) in [("a", "undo/apply", revert), ("b", "conversation/send", message)] {
        let heard = editor.process.lines_from(0).len();
        editor
            .process
            .type_in(format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})));
        let sign = if id == "a" { "editor/state" } else { "Two." };
        wait_until(sign, || editor.process.lines_from(heard).contains(sign));
    }
    wait_for_tasks(&mut editor, 2);
    assert!(!project.root.join("a.txt").exists());
    assert_has(server.requests()[2].text(), &["Two."]);
}
