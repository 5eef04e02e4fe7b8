//! OAuth as the user meets it. The conformance suite covers the protocol's own cases.

use std::cell::RefCell;
use std::rc::Rc;

use super::*;

fn browse(project_node: &mut std::process::Command, url: &str) {
    Process::start(project_node.args(["-e", "fetch(process.argv[1])", url])).finish("").exits(0);
}

#[test]
fn credentials_live_in_the_secret_store_are_refreshed_and_can_be_removed() {
    let project = Rc::new(Project::new());
    let (_peer, origin) = listening(&project, &["oauth-server.mjs"]);
    let secret = Rc::new(RefCell::new(Value::Null));
    let window = |server: &Server| {
        let mut editor = project.serve(server, json!({"mcp.servers": {"s": {"url": format!("{origin}/mcp")}}}));
        let (read, written, project) = (secret.clone(), secret.clone(), project.clone());
        editor.on("secrets/mcpCredentials", move |_| read.borrow().clone());
        editor.on("secrets/setMcpCredentials", move |params| {
            written.replace(params["credentials"].clone());
            Value::Null
        });
        editor.on("mcp/openUrl", move |params| {
            browse(&mut project.program("node"), params["url"].as_str().unwrap());
            json!(true)
        });
        editor.call("mcp/list", json!({"start": true}));
        assert_eq!(editor.server_becomes("ready")["signedIn"], true);
        editor
    };
    assert_eq!(window(&Server::start(script![])).asked("mcp/openUrl").len(), 1);
    assert_has(secret.borrow(), &["access-token-1"]);

    let server = Server::start(script![call("expire", json!({})), call("whoami", json!({})), done()]);
    let mut editor = window(&server);
    editor.bypass();
    editor.task("Go.");
    assert_eq!(server.requests()[2].tool_results(), ["grant number 1", "grant number 2"]);
    assert!(editor.asked("mcp/openUrl").is_empty());
    for file in project.saved_files() {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(file).unwrap()), &["access-token", "refresh-token"]);
    }
    editor.call("mcp/signOut", json!({"server": "s"}));
    assert_eq!(*secret.borrow(), Value::Null);
}

#[test]
fn the_terminal_waits_for_a_sign_in_unless_it_is_declined() {
    let project = Project::new();
    let (_peer, origin) = listening(&project, &["oauth-server.mjs"]);
    let (url, server) = (format!("{origin}/mcp"), Server::start(script![call("whoami", json!({})), done()]));
    let signing_in = flag(json!({"url": url}));
    assert_has(&project.run(script![done()], &[&signing_in]).exits(0).stderr, &["sign-in, which was declined"]);
    let own_token = flag(json!({"url": url, "headers": {"Authorization": "Bearer wrong"}}));
    assert_has(&project.run(script![done()], &[&own_token]).exits(0).stderr, &["refused the credentials"]);

    let mut host = Process::start(&mut project.command(&server, &["run", "Go.", "--auto", &signing_in]));
    wait_until("the question", || host.stderr().contains("[y/N]"));
    host.type_in("y\n");
    browse(&mut project.program("node"), host.stderr().lines().find(|line| line.starts_with(&origin)).unwrap());
    host.finish("").exits(0);
    assert_eq!(server.requests()[1].tool_results(), ["grant number 1"]);
}
