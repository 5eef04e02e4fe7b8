//! The protocol's own reference servers.

use super::*;

const EVERYTHING: &str = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";

fn everything() -> Value {
    json!({"command": "node", "args": [peer(EVERYTHING), "stdio"]})
}

#[test]
fn server_everything_works_on_every_transport() {
    let project = Project::new();
    let (_http, http) = listening(&project, &[EVERYTHING, "streamableHttp"]);
    let (_sse, sse) = listening(&project, &[EVERYTHING, "sse"]);
    let entries = [
        (everything(), "stdio"),
        (json!({"url": format!("{http}/mcp")}), "http"),
        (json!({"type": "sse", "url": format!("{sse}/sse")}), "sse"),
        (json!({"type": "http", "url": format!("{sse}/sse")}), "sse"),
    ];
    for (entry, transport) in entries {
        let calls = call("get-sum", json!({"a": 2, "b": 3}))
            .and_call("mcp_s_get-structured-content", json!({"location": "Chicago"}))
            .and_call("mcp_s_get-tiny-image", json!({}))
            .and_call("mcp_s_trigger-elicitation-request", json!({}));
        let server = Server::start(script![calls, done()]);
        let mut editor = project.serve(&server, json!({"mcp.servers": {"s": entry}}));
        editor.on("mcp/form", |_| json!({"action": "accept", "content": {"name": "Zoë"}}));
        editor.bypass();
        editor.call("mcp/list", json!({"start": true}));
        assert_eq!(editor.server_becomes("ready")["transport"], transport);
        editor.task("Go.");
        let last = server.requests().pop().unwrap();
        assert_has(last.text(), &["2 and 3 is 5", "Zoë", "data:image/png;base64,iVBOR"]);
        assert_eq!(last.tool_results()[1].matches("humidity").count(), 1);
        assert_has(
            &editor.asked("mcp/form")[0]["fields"],
            &[r#""kind":"many""#, r#""kind":"one""#, r#""kind":"integer""#],
        );
        assert_eq!(server.faults(), [""; 0]);
    }
}

#[test]
fn the_terminal_answers_a_form_and_the_end_of_input_declines() {
    let (project, flag) = (Project::new(), flag(everything()));
    let steps = || script![call("trigger-elicitation-request", json!({})), done()];
    let typed = format!("y\n\nAda\nperhaps\ny\n{}", "\n".repeat(20));
    let run = project.run_typing(&typed, steps(), &["--auto", &flag]).exits(0);
    assert_has(&run.results()[0], &["Ada", r#""check": true"#]);
    assert_has(&run.stderr, &["The MCP server `s` asks", "does not fit"]);
    assert_has(&project.run(steps(), &["--auto", &flag]).exits(0).results()[0], &["decline"]);
}

#[test]
fn a_form_with_an_answer_out_of_bounds_is_asked_again_with_the_rest_kept() {
    let (project, flag) = (Project::new(), flag(everything()));
    let form = |name, integer| format!("y\n{name}\n{}{integer}\n{}", "\n".repeat(5), "\n".repeat(6));
    let steps = script![call("trigger-elicitation-request", json!({})), done()];
    let run = project.run_typing(&(form("Ada", 101) + &form("", 100)), steps, &["--auto", &flag]).exits(0);
    assert_has(&run.stderr, &["(1 to 100) [42]", "asks: Integer takes 1 to 100."]);
    assert_has(&run.results()[0], &["Name: Ada", "Favorite Integer: 100"]);
}

#[test]
fn what_server_filesystem_writes_can_be_reverted() {
    let script = peer("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
    let file = json!({"servers": {"s": {"type": "stdio", "command": "node", "args": [script, "${workspaceFolder}"]}}});
    let project = Project::with(&[("a.txt", "old\n"), (".vscode/mcp.json", &file.to_string())]);
    let path = project.root.join("a.txt");
    let steps = script![
        call("write_file", json!({"path": path, "content": "new\n"})),
        call("read_text_file", json!({"path": path})),
        done()
    ];
    let run = project.run(steps, &["--auto"]).exits(0);
    assert_eq!((run.results()[1].as_str(), project.read("a.txt").as_str()), ("new\n", "new\n"));
    project.output(&Server::start(script![]), &["revert", "--yes"]).exits(0);
    assert_eq!(project.read("a.txt"), "old\n");
}
