//! MCP servers, real and awkward, through the real binary. The servers are in `tests/peers/`.

mod accepting;
mod awkward;
mod editor;
mod mistakes;
mod pipeline;
mod real;
mod signing_in;

use std::path::Path;

use crate::kit::*;

pub fn peer(path: &str) -> String {
    let path = dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers").join(path));
    path.expect("the peers are installed by `node extension/tools/install.mjs`").to_str().unwrap().to_owned()
}

/// An entry for the awkward server. It logs to `../mcp.log`, outside the workspace.
fn awkward(quirks: &[&str]) -> Value {
    let script = peer("awkward-server.mjs");
    json!({"command": "node", "args": ([&[script.as_str()], quirks].concat()), "env": {"LOG": "../mcp.log"}})
}

fn heard(project: &Project) -> String {
    std::fs::read_to_string(project.root.join("../mcp.log")).unwrap_or_default()
}

fn starts(project: &Project) -> usize {
    heard(project).matches("pid ").count()
}

/// `--mcp` with one server, `s`.
fn flag(entry: Value) -> String {
    format!("--mcp={}", json!({"s": entry}))
}

fn call(tool: &str, arguments: Value) -> Answer {
    Answer::call(&format!("mcp_s_{tool}"), arguments)
}

fn echo() -> Answer {
    call("echo", json!({"words": "hello"}))
}

fn mcp_tools(request: &Recorded) -> Vec<&str> {
    request.tool_names().into_iter().filter(|name| name.contains("mcp_")).collect()
}

/// Starts a Node server on a free loopback port, and returns it with its origin.
pub fn listening(project: &Project, arguments: &[&str]) -> (Process, String) {
    let mut command = project.program("node");
    command.current_dir(peer(".")).args(["--import", "./loopback.mjs"]).args(arguments).env("PORT", "0");
    let process = Process::start(&mut command);
    let origin = || process.lines_from(0).lines().find(|line| line.starts_with("http:")).map(str::to_owned);
    wait_until("the server to listen", || origin().is_some());
    let origin = origin().unwrap();
    (process, origin)
}

impl Editor {
    /// Waits until the host announces that its first server has such a status, and returns that status.
    #[track_caller]
    fn server_becomes(&mut self, kind: &str) -> Value {
        self.wait_until(kind, |editor| editor.server_status()["kind"] == kind);
        self.server_status()
    }

    fn server_status(&self) -> Value {
        let last = self.heard.iter().rfind(|message| message["method"] == "mcp/changed");
        last.map_or(Value::Null, |message| message["params"]["servers"][0]["status"].clone())
    }

    fn asked(&self, method: &str) -> Vec<Value> {
        self.heard.iter().filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
    }

    fn bypass(&mut self) {
        self.call("permissions/setMode", json!({"mode": "bypass"}));
    }
}
