//! A conversation is its log: it survives restarts and crashes, and has one writer at a time.

use std::path::PathBuf;

use crate::kit::*;

fn log_of(project: &Project) -> PathBuf {
    project.saved_files().into_iter().find(|path| path.ends_with("log.jsonl")).unwrap()
}

#[test]
fn a_replayed_conversation_equals_the_live_one() {
    let gate = Gate::default();
    let server = Server::start(script![
        Answer::text("Looking é.").thinking("Let me see.").and_call("read_file", json!({"path": "missing.txt"})),
        write_call("a.txt", "a").and_call("write_file", json!({"path": "b.txt", "content": "b"})),
        Response::error(503, "busy").header("retry-after", "0"),
        Answer::text("One ha").cut_off(),
        Answer::text("lf."),
        Answer::text("Stopped").held(&gate),
    ]);
    let project = Project::with(&[("AGENTS.md", "Be brief.")]);
    let mut live = project.serve(&server, json!({}));
    live.send("Go.");
    live.decide(json!({"kind": "approve"}));
    live.decide(json!({"kind": "reject", "note": "Not that."}));
    live.settle();
    live.send("More.");
    live.wait_until("the partial answer", |editor| editor.view.last("answer")["text"] == "Stopped");
    live.stop();

    let mut replayed = project.serve(&server, json!({}));
    replayed.open(Some(&live.view.id));
    assert_eq!(replayed.view.items, live.view.items);
    assert_eq!(replayed.view.status["usage"], live.view.status["usage"]);
}

#[test]
fn a_task_whose_host_died_is_shown_as_interrupted_and_its_question_is_not_revived() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a.txt", "a"), done()]));
    let mut dying = project.serve(&server, json!({}));
    dying.send("Go.");
    dying.question();
    dying.process.kill();

    let mut editor = project.serve(&server, json!({}));
    editor.open(Some(&dying.view.id));
    assert_eq!(editor.view.last("taskEnd")["outcome"], "interrupted");
    assert!(editor.view.asking().is_none());
    assert_eq!(editor.task("What happened?")["outcome"], "done");
    assert!(!project.root.join("a.txt").exists() && server.faults().is_empty());
}

#[test]
fn two_processes_take_turns_and_each_sees_the_others_work() {
    let gate = Gate::default();
    let server = Server::start(script![
        Answer::text("From the editor.").held(&gate),
        Answer::text("From the terminal."),
        done()
    ]);
    let project = Project::new();
    let mut editor = project.serve(&server, json!({}));
    editor.send("One.");
    editor.wait_until("the answer", |editor| !editor.view.all("answer").is_empty());
    assert_has(project.output(&server, &["run", "Too soon.", "--continue"]).exits(1).stderr, &["another window"]);
    gate.open();
    editor.settle();

    project.output(&server, &["run", "Two.", "--continue"]).exits(0);
    editor.task("Three.");
    let requests = server.requests();
    assert!(requests.windows(2).all(|pair| pair[1].history().starts_with(pair[0].history())));
    assert_lacks(requests[2].text(), &["Too soon."]);
    assert_eq!(editor.view.all("answer")[1]["text"], "From the terminal.");
}

#[test]
fn a_log_that_is_torn_anywhere_can_be_continued() {
    let project = Project::with(&[("a.txt", "alpha é")]);
    project.run(script![read_call("a.txt"), write_call("b.txt", "b"), done()], &["--auto"]).exits(0);
    let (path, whole) = (log_of(&project), std::fs::read(log_of(&project)).unwrap());
    let line_ends = whole.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(place, _)| place);
    for end in line_ends {
        std::fs::write(&path, &whole[..end - 3]).unwrap();
        project.run(script![done()], &["--continue"]).exits(0);
        let mended = std::fs::read_to_string(&path).unwrap();
        assert!(mended.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{mended}");
    }
}

#[test]
fn a_damaged_log_is_reported_with_its_line_and_left_as_it_is() {
    let project = Project::new();
    project.run(script![done()], &[]).exits(0);
    let sound = std::fs::read_to_string(log_of(&project)).unwrap();
    for line in ["garbage".to_owned(), json!({"id": u64::MAX, "at": 1, "record": "resumed"}).to_string()] {
        let damaged = sound.replacen('\n', &format!("\n{line}\n"), 1);
        std::fs::write(log_of(&project), &damaged).unwrap();
        assert_has(&project.run(script![done()], &["--continue"]).exits(1).stderr, &["log.jsonl:2", "damaged"]);
        assert_eq!(std::fs::read_to_string(log_of(&project)).unwrap(), damaged);
    }
    project.run(script![done()], &[]).exits(0);
}

#[test]
fn a_task_is_reverted_though_its_log_repeats_an_id() {
    let project = Project::new();
    project.run(script![write_call("a", "a"), done()], &["--auto"]).exits(0);
    let repeat = json!({"id": 1, "at": 1, "record": {"title": "Joined by hand"}});
    let sound = std::fs::read_to_string(log_of(&project)).unwrap();
    std::fs::write(log_of(&project), format!("{sound}{repeat}\n")).unwrap();
    project.offline(&["revert", "--yes"]).exits(0);
    assert!(!project.root.join("a").exists());
}
