use std::path::PathBuf;

use harness_protocol::ToolCategory;
use harness_workspace::text::shorten;
use serde_json::Value;

use super::{Call, Effect, Heading, Prepared, Tool};
use crate::conversation::{Conversation, without_keys};
use crate::error::{Error, Result};
use crate::home::write_private;

const MAX_NOTES: usize = 100;
const MAX_NOTE_BYTES: usize = 32 << 10;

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
        let text = match content {
            None if !names.contains(&name) => {
                return Err(Error::new(format!("There is no note `{name}`. {}", listed())));
            }
            None => shorten(&conversation.read_note(&name)?, call.task.result_budget()),
            Some(content) if content.len() > MAX_NOTE_BYTES || (names.len() >= MAX_NOTES && !names.contains(&name)) => {
                return Err(Error::new(format!("There is room for {MAX_NOTES} notes of {MAX_NOTE_BYTES} bytes each.")));
            }
            Some(content) => {
                let bytes = without_keys(content.clone().into_bytes(), &conversation.store().keys);
                write_private(&conversation.note_file(&name), &bytes)?;
                format!("{} `{name}`.", if content.is_empty() { "Deleted" } else { "Saved" })
            }
        };
        Ok(text.into())
    })
}

impl Conversation {
    pub fn copy_notes_to(&self, fork: &Self) -> Result<()> {
        self.memory_names()
            .iter()
            .try_for_each(|name| write_private(&fork.note_file(name), self.read_note(name)?.as_bytes()))
    }

    fn read_note(&self, name: &str) -> Result<String> {
        let file = self.note_file(name);
        std::fs::read_to_string(&file).map_err(|error| Error::in_file(&file, None, error))
    }

    fn note_file(&self, name: &str) -> PathBuf {
        self.memory_folder().join(format!("{name}.note"))
    }
}
