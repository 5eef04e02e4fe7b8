//! The agent's notes.

use super::*;

#[test]
fn notes_belong_to_their_conversation_and_stay_out_of_the_workspace() {
    let project = Project::new();
    let saving = ["idea", "old", "../escape"].map(|name| Step::from(note(json!({"name": name, "content": "Thé."}))));
    let run = project.run(saving.into_iter().chain([done().into()]).collect(), &["--mode", "plan"]).exits(0);
    assert_has(&run.results()[2], &["A name has"]);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 0);

    let calls = [json!({"name": "old", "content": ""}), json!({}), json!({"name": "idea"})];
    let reading = || calls.iter().cloned().map(note).chain([done()]).map(Step::from).collect();
    let run = project.run(reading(), &["--continue"]).exits(0);
    assert_eq!(run.results()[3..], ["Deleted `old`.", "The notes are: idea", "Thé."]);
    assert_has(&run.stderr, &["Delete note old", "List notes", "Read note idea"]);
    assert_has(&project.run(reading(), &[]).exits(0).results()[2], &["There are no notes."]);
}

#[test]
fn a_fork_has_its_own_copy_of_the_notes() {
    let (save, read) = (|text| note(json!({"name": "idea", "content": text})), || note(json!({"name": "idea"})));
    let script = script![save("First."), done(), read(), save("Second."), done(), read(), done()];
    let (project, server) = (Project::new(), Server::start(script));
    let mut editor = project.serve(&server, json!({}));
    editor.task("Go.");
    let original = editor.view.id.clone();
    let fork = editor.call_here("conversation/fork", json!({"item": null}));
    for id in [fork.as_str(), Some(&original)] {
        editor.open(id);
        editor.task("Recall.");
        assert_eq!(server.requests().last().unwrap().tool_results()[1], "First.");
    }
}

#[test]
fn with_saving_off_no_note_outlasts_the_host() {
    let project = Project::new();
    let script = script![note(json!({"name": "idea", "content": "Private."})), done()];
    assert_has(&project.run(script, &["--set", "chat.saveEnabled=false"]).exits(0).results()[0], &["Saved"]);
    assert!(!project.saved_files().iter().any(|path| path.to_string_lossy().contains("scratch")));
}
