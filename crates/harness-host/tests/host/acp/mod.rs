//! `harness-host acp`, as an editor that speaks the Agent Client Protocol uses it.

mod permissions;
mod prompts;
mod sessions;

use crate::kit::*;
use crate::mcp::peer;

struct Client {
    editor: Editor,
    /// The session that was opened last.
    session: Value,
}

impl Client {
    /// The host starts outside the workspace, which only the session's `cwd` names.
    fn connect(project: &Project, server: &Server, flags: &[&str]) -> Self {
        let mut command = project.command(server, &["acp"]);
        let mut editor = Editor::talking_to(Process::start(command.args(flags).current_dir(&project.home)));
        assert_eq!(editor.call("initialize", json!({"protocolVersion": 2}))["protocolVersion"], 1);
        Self { editor, session: Value::Null }
    }

    fn start(project: &Project, server: &Server) -> Self {
        let mut client = Self::connect(project, server, &[]);
        client.begin(project, json!([]));
        client
    }

    /// Begins a session, and returns its mode.
    fn begin(&mut self, project: &Project, mcp_servers: Value) -> Value {
        let opened = self.editor.call("session/new", json!({"cwd": project.root, "mcpServers": mcp_servers}));
        self.session = opened["sessionId"].clone();
        opened["modes"]["currentModeId"].clone()
    }

    fn try_prompt(&mut self, blocks: Value) -> Result<Value, Value> {
        self.editor.try_call("session/prompt", json!({"sessionId": self.session, "prompt": blocks}))
    }

    #[track_caller]
    fn prompt(&mut self, text: &str) {
        assert_eq!(self.try_prompt(json!([{"type": "text", "text": text}])), Ok(json!({"stopReason": "end_turn"})));
    }

    /// Sends a prompt with the id `"prompt"`, and does not wait.
    fn start_prompt(&mut self) {
        let params = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": "Go."}]});
        self.write(json!({"jsonrpc": "2.0", "id": "prompt", "method": "session/prompt", "params": params}));
    }

    fn write(&mut self, message: Value) {
        self.editor.process.type_in(format!("{message}\n"));
    }

    fn set_mode(&mut self, mode: &str) {
        self.editor.call("session/set_mode", json!({"sessionId": self.session, "modeId": mode}));
    }

    /// From now on picks the first option of this kind.
    fn choose(&mut self, kind: &'static str) {
        self.editor.on("session/request_permission", move |request| {
            let option = request["options"].as_array().unwrap().iter().find(|option| option["kind"] == kind).unwrap();
            json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}})
        });
    }

    fn questions(&self) -> Vec<&Value> {
        let requests = self.editor.heard.iter().filter(|message| message["method"] == "session/request_permission");
        requests.map(|request| &request["params"]).collect()
    }

    fn updates(&self, kind: &str) -> Vec<&Value> {
        let updates = self.editor.heard.iter().map(|message| &message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).collect()
    }

    #[track_caller]
    fn last(&self, kind: &str) -> &Value {
        self.updates(kind).pop().unwrap_or_else(|| panic!("no {kind} in {:#?}", self.editor.heard))
    }

    fn text(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|chunk| chunk["content"]["text"].as_str()).collect()
    }
}

#[test]
fn the_official_client_completes_an_approved_edit() {
    let project = Project::with(&[("a.txt", "old\n")]);
    let todos = |status| Answer::call("update_todos", json!({"todos": [{"text": "Edit", "status": status}]}));
    let edit = write_call("a.txt", "new\n").thinking("One line.");
    let server = Server::start(script![todos("in_progress"), read_call("a.txt"), edit, todos("done"), done()]);
    let host = project.command(&server, &["acp"]);
    let mut client = project.program("node");
    client.arg(peer("acp-client.mjs")).arg(host.get_program()).args(host.get_args());
    let output = Process::start(&mut client).finish("").exits(0);
    assert_eq!(output.stderr, "", "the client reports here what it cannot parse");
    let seen: Value = serde_json::from_str(&output.stdout).unwrap();
    let diff = json!({"type": "diff", "path": project.root.join("a.txt"), "oldText": "old\n", "newText": "new\n"});
    assert_eq!(seen["asked"], json!([[diff]]));
    assert_eq!((&seen["stopReason"], &seen["titles"]), (&json!("end_turn"), &json!(["Make the edit."])));
    assert_has(&seen["live"], &["thought_chunk", "tool_call_update", "\"plan\"", "usage_update", "available_commands"]);
    assert_has(&seen["replayed"], &["user_message_chunk", "tool_call", "agent_message_chunk"]);
    assert_eq!(project.read("a.txt"), "new\n");
}
