//! The entries of a conversation and everything that is derived from them.

use std::sync::Arc;

use harness_workspace::checkpoint::BlobStore;

use super::history::History;
use super::log::Log;
use super::record::{Entry, Record};
use super::transcript::Transcript;
use crate::error::Result;
use crate::runtime::now_ms;

pub(crate) struct State {
    pub(super) log: Log,
    blobs: Arc<BlobStore>,
    pub(super) entries: Vec<Entry>,
    /// How many entries are on disk. The rest wait for a full disk to have room again.
    saved: usize,
    next_id: u64,
    pub history: History,
    pub transcript: Transcript,
}

impl State {
    pub(super) fn new(log: Log, blobs: Arc<BlobStore>) -> Self {
        Self {
            log,
            blobs,
            entries: Vec::new(),
            saved: 0,
            next_id: 1,
            history: History::default(),
            transcript: Transcript::default(),
        }
    }

    /// Derives everything anew from what the log holds.
    pub(super) fn replay(&mut self, entries: Vec<Entry>) {
        let mut transcript = Transcript::default();
        self.history = History::default();
        for entry in &entries {
            self.history.apply(entry, &self.blobs);
            transcript.apply(entry);
        }
        self.transcript.adopt(transcript);
        self.next_id = entries.iter().map(|entry| entry.id + 1).fold(self.next_id, u64::max);
        self.saved = entries.len();
        self.entries = entries;
    }

    /// An id for an entry that is shown before it is complete.
    pub fn reserve_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        let id = self.reserve_id();
        self.record_as(id, record)
    }

    /// The record takes effect even if it cannot be saved, so the conversation in memory stays whole.
    pub fn record_as(&mut self, id: u64, record: Record) -> Result<()> {
        self.push(Entry { id, at: now_ms(), record });
        self.save()
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.history.apply(&entry, &self.blobs);
        self.transcript.apply(&entry);
        self.entries.push(entry);
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.log.append(&self.entries[self.saved..])?;
        self.saved = self.entries.len();
        Ok(())
    }
}
