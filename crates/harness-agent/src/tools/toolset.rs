//! The MCP tools of one task. They are fixed at its start, so that its requests only grow at their end.

use std::borrow::Cow;
use std::sync::atomic::Ordering;
use std::time::Duration;

use harness_mcp::Tool;
use harness_model::{ToolCall, ToolSpec};
use harness_protocol::{Fix, McpServer, McpSource, McpStatus, Notice, Phase};
use harness_workspace::text::{counted, shorten};
use serde_json::Value;

use super::mcp::{CALL, FIND};
use crate::catalog::AllowedTools;
use crate::log::tokens_in;
use crate::task::Task;

/// The share of the window above which only an index is sent.
const SHARE_OF_WINDOW: f64 = 0.05;
/// An index would save nothing on fewer tokens, so these need not wait to hear the window.
const ALWAYS_SENT_TOKENS: u64 = 600;
const SUMMARY_BYTES: usize = 80;

pub(crate) struct Toolset {
    pub tools: Vec<Tool>,
    /// What the model is offered: every tool, or the two that find and call them.
    pub specs: Vec<ToolSpec>,
}

impl Toolset {
    pub const EMPTY: Self = Self { tools: Vec::new(), specs: Vec::new() };

    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The group of this tool's server, if it is an MCP tool.
    pub fn server_group(&self, name: &str) -> Option<String> {
        self.get(name).map(group_of)
    }

    /// A call through `call_mcp_tool` as the call that it stands for, which is what rules, hooks and the user must see.
    pub fn unwrap<'a>(&self, call: &'a ToolCall) -> Cow<'a, ToolCall> {
        let inner = || {
            let outer: Value = serde_json::from_str(&call.arguments).ok()?;
            let name = self.get(outer["name"].as_str()?)?.name.clone();
            let arguments = match &outer["arguments"] {
                Value::Null if outer.as_object()?.len() == 1 => "{}".to_owned(),
                Value::Null => return None,
                Value::String(quoted) => quoted.clone(),
                other => other.to_string(),
            };
            Some(ToolCall { name, arguments, ..call.clone() })
        };
        (call.name == CALL.name).then(inner).flatten().map_or(Cow::Borrowed(call), Cow::Owned)
    }
}

fn group_of(tool: &Tool) -> String {
    format!("mcp:{}", tool.server())
}

impl Task {
    /// Starts the servers whose tools could be offered, and waits a while for them. Stop ends the wait.
    pub async fn gather_mcp_tools(&self, allowed: &AllowedTools) -> Toolset {
        let (agent, policy) = (self.agent(), self.permissions.policy());
        let is_accepted = |grant: &_| !policy.unaccepted().any(|waiting| waiting == grant);
        agent.define_servers(self.config(), &self.permissions.mcp_servers, is_accepted);
        let pool = &agent.mcp.pool;
        if self.profile.is_read_only() || !pool.start(|id| allowed.may_reach_mcp_server(Some(id))) {
            return Toolset::EMPTY;
        }
        agent.mcp.are_wanted.store(true, Ordering::Relaxed);
        self.connection.discover();
        if self.conversation.is_busy() && pool.is_starting() {
            self.conversation.set_activity(Phase::Tool, "Starting MCP servers");
        }
        let patience = Duration::from_millis(self.settings().mcp_start_wait_ms);
        self.cancel.run_until_cancelled(pool.settle(patience, agent.mcp.prompts.get().is_some())).await;
        self.connected_mcp_tools(allowed).await
    }

    /// The tools of the servers that are connected just now. It starts none.
    pub async fn connected_mcp_tools(&self, allowed: &AllowedTools) -> Toolset {
        let mut tools = if self.profile.is_read_only() { Vec::new() } else { self.agent().mcp.pool.tools() };
        tools.retain(|tool| allowed.has(&tool.name, &["mcp", &group_of(tool)]));
        let mut specs: Vec<_> = tools.iter().map(spec_of).collect();
        let tokens: u64 = specs.iter().map(|it| tokens_in(&it.description) + tokens_in(it.parameters.get()) + 15).sum();
        if tokens > ALWAYS_SENT_TOKENS {
            self.cancel.run_until_cancelled(self.connection.discovered()).await;
            let room = self.budget().share(SHARE_OF_WINDOW);
            if tokens > room {
                let description = format!("{}\n{}", FIND.description, index(&tools, room));
                specs = vec![ToolSpec { description, ..FIND.spec() }, CALL.spec()];
            }
        }
        Toolset { tools, specs }
    }

    /// Says which servers this task has to do without.
    pub fn mcp_notices(&self) -> Vec<Notice> {
        let state = self.agent().mcp_state();
        let missing = state.servers.iter().filter(|_| !self.cancel.is_cancelled()).filter_map(why_missing);
        let unknown =
            self.offered_tools.mcp_servers().filter(|id| !state.servers.iter().any(|server| server.id == *id));
        let unknown = unknown
            .map(|id| Notice::warning(format!("A `tools` list has `mcp:{id}`, but there is no such MCP server.")));
        state.problems.iter().cloned().chain(missing).chain(unknown).collect()
    }
}

fn why_missing(McpServer { id, source, status, .. }: &McpServer) -> Option<Notice> {
    let notice = Notice::warning(match status {
        McpStatus::Failed { error } => format!("The MCP server `{id}` is left out: {error}"),
        McpStatus::Starting => format!("The MCP server `{id}` is still starting, so this task goes without it."),
        McpStatus::WaitingForUser => format!("The MCP server `{id}` is waiting for you, so this task goes without it."),
        _ => return None,
    });
    Some(match source {
        _ if *status == McpStatus::Starting => notice.with_fix(Fix::setting("mcp.startWaitMs")),
        McpSource::File { absolute_path, .. } => {
            notice.with_fix(Fix::OpenFile { path: absolute_path.clone(), line: None })
        }
        McpSource::Session => notice,
        _ => notice.with_fix(Fix::setting("mcp.servers")),
    })
}

fn spec_of(tool: &Tool) -> ToolSpec {
    let parameters = serde_json::value::to_raw_value(tool.schema()).expect("a JSON value serialises");
    ToolSpec { name: tool.name.clone(), description: tool.description().to_owned(), parameters }
}

/// The fullest that fits: a line for each tool, its name alone, or a line for each server.
fn index(tools: &[Tool], room: u64) -> String {
    let summary = |tool: &Tool| {
        let first_line = tool.description().lines().next().unwrap_or_default();
        format!("{}: {}", tool.name, shorten(first_line.split(". ").next().unwrap_or_default(), SUMMARY_BYTES))
    };
    let summaries: Vec<_> = tools.iter().map(summary).collect();
    let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
    [summaries.join("\n"), names.join(" ")].into_iter().find(|index| tokens_in(index) <= room).unwrap_or_else(|| {
        let servers = tools.chunk_by(|a, b| a.server() == b.server());
        let lines = servers.map(|tools| format!("{}: {}", tools[0].server(), counted(tools.len(), "tool", "tools")));
        lines.collect::<Vec<_>>().join("\n")
    })
}
