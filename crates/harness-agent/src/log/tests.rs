//! The log on its own: what it stores, what derives from it, and two writers.

use std::sync::Arc;

use fastrand::Rng;
use harness_protocol::{Outcome, Snapshot, Usage};
use harness_workspace::checkpoint::BlobStore;
use serde_json::json;
use tempfile::TempDir;

use super::Log;
use super::file::{Keys, LogFile};
use super::history::transcribe;
use super::record::{Record, TaskRecord};
use crate::error::Result;
use crate::home;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn parts(&self) -> (LogFile, Arc<BlobStore>) {
        (LogFile::new(self.0.path().join("chat")), Arc::new(BlobStore::new(self.0.path().join("blobs"))))
    }

    /// A new log that holds the lock.
    fn begin(&self, keys: Keys) -> Log {
        let (file, blobs) = self.parts();
        let mut log = Log::new(Some(file), blobs, keys);
        log.claim().unwrap();
        log
    }

    fn read(&self) -> Result<Log> {
        let (file, blobs) = self.parts();
        Log::read(file, blobs, Keys::default())
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.parts().0.path()).unwrap()
    }

    fn set_text(&self, text: &str) {
        home::write_private(&self.parts().0.path(), text.as_bytes()).unwrap();
    }
}

fn task(text: &str) -> Record {
    Record::Task(TaskRecord { text: text.to_owned(), images: Vec::new(), imported: false })
}

fn reply(model: &str, tokens: u64) -> Record {
    let reply = json!({
        "author": {"api": "planner", "origin": "", "model": model},
        "blocks": [{"type": "text", "text": "Done."}],
        "stop": "finished",
        "usage": Usage { output_tokens: tokens, ..Usage::default() },
    });
    Record::Reply { reply: serde_json::from_value(reply).unwrap(), reasoning_ms: 0 }
}

fn messages(log: &Log) -> Vec<String> {
    log.history().active.iter().map(transcribe).collect()
}

#[test]
fn reading_a_log_gives_what_its_writer_had() {
    for seed in 0..50 {
        let (mut random, folder) = (Rng::with_seed(seed), Folder::new());
        let mut log = folder.begin(Keys::default());
        for step in 0..random.usize(1..25) {
            let record = match random.u8(0..7) {
                0 | 1 => task(&format!("Task {step}.")),
                2 | 3 => reply(random.choice(["a", "b"]).unwrap(), random.u64(..100)),
                4 => Record::Model("c".to_owned()),
                5 => Record::End { outcome: Outcome::Done, files: Vec::new(), context: None },
                _ => random.choice(log.live()).map_or_else(|| task("First."), |to| Record::Rewind { before: to.id }),
            };
            log.record(record).unwrap();
        }
        let view = |log: &Log| {
            let (Snapshot { items, status, .. }, tally) = (log.transcript.snapshot(String::new()), log.tally());
            (messages(log), items, status.usage, tally.task.usage, tally.task.steps, tally.model.clone())
        };
        assert_eq!(view(&folder.read().unwrap()), view(&log), "seed {seed}");
    }
}

#[test]
fn a_rewind_sets_entries_aside_and_keeps_them() {
    let folder = Folder::new();
    let mut log = folder.begin(Keys::default());
    for record in [task("One."), reply("a", 5), task("Two."), reply("b", 7), Record::Rewind { before: 3 }] {
        log.record(record).unwrap();
    }
    assert_eq!(messages(&log), ["USER: One.\n", "ASSISTANT: Done.\n"]);
    assert_eq!((log.tally().task.usage.output_tokens, log.tally().model.as_deref()), (5, Some("a")));
    assert_eq!((log.all().len(), log.summary().tokens), (5, 12));
}

#[test]
fn a_second_writer_is_refused_and_then_catches_up() {
    let folder = Folder::new();
    let mut first = folder.begin(Keys::default());
    first.record(task("One.")).unwrap();
    let mut second = folder.read().unwrap();
    assert!(second.claim().unwrap_err().to_string().contains("another window"));
    first.record(task("Two.")).unwrap();
    first.unlock();
    second.claim().unwrap();
    second.record(task("Three.")).unwrap();
    assert_eq!(messages(&folder.read().unwrap()), ["USER: One.\n", "USER: Two.\n", "USER: Three.\n"]);
}

#[test]
fn a_torn_last_line_is_dropped_and_other_damage_is_named() {
    let folder = Folder::new();
    folder.begin(Keys::default()).record(task("One.")).unwrap();
    let whole = folder.text();
    folder.set_text(&format!("{whole}{{\"id\":2,"));
    let mut log = folder.read().unwrap();
    log.claim().and_then(|()| log.record(task("Two."))).unwrap();
    assert_eq!(messages(&folder.read().unwrap()), ["USER: One.\n", "USER: Two.\n"]);

    for (text, cause) in [(format!("{whole}oops\n"), "log.jsonl:3"), ("{\"format\":99}\n".to_owned(), "format 99")] {
        folder.set_text(&text);
        assert!(folder.read().err().unwrap().to_string().contains(cause));
    }
}

#[test]
fn a_key_in_use_is_not_written() {
    let folder = Folder::new();
    let mut log = folder.begin(Arc::new(vec!["the-secret-key".to_owned()].into()));
    log.record(task("Use the-secret-key now.")).unwrap();
    assert!(folder.text().contains("Use ************** now."));
}
