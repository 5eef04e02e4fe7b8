//! Full-text search of saved conversations. Only the lines that can hold the query are parsed.

use std::path::{Path, PathBuf};

use harness_protocol::ConversationSummary;
use harness_workspace::text::one_line;
use regex::{Regex, RegexBuilder, bytes};

use crate::error::{Error, Result};
use crate::log::{Entry, LOG_FILE, Record, summary};

const BYTES_BEFORE: usize = 40;
const BYTES_AFTER: usize = 100;

pub(crate) fn find(saved: &[(String, PathBuf)], query: &str) -> Result<Vec<ConversationSummary>> {
    let too_long = |_| Error::new("The search text is too long.");
    let in_text = RegexBuilder::new(&regex::escape(query)).case_insensitive(true).build().map_err(too_long)?;
    let as_json = serde_json::json!(query).to_string();
    let in_log = bytes::RegexBuilder::new(&regex::escape(&as_json[1..as_json.len() - 1]))
        .case_insensitive(true)
        .build()
        .map_err(too_long)?;
    let found = saved.iter().filter_map(|(id, folder)| {
        let excerpt = Some(first_match(folder, &in_log, &in_text)?);
        Some(ConversationSummary { excerpt, ..summary::read(id, folder) })
    });
    Ok(found.collect())
}

fn first_match(folder: &Path, in_log: &bytes::Regex, in_text: &Regex) -> Option<String> {
    let log = std::fs::read(folder.join(LOG_FILE)).ok()?;
    let mut rest = log.as_slice();
    while let Some(hit) = in_log.find(rest) {
        let start = memchr::memrchr(b'\n', &rest[..hit.start()]).map_or(0, |end| end + 1);
        let end = hit.end() + memchr::memchr(b'\n', &rest[hit.end()..])?;
        let text =
            serde_json::from_slice(&rest[start..end]).map(|entry: Entry| text_of(entry.record)).unwrap_or_default();
        if let Some(found) = in_text.find(&text) {
            let (from, to) = (
                text.floor_char_boundary(found.start().saturating_sub(BYTES_BEFORE)),
                text.floor_char_boundary(found.end() + BYTES_AFTER),
            );
            return Some(one_line(&text[from..to], usize::MAX));
        }
        rest = &rest[end..];
    }
    None
}

/// What the user can read of a record.
fn text_of(record: Record) -> String {
    match record {
        Record::Task(task) | Record::Message(task) => task.text,
        Record::Title(title) => title,
        Record::Result(result) => result.text,
        Record::Reply { reply, .. } => [reply.text(), reply.reasoning()]
            .into_iter()
            .chain(reply.calls().map(|call| call.arguments.clone()))
            .collect::<Vec<_>>()
            .join("\n"),
        _ => String::new(),
    }
}
