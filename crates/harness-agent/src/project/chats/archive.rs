//! Imports the JSON file that holds a conversation and no checkpoint. See `docs/storage.md`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_model::Image;
use harness_protocol::Notice;
use harness_workspace::checkpoint::{BlobStore, Hash};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::jsonc;
use crate::log::{CallResult, Entry, Record, model_notice};

pub(crate) const FORMAT: &str = "coding-harness-chat";
pub(crate) const VERSION: u32 = 1;
const MAX_IMPORT_BYTES: u64 = 512 << 20;

#[derive(Deserialize)]
struct ExportHeader {
    format: Option<String>,
    version: Option<u32>,
}

#[derive(Deserialize)]
struct Archive {
    title: String,
    log: Vec<Entry>,
    images: BTreeMap<Hash, String>,
}

/// Leaves out whatever speaks of this machine's files or settings. An imported file could otherwise make a revert
/// write what it likes, set the mode, or put its own words in the system message.
pub(crate) fn portable(entry: Entry) -> Option<Entry> {
    let record = match entry.record {
        // A summary counts the messages before it, and the note of a revert is one.
        Record::Changed(changed) => Record::Nudge { text: changed.note()? },
        Record::Intent { .. } | Record::Watch { .. } | Record::Rewind { .. } | Record::Undo { .. } => return None,
        Record::Setup(_) | Record::Mode(_) | Record::Suspended | Record::Resumed => return None,
        Record::Context { text, attached, images, .. } => {
            Record::Context { text, attached, images, seen: Vec::new(), mode: None }
        }
        Record::Result(result) => {
            Record::Result(CallResult { files: Vec::new(), seen: None, printed: Vec::new(), ..result })
        }
        Record::End { outcome, .. } => Record::End { outcome, files: Vec::new(), context: None },
        Record::Notice(notice) => Record::Notice(Notice { fixes: Vec::new(), ..notice }),
        Record::Model(model) => Record::Notice(model_notice(&model)),
        other => other,
    };
    Some(Entry { record, ..entry })
}

/// The entries and the title of a new conversation.
pub(crate) fn read_export(path: &Path, blobs: &BlobStore) -> Result<(Vec<Entry>, String)> {
    let refused =
        |cause: &dyn std::fmt::Display| Error::new(format!("{} cannot be imported: {cause}.", path.display()));
    let wrong = |what, error: serde_json::Error| Error::in_file(path, Some(error.line()), format!("{what}: {error}."));
    let bytes = jsonc::read_bytes(path, MAX_IMPORT_BYTES)?.ok_or_else(|| refused(&"there is no such file"))?;
    let text = jsonc::decode(path, &bytes)?;
    match serde_json::from_slice(text.as_bytes()).map_err(|error| wrong("it is not a chat export in JSON", error))? {
        ExportHeader { format: Some(format), version: Some(VERSION) } if format == FORMAT => {}
        ExportHeader { format: Some(format), version: Some(version) } if format == FORMAT && version > VERSION => {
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
    for entry in &mut entries {
        if let Record::Task(task) = &mut entry.record {
            task.imported = true;
        }
    }
    // The signatures were made for a system message that is not this workspace's.
    let last = entries.last().ok_or_else(|| refused(&"it holds no messages"))?;
    entries.push(Entry { id: ids.into_iter().max().unwrap_or(0) + 1, at: last.at, record: Record::ReasoningStripped });
    Ok((entries, archive.title))
}
