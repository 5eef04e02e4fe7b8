//! Export and import: one JSON file that holds a conversation and no checkpoint. See `docs/storage.md`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_model::{Image, Message};
use harness_protocol::{ExportFormat, Notice};
use harness_workspace::checkpoint::{BlobStore, Hash};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::conversation::record::{CallResult, Entry, Record};
use crate::conversation::{Conversation, without_keys};
use crate::error::{Error, Result};
use crate::jsonc;
use crate::runtime::blocking;

const FORMAT: &str = "coding-harness-chat";
const VERSION: u32 = 1;
const MAX_IMPORT_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

/// `history` and `originalHistory` are for other programs to read. An import is built from `log`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Archive {
    format: String,
    version: u32,
    title: String,
    #[serde(skip_deserializing)]
    history: Vec<Value>,
    #[serde(skip_deserializing)]
    original_history: Vec<Value>,
    log: Vec<Entry>,
    images: BTreeMap<Hash, String>,
}

impl Agent {
    pub async fn export(&self, conversation: &str, format: ExportFormat) -> Result<Vec<u8>> {
        let conversation = self.load(conversation).await?;
        blocking(move || {
            let bytes = match format {
                ExportFormat::Json => to_json(&conversation)?,
                ExportFormat::Markdown => {
                    let title = conversation.state().summary.title.clone();
                    super::markdown::render(&title, &conversation.snapshot().items).into_bytes()
                }
            };
            Ok(without_keys(bytes, &conversation.store().keys))
        })
        .await
    }

    /// Only the user can read the file, since a conversation may hold anything that they can.
    pub async fn export_to(&self, conversation: &str, format: ExportFormat, path: PathBuf) -> Result<()> {
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::new(format!("{} is not a plain file, so it was not replaced.", path.display())));
        }
        let bytes = self.export(conversation, format).await?;
        blocking(move || crate::home::write_private(&path, &bytes)).await
    }

    /// Adds the file as a new conversation, and returns its id.
    pub async fn import(&self, path: PathBuf) -> Result<String> {
        let store = self.store()?;
        let (mut entries, title) = blocking(move || read(&path, &store.blobs)).await?;
        for entry in &mut entries {
            if let Record::Task(task) = &mut entry.record {
                task.imported = true;
            }
        }
        self.create(entries, title).await
    }
}

fn to_json(conversation: &Conversation) -> Result<Vec<u8>> {
    let (blobs, state) = (conversation.store().blobs.clone(), conversation.state());
    let (all, live, active, title) =
        (state.all.clone(), state.live.clone(), state.history.active.clone(), state.summary.title.clone());
    drop(state);
    let images = all.iter().flat_map(|entry| entry.record.images());
    let archive = Archive {
        format: FORMAT.to_owned(),
        version: VERSION,
        title,
        history: active.iter().map(plain_message).collect(),
        original_history: all.iter().filter_map(|entry| plain_record(&entry.record)).collect(),
        log: live.into_iter().map(Arc::unwrap_or_clone).filter_map(portable).collect(),
        images: images.filter_map(|hash| Some((*hash, BASE64_STANDARD.encode(blobs.get(hash).ok()?)))).collect(),
    };
    serde_json::to_vec(&archive)
        .map_err(|error| Error::new(format!("The conversation could not be exported: {error}.")))
}

fn plain_message(message: &Message) -> Value {
    match message {
        Message::User(content) => json!({ "role": "user", "text": *content.text }),
        Message::ToolResult(result) => {
            json!({ "role": "tool", "callId": result.call_id, "text": *result.content.text })
        }
        Message::Assistant(reply) => {
            let calls: Vec<_> = reply
                .calls()
                .map(|call| json!({ "id": call.id, "name": call.name, "arguments": call.arguments }))
                .collect();
            json!({ "role": "assistant", "model": reply.author.model, "text": reply.text(), "reasoning": reply.reasoning(), "calls": calls })
        }
    }
}

fn plain_record(record: &Record) -> Option<Value> {
    match record {
        Record::Task(task) | Record::Message(task) => {
            Some(json!({ "role": "user", "text": task.text, "images": task.images }))
        }
        Record::Reply { reply, .. } => Some(plain_message(&Message::Assistant(reply.clone()))),
        Record::Result(result) => Some(json!({ "role": "tool", "callId": result.call.id, "text": result.text })),
        _ => None,
    }
}

/// Leaves out whatever speaks of this machine's files or settings. An imported file could otherwise make a revert
/// write what it likes, set the mode, or put its own words in the system message.
fn portable(entry: Entry) -> Option<Entry> {
    let record = match entry.record {
        // A summary counts the messages before it, and the note of a revert is one.
        Record::Changed(changed) => Record::Nudge { text: changed.note()? },
        Record::Intent { .. } | Record::Watch { .. } | Record::Rewind { .. } | Record::Undo { .. } => return None,
        Record::Setup(_) | Record::Mode(_) | Record::Suspended | Record::Resumed => return None,
        Record::Context { text, attached, .. } => Record::Context { text, attached, seen: Vec::new(), mode: None },
        Record::Result(result) => Record::Result(CallResult { files: Vec::new(), seen: None, ..result }),
        Record::End { outcome, .. } => Record::End { outcome, files: Vec::new(), context: None },
        Record::Notice(notice) => Record::Notice(Notice { fixes: Vec::new(), ..notice }),
        other => other,
    };
    Some(Entry { record, ..entry })
}

fn read(path: &Path, blobs: &BlobStore) -> Result<(Vec<Entry>, String)> {
    let refused =
        |cause: &dyn std::fmt::Display| Error::new(format!("{} cannot be imported: {cause}.", path.display()));
    let wrong = |what, error: serde_json::Error| Error::in_file(path, Some(error.line()), format!("{what}: {error}."));
    let bytes = jsonc::read_bytes(path, MAX_IMPORT_BYTES)?.ok_or_else(|| refused(&"there is no such file"))?;
    let text = jsonc::decode(path, &bytes)?;
    match serde_json::from_slice(text.as_bytes()).map_err(|error| wrong("it is not a chat export in JSON", error))? {
        Header { format: Some(format), version: Some(VERSION) } if format == FORMAT => {}
        Header { format: Some(format), version: Some(version) } if format == FORMAT && version > VERSION => {
            return Err(refused(&format!(
                "it has the newer format version {version}, and this release reads up to {VERSION}. Update Coding Harness"
            )));
        }
        _ => return Err(refused(&"it is not a Coding Harness chat export")),
    }
    let archive: Archive =
        serde_json::from_slice(text.as_bytes()).map_err(|error| wrong("it cannot be imported", error))?;
    let mut ids = HashSet::new();
    if let Some(entry) = archive.log.iter().find(|entry| entry.id > u64::from(u32::MAX) || !ids.insert(entry.id)) {
        return Err(refused(&format!("the entry id {} is repeated or out of range", entry.id)));
    }
    for (hash, encoded) in &archive.images {
        let bytes = BASE64_STANDARD
            .decode(encoded)
            .ok()
            .filter(|bytes| Hash::of(bytes) == *hash && Image::from_bytes(bytes).is_ok());
        blobs.put(&bytes.ok_or_else(|| refused(&format!("the image {hash} is damaged")))?)?;
    }
    let mut entries: Vec<_> = archive.log.into_iter().filter_map(portable).collect();
    // The signatures were made for a system message that is not this workspace's.
    let last = entries.last().ok_or_else(|| refused(&"it holds no messages"))?;
    entries.push(Entry { id: ids.into_iter().max().unwrap_or(0) + 1, at: last.at, record: Record::ReasoningStripped });
    Ok((entries, archive.title))
}
