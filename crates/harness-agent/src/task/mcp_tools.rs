//! Gathers the MCP tools of a task.

use std::time::Duration;

use harness_protocol::{Fix, McpServer, McpSource, McpStatus, Notice, Phase};

use super::Task;
use super::budget::tokens_of_tools;
use crate::tools::Toolset;

/// The share of the window above which only an index is sent.
const SHARE_OF_WINDOW: f64 = 0.05;
/// Every request pays for the schemas, however large the window is.
const MAX_SENT_TOKENS: u64 = 10_000;
/// An index would save nothing on fewer tokens, so these need not wait to hear the window.
const ALWAYS_SENT_TOKENS: u64 = 600;

/// Starts the servers whose tools could be offered, and waits a while for them. Stop ends the wait.
pub(crate) async fn gather_mcp_tools(task: &Task) -> Toolset {
    let (servers, policy) = (&task.inputs.checkout.mcp, task.permissions.policy());
    let is_accepted = |grant: &_| !policy.unaccepted().any(|waiting| waiting == grant);
    servers.define(&task.inputs.config, &task.permissions.mcp_servers, is_accepted);
    let (pool, allowed) = (&servers.pool, &task.guidance.offered_tools);
    if task.guidance.profile.is_read_only() || !pool.start(|id| allowed.may_reach_mcp_server(Some(id))) {
        return Toolset::EMPTY;
    }
    servers.mark_wanted();
    task.connection().discover();
    if task.conversation.is_busy() && pool.is_starting() {
        task.conversation.set_activity(Phase::Tool, "Starting MCP servers");
    }
    let patience = Duration::from_millis(task.settings().mcp_start_wait_ms);
    task.cancel.run_until_cancelled(servers.settle(patience)).await;
    connected_mcp_tools(task).await
}

/// The tools of the servers that are connected just now. It starts none.
pub(crate) async fn connected_mcp_tools(task: &Task) -> Toolset {
    let tools = if task.guidance.profile.is_read_only() { Vec::new() } else { task.inputs.checkout.mcp.pool.tools() };
    let toolset = Toolset::new(tools, &task.guidance.offered_tools);
    let tokens = tokens_of_tools(&toolset.specs);
    if tokens <= ALWAYS_SENT_TOKENS {
        return toolset;
    }
    task.cancel.run_until_cancelled(task.connection().discovered()).await;
    let room = task.budget().share(SHARE_OF_WINDOW).min(MAX_SENT_TOKENS);
    if tokens > room { toolset.indexed(room) } else { toolset }
}

/// Says which servers this task has to do without.
pub(crate) fn mcp_notices(task: &Task) -> Vec<Notice> {
    let state = task.inputs.checkout.mcp.state();
    let missing = state.servers.iter().filter(|_| !task.cancel.is_cancelled()).filter_map(why_missing);
    let unknown =
        task.guidance.offered_tools.mcp_servers().filter(|id| !state.servers.iter().any(|server| server.id == *id));
    let unknown =
        unknown.map(|id| Notice::warning(format!("A `tools` list has `mcp:{id}`, but there is no such MCP server.")));
    state.problems.iter().cloned().chain(missing).chain(unknown).collect()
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
