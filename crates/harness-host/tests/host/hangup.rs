//! Closing the terminal is a clean stop.

use crate::kit::*;

const WAITS: &str = "touch made; until [ -e ../go ]; do echo waiting; sleep 0.02; done";

fn waiting_command() -> Server {
    Server::start(script![Answer::call("run_command", json!({"command": WAITS})), done()])
}

#[test]
fn the_step_is_recorded_and_later_work_is_left_alone() {
    let (project, server) = (Project::new().env("HARNESS_LOG", "debug"), waiting_command());
    let mut terminal = Terminal::run(&mut project.command(&server, &["run", "Go.", "--auto"]));
    wait_until("the command", || project.root.join("made").exists());
    terminal.close();
    assert_eq!(terminal.exit_code(), Some(130));
    project.write("later.txt", "mine");
    let reverted = project.output(&server, &["revert", "--yes"]).exits(0);
    assert_lacks(reverted.stdout, &["later.txt"]);
    assert!(!project.root.join("made").exists() && project.root.join("later.txt").exists());
}

#[test]
fn the_servers_end_in_good_order() {
    for server in ["serve", "acp"] {
        let mut host = Process::start(&mut Project::new().host(&[server]));
        host.type_in("{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"unknown\"}\n");
        wait_until("the answer", || !host.lines_from(0).is_empty());
        host.hang_up();
        host.wait().exits(0);
    }
}

#[test]
fn nohup_keeps_the_task_running() {
    let (project, server) = (Project::new(), waiting_command());
    let run = project.command(&server, &["run", "Go.", "--auto"]);
    let mut host = Process::start(project.program("nohup").arg(run.get_program()).args(run.get_args()));
    wait_until("the command", || project.root.join("made").exists());
    host.hang_up();
    project.write("../go", "");
    assert_has(host.finish("").exits(0).stdout, &["All done."]);
}
