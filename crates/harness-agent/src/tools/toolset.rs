//! The MCP tools of one task. They are fixed at its start, so that its requests only grow at their end.

use std::borrow::Cow;

use harness_mcp::ServerTool;
use harness_model::{ToolCall, ToolSpec};
use harness_workspace::text::{counted, shorten};
use serde_json::Value;

use super::mcp::{CALL, FIND};
use crate::catalog::AllowedTools;
use crate::log::tokens_in;

const SUMMARY_BYTES: usize = 80;

pub(crate) struct Toolset {
    pub tools: Vec<ServerTool>,
    /// What the model is offered: every tool, or the two that find and call them.
    pub specs: Vec<ToolSpec>,
}

impl Toolset {
    pub const EMPTY: Self = Self { tools: Vec::new(), specs: Vec::new() };

    /// Offers every tool that `allowed` has.
    pub fn new(mut tools: Vec<ServerTool>, allowed: &AllowedTools) -> Self {
        tools.retain(|tool| allowed.has(&tool.name, &["mcp", &group_of(tool)]));
        Self { specs: tools.iter().map(spec_of).collect(), tools }
    }

    /// Offers an index of at most `room` tokens instead.
    pub fn indexed(self, room: u64) -> Self {
        let description = format!("{}\n{}", FIND.description, index(&self.tools, room));
        Self { specs: vec![ToolSpec { description, ..FIND.spec() }, CALL.spec()], ..self }
    }

    pub fn get(&self, name: &str) -> Option<&ServerTool> {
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
        (call.name == CALL.kind.name).then(inner).flatten().map_or(Cow::Borrowed(call), Cow::Owned)
    }
}

fn group_of(tool: &ServerTool) -> String {
    format!("mcp:{}", tool.server())
}

fn spec_of(tool: &ServerTool) -> ToolSpec {
    let parameters = serde_json::value::to_raw_value(tool.schema()).expect("a JSON value serialises");
    ToolSpec { name: tool.name.clone(), description: tool.description().to_owned(), parameters, grammar: None }
}

/// The fullest that fits: a line for each tool, its name alone, or a line for each server.
fn index(tools: &[ServerTool], room: u64) -> String {
    let summary = |tool: &ServerTool| {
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
