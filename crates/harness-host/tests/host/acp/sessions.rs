//! Beginning, listing, loading and ending sessions.

use super::*;

#[test]
fn a_terminals_conversation_is_listed_replayed_and_continued() {
    let project = Project::new();
    project.run_typing("y\n", script![write_call("a.txt", "a"), done()], &[]).exits(0);
    let server = Server::start(script![Answer::text("Again.")]);
    let mut client = Client::connect(&project, &server, &[]);
    let listed = client.editor.call("session/list", json!({"cwd": project.root}))["sessions"][0].clone();
    assert_eq!((&listed["title"], &listed["cwd"]), (&json!("Do the task."), &json!(project.root)));
    client.session = listed["sessionId"].clone();
    client.editor.call("session/resume", listed.clone());
    assert_eq!(client.text("user_message_chunk"), "");
    client.editor.call("session/load", listed.clone());
    assert_eq!([client.text("user_message_chunk"), client.text("agent_message_chunk")], ["Do the task.", "All done."]);
    let diff = json!({"type": "diff", "path": project.root.join("a.txt"), "newText": "a"});
    assert_eq!(client.last("tool_call")["content"], json!([diff]));
    assert_eq!(client.editor.call("session/list", json!({}))["sessions"], json!([listed]));
    client.prompt("More.");
    assert_has(server.requests()[0].text(), &["Do the task.", "More."]);
    assert_eq!(client.text("agent_message_chunk"), "All done.Again.");
}

#[test]
fn wrong_requests_name_their_cause() {
    let (project, server) = (Project::new(), Server::start(script![]));
    let mut client = Client::start(&project, &server);
    let session = client.session.clone();
    let mut error = |method, params| client.editor.try_call(method, params).unwrap_err();
    assert_has(error("session/new", json!({"cwd": "."})), &["absolute path"]);
    assert_has(error("session/new", json!({"cwd": project.root.join("gone")})), &["gone", "folder"]);
    assert_has(error("session/load", json!({"cwd": project.root, "sessionId": "nothing"})), &["nothing"]);
    assert_has(error("session/set_mode", json!({"sessionId": session, "modeId": "wild"})), &["accept_edits"]);
    assert_has(error("session/fork", json!({})), &["-32601"]);
    client.editor.call("session/close", json!({"sessionId": session}));
    assert_has(client.try_prompt(json!([{"type": "text", "text": "Go."}])).unwrap_err(), &["-32002", "Load it"]);
}

#[test]
fn an_empty_list_may_be_left_out() {
    let (project, server) = (Project::new(), Server::start(script![]));
    let mut client = Client::connect(&project, &server, &[]);
    client.editor.call("session/new", json!({"cwd": project.root}));
    let remote = json!({"name": "b", "type": "http", "url": server.url()});
    client.begin(&project, json!([{"name": "a", "type": "stdio", "command": "missing"}, remote]));
}

#[test]
fn closing_stdin_at_a_question_ends_the_task_with_nothing_done() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a.txt", "a"), done()]));
    let mut client = Client::start(&project, &server);
    client.start_prompt();
    wait_until("the question", || client.editor.process.lines_from(0).contains("session/request_permission"));
    client.editor.process.finish("").exits(0);
    assert_eq!((project.root.join("a.txt").exists(), server.requests().len()), (false, 1));
}

#[test]
fn the_clients_mcp_servers_serve_that_session_alone() {
    let project = Project::new();
    let call = Step::with(|request| {
        Answer::call(request.tool_names().into_iter().find(|name| name.ends_with("env")).unwrap(), json!({}))
    });
    let server = Server::start(script![call, done(), done()]);
    let mut client = Client::connect(&project, &server, &["--set", "compaction.contextWindowTokens=1000000"]);
    let script = peer("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    let env = json!([{"name": "GREETING", "value": "from the client"}]);
    client.begin(&project, json!([{"name": "everything", "command": "node", "args": [script], "env": env}]));
    client.choose("allow_once");
    client.prompt("Go.");
    assert_has(&server.requests()[1].tool_results()[0], &["from the client"]);
    client.begin(&project, json!([]));
    client.prompt("Go.");
    assert_lacks(server.requests()[2].tool_names().join(" "), &["everything"]);
}
