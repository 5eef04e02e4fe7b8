//! Servers that outlive a task, and what the editor sees of them.

use super::*;

#[test]
fn a_server_serves_many_tasks_and_a_changed_list_applies_from_the_next() {
    for quirks in [&[][..], &["stateless"]] {
        let (project, server) = (Project::new(), Server::start(script![call("grow", json!({})), done(), done()]));
        let mut editor = project.serve(&server, json!({"mcp.servers": {"s": awkward(quirks)}}));
        assert_eq!(editor.call("mcp/list", json!({"start": false}))["servers"][0]["status"]["kind"], "idle");
        editor.bypass();
        editor.task("One.");
        let started = starts(&project);
        editor.wait_until("the new tool", |editor| editor.server_status().to_string().contains("mcp_s_grown"));
        editor.task("Two.");
        let requests = server.requests();
        assert_extends(&requests[1], &requests[0]);
        assert_eq!([1, 2].map(|n| mcp_tools(&requests[n]).contains(&"mcp_s_grown")), [false, true]);
        assert_eq!(starts(&project), started);
    }
}

#[test]
fn an_input_is_asked_once_kept_off_the_disk_and_asked_again_after_a_failure() {
    let mut entry = awkward(&[]);
    entry["env"]["TOKEN"] = "${input:token}".into();
    let inputs = json!([{"id": "token", "description": "Your token", "password": true}]);
    let project =
        Project::with(&[("../user/mcp.json", &json!({"servers": {"s": entry}, "inputs": inputs}).to_string())]);
    let server = Server::start(script![echo(), done()]);
    let mut editor = project.serve(&server, json!({"mcp.configFiles": ["~/mcp.json"]}));
    editor.on("mcp/input", |_| json!("very-secret-token"));
    editor.bypass();
    editor.task("Go.");
    editor.call("mcp/reload", json!({}));
    editor.wait_until("the restart", |editor| starts(&project) == 2 && editor.server_status()["kind"] == "ready");
    assert_eq!(editor.asked("mcp/input").len(), 1);
    assert_has(&editor.asked("mcp/input")[0], &["Your token", r#""password":true"#]);

    let dying = json!({"command": "node", "args": ["-e", "console.error('bad', process.argv[1])", "${input:token}"]});
    project.write("../user/mcp.json", json!({"servers": {"s": dying}}).to_string());
    editor.call("mcp/reload", json!({}));
    editor.wait_until("the failure", |editor| editor.server_status().to_string().contains("bad [hidden]"));
    editor.call("mcp/reload", json!({}));
    editor.wait_until("the second question", |editor| editor.asked("mcp/input").len() == 2);
    // On Windows, killing the host while it starts the server would leave that process suspended.
    let stderr = editor.process.finish("").exits(0).stderr;
    assert_lacks(json!(editor.heard).to_string() + &stderr, &["very-secret-token"]);
    for file in project.saved_files() {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(file).unwrap()), &["very-secret-token"]);
    }
}
