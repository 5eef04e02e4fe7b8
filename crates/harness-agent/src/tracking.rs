//! Finds what commands, hooks and servers changed, by comparing snapshots, and whose change each one is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use harness_protocol::rpc::GetSavedFiles;
use harness_protocol::{Notice, Phase};
use harness_workspace::checkpoint::{BlobStore, Change, PathState, Snapshot, Tracker};
use tokio_util::sync::CancellationToken;

use crate::conversation::Conversation;
use crate::conversation::record::{CallRef, Changed, Record, Watch};
use crate::editor_saves::EditorSaves;
use crate::error::Result;
use crate::front_end::FrontEnd;
use crate::runtime::{blocking, lock, now_ms};
use crate::task::Task;

/// In a step that takes longer, the user may well have changed something too.
const CERTAIN_WITHIN_MS: u64 = 2000;

/// Shared by the conversations of one workspace.
pub(crate) struct Tracking {
    pub tracker: Tracker,
    /// What a file tool or a revert last left at each path, and when.
    known: Mutex<HashMap<PathBuf, (u64, PathState)>>,
    editor_saves: Mutex<Weak<EditorSaves>>,
    blobs: Arc<BlobStore>,
}

/// The workspace at one moment.
#[derive(Clone)]
pub(crate) struct Baseline {
    snapshot: Snapshot,
    at: u64,
    editor_saves: Arc<EditorSaves>,
}

impl Tracking {
    pub fn new(tracker: Tracker, blobs: Arc<BlobStore>) -> Self {
        Self { tracker, blobs, known: Mutex::default(), editor_saves: Mutex::default() }
    }

    /// `None` while no step is watched, when a save is of no interest.
    pub fn editor_saves(&self) -> Option<Arc<EditorSaves>> {
        lock(&self.editor_saves).upgrade()
    }

    /// Keeps a step that is being watched just now from taking these changes for its own.
    pub fn claim(&self, changes: &[Change]) {
        let now = now_ms();
        lock(&self.known).extend(changes.iter().map(|change| (change.path.clone(), (now, change.after.clone()))));
        // A step in another process cannot see what is known here, but it can see that it was not alone.
        drop(self.tracker.enter());
    }

    async fn baseline(self: &Arc<Self>, cancel: &CancellationToken) -> Result<Baseline> {
        let (this, cancel, at) = (self.clone(), cancel.clone(), now_ms());
        let editor_saves = self.editor_saves().unwrap_or_default();
        *lock(&self.editor_saves) = Arc::downgrade(&editor_saves);
        Ok(Baseline { snapshot: blocking(move || this.tracker.snapshot(&cancel)).await?, at, editor_saves })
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
            let saved: HashSet<_> = saved.iter().map(Path::new).collect();
            let known = lock(&self.known);
            changes.retain_mut(|change| {
                // Where both changed a file, this step's part is what came after the other's.
                let mut since = before.at;
                if let Some((at, left)) = known.get(&change.path).filter(|(at, _)| *at >= since) {
                    (since, change.before) = (*at, left.clone());
                }
                let is_told_apart = before.editor_saves.take_out(change, since, &self.blobs);
                // The editor names a folder that the user moved or deleted, and not what it holds.
                change.before != change.after
                    && !change.path.ancestors().skip(is_told_apart.into()).any(|path| saved.contains(path))
            });
        }
        Ok((changes, after))
    }
}

impl Task {
    /// Records what `work` changes. If the workspace cannot be captured first, the work is not done. `named`
    /// holds the paths that it is expected to write, which are watched even where snapshots do not look.
    pub async fn watching<T>(
        &self,
        call: Option<&CallRef>,
        named: &BTreeSet<PathBuf>,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let (conversation, store) = (&self.conversation, self.conversation.store());
        let tracking = &store.tracking;
        let presence = tracking.tracker.enter();
        let before = match conversation.record_background_changes(self.front_end()).await? {
            Some(fresh) => fresh,
            None => tracking.baseline(&self.cancel).await?,
        };
        for gap in before.snapshot.gaps() {
            self.notify_once(Notice::warning(format!("Not every change by a command can be undone here: {gap}")))?;
        }
        self.record(Record::Watch(Watch { call: call.cloned(), snapshot: before.snapshot.id() }))?;
        conversation.background_baseline.lock().await.take();
        let (blind_spots, started) = (before.snapshot.blind_spots(named), now_ms());

        let done = work.await;
        if self.cancel.is_cancelled() {
            conversation.set_activity(Phase::Tool, "Stopped. Listing what it changed");
        }

        let was_long = now_ms().saturating_sub(started) > CERTAIN_WITHIN_MS;
        // Held from here, so that a background command which ends during the snapshot finds the new baseline.
        let mut baseline = conversation.background_baseline.lock().await;
        let has_background = !conversation.background.running().is_empty();
        // The work has been done, so the model must hear its result. A failure to save resurfaces with that record.
        let _ = match tracking.changes_since(&before, self.front_end()).await {
            Ok((mut changes, after)) => {
                changes.extend(blind_spots.changes());
                *baseline = has_background.then_some(after);
                let uncertain = was_long || !presence.was_alone();
                let warning = self.permissions.policy().guarded.warning_about(&changes);
                let recorded =
                    self.record(Record::Changed(Changed { uncertain, ..store.changed(call.cloned(), changes) }));
                recorded.and(warning.map_or(Ok(()), |warning| self.notify(warning)))
            }
            Err(error) => self.notify(Notice::error(format!("What this step changed could not be recorded. {error}"))),
        };
        Ok(done)
    }
}

impl Conversation {
    /// While a background command runs, what changes between steps may be its doing. Returns the new baseline.
    pub async fn record_background_changes(&self, front_end: &FrontEnd) -> Result<Option<Baseline>> {
        let mut baseline = self.background_baseline.lock().await;
        let Some(before) = baseline.as_ref() else { return Ok(None) };
        let has_background = !self.background.running().is_empty();
        let (changes, after) = self.store().tracking.changes_since(before, front_end).await?;
        if !changes.is_empty() {
            let warning = self.background.warning_about(&changes);
            self.record_aside(Record::Changed(Changed { uncertain: true, ..self.store().changed(None, changes) }))?;
            warning.map_or(Ok(()), |warning| self.record_aside(Record::Notice(warning)))?;
        }
        *baseline = has_background.then(|| after.clone());
        Ok(Some(after))
    }
}
