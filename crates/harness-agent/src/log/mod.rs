//! The append-only log of a conversation, and the history, transcript and usage that derive from it.

mod file;
mod history;
mod known;
mod queries;
mod record;
mod relocation;
mod step;
pub(crate) mod summary;
mod tally;
#[cfg(test)]
mod tests;
mod transcript;

use std::sync::Arc;

use harness_protocol::{ConversationSummary, ItemBody, Notice};
use harness_workspace::checkpoint::BlobStore;

pub(crate) use self::file::{
    Keys, LOG_FILE, LogFile, delete_log, new_conversation_id, read_log, read_log_after, saved_in, without_keys,
};
pub(crate) use self::history::{History, Size, tokens_in, transcribe, wrap_context};
pub(crate) use self::known::Familiarity;
pub(crate) use self::queries::{last_task, steps, task_steps};
pub(crate) use self::record::{Attached, CallRef, CallResult, Entry, Record, Seen, Setup, Shown, Summary, TaskRecord};
pub(crate) use self::relocation::{Move, Moved, join, relocate_text};
pub(crate) use self::step::{Changed, GitChange, RepositoryState, Watch};
pub(crate) use self::summary::title_of;
use self::tally::Tally;
pub(crate) use self::transcript::{Events, Transcript, model_notice, reasoning_id};
use crate::error::Result;
use crate::runtime::now_ms;

pub(crate) struct Log {
    /// `None` while saving is off.
    file: Option<LogFile>,
    /// Whether it has a file, or had one under earlier settings.
    has_had_file: bool,
    blobs: Arc<BlobStore>,
    keys: Keys,
    all: Vec<Arc<Entry>>,
    live: Vec<Arc<Entry>>,
    /// How many entries are on disk. The rest wait for saving to be turned on, or for a full disk to have room.
    saved: usize,
    next_id: u64,
    history: History,
    tally: Tally,
    summary: ConversationSummary,
    /// It also shows what is not in the log yet, such as a reply that streams.
    pub transcript: Transcript,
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

impl Log {
    pub fn new(file: Option<LogFile>, blobs: Arc<BlobStore>, keys: Keys) -> Self {
        let (all, live, history, tally, transcript, summary) = Default::default();
        let has_had_file = file.is_some();
        Self { file, has_had_file, blobs, keys, all, live, saved: 0, next_id: 1, history, tally, summary, transcript }
    }

    pub fn read(mut file: LogFile, blobs: Arc<BlobStore>, keys: Keys) -> Result<Self> {
        let entries = file.read()?;
        let mut log = Self::new(Some(file), blobs, keys);
        log.replay(entries);
        Ok(log)
    }

    /// Every entry in the order written, which is also the order in which files changed.
    pub fn all(&self) -> &[Arc<Entry>] {
        &self.all
    }

    /// The entries that no rewind has set aside.
    pub fn live(&self) -> &[Arc<Entry>] {
        &self.live
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn summary(&self) -> &ConversationSummary {
        &self.summary
    }

    pub fn file(&self) -> Option<&LogFile> {
        self.file.as_ref()
    }

    pub fn has_had_file(&self) -> bool {
        self.has_had_file
    }

    /// Whether reading its file again would bring all of it back.
    pub fn is_saved(&self) -> bool {
        self.file.is_some() && self.saved == self.all.len()
    }

    /// Starts over from what the log holds.
    fn replay(&mut self, entries: Vec<Entry>) {
        self.next_id = entries.iter().map(|entry| entry.id.saturating_add(1)).fold(self.next_id, u64::max);
        self.summary = summary::of(&entries);
        self.saved = entries.len();
        self.all = entries.into_iter().map(Arc::new).collect();
        self.derive();
    }

    fn derive(&mut self) {
        let mut transcript = Transcript::default();
        (self.live, self.history, self.tally) = (live_entries(&self.all), History::default(), Tally::default());
        for entry in &self.live {
            self.history.apply(entry, &self.blobs);
            self.tally.apply(entry);
            transcript.apply(entry, &self.tally);
        }
        self.transcript.adopt(transcript);
    }

    /// Follows a change of settings or a move of the project. At a new place all of it is saved, and the old copy stays.
    pub fn move_to(&mut self, file: Option<LogFile>, blobs: Arc<BlobStore>) -> Result<()> {
        (self.has_had_file, self.blobs) = (self.has_had_file || file.is_some(), blobs);
        if self.file().map(LogFile::folder) != file.as_ref().map(LogFile::folder) {
            (self.file, self.saved) = (file, 0);
        } else if self.file().map(LogFile::moves) != file.as_ref().map(LogFile::moves) {
            let has_entries = self.is_saved() && self.saved > 0;
            self.file = file;
            if let Some(entries) = self.file.as_mut().filter(|_| has_entries).map(LogFile::read).transpose()? {
                self.replay(entries);
            }
        }
        Ok(())
    }

    /// Locks the file, and takes in what other processes have written to it.
    pub fn claim(&mut self) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let Some(found) = file.lock()? else { return Ok(()) };
        let pairs = found.iter().zip(&self.all);
        let shared = pairs.take_while(|(found, known)| (found.id, found.at) == (known.id, known.at)).count();
        if shared == found.len() {
            self.saved = shared;
        } else if shared == self.all.len() || self.saved == self.all.len() {
            self.replay(found);
        } else {
            // It went on both there and here, where it was not being saved. Neither may be lost.
            self.saved = 0;
            if let Err(error) = file.split_off(&new_conversation_id()) {
                *file = file.reopened();
                return Err(error);
            }
        }
        Ok(())
    }

    /// Catches up with what another process has added, and says whether it could.
    pub fn refresh(&mut self) -> bool {
        let Some(file) = self.file.as_mut().filter(|file| !file.is_locked() && self.saved == self.all.len()) else {
            return false;
        };
        if file.path().metadata().is_ok_and(|found| found.len() > file.length())
            && let Ok(entries) = file.read()
        {
            self.replay(entries);
        }
        true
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

    pub fn push(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.next_id = self.next_id.max(entry.id.saturating_add(1));
        self.all.push(entry.clone());
        summary::add(&mut self.summary, &entry);
        if let Record::Rewind { .. } = entry.record {
            return self.derive();
        }
        self.history.apply(&entry, &self.blobs);
        self.tally.apply(&entry);
        self.transcript.apply(&entry, &self.tally);
        self.live.push(entry);
    }

    pub fn save(&mut self) -> Result<()> {
        if let Some(file) = self.file.as_mut().filter(|_| self.saved < self.all.len()) {
            file.append(&self.all[self.saved..], &self.keys)?;
            self.saved = self.all.len();
        }
        Ok(())
    }

    /// Shows a notice that does not go into the log, in place of any earlier one.
    pub fn show_unsaved(&mut self, notice: Notice) {
        const ITEM: &str = "unsaved";
        self.transcript.remove(ITEM);
        self.transcript.put(ITEM.to_owned(), ItemBody::Notice(notice));
    }

    pub fn is_locked(&self) -> bool {
        self.file.as_ref().is_some_and(LogFile::is_locked)
    }

    pub fn unlock(&mut self) {
        if let Some(file) = self.file.as_mut().filter(|file| file.is_locked()) {
            summary::cache(file, &self.summary, &self.keys);
            file.unlock();
        }
    }
}
