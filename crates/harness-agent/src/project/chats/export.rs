//! Writes a conversation as Markdown, or as the JSON that `archive` reads.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_model::Message;
use harness_protocol::{ExportFormat, Item};
use harness_workspace::checkpoint::BlobStore;
use harness_workspace::{Masker, Secrets, is_secret, text};
use serde::Serialize;
use serde_json::{Value, json};

use super::archive::{FORMAT, VERSION, portable};
use super::markdown;
use crate::error::{Error, Result};
use crate::home::write_private_with;
use crate::log::{Entry, Keys, Log, Record, Transcript, without_keys};
use crate::project::Project;
use crate::runtime::blocking;

/// A conversation as it was at one moment.
pub struct Export {
    format: ExportFormat,
    title: String,
    all: Vec<Arc<Entry>>,
    live: Vec<Arc<Entry>>,
    history: Arc<Vec<Message>>,
    project: Arc<Project>,
    secrets: Arc<Secrets>,
}

impl Export {
    pub(crate) fn new(log: &Log, format: ExportFormat, project: Arc<Project>, secrets: Arc<Secrets>) -> Self {
        let (all, live, history) = (log.all().to_vec(), log.live().to_vec(), log.history().active.clone());
        Self { format, title: log.summary().title.clone(), all, live, history, project, secrets }
    }

    /// Only the user can read the file, since a conversation may hold anything that they can.
    pub async fn save_as(self, path: PathBuf) -> Result<()> {
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::new(format!("{} is not a plain file, so it was not replaced.", path.display())));
        }
        blocking(move || write_private_with(&path, |file| self.write_to(file))).await
    }

    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { format, title, all, live, project, secrets, .. } = self;
        secrets.expire_walk();
        secrets.refresh([]);
        secrets.start_walk();
        secrets.wait_for_walk();
        secrets.refresh([]);
        let former = all.iter().flat_map(|entry| secret_texts(&entry.record, &project.blobs));
        let (masker, keys) = (secrets.masker().with_former(former), project.keys.clone());
        match format {
            ExportFormat::Json => {
                write_json(self, Pieces { out: BufWriter::with_capacity(256 << 10, out), keys, masker })
            }
            ExportFormat::Markdown => {
                let text = markdown::render(title, &masked_items(live, &masker));
                out.write_all(&without_keys(masker.mask(&text).into_owned().into(), &keys))
            }
        }
    }
}

/// What a record shows a secret file to have held. The file may have changed or gone since.
fn secret_texts<'a>(record: &'a Record, blobs: &BlobStore) -> Vec<(&'a Path, String)> {
    match record {
        Record::Result(result) => {
            let shown = result.seen.iter().chain(&result.printed).map(|seen| Path::new(&seen.path));
            shown.filter(|path| is_secret(path)).map(|path| (path, result.text.clone())).collect()
        }
        Record::Changed(changed) => {
            let secret = changed.changes.iter().filter(|change| is_secret(&change.path));
            let sides = secret.flat_map(|change| [&change.before, &change.after].map(|side| (&*change.path, side)));
            sides.filter_map(|(path, side)| Some((path, text::display(&blobs.get(&side.hash()?).ok()?)))).collect()
        }
        _ => Vec::new(),
    }
}

/// A card holds only the start of a long call, so the cards are drawn anew from masked entries.
fn masked_items(live: &[Arc<Entry>], masker: &Masker) -> Vec<Item> {
    let masked = |entry: &Entry| {
        let mut value = serde_json::to_value(entry).ok()?;
        mask_strings(&mut value, masker);
        serde_json::from_str(&value.to_string()).ok()
    };
    Transcript::items_of(live.iter().map(|entry| masked(entry).unwrap_or_else(|| Entry::clone(entry))))
}

fn mask_strings(value: &mut Value, masker: &Masker) {
    match value {
        Value::String(text) => masker.mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_strings(item, masker)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask_strings(field, masker)),
        _ => {}
    }
}

/// The file holds most text three times, so it is written a message at a time and never built in memory.
struct Pieces<'a> {
    out: BufWriter<&'a mut dyn Write>,
    keys: Keys,
    masker: Masker,
}

impl Pieces<'_> {
    fn value(&mut self, before: &str, value: &impl Serialize) -> io::Result<()> {
        self.out.write_all(before.as_bytes())?;
        let mut value = serde_json::to_value(value)?;
        mask_strings(&mut value, &self.masker);
        self.out.write_all(&without_keys(serde_json::to_vec(&value)?, &self.keys))
    }

    fn list(&mut self, name: &str, items: impl Iterator<Item = impl Serialize>) -> io::Result<()> {
        write!(self.out, r#","{name}":["#)?;
        items.enumerate().try_for_each(|(place, item)| self.value(comma_before(place), &item))?;
        self.out.write_all(b"]")
    }
}

fn comma_before(place: usize) -> &'static str {
    if place == 0 { "" } else { "," }
}

/// `history` and `originalHistory` are for other programs to read. An import is built from `log`.
fn write_json(export: &Export, mut json: Pieces<'_>) -> io::Result<()> {
    let (Export { title, all, live, history, .. }, blobs) = (export, &export.project.blobs);
    json.value(&format!(r#"{{"format":"{FORMAT}","version":{VERSION},"title":"#), &title)?;
    json.list("history", history.iter().map(plain_message))?;
    json.list("originalHistory", all.iter().filter_map(|entry| plain_record(&entry.record)))?;
    json.list("log", live.iter().map(|entry| Entry::clone(entry)).filter_map(portable))?;
    json.out.write_all(br#","images":{"#)?;
    let hashes: BTreeSet<_> = all.iter().flat_map(|entry| entry.record.images()).collect();
    for (place, (hash, bytes)) in hashes.into_iter().filter_map(|hash| Some((hash, blobs.get(hash).ok()?))).enumerate()
    {
        write!(json.out, r#"{}"{hash}":"{}""#, comma_before(place), BASE64_STANDARD.encode(bytes))?;
    }
    json.out.write_all(b"}}")?;
    json.out.flush()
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
