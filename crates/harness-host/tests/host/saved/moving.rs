//! `chat.saveEnabled` and `chat.saveFolder`, changed in the middle of a conversation.

use super::*;

fn export(project: &Project, flags: &[&str]) -> String {
    project.offline(&[&["export", "--markdown"], flags].concat()).exits(0).stdout
}

#[test]
fn nothing_is_saved_while_saving_is_off_and_all_of_it_once_it_is_on() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve_unasked(&server);
    editor.call("configure", project.configuration(&server, json!({"chat.saveEnabled": false})));
    editor.task("Private words.");
    editor.undo(&last_task());
    assert!(!project.root.join("a").exists());
    assert_eq!(editor.call("conversations/list", json!({}))[0]["title"], "Private words.");
    for path in project.saved_files() {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(path).unwrap()), &["Private words."]);
    }
    editor.call("configure", project.configuration(&server, json!({})));
    editor.task("Public words.");
    assert_has(export(&project, &[]), &["Private words.", "Public words."]);
}

#[test]
fn a_conversation_follows_the_folder_there_and_back() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    say(&project, "From the terminal.", &["--continue"]);
    editor.call("configure", project.configuration(&server, json!({"chat.saveFolder": "chats"})));
    editor.task("Two.");
    let location = editor.call("conversations/location", json!({}));
    assert!(std::path::Path::new(location.as_str().unwrap()).starts_with(project.root.join("chats")));
    assert_has(export(&project, &["--set", "chat.saveFolder=chats"]), &["One.", "From the terminal.", "Two."]);
    assert_lacks(export(&project, &[]), &["Two."]);

    editor.call("configure", project.configuration(&server, json!({})));
    editor.task("Three.");
    assert_has(export(&project, &[]), &["One.", "From the terminal.", "Two.", "Three."]);
    assert_eq!(listed(&project, &[]).len(), 1);
}

#[test]
fn a_conversation_that_went_on_in_two_places_is_kept_twice() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    editor.call("configure", project.configuration(&server, json!({"chat.saveEnabled": false})));
    editor.task("Unsaved.");
    say(&project, "From the terminal.", &["--continue"]);
    editor.call("configure", project.configuration(&server, json!({})));
    editor.task("Saved again.");

    assert_has(export(&project, &["--resume", &editor.view.id]), &["One.", "Unsaved.", "Saved again."]);
    let other = listed(&project, &["--search", "From the terminal."]);
    assert_has(export(&project, &["--resume", other[0]["id"].as_str().unwrap()]), &["One.", "From the terminal."]);
}
