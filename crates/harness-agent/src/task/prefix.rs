//! The system message and the tools, with which every request of a task begins.

use std::sync::Arc;

use harness_model::ToolSpec;
use harness_protocol::Mode;
use harness_workspace::checkpoint::Hash;

use super::tool_context::tool_context;
use super::{Task, context, mcp_tools};
use crate::config::skills;
use crate::error::Result;
use crate::log::{Record, Setup};
use crate::runtime::lock;
use crate::tools::{BUILT_IN, Tool, Toolset};

/// A small model does without these. A command or a plain answer can stand in for each.
const NOT_FOR_SMALL_MODELS: &[&str] = &[
    "create_file",
    "delete_file",
    "get_diagnostics",
    "open_file",
    "find_symbol",
    "web_fetch",
    "delegate_task",
    "update_todos",
    "ask_user",
    "memory",
];

#[derive(Default)]
pub(crate) struct RequestPrefix {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub(super) facts: String,
}

impl RequestPrefix {
    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|spec| spec.name == tool)
    }

    /// For a model that has called a tool that it does not have.
    pub fn list_tools(&self) -> String {
        let names: Vec<_> = self.tools.iter().map(|spec| spec.name.as_str()).collect();
        if names.is_empty() {
            "You have no tools.".to_owned()
        } else {
            format!("Your tools are: {}.", names.join(", "))
        }
    }
}

pub(super) fn build(task: &Task, kept_facts: Option<String>) {
    let (guidance, context) = (&task.guidance, tool_context(task));
    let offered =
        BUILT_IN.iter().filter(|tool| guidance.offered_tools.permits(tool.kind) && (tool.available)(&context));
    let is_small = task.connection().endpoint.has_small_model();
    let is_spared = |name| NOT_FOR_SMALL_MODELS.contains(&name) || name == "finish_plan" && task.mode() != Mode::Plan;
    let offered =
        offered.filter(|tool| !(is_small && is_spared(tool.kind.name)) || guidance.offered_tools.names(tool.kind.name));
    let mut tools: Vec<_> = offered.map(Tool::spec).chain(task.mcp().specs.iter().cloned()).collect();
    let facts = kept_facts.unwrap_or_else(|| gather_facts(task));
    let mut system = facts.clone();
    if task.settings().context_tools && !tools.is_empty() {
        system += &context::tool_catalogue(&tools);
    }
    if tools.iter().any(|tool| tool.name == "load_skill") {
        system += &skills::render(&guidance.skills);
    }
    system += &guidance.render();
    let masker = task.masker();
    masker.mask_in_place(&mut system);
    tools.iter_mut().for_each(|tool| masker.mask_in_place(&mut tool.description));
    *lock(&task.prefix) = Arc::new(RequestPrefix { system, tools, facts });
}

fn gather_facts(task: &Task) -> String {
    let (facts, notes) = (context::facts(task.workspace(), task.settings()), task.conversation.notes().names());
    if notes.is_empty() { facts } else { format!("{facts}# Memory\nNotes: {}\n", notes.join(", ")) }
}

/// A compaction has broken the cached prefix anyway, so the facts and the tools are brought up to date.
pub(super) fn renew(task: &Task) -> Result<()> {
    build(task, None);
    record(task)
}

/// Logs the prefix, if it differs from the last.
pub(super) fn record(task: &Task) -> Result<()> {
    let now = task.prefix();
    let tools = now.tools.iter().flat_map(|tool| [tool.name.as_str(), &tool.description, tool.parameters.get()]);
    let prefix = Hash::of(std::iter::once(now.system.as_str()).chain(tools).collect::<String>().as_bytes());
    let facts_key = context::facts_key(task.workspace(), task.settings());
    let setup = Setup { facts: now.facts.clone(), facts_key, prefix };
    let mut log = task.conversation.log();
    if log.history().setup.as_ref() == Some(&setup) { Ok(()) } else { log.record(Record::Setup(setup)) }
}

/// A small model heeds the end of a request far more than its start, and otherwise makes tools up.
pub(super) fn remind_small_model(task: &Task) -> Result<()> {
    let prefix = task.prefix();
    if !task.connection().endpoint.has_small_model() || prefix.tools.is_empty() {
        return Ok(());
    }
    task.record(Record::Nudge { text: format!("[Act by calling a tool. {}]", prefix.list_tools()) })
}

/// Starts the MCP servers, and adds their tools. It is apart from setting up because it may wait.
pub(crate) async fn add_mcp_tools(task: &Task) {
    add_toolset(task, mcp_tools::gather_mcp_tools(task).await);
}

/// Adds the tools of the servers that are already connected.
pub(crate) async fn add_connected_mcp_tools(task: &Task) {
    add_toolset(task, mcp_tools::connected_mcp_tools(task).await);
}

fn add_toolset(task: &Task, toolset: Toolset) {
    if !toolset.specs.is_empty() && task.mcp.set(toolset).is_ok() {
        build(task, Some(task.prefix().facts.clone()));
    }
}
