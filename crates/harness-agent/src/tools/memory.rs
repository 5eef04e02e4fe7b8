use harness_workspace::text::shorten;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::MEMORY,
    description: "Your notes for this conversation, which outlast compaction. No name lists them; a name reads one; with content it is written (empty deletes).",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    name: Option<String>,
    content: Option<String>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { name, content } = call.arguments()?;
    Prepared::new(Effect::None, async move {
        let notes = call.context.memory.notes();
        let text = match (name.filter(|name| !name.is_empty()), content) {
            (None, None) => notes.describe(),
            (None, Some(_)) => return Err(Error::new("Give the note a name.")),
            (Some(name), None) => shorten(&notes.read(&name)?, call.result_budget()),
            (Some(name), Some(content)) => {
                notes.write(&name, &content)?;
                format!("{} `{name}`.", if content.is_empty() { "Deleted" } else { "Saved" })
            }
        };
        Ok(text.into())
    })
}
