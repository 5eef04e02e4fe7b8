//! Nothing is written without a yes, and every no reaches the model.

use crate::kit::*;

fn overwrite() -> Vec<Step> {
    script![Answer::call("read_file", json!({"path": "a.txt"})), write_call("a.txt", "new\n"), done()]
}

#[test]
fn anything_but_a_yes_leaves_the_file_alone() {
    for typed in ["n\n", "", "\n", "yes, but shorter\n", "maybe\n"] {
        let project = Project::with(&[("a.txt", "old\n")]);
        let run = project.run_typing(typed, overwrite(), &[]).exits(0);
        assert_eq!(project.read("a.txt"), "old\n", "{typed:?}");
        assert_has(&run.results()[1], &["rejected"]);
    }
}

#[test]
fn each_answer_goes_to_its_own_call_and_a_note_goes_to_the_model() {
    let project = Project::new();
    let calls = write_call("a.txt", "a").and_call("write_file", json!({"path": "b.txt", "content": "b"}));
    let run = project.run_typing("n use tabs\r\nY\r\n", script![calls, done()], &[]).exits(0);
    assert!(!project.root.join("a.txt").exists());
    assert_eq!(project.read("b.txt"), "b");
    assert_has(&run.results()[0], &["use tabs"]);
}

#[test]
fn a_command_that_writes_is_shown_and_runs_only_after_a_yes() {
    for (typed, runs) in [("n\n", false), ("y\n", true)] {
        let project = Project::new();
        let call = Answer::call("run_command", json!({"command": "mkdir made"}));
        assert_has(&project.run_typing(typed, script![call, done()], &[]).exits(0).stderr, &["$ mkdir made"]);
        assert_eq!(project.root.join("made").exists(), runs);
    }
}

#[test]
fn a_file_that_changed_while_the_question_waited_is_not_overwritten() {
    let (project, server) = (Project::with(&[("a.txt", "old\n")]), Server::start(overwrite()));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.question();
    project.write("a.txt", "typed meanwhile\n");
    editor.decide(json!({"kind": "approve"}));
    editor.settle();
    assert_eq!(project.read("a.txt"), "typed meanwhile\n");
    assert_eq!(editor.view.last("tool")["status"], "failed");
}

#[test]
fn a_file_with_unsaved_text_is_not_written_if_the_user_declines_to_save_it() {
    let (project, server) = (Project::with(&[("a.txt", "old\n")]), Server::start(overwrite()));
    let mut editor = project.serve(&server, json!({"editPolicy": "auto"}));
    editor.on("editor/unsavedText", |_| json!("old, and more\n"));
    editor.send("Go.");
    assert_eq!(editor.decide(json!({"kind": "reject"}))["approval"]["proposal"]["kind"], "save");
    editor.settle();
    assert_eq!(project.read("a.txt"), "old\n");
}

#[test]
fn a_waiting_question_is_in_a_fresh_snapshot_and_takes_only_its_own_answer_once() {
    let (project, server) = (Project::new(), Server::start(overwrite()));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    let (card, id) = (editor.question(), editor.view.id.clone());
    editor.open(Some(&id));
    assert_eq!(editor.view.asking(), Some(&card));

    let mut answer = |approval: &Value| {
        editor.try_call(
            "approval/answer",
            json!({"conversation": id, "approval": approval, "decision": {"kind": "approve"}}),
        )
    };
    assert!(answer(&json!("another")).is_err() && !project.root.join("a.txt").exists());
    assert!(answer(&card["approval"]["id"]).is_ok());
    assert!(answer(&card["approval"]["id"]).is_err());
    editor.settle();
    assert_eq!(project.read("a.txt").trim_end(), "new");
}

#[test]
fn stopping_at_a_question_gives_every_call_a_result() {
    let calls = write_call("a.txt", "a").and_call("write_file", json!({"path": "b.txt", "content": "b"}));
    let (project, server) = (Project::new(), Server::start(script![calls, done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.question();
    editor.stop();
    assert!(editor.view.all("tool").iter().all(|card| card["status"] == "cancelled") && editor.view.asking().is_none());
    editor.task("Never mind.");
    assert_eq!(server.requests()[1].tool_results().len(), 2);
    assert_eq!(std::fs::read_dir(&project.root).unwrap().count(), 0);
}
