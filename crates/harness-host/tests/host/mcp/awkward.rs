//! Servers that misbehave, and entries that are wrong.

use super::*;

#[test]
fn noise_pages_odd_names_and_bad_schemas_are_handled_in_both_eras() {
    for (quirks, api) in [(&[][..], Api::Chat), (&["stateless"], Api::Messages), (&[], Api::Responses)] {
        let dotted = Step::with(|request| {
            Answer::call(mcp_tools(request).into_iter().find(|name| name.starts_with("mcp_s_a_b_")).unwrap(), json!({}))
        });
        let steps =
            script![dotted, call("a_b", json!({})), call("refuse", json!({})), call("picture", json!({})), done()];
        let run = Project::new().speaking(api).run(steps, &["--auto", &flag(awkward(quirks))]).exits(0);
        assert_eq!(mcp_tools(&run.requests[0]).len(), 11, "{}", run.stderr);
        assert_has(run.requests[4].text(), &["the dotted one", "the plain one", "not today", "iVBORw0KGgo"]);
    }
}

#[test]
fn each_bad_server_is_named_with_its_cause_and_stops_no_other() {
    let (project, refusing) = (Project::new(), Server::start(script![]).route("/mcp", Response::error(503, "Down.")));
    let servers = json!({
        "s": awkward(&[]), "missing": {"command": "no-such-program"}, "empty": {}, "typo": {"command": "x", "args": "y"},
        "ftp": {"url": "ftp://127.0.0.1"}, "down": {"url": refusing.url() + "/mcp"}, "off": {"command": "x", "disabled": true},
        "dying": {"command": "node", "args": ["-e", "console.error('no token'); process.exit(3)"]},
    });
    project.write("mcp.json", "{\n\"servers\": [");
    let run = project.run(script![echo(), done()], &["--auto", &format!("--mcp={servers}")]).exits(0);
    assert_eq!(run.results(), ["echo: hello"]);
    assert_has(
        &run.stderr,
        &["`missing` is left out", "no-such-program", "needs a `command` or a `url`", "expected a sequence"],
    );
    assert_has(
        &run.stderr,
        &["not an http:// or https:// URL", "HTTP 503", "exited with code 3", "no token", "mcp.json:2"],
    );
    assert_lacks(&run.stderr, &["`off`"]);
    assert_has(project.run(script![], &["--mcp=[]"]).exits(2).stderr.as_str(), &["JSON object of servers"]);
}

#[test]
fn a_silent_server_is_given_up_on_and_a_task_does_not_wait_for_it_twice() {
    let server = Server::start(script![done(), done()]);
    let project = Project::new();
    let mut editor = project.serve(&server, json!({"mcp.servers": {"s": awkward(&["mute"])}}));
    editor.send("Stopped while it waits.");
    wait_until("the server to start", || {
        editor.call("mcp/list", json!({"start": false})).is_object() && starts(&project) == 1
    });
    editor.stop();
    assert!(server.requests().is_empty());
    assert_eq!(editor.task("Go.")["outcome"], "done");
    assert_has(json!(editor.view.items), &["`s` is still starting"]);
    editor.call(
        "configure",
        project.configuration(&server, json!({"mcp.servers": {"s": awkward(&["mute"])}, "mcp.timeoutMs": 2100})),
    );
    assert_has(editor.server_becomes("failed"), &["mcp.timeoutMs"]);
    editor.task("Again.");
    assert_eq!(starts(&project), 2);
}

#[test]
fn a_crash_fails_its_call_and_the_next_task_starts_the_server_again() {
    let (project, server) = (Project::new(), Server::start(script![call("crash", json!({})), done(), echo(), done()]));
    let mut editor = project.serve(&server, json!({"mcp.servers": {"s": awkward(&[])}}));
    editor.bypass();
    editor.task("One.");
    editor.server_becomes("failed");
    editor.task("Two.");
    let results = server.requests()[3].tool_results();
    assert_has(&results[0], &["exited with code 7", "out of luck"]);
    assert_eq!(results[1], "echo: hello");
    assert_extends(&server.requests()[2], &server.requests()[1]);
}

