//! Finds what commands, hooks and servers changed, by comparing snapshots, and whose change each one is.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use harness_protocol::Notice;
use harness_protocol::rpc::GetSavedFiles;
use harness_workspace::checkpoint::{Change, Snapshot, Tracker};
use tokio_util::sync::CancellationToken;

use crate::conversation::Conversation;
use crate::conversation::record::{CallRef, Changed, Record};
use crate::error::Result;
use crate::front_end::FrontEnd;
use crate::runtime::{blocking, lock, now_ms};
use crate::task::Task;

/// In a step that takes longer, the user may well have changed something too.
const CERTAIN_WITHIN_MS: u64 = 2000;
const REMEMBERED_WRITES: usize = 4096;

/// Shared by the conversations of one workspace.
pub(crate) struct Tracking {
    pub tracker: Tracker,
    /// The latest changes whose maker is known, each with its time.
    known: Mutex<VecDeque<(u64, Change)>>,
    /// How many watched steps have begun, and how many have ended.
    begun: AtomicU64,
    ended: AtomicU64,
}

/// The workspace at one moment.
#[derive(Clone)]
pub(crate) struct Baseline {
    snapshot: Snapshot,
    at: u64,
}

impl Tracking {
    pub fn new(tracker: Tracker) -> Self {
        Self { tracker, known: Mutex::default(), begun: AtomicU64::new(0), ended: AtomicU64::new(0) }
    }

    /// Keeps a step that is being watched just now from taking these changes for its own.
    pub fn claim(&self, changes: &[Change]) {
        let mut known = lock(&self.known);
        known.extend(changes.iter().map(|change| (now_ms(), change.clone())));
        let excess = known.len().saturating_sub(REMEMBERED_WRITES);
        known.drain(..excess);
    }

    async fn baseline(self: &Arc<Self>, cancel: &CancellationToken) -> Result<Baseline> {
        let (this, cancel, at) = (self.clone(), cancel.clone(), now_ms());
        Ok(Baseline { snapshot: blocking(move || this.tracker.snapshot(&cancel)).await?, at })
    }

    /// What has changed since `before`, less what the user saved in the editor or a known step wrote.
    async fn changes_since(
        self: &Arc<Self>,
        before: &Baseline,
        front_end: &FrontEnd,
    ) -> Result<(Vec<Change>, Baseline)> {
        let after = self.baseline(&CancellationToken::new()).await?;
        let mut changes = after.snapshot.changes_since(&before.snapshot);
        if !changes.is_empty() {
            let saved = front_end.ask_editor(GetSavedFiles { since_ms: before.at }).await.unwrap_or_default();
            let known = lock(&self.known);
            let recent: Vec<_> =
                known.iter().rev().take_while(|(at, _)| *at >= before.at).map(|(_, change)| change).collect();
            changes.retain_mut(|change| {
                // Where both changed a file, this step's part is what came after the other's.
                if let Some(other) =
                    recent.iter().find(|other| other.path == change.path && other.after != change.before)
                {
                    change.before = other.after.clone();
                }
                change.before != change.after && !saved.iter().any(|path| Path::new(path) == change.path)
            });
        }
        Ok((changes, after))
    }
}

/// Counts a watched step as ended, however it ends.
struct Watch<'a>(&'a Tracking);

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.0.ended.fetch_add(1, Ordering::Relaxed);
    }
}

impl Task {
    /// Records what `work` changes. If the workspace cannot be captured first, the work is not done.
    pub async fn watching<T>(&self, call: Option<&CallRef>, work: impl Future<Output = T>) -> Result<T> {
        let (conversation, store) = (&self.conversation, self.conversation.store());
        let tracking = &store.tracking;
        let before = match conversation.record_background_changes(self.front_end()).await? {
            Some(fresh) => fresh,
            None => tracking.baseline(&self.cancel).await?,
        };
        for gap in before.snapshot.gaps() {
            self.notify_once(Notice::warning(format!("Not every change by a command can be undone here: {gap}")))?;
        }
        self.record(Record::Watch { call: call.cloned(), snapshot: before.snapshot.id() })?;
        let place = tracking.begun.fetch_add(1, Ordering::Relaxed);
        let (_watch, began_alone) = (Watch(tracking), tracking.ended.load(Ordering::Relaxed) == place);
        let (had_background, started) = (lock(&conversation.background_baseline).take().is_some(), now_ms());

        let done = work.await;

        let was_alone = began_alone && !had_background && tracking.begun.load(Ordering::Relaxed) == place + 1;
        let uncertain = !was_alone || now_ms().saturating_sub(started) > CERTAIN_WITHIN_MS;
        match tracking.changes_since(&before, self.front_end()).await {
            Ok((changes, after)) => {
                *lock(&conversation.background_baseline) =
                    (!conversation.background.running().is_empty()).then_some(after);
                let warning = self.permissions.policy().guarded.warning_about(&changes);
                self.record(Record::Changed(Changed { uncertain, ..store.changed(call.cloned(), changes) }))?;
                warning.map_or(Ok(()), |warning| self.notify(warning))?;
            }
            Err(error) => {
                self.notify(Notice::error(format!("What this step changed could not be recorded. {error}")))?
            }
        }
        Ok(done)
    }
}

impl Conversation {
    /// While a background command runs, what changes between steps may be its doing. Returns the new baseline.
    pub async fn record_background_changes(&self, front_end: &FrontEnd) -> Result<Option<Baseline>> {
        let Some(before) = lock(&self.background_baseline).take() else { return Ok(None) };
        let (changes, after) = self.store().tracking.changes_since(&before, front_end).await?;
        *lock(&self.background_baseline) = (!self.background.running().is_empty()).then(|| after.clone());
        if !changes.is_empty() {
            let warning = self.background.warning_about(&changes);
            self.record_aside(Record::Changed(Changed { uncertain: true, ..self.store().changed(None, changes) }))?;
            warning.map_or(Ok(()), |warning| self.record_aside(Record::Notice(warning)))?;
        }
        Ok(Some(after))
    }
}
