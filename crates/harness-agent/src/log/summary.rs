//! The row that stands for a conversation in a list. It is cached beside the log, which stays the only truth.

use std::path::Path;

use harness_protocol::ConversationSummary;
use harness_workspace::text::one_line;
use serde::{Deserialize, Serialize};

use super::file::{Keys, LOG_FILE, LogFile, without_keys};
use super::record::{Entry, Record};
use super::step::unconfirmed;
use crate::home::write_private;

const CACHE_FILE: &str = "summary.json";
const CACHE_VERSION: u32 = 2;
const MAX_TITLE_BYTES: usize = 120;

#[derive(Serialize, Deserialize)]
struct Cached {
    /// The log only grows, so its length tells whether this is current.
    log_bytes: u64,
    /// A row of another version may lack a field.
    version: u32,
    summary: ConversationSummary,
}

pub(crate) fn title_of(text: &str) -> String {
    one_line(text, MAX_TITLE_BYTES)
}

pub(crate) fn of(entries: &[Entry]) -> ConversationSummary {
    let mut summary = ConversationSummary::default();
    entries.iter().for_each(|entry| add(&mut summary, entry));
    summary
}

pub(crate) fn add(summary: &mut ConversationSummary, entry: &Entry) {
    if summary.created_ms == 0 {
        summary.created_ms = entry.at;
    }
    summary.updated_ms = summary.updated_ms.max(entry.at);
    match &entry.record {
        Record::Task(task) => {
            summary.runs += 1;
            summary.imported |= task.imported;
            if summary.title.is_empty() {
                summary.title = if task.text.trim().is_empty() { "Image".to_owned() } else { title_of(&task.text) };
            }
        }
        Record::Title(title) => summary.title.clone_from(title),
        Record::Reply { reply, .. } => {
            summary.model.clone_from(&reply.author.model);
            summary.tokens = summary.tokens.saturating_add(reply.usage.total_tokens());
        }
        Record::Undo { .. } => summary.reverted_ms = Some(entry.at),
        Record::Spent(usage) => summary.tokens = summary.tokens.saturating_add(usage.total_tokens()),
        Record::Changed(changed)
            if !changed.by_user && (!changed.changes.is_empty() || changed.drops_a_stash_entry()) =>
        {
            summary.changed_files_ms = Some(entry.at)
        }
        _ => {}
    }
}

/// A cache that cannot be written is only made again.
pub(crate) fn cache(log: &LogFile, summary: &ConversationSummary, keys: &Keys) {
    if let Ok(json) =
        serde_json::to_vec(&Cached { log_bytes: log.length(), version: CACHE_VERSION, summary: summary.clone() })
    {
        let _ = write_private(&log.folder().join(CACHE_FILE), &without_keys(json, keys));
    }
}

/// A log that cannot be read is still listed, so that it can be looked into or deleted.
pub(crate) fn read(id: &str, folder: &Path) -> ConversationSummary {
    let cached =
        std::fs::read(folder.join(CACHE_FILE)).ok().and_then(|json| serde_json::from_slice::<Cached>(&json).ok());
    let current = cached.filter(|cached| {
        cached.version == CACHE_VERSION
            && folder.join(LOG_FILE).metadata().is_ok_and(|log| log.len() == cached.log_bytes)
    });
    let summary =
        current.map(|cached| cached.summary).unwrap_or_else(|| match LogFile::new(folder.to_owned()).read() {
            Ok(entries) => {
                // A step that a crash cut short may have changed files. Opening the conversation finds out.
                let (summary, cut_short) = (of(&entries), unconfirmed(entries.iter()));
                let changed_files_ms = cut_short.map(|step| step.at).or(summary.changed_files_ms);
                let is_revert = |step: &&Entry| matches!(step.record, Record::Intent { call: None, .. });
                let reverted_ms = cut_short.filter(is_revert).map(|step| step.at).or(summary.reverted_ms);
                ConversationSummary { changed_files_ms, reverted_ms, ..summary }
            }
            Err(_) => ConversationSummary { title: "(cannot be read)".to_owned(), ..ConversationSummary::default() },
        });
    ConversationSummary { id: id.to_owned(), ..summary }
}
