//! What editors, models and MCP servers send.

use super::*;
use crate::mcp::{listening, peer};

/// Sends a message that holds each of `pieces` in turn, and returns the error that it gets.
fn refusal_of(editor: &mut Editor, pieces: &[&str]) -> Value {
    let before = editor.heard.len();
    editor.process.type_in(r#"{"jsonrpc": "2.0", "id": "large", "method": "initialize", "params": "#);
    pieces.iter().chain(&["}\n"]).for_each(|piece| editor.process.type_in(piece));
    let answer = |editor: &Editor| editor.heard[before..].iter().find(|message| message["id"] == "large").cloned();
    editor.wait_until("the refusal", |editor| answer(editor).is_some());
    answer(editor).unwrap()["error"].take()
}

#[test]
fn a_request_past_a_limit_gets_its_own_error_and_the_host_goes_on() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let acp = Editor::talking_to(start_capped(&project, &project.command(&server, &["acp"])));
    let mut editors = [serve_capped(&project, &server, json!({})), acp];
    for editor in &mut editors {
        let piece = "x".repeat(MIB);
        assert_has(refusal_of(editor, &[&["\""], &[piece.as_str(); 600][..], &["\""]].concat()), &["128 MiB"]);
        assert_has(refusal_of(editor, &[&nested(100_000)]), &["127 levels"]);
        assert_has(refusal_of(editor, &[&wide()]), &["1,000,000 values"]);
        assert_has(refusal_of(editor, &[r#""half an emoji: \ud83d""#]), &["not JSON"]);
    }
    assert_eq!(editors[0].task("Still there?")["outcome"], "done");
    assert_eq!(editors[1].call("initialize", json!({"protocolVersion": 1}))["protocolVersion"], 1);
}

#[test]
fn an_editors_answer_past_a_limit_fails_the_call_that_waits_for_it() {
    let (project, server) = (Project::with(&[("a", "a")]), Server::start(script![read_call("a"), done()]));
    let mut editor = serve_capped(&project, &server, json!({}));
    editor.on("editor/unsavedText", |_| (0..130).fold(json!(0), |inner, _| json!([inner])));
    assert_eq!(editor.task("Read.")["outcome"], "done");
    assert_has(server.requests()[1].tool_results().concat(), &["127 levels"]);
}

fn call_with(arguments: &str) -> Response {
    let call = json!({"index": 0, "id": "a", "function": {"name": "write_file", "arguments": arguments}});
    Response::events([json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})])
}

#[test]
fn arguments_past_a_limit_do_not_run_and_the_model_is_told() {
    for (content, cause) in [(nested(64), "64 levels"), (nested(100_000), "64 levels"), (wide(), "1,000,000 values")] {
        let call = call_with(&format!(r#"{{"path": "a", "content": "a", "more": {content}}}"#));
        let (project, server) = (Project::new(), Server::start(script![call, done()]));
        run_capped(&project, &server, &["run", "--auto", "Write."], 0);
        assert_has(server.requests()[1].tool_results().concat(), &[cause]);
        assert!(!project.root.join("a").exists());
    }
}

#[test]
fn a_stream_event_past_a_limit_fails_its_task_and_the_conversation_goes_on() {
    let endless = ["data: {\"choices\": \"".to_owned()].into_iter().chain(vec!["x".repeat(MIB); 80]);
    let in_event =
        |value: String| Response::events([format!(r#"{{"choices": [{{"delta": {{"content": {value}}}}}]}}"#)]);
    let events = [
        (Response::chunks(200, "text/event-stream", endless), "64 MiB"),
        (in_event(nested(100_000)), "levels"),
        (in_event(wide()), "1,000,000 values"),
    ];
    for (event, cause) in events {
        let (project, server) = (Project::new(), Server::start(script![done(), event, done()]));
        let mut editor = serve_capped(&project, &server, json!({}));
        editor.task("One.");
        assert_eq!(editor.task("Two.")["outcome"], "failed");
        assert_has(editor.view.last("notice"), &[cause]);
        assert_eq!(editor.task("Three.")["outcome"], "done");
        assert_has(server.requests()[2].text(), &["One.", "All done."]);
    }
}

#[test]
fn an_mcp_result_past_the_limit_fails_its_call_on_every_transport() {
    let project = Project::new();
    let (_server, origin) = listening(&project, &["large-server.mjs", "--listen"]);
    let entries = [
        json!({"command": "node", "args": [peer("large-server.mjs")]}),
        json!({"url": format!("{origin}/json")}),
        json!({"url": format!("{origin}/events")}),
        json!({"type": "sse", "url": format!("{origin}/sse")}),
    ];
    for entry in entries {
        let say = |mebibytes: usize| Answer::call("mcp_s_say", json!({"bytes": mebibytes * MIB}));
        let server = Server::start(script![say(10), say(17), done()]);
        let mut editor = serve_capped(&project, &server, json!({"mcp.servers": {"s": entry}}));
        assert_eq!(editor.task("Go.")["outcome"], "done");
        let results = server.requests()[2].tool_results();
        assert!(
            results[0].contains("xxxx") && results[1].contains("16 MiB"),
            "{entry}: {:.300} {:.300}",
            results[0],
            results[1]
        );
    }
}
