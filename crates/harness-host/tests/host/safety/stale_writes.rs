//! No write lands on text that the model has not seen, on disk or in the editor.

use std::cell::RefCell;
use std::rc::Rc;

use super::*;

#[test]
fn a_file_that_changed_since_it_was_read_must_be_read_again() {
    let project = Project::with(&[("a", "one\n")]);
    let edit = || replace("a", "one", "1");
    let second = [edit(), delete("a"), write("a", "x"), read("a"), edit()];
    let (mut editor, server) = project.editor_for(json!({"editPolicy": "auto"}), &[&[read("a")], &second]);
    editor.task("Look.");
    project.write("a", "one\nmine\n");
    editor.task("Change it.");
    results(&server)[1..4].iter().for_each(|result| assert_has(result, &["has changed since you last read it"]));
    assert_eq!(project.read("a"), "1\nmine\n");
}

#[test]
fn a_change_while_the_card_waits_survives() {
    for (call, path) in [(replace("a", "one", "1"), "a"), (delete("a"), "a"), (write("new", "x"), "new")] {
        let project = Project::with(&[("a", "one\n")]);
        let (mut editor, _server) = project.editor_for(json!({}), &[&[call]]);
        editor.send("Go.");
        editor.question();
        project.write(path, "one\nmine\n");
        editor.approve();
        editor.settle();
        assert_eq!(project.read(path), "one\nmine\n");
        assert_eq!(editor.view.last("tool")["status"], "failed");
        assert_eq!(editor.view.last("taskEnd")["changes"], json!([]));
    }
}

#[test]
fn after_its_own_formatter_the_model_may_edit_but_not_overwrite() {
    let project = Project::with(&[("a", "one\n")]);
    let calls = [read("a"), shell("echo formatted >> a"), write("a", "x"), replace("a", "one", "1")];
    assert_has(&project.run(task_of(&calls), &["--auto"]).exits(0).results()[2], &["Read it again"]);
    assert_eq!(project.read("a"), "1\nformatted\n");
}

/// Gives the editor a buffer for the file `a`. The test types into it, and saving empties it.
fn buffer(editor: &mut Editor, project: &Project) -> Rc<RefCell<Option<&'static str>>> {
    let unsaved = Rc::new(RefCell::new(None::<&str>));
    let (shown, saved, path) = (unsaved.clone(), unsaved.clone(), project.root.join("a"));
    editor.on("editor/unsavedText", move |_| json!(*shown.borrow()));
    editor.on("editor/save", move |_| json!(std::fs::write(&path, saved.take().unwrap()).ok()));
    unsaved
}

#[test]
fn unsaved_text_is_read_and_is_saved_only_with_consent() {
    let project = Project::with(&[("a", "one\r\n")]);
    let edit = || replace("a", "one", "1");
    let (mut editor, server) = project.editor_for(json!({}), &[&[read("a"), delete("a"), edit()]]);
    editor.call("permissions/setMode", json!({"mode": "bypass"}));
    buffer(&mut editor, &project).replace(Some("one\r\ntypé\r\n"));
    editor.send("Go.");
    assert_eq!(editor.reject()["proposal"], json!({"kind": "save", "path": "a"}));
    assert_eq!(project.read("a"), "one\r\n");
    editor.approve();
    editor.settle();
    assert_has(&results(&server)[0], &["Unsaved text", "typé"]);
    assert_eq!(project.read("a"), "1\r\ntypé\r\n");
}

#[test]
fn typing_while_the_card_waits_leads_to_a_new_proposal() {
    let project = Project::with(&[("a", "one\n")]);
    let (mut editor, _server) = project.editor_for(json!({}), &[&[replace("a", "one", "1")]]);
    let unsaved = buffer(&mut editor, &project);
    editor.send("Go.");
    editor.question();
    unsaved.replace(Some("one\ntyped\n"));
    assert_eq!([(); 3].map(|()| editor.approve()["proposal"]["kind"].take()), ["edit", "save", "edit"]);
    editor.settle();
    assert_eq!(project.read("a"), "1\ntyped\n");
}

#[test]
fn a_save_that_fails_writes_nothing() {
    let project = Project::with(&[("a", "one\n")]);
    let (mut editor, _server) = project.editor_for(json!({"editPolicy": "auto"}), &[&[write("a", "x")]]);
    editor.on("editor/unsavedText", |_| json!("typed"));
    editor.send("Go.");
    editor.approve();
    editor.settle();
    assert_eq!(editor.view.last("tool")["status"], "failed");
    assert_eq!(project.read("a"), "one\n");
}
