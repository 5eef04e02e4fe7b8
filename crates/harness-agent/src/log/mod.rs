//! The entries of a conversation and everything that is derived from them.

mod file;
mod history;
mod known;
mod record;
pub(crate) mod relocation;
mod step;
pub(crate) mod summary;
mod transcript;

use std::sync::Arc;

use harness_protocol::ConversationSummary;

pub(crate) use self::file::{LOG_FILE, Log, delete_log, read_log, read_log_after, without_keys};
pub(crate) use self::history::{History, Size, tokens_in, wrap_context};
pub(crate) use self::known::Familiarity;
pub(crate) use self::record::{Attached, CallRef, CallResult, Entry, Record, Seen, Setup, Shown, Summary, TaskRecord};
pub(crate) use self::relocation::{Move, Moved, join};
pub(crate) use self::step::{Changed, GitChange, RepositoryState, Watch, unconfirmed};
pub(crate) use self::summary::title_of;
pub(crate) use self::transcript::{Events, Transcript, reasoning_id};
use crate::checkout::Store;
use crate::error::{Error, Result};
use crate::runtime::now_ms;

pub(crate) struct State {
    pub store: Arc<Store>,
    /// `None` while saving is off.
    pub log: Option<Log>,
    /// Whether it has a log, or had one under earlier settings.
    pub has_had_log: bool,
    /// Every entry, in the order written. Files have only this one past.
    pub all: Vec<Arc<Entry>>,
    /// The entries that no rewind has set aside.
    pub live: Vec<Arc<Entry>>,
    /// How many entries are on disk. The rest wait for saving to be turned on, or for a full disk to have room.
    saved: usize,
    next_id: u64,
    pub history: History,
    pub transcript: Transcript,
    pub summary: ConversationSummary,
}

/// The branch that ends with the last entry, followed back through its rewinds.
pub(crate) fn live_entries(all: &[Arc<Entry>]) -> Vec<Arc<Entry>> {
    let (mut live, mut rest) = (Vec::new(), all);
    while let Some((last, earlier)) = rest.split_last() {
        rest = earlier;
        match last.record {
            Record::Rewind { before } => {
                rest = &rest[..rest.iter().rposition(|entry| entry.id == before).unwrap_or(rest.len())]
            }
            _ => live.push(last.clone()),
        }
    }
    live.reverse();
    live
}

impl State {
    pub fn new(store: Arc<Store>, log: Option<Log>) -> Self {
        let (all, live, history, transcript, summary) = Default::default();
        Self { has_had_log: log.is_some(), store, log, all, live, saved: 0, next_id: 1, history, transcript, summary }
    }

    /// Starts over from what the log holds.
    pub fn replay(&mut self, entries: Vec<Entry>) {
        self.next_id = entries.iter().map(|entry| entry.id.saturating_add(1)).fold(self.next_id, u64::max);
        self.summary = summary::of(&entries);
        self.saved = entries.len();
        self.all = entries.into_iter().map(Arc::new).collect();
        self.derive();
    }

    fn derive(&mut self) {
        let mut transcript = Transcript::default();
        (self.live, self.history) = (live_entries(&self.all), History::default());
        for entry in &self.live {
            self.history.apply(entry, &self.store.blobs);
            transcript.apply(entry);
        }
        self.transcript.adopt(transcript);
    }

    /// Follows a change of settings. The whole conversation is saved at a new place, and the old copy stays.
    pub fn move_to(&mut self, store: Arc<Store>, id: &str) -> Result<()> {
        if store.folder != self.store.folder && !self.store.project.is_in_place() {
            let root = self.store.workspace.roots()[0].display();
            return Err(Error::new(format!(
                "This conversation's project is no longer at {root}. Open it where it is now, or start a new conversation."
            )));
        }
        let folder = store.folder_for(id);
        self.has_had_log |= folder.is_some();
        if self.log.as_ref().map(Log::folder) != folder.as_deref() {
            self.refresh();
            (self.log, self.saved) = (folder.map(|folder| store.log_at(folder)), 0);
        } else if store.project.moves != self.store.project.moves {
            let has_entries = self.log.as_ref().is_some_and(|log| log.length() > 0) && self.saved == self.all.len();
            self.log = folder.map(|folder| store.log_at(folder));
            if let Some(entries) = self.log.as_mut().filter(|_| has_entries).map(Log::read).transpose()? {
                self.replay(entries);
            }
        }
        self.store = store;
        Ok(())
    }

    /// Locks the log, and squares what is in memory with what other processes have made of it.
    pub fn claim(&mut self) -> Result<()> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let Some(found) = log.lock()? else { return Ok(()) };
        let pairs = found.iter().zip(&self.all);
        let shared = pairs.take_while(|(found, known)| (found.id, found.at) == (known.id, known.at)).count();
        if shared == found.len() {
            self.saved = shared;
        } else if shared == self.all.len() || self.saved == self.all.len() {
            self.replay(found);
        } else {
            // It went on both there and here, where it was not being saved. Neither may be lost.
            let folder = log.folder().to_owned();
            self.saved = 0;
            if let Err(error) = log.split_off(&Store::new_id()) {
                *log = self.store.log_at(folder);
                return Err(error);
            }
        }
        Ok(())
    }

    /// Catches up with what another window or a terminal has added, or left unfinished.
    pub fn refresh(&mut self) {
        let Some(log) = self.log.as_mut().filter(|log| !log.is_locked() && self.saved == self.all.len()) else {
            return;
        };
        if log.path().metadata().is_ok_and(|file| file.len() > log.length())
            && let Ok(entries) = log.read()
        {
            self.replay(entries);
        }
        self.recover_if_abandoned();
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

    /// Records without saving, for entries that must reach the disk together.
    pub fn push_at(&mut self, at: u64, record: Record) {
        let id = self.reserve_id();
        self.push(Entry { id, at, record });
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.next_id = self.next_id.max(entry.id.saturating_add(1));
        self.all.push(entry.clone());
        summary::add(&mut self.summary, &entry);
        if let Record::Rewind { .. } = entry.record {
            return self.derive();
        }
        self.history.apply(&entry, &self.store.blobs);
        self.transcript.apply(&entry);
        self.live.push(entry);
    }

    pub(crate) fn save(&mut self) -> Result<()> {
        if let Some(log) = self.log.as_mut().filter(|_| self.saved < self.all.len()) {
            log.append(&self.all[self.saved..], &self.store.keys)?;
            self.saved = self.all.len();
        }
        Ok(())
    }

    pub fn is_locked(&self) -> bool {
        self.log.as_ref().is_some_and(Log::is_locked)
    }

    pub fn unlock(&mut self) {
        if let Some(log) = self.log.as_mut().filter(|log| log.is_locked()) {
            summary::cache(log, &self.summary, &self.store.keys);
            log.unlock();
        }
        self.store.project.remember_files();
    }
}
