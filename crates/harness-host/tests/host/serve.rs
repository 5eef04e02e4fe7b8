//! `harness-host serve`: the handshake, bad input, settings and the end of the connection.

use harness_protocol::{PROTOCOL_REVISION, VERSION};

use crate::kit::*;

#[test]
fn a_mismatch_names_both_sides_and_initializes_nothing() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    for (protocol, version) in [(9999, VERSION), (PROTOCOL_REVISION, "77.3.0")] {
        let error = editor.try_call("initialize", json!({"protocol": protocol, "version": version})).unwrap_err();
        let ours = format!("{VERSION} with protocol {PROTOCOL_REVISION}");
        assert_has(&error["message"], &[&format!("{version} with protocol {protocol}"), &ours]);
    }
    assert_has(editor.try_call("conversation/open", json!({})).unwrap_err(), &["initialize"]);
}

#[test]
fn malformed_input_gets_an_error_and_the_host_goes_on() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    let nested = "[".repeat(100_000);
    let lines: [(&[u8], i32); 9] = [
        (b"not json", -32700),
        (b"\xff\xfe", -32700),
        (nested.as_bytes(), -32700),
        (b"[]", -32600),
        (br#"{"id": "a", "method": "configure"}"#, -32600),
        (br#"{"jsonrpc": "2.0", "id": {}, "method": "configure"}"#, -32600),
        (br#"{"jsonrpc": "2.0", "id": "b"}"#, -32600),
        (br#"{"jsonrpc": "2.0", "id": "c", "method": "dance"}"#, -32601),
        (br#"{"jsonrpc": "2.0", "id": "d", "method": "conversation/send", "params": 7}"#, -32602),
    ];
    for (line, code) in lines {
        let before = editor.heard.len();
        editor.process.type_in([line, b"\r\n"].concat());
        editor.wait_until("an error", |editor| editor.heard.len() > before);
        assert_eq!(editor.heard[before]["error"]["code"], code, "{}", editor.heard[before]);
    }
    assert_eq!(editor.task("Still there?")["outcome"], "done");
}

#[test]
fn one_task_runs_at_a_time_and_the_user_sees_that_it_waits() {
    let gate = Gate::default();
    let (project, server) = (Project::new(), Server::start(script![done().held(&gate)]));
    let mut editor = project.serve(&server, json!({"stream": false}));
    editor.send("First.");
    editor.wait_until("the label", |editor| editor.view.status["activity"]["label"] == "Waiting for the model");
    editor.call_here("conversation/send", json!({"text": "Second."}));
    editor.wait_until("the queue", |editor| editor.view.status["queued"][0]["text"] == "Second.");
    gate.open();
    editor.settle();
    assert_eq!((editor.view.all("user").len(), editor.view.all("taskEnd").len()), (2, 1));
}

#[test]
fn settings_apply_from_the_next_task_and_a_workspace_cannot_move_the_endpoint() {
    let (project, server, other) = (Project::new(), Server::start(script![done()]), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.task("One.");
    let mut configuration = project.configuration(&server, json!({}));
    configuration["settings"]["workspace"] =
        json!({"model": "second", "baseUrl": other.url(), "agentFiles.extraPaths": ["../outside.md"]});
    assert_has(
        &editor.call("configure", configuration)["problems"],
        &["`baseUrl` is ignored", "`agentFiles.extraPaths` is ignored"],
    );
    editor.task("Two.");
    assert_eq!(server.requests()[1].body["model"], "second");
    assert_eq!(other.connections(), 0);
}

#[cfg(unix)]
#[test]
fn no_command_outlives_a_closed_stdin_or_a_crash() {
    use std::io::Read;

    for crash in [false, true] {
        let project = Project::new();
        assert!(project.program("mkfifo").arg("alive").status().unwrap().success());
        // Reading the pipe ends only when the last process that holds it does.
        let command = "exec 3>alive; sleep 600 & echo started; wait";
        let server = Server::start(script![Answer::call("run_command", json!({"command": command}))]);
        let pipe = project.root.join("alive");
        let reader = std::thread::spawn(|| std::fs::File::open(pipe).unwrap().read_to_end(&mut Vec::new()));
        let mut editor = project.serve(&server, json!({}));
        editor.send("Go.");
        editor.decide(json!({"kind": "approve"}));
        editor.wait_until("live output", |editor| editor.view.last("tool")["output"] == "started\n");
        if crash {
            editor.process.kill();
        } else {
            editor.process.finish("").exits(0);
        }
        wait_until("the command's processes to end", || reader.is_finished());
    }
}
