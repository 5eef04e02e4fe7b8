use harness_protocol::ToolCategory;

use super::{Call, Effect, Prepared, Tool, shorten};
use crate::conversation::without_keys;
use crate::error::Error;
use crate::error::Result;
use crate::home::write_private;

pub(super) const TOOL: Tool = Tool {
    name: "memory",
    description: "Your notes for this conversation, which outlast compaction. No name lists them; a name reads one; with content it is written (empty deletes).",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    title: "Memory",
    subject: &["name"],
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
    let (conversation, name) = (&call.task.conversation, name.filter(|name| !name.is_empty()));
    Prepared::new(Effect::None, async move {
        let names = conversation.memory_names();
        let listed = || {
            if names.is_empty() {
                "There are no notes.".to_owned()
            } else {
                format!("The notes are: {}", names.join(", "))
            }
        };
        let Some(name) = name else {
            return if content.is_some() { Err(Error::new("Give the note a name.")) } else { Ok(listed().into()) };
        };
        if name.len() > 80 || name.starts_with('.') || !name.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        {
            return Err(Error::new("A name has up to 80 letters, digits, spaces, dots and dashes."));
        }
        let file = conversation.memory_folder().join(format!("{name}.note"));
        let text = match content {
            None if !names.contains(&name) => {
                return Err(Error::new(format!("There is no note `{name}`. {}", listed())));
            }
            None => shorten(
                &std::fs::read_to_string(&file).map_err(|error| Error::in_file(&file, None, error))?,
                call.task.result_budget(),
            ),
            Some(content) if content.len() > MAX_NOTE_BYTES || (names.len() >= MAX_NOTES && !names.contains(&name)) => {
                return Err(Error::new(format!("There is room for {MAX_NOTES} notes of {MAX_NOTE_BYTES} bytes each.")));
            }
            Some(content) => {
                write_private(&file, &without_keys(content.clone().into_bytes(), &conversation.store().keys))?;
                format!("{} `{name}`.", if content.is_empty() { "Deleted" } else { "Saved" })
            }
        };
        Ok(text.into())
    })
}

const MAX_NOTES: usize = 100;
const MAX_NOTE_BYTES: usize = 32 << 10;
