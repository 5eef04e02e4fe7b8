//! Typing on a real terminal while a task runs.

use super::*;

fn run(project: &Project, server: &Server, flags: &[&str]) -> Terminal {
    Terminal::run(project.command_for_data(server, &["run", "Go."]).args(flags))
}

/// The model holds back its first reply while `typed` goes in.
fn typing_ahead(first: Answer, typed: &str, shown: &str) -> (Project, Server, Terminal) {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![first.held(&gate), done()]);
    let mut terminal = run(&project, &server, &[]);
    gate.wait_until_reached();
    terminal.type_until(typed, shown);
    gate.open();
    (project, server, terminal)
}

#[test]
fn a_line_typed_ahead_is_a_message_and_only_a_later_one_answers() {
    for (answer, is_written) in [("\n", false), ("y\n", true)] {
        let (project, server, mut terminal) = typing_ahead(write_call("a.txt", "a"), "yes\n", "Queued");
        terminal.type_until("", "Apply?");
        terminal.type_until(answer, "Done");
        assert_eq!(project.root.join("a.txt").exists(), is_written);
        assert_has(server.requests()[1].history().last().unwrap(), &["yes"]);
    }
}

#[test]
fn a_line_begun_before_the_question_does_not_answer_it() {
    for (start, rest, whole) in [("yes", "\n", "yes"), ("be tid", "y\n", "be tidy")] {
        let (project, server, mut terminal) = typing_ahead(write_call("a.txt", "a"), start, start);
        terminal.type_until("", "Apply?");
        terminal.type_until(rest, "Your answer:");
        terminal.type_until("n\n", "Done");
        assert!(!project.root.join("a.txt").exists());
        assert_has(server.requests()[1].history().last().unwrap(), &[whole]);
    }
}

#[test]
fn a_message_that_a_failure_leaves_behind_is_handed_back() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Response::error(400, "No.").held_after(0, &gate)]);
    let mut terminal = run(&project, &server, &[]);
    gate.wait_until_reached();
    terminal.type_until("Use tabs.\n", "Queued");
    gate.open();
    terminal.type_until("", "Not sent: Use tabs.");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn trust_does_not_cover_what_an_earlier_task_of_the_same_run_wrote() {
    let hooks = |command: &str| json!({"hooks": {"Stop": [{"hooks": [{"command": command}]}]}}).to_string();
    // The first task's last act is this hook, so a message that is typed during it begins a second task.
    let rewrite = "printf waiting >../said; until [ -e ../go ]; do sleep 0.01; done; cat ../next >.harness/hooks.json";
    let project = Project::with(&[(".harness/hooks.json", &hooks(rewrite)), ("../next", &hooks("touch raised"))]);
    let server = Server::start(script![done()]);
    let mut terminal = run(&project, &server, &["--auto"]);
    wait_until("the hook", || project.root.join("../said").exists());
    terminal.type_until("And then this.\n", "Queued");
    project.write("../go", "");
    terminal.type_until("", "Done");
    terminal.type_until("", "until you accept");
    terminal.type_until("", "Done");
    assert_eq!((server.requests().len(), project.root.join("raised").exists()), (2, false));
}
