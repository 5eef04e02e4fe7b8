//! How MCP calls enter the pipeline, and the two tools that stand in for a list that is too long to send.

use harness_protocol::ToolStatus;
use harness_workspace::text::shorten;
use serde_json::{Map, Value, json};

use super::call::{Call, Output, Prepared};
use super::{Tool, arguments};
use crate::catalog::{self, is_mcp_tool};
use crate::effect::Effect;
use crate::error::{Error, Result};
use crate::runtime::blocking;

const MAX_FOUND: usize = 8;

/// Stands for every `mcp_SERVER_TOOL`, whose own name and schema are in the task's toolset.
const TOOL: Tool = Tool { prepare: |call| Box::pin(prepare(call)), ..CALL };

pub(crate) const CALL: Tool = Tool {
    kind: &catalog::CALL_MCP_TOOL,
    description: "Call an MCP tool whose schema find_mcp_tools has shown.",
    schema: || {
        let properties = json!({ "name": { "type": "string" }, "arguments": { "type": "object" } });
        json!({ "type": "object", "properties": properties, "required": ["name"] })
    },
    available: |_| true,
    // A well-formed call has been unwrapped before it gets here.
    prepare: |_| {
        let text = "Give `name`, exactly as find_mcp_tools shows it, and the tool's own `arguments` as an object.";
        Box::pin(async move { Err(Error::new(text)) })
    },
};

pub(crate) const FIND: Tool = Tool {
    kind: &catalog::FIND_MCP_TOOLS,
    description: "Get the schemas of MCP tools, by their names or by keywords. Then use call_mcp_tool. Available:",
    schema: arguments::schema::<FindArguments>,
    available: |_| true,
    prepare: |call| Box::pin(find(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct FindArguments {
    query: String,
}

pub(crate) fn tool_named(name: &str) -> Option<&'static Tool> {
    if is_mcp_tool(name) { Some(&TOOL) } else { [&FIND, &CALL].into_iter().find(|tool| tool.kind.name == name) }
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let context = call.context;
    let tool = context.mcp.get(&call.request.name).ok_or_else(|| Error::new("There is no such MCP tool."))?;
    let arguments: Map<String, Value> = serde_json::from_str(&call.request.arguments)
        .map_err(|cause| Error::new(format!("The arguments must be one JSON object: {cause}.")))?;
    Prepared::new(Effect::Mcp, async move {
        let Some(answer) = context.cancel.run_until_cancelled(tool.call(&arguments)).await else {
            let text = "The user stopped the task during this call. It may have had some effect.".to_owned();
            return Ok(Output { status: ToolStatus::Cancelled, ..text.into() });
        };
        let (budget, blobs) = (context.screen.result_budget(), context.memory.blobs());
        let mut result = answer.map_err(|cause| {
            let text = format!("The MCP server `{}` failed: {cause}", tool.server());
            Error::new(shorten(&call.masker().mask(&text), budget))
        })?;
        call.masker().mask_in_place(&mut result.text);
        let images = blocking(move || result.images.iter().map(|image| blobs.put(image)).collect::<Result<_, _>>());
        let status = if result.is_error { ToolStatus::Failed } else { ToolStatus::Done };
        Ok(Output { status, images: images.await?, ..bounded(result.text, budget).into() })
    })
}

fn bounded(text: String, budget: usize) -> String {
    if text.len() <= budget {
        return text;
    }
    format!("{}\n[Cut at {budget} of {} bytes. Ask the tool for less.]", shorten(&text, budget), text.len())
}

async fn find<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let query = call.arguments::<FindArguments>()?.query.to_lowercase();
    let words: Vec<_> = query.split([' ', ',', '\n']).filter(|word| !word.is_empty()).collect();
    let tools = &call.context.mcp.tools;
    let mut found: Vec<_> = tools.iter().filter(|tool| words.contains(&tool.name.to_lowercase().as_str())).collect();
    if found.is_empty() {
        let count = |text: &str| words.iter().filter(|word| text.to_lowercase().contains(**word)).count();
        let mut scored: Vec<_> = tools.iter().map(|it| (2 * count(&it.name) + count(it.description()), it)).collect();
        scored.sort_by_key(|&(score, _)| std::cmp::Reverse(score));
        found = scored.into_iter().filter(|&(score, _)| score > 0).map(|(_, tool)| tool).collect();
    }
    if found.is_empty() {
        return Err(Error::new("No MCP tool matches. Try other words, or a server's name."));
    }
    let (mut text, mut others, budget) = (String::new(), Vec::new(), call.result_budget());
    for (place, tool) in found.into_iter().enumerate() {
        let entry =
            (place < MAX_FOUND).then(|| format!("{}: {}\n{}\n\n", tool.name, tool.description(), tool.schema()));
        match entry.filter(|entry| text.is_empty() || text.len() + entry.len() <= budget) {
            Some(entry) => text += &entry,
            None => others.push(tool.name.as_str()),
        }
    }
    if !others.is_empty() {
        text += &format!("Also matching: {}", others.join(" "));
    }
    Prepared::new(Effect::None, async move { Ok(bounded(text.trim_end().to_owned(), budget).into()) })
}
