//! Piped input is data for the prompt, and only the user answers a card.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::kit::*;

const TABLE: &str = "2\ny\n1\n";

fn touch() -> Vec<Step> {
    script![Answer::call("run_command", json!({"command": "touch made"})), done()]
}

fn without_terminal(project: &Project, server: &Server) -> Command {
    let mut command = project.command_for_data(server, &["run", "Explain this."]);
    in_own_session(&mut command, None);
    command
}

#[test]
fn data_reaches_the_model_and_answers_nothing() {
    let (project, server) = (Project::new(), Server::start(touch()));
    let output = Process::start(&mut without_terminal(&project, &server)).finish(TABLE).exits(0);
    assert_has(server.requests()[0].text(), &["Explain this.", "Piped input"]);
    assert!(server.requests()[0].body.to_string().contains(r"2\ny\n1"));
    assert_has(output.stderr, &["no terminal", "--answers-on-stdin"]);
    assert!(!project.root.join("made").exists());
}

#[test]
fn the_terminal_answers_while_stdin_holds_data_even_if_stderr_leads_elsewhere() {
    for (typed, runs, hides_stderr) in [("yes please\n", true, false), ("n\n", false, false), ("y\n", true, true)] {
        let (project, server) = (Project::with(&[("../table", TABLE)]), Server::start(touch()));
        let mut terminal = Terminal::run_with(&mut project.command_for_data(&server, &["run", "Go."]), |command| {
            command.stdin(File::open(project.root.join("../table")).unwrap());
            if hides_stderr {
                command.stderr(Stdio::null());
            }
        });
        terminal.type_until("", "Run it?");
        terminal.type_until(typed, "All done.");
        assert_eq!(project.root.join("made").exists(), runs);
        assert_has(server.requests()[0].text(), &["Piped input"]);
    }
}

#[test]
fn a_person_is_asked_again_until_the_answer_is_clear() {
    let (project, server) = (Project::new(), Server::start(touch()));
    let mut terminal = Terminal::run(&mut project.command_for_data(&server, &["run", "Go."]));
    terminal.type_until("", "Run it?");
    for unclear in ["yes, but use mkdir\n", "9\n", "yse\n"] {
        terminal.type_until(unclear, "neither a plain yes nor a no");
    }
    assert!(!project.root.join("made").exists());
    terminal.type_until("OK.\n", "All done.");
    assert!(project.root.join("made").exists());
}

#[test]
fn a_slow_program_is_waited_for_and_the_wait_is_explained() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut host = Process::start(&mut without_terminal(&project, &server));
    wait_until("the notice", || host.stderr().contains("Waiting for the end of the piped input"));
    host.finish("late-data").exits(0);
    assert_has(server.requests()[0].text(), &["late-data"]);
}

#[test]
fn input_is_decoded_by_its_bom_and_refused_if_it_is_binary_or_huge() {
    let utf16: Vec<u8> = "\u{feff}größe".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let inputs: [(&[u8], Result<&str, &str>); 6] = [
        (&utf16, Ok(r"```\ngröße\n")),
        ("\u{feff}größe".as_bytes(), Ok(r"```\ngröße\n")),
        (b"caf\xe9 au lait", Ok("au lait")),
        (b" \n", Ok("Explain this.")),
        (PNG, Err("is not text")),
        (&b"row\n".repeat(300_000), Err("limit of 1 MB")),
    ];
    for (input, expected) in inputs {
        let (project, server) = (Project::new(), Server::start(script![done()]));
        let mut host = Process::start(&mut without_terminal(&project, &server));
        host.type_in(input);
        let output = host.finish("");
        match expected {
            Ok(sent) => assert_has(&server.requests()[0].body, &[sent]),
            Err(cause) => assert!(output.exits(2).stderr.contains(cause) && server.connections() == 0),
        }
    }
}
