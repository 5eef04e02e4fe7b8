//! Open todos keep a task going, unless the next word is the user's.

use super::*;

#[test]
fn open_todos_get_ten_rounds_whose_nudges_are_not_chat() {
    let (project, server) = (Project::new(), Server::start(script![todos(&["done", "pending"]), done()]));
    let mut editor = project.serve(&server, json!({}));
    let end = editor.task("Go.");
    assert_eq!((&end["outcome"], &end["todos"]["round"]), (&json!("stoppedShort"), &json!(10)));
    assert_eq!(server.requests().len(), 12);
    assert_eq!(texts(&editor, "user", "text"), ["Go."]);

    let mut restarted = project.serve(&server, json!({}));
    restarted.open(Some(&editor.view.id));
    assert_eq!(restarted.view.last("taskEnd"), &end);
    assert_eq!(restarted.task("Go on.")["todos"]["round"], 10);
    assert_eq!(server.requests().len(), 23);
}

#[test]
fn a_finished_list_is_not_shown_with_the_next_task() {
    let (project, server) = (Project::new(), Server::start(script![todos(&["done"]), done()]));
    let mut editor = project.serve(&server, json!({}));
    assert!(editor.task("Go.")["todos"].is_object() && editor.task("Why?")["todos"].is_null());
}

#[test]
fn a_rejection_a_question_and_planning_never_go_on_by_themselves() {
    let question = || Answer::call("ask_user", json!({"question": "Which?"}));
    let cases = [
        (write_call("a.txt", "a"), "ask", 3),
        (question(), "ask", 2),
        (question(), "no_ask", 2),
        (Answer::text("Which one?"), "plan", 2),
        (finish_plan(), "plan", 2),
    ];
    for (step, mode, requests) in cases {
        let run = Project::new().run(script![todos(&["pending"]), step, done()], &["--mode", mode]).exits(0);
        assert_eq!(run.requests.len(), requests, "{}", run.stderr);
        assert_has(&run.stderr, &["Waiting for you"]);
    }
}

#[test]
fn todos_loaded_skills_and_the_names_of_notes_survive_a_compaction_and_a_restart() {
    let project = Project::with(&[SKILL]);
    let mut work = planned_work();
    work.truncate(3);
    work.extend(script![numbered(8, |_| Answer::text(&filler(3000)).and_call("list_files", json!({})))]);
    project.run(work, &["--mode", "plan"]).exits(0);
    project.output(&Server::start(script![Answer::text(SUMMARY)]), &["compact"]).exits(0);
    let run = project.run(script![done(), todos(&["done", "done"]), done()], &["--continue"]).exits(0);
    assert_has(run.requests[0].text(), &[SUMMARY, "Always say ahoy.", "step-0", "step-1", "Notes: idea"]);
    assert_lacks(run.requests[0].text(), &["Loaded the skill"]);
    assert_eq!(run.requests.len(), 3);
}

#[test]
fn a_rewind_takes_the_todos_and_the_mode_back() {
    let script = script![done(), finish_plan(), todos(&["pending"]), write_call("a.txt", "a"), done()];
    let (project, server) = (Project::new(), Server::start(script));
    let mut editor = project.serve(&server, json!({"planApproval": "skip"}));
    editor.call("permissions/setMode", json!({"mode": "plan"}));
    editor.task("Think.");
    editor.send("Do it.");
    editor.decide(json!({"kind": "reject"}));
    editor.settle();
    assert_eq!(editor.call("permissions/describe", json!({}))["mode"], "ask");

    let message = editor.view.last("user").clone();
    rewind_to(&mut editor, &message);
    assert_eq!(editor.call("permissions/describe", json!({}))["mode"], "plan");
    let end = editor.task("Think again.");
    assert_eq!((&end["outcome"], &end["todos"]), (&json!("done"), &Value::Null));
}

#[test]
fn after_stop_the_old_todos_bind_only_once_the_model_takes_them_up() {
    let gate = Gate::default();
    let script = script![todos(&["pending"]), done().held(&gate), done(), done(), todos(&["in_progress"]), done()];
    let (project, server) = (Project::new(), Server::start(script));
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.wait_until("the held request", |_| server.requests().len() == 2);
    editor.stop();
    let end = editor.task("Never mind. What time is it?");
    assert_eq!((&end["outcome"], &end["todos"]), (&json!("done"), &Value::Null));

    let mut restarted = project.serve(&server, json!({}));
    restarted.open(Some(&editor.view.id));
    assert_eq!(restarted.task("And the date?")["outcome"], "done");
    assert_eq!(server.requests().len(), 4);
    assert_eq!(restarted.task("Now go on.")["todos"]["round"], 10);
}
