use harness_protocol::ToolCategory;
use harness_workspace::text::shorten;
use serde_json::Value;

use super::Tool;
use super::call::{Call, Effect, Prepared};
use crate::catalog::Heading;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    name: "memory",
    description: "Your notes for this conversation, which outlast compaction. No name lists them; a name reads one; with content it is written (empty deletes).",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    heading,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    name: Option<String>,
    content: Option<String>,
}

fn heading(arguments: &Value) -> Heading {
    let title = match (arguments["name"].as_str(), arguments["content"].as_str()) {
        _ if !arguments.is_object() => "Memory",
        (None | Some(""), None) => "List notes",
        (_, None) => "Read note",
        (_, Some("")) => "Delete note",
        (_, Some(_)) => "Save note",
    };
    Heading::first_line(title, &arguments["name"])
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { name, content } = call.arguments()?;
    Prepared::new(Effect::None, async move {
        let notes = call.task.conversation.notes();
        let text = match (name.filter(|name| !name.is_empty()), content) {
            (None, None) => notes.describe(),
            (None, Some(_)) => return Err(Error::new("Give the note a name.")),
            (Some(name), None) => shorten(&notes.read(&name)?, call.task.result_budget()),
            (Some(name), Some(content)) => {
                notes.write(&name, &content)?;
                format!("{} `{name}`.", if content.is_empty() { "Deleted" } else { "Saved" })
            }
        };
        Ok(text.into())
    })
}