#[test]
fn stop_cancels_a_call_at_the_server() {
    let (project, server) = (Project::new(), Server::start(script![call("hang", json!({}))]));
    let mut editor = project.serve(&server, json!({"mcp.servers": {"s": awkward(&[])}}));
    editor.bypass();
    editor.send("Go.");
    editor.wait_until("the call", |_| heard(&project).contains("tools/call"));
    editor.stop();
    wait_until("the cancellation", || heard(&project).contains("notifications/cancelled"));
    assert_eq!(editor.view.last("tool")["status"], "cancelled");
}

#[cfg(target_os = "linux")]
#[test]
fn no_server_outlives_the_host() {
    for is_killed in [false, true] {
        let (project, server) = (Project::new(), Server::start(script![]));
        let mut editor = project.serve(&server, json!({"mcp.servers": {"s": awkward(&["stubborn"])}}));
        editor.call("mcp/list", json!({"start": true}));
        editor.server_becomes("ready");
        let log = heard(&project);
        let command_line = format!("/proc/{}/cmdline", &log.lines().next().unwrap()["pid ".len()..]);
        let is_running = || !std::fs::read(&command_line).unwrap_or_default().is_empty();
        assert!(is_running());
        if is_killed {
            editor.process.kill()
        } else {
            drop(editor.process.finish("").exits(0))
        }
        wait_until("the server to end", || !is_running());
    }
}

#[test]
fn an_http_server_that_answers_the_probe_with_nothing_gets_the_handshake_and_its_headers() {
    let answer = Step::with(|request| {
        let result = match request.body["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": {"name": "n", "version": "1"}})
            }
            Some("tools/list") => json!({"tools": [{"name": "t", "inputSchema": {}}]}),
            _ => json!({}),
        };
        Response::json(200, &json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}))
    });
    let (project, remote) = (Project::new().env("TOKEN", "mine"), Server::start(script![]).route("/mcp", answer));
    let entry = json!({"url": remote.url() + "/mcp", "headers": {"X-Token": "${env:TOKEN}"}});
    let run = project.run(script![done()], &[&flag(entry)]).exits(0);
    assert_eq!(mcp_tools(&run.requests[0]), ["mcp_s_t"], "{}", run.stderr);
    assert!(remote.other_requests().iter().all(|request| request.header("x-token") == Some("mine")));
}

#[test]
fn headers_follow_no_redirect_and_no_sse_endpoint_to_another_origin() {
    let elsewhere = Server::start(script![]);
    let remote = Server::start(script![])
        .route("/moved", Response::error(307, "Moved.").header("Location", &elsewhere.url()))
        .route("/sse", Response::stream(format!("event: endpoint\ndata: {}\n\n", elsewhere.url())));
    let servers = json!({"a": {"url": remote.url() + "/moved"}, "b": {"type": "sse", "url": remote.url() + "/sse"}});
    let run = Project::new().run(script![done()], &[&format!("--mcp={servers}")]).exits(0);
    assert_has(&run.stderr, &["`a` is left out", "307", "no endpoint on its own origin"]);
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn a_call_that_gets_no_answer_fails_and_the_server_goes_on() {
    let flags = ["--auto", "--set=mcp.timeoutMs=4000", &flag(awkward(&[]))];
    let run = Project::new().run(script![call("hang", json!({})), echo(), done()], &flags).exits(0);
    assert_has(run.results().join("\n"), &["did not answer within 4000 ms", "echo: hello"]);
}

#[test]
fn the_wait_for_a_starting_server_is_a_setting_that_its_warning_names() {
    let (project, flag) = (Project::new(), flag(awkward(&["mute"])));
    let waiting = |ms| {
        let wait = format!("mcp.startWaitMs={ms}");
        project.run(script![done()], &[&flag, "--set", "mcp.timeoutMs=2100", "--set", &wait]).exits(0).stderr.clone()
    };
    assert_has(waiting(0), &["`s` is still starting", "--set mcp.startWaitMs="]);
    assert_has(waiting(u64::MAX), &["`s` is left out", "mcp.timeoutMs"]);
}
