//! Finds what commands, hooks and servers changed, by comparing snapshots, and whose change each one is.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use harness_protocol::rpc::GetSavedFiles;
use harness_protocol::{Notice, Phase};
use harness_workspace::checkpoint::{BlobStore, Change, Named, PathState, Snapshot, Tracker};
use tokio_util::sync::CancellationToken;

use super::editor_saves::EditorSaves;
use crate::conversation::Conversation;
use crate::editor::FrontEnd;
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, GitChange, Record, RepositoryState, Watch};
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

    /// Starts to listen for the editor's saves, and then has `look` take the snapshot.
    async fn baseline<T: Send + 'static>(
        self: &Arc<Self>,
        look: impl FnOnce(&Tracker) -> Result<(Snapshot, T)> + Send + 'static,
    ) -> Result<(Baseline, T)> {
        let (this, at) = (self.clone(), now_ms());
        let editor_saves = self.editor_saves().unwrap_or_default();
        *lock(&self.editor_saves) = Arc::downgrade(&editor_saves);
        let (snapshot, more) = blocking(move || look(&this.tracker)).await?;
        Ok((Baseline { snapshot, at, editor_saves }, more))
    }

    async fn capture(self: &Arc<Self>, named: &Named, cancel: &CancellationToken) -> Result<Baseline> {
        let (named, cancel) = (named.clone(), cancel.clone());
        Ok(self.baseline(move |tracker| Ok((tracker.snapshot(&named, &cancel)?, ()))).await?.0)
    }

    /// What has changed since `before`, less what the user saved in the editor or a known step wrote.
    async fn changes_since(
        self: &Arc<Self>,
        before: &Baseline,
        named: &Named,
        front_end: &FrontEnd,
    ) -> Result<Findings> {
        let (earlier, named) = (before.snapshot.clone(), named.clone());
        let (after, unsaved) = self.baseline(move |tracker| Ok(look_again(tracker, &earlier, &named)?)).await?;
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
        let git = GitChange::between(RepositoryState::all(before.snapshot.git()), after.snapshot.git());
        Ok(Findings { changes, git, after: unsaved.map_or(Ok(after), |error| Err(error.into())) })
    }
}

struct Findings {
    changes: Vec<Change>,
    git: Vec<GitChange>,
    /// An error if the new contents could not be stored. The changes can be undone all the same.
    after: Result<Baseline>,
}

/// The workspace after a step, and why its contents could not be stored if they could not.
pub(crate) fn look_again(
    tracker: &Tracker,
    before: &Snapshot,
    named: &Named,
) -> Result<(Snapshot, Option<harness_workspace::Error>), harness_workspace::Error> {
    match tracker.snapshot(named, &CancellationToken::new()) {
        Ok(snapshot) => Ok((snapshot, None)),
        Err(error) => Ok((tracker.survey(before, named)?, Some(error))),
    }
}

impl Task {
    /// What a card must say of the paths that the command would change beyond undoing.
    pub async fn warn_of_uncaptured(&self, named: &Named) -> Result<Option<String>> {
        const MAX_LISTED: usize = 3;
        let tracking = self.conversation.store().tracking.clone();
        if tracking.tracker.is_warm() && !named.written.iter().any(|path| path.exists()) {
            return Ok(None);
        }
        let snapshot = tracking.capture(named, &self.cancel).await?.snapshot;
        self.tell_of_gaps(&snapshot)?;
        let found = snapshot.unrestorable(named);
        let describe = |(path, reason): &(PathBuf, String)| format!("{} ({reason})", self.workspace.display(path));
        let mut listed: Vec<_> = found.iter().take(MAX_LISTED).map(describe).collect();
        listed.extend((found.len() > MAX_LISTED).then(|| format!("and {} more", found.len() - MAX_LISTED)));
        Ok((!found.is_empty()).then(|| format!("Revert cannot restore what is not captured: {}.", listed.join(", "))))
    }

    fn tell_of_gaps(&self, snapshot: &Snapshot) -> Result<()> {
        let warning = |gap| Notice::warning(format!("Not every change by a command can be undone here: {gap}"));
        snapshot.gaps().into_iter().try_for_each(|gap| self.notify_once(warning(gap)))
    }

    /// Records what `work` changes. If the workspace cannot be captured first, the work is not done. If it cannot be
    /// captured afterwards, the task stops.
    pub async fn watching<T>(&self, call: Option<&CallRef>, named: &Named, work: impl Future<Output = T>) -> Result<T> {
        let (conversation, store) = (&self.conversation, self.conversation.store());
        let tracking = &store.tracking;
        let presence = tracking.tracker.enter();
        let before = match conversation.record_changes_beside_background(named, self.front_end()).await? {
            Some(fresh) => fresh,
            None => tracking.capture(named, &self.cancel).await?,
        };
        self.tell_of_gaps(&before.snapshot)?;
        let git = RepositoryState::all(before.snapshot.git());
        self.record(Record::Watch(Watch { call: call.cloned(), snapshot: before.snapshot.id(), git }))?;
        conversation.background_baseline.lock().await.take();
        let task_began = conversation.state().task_began_ms();
        let (blind_spots, started) = (before.snapshot.blind_spots(named, task_began), now_ms());

        let done = work.await;
        if self.cancel.is_cancelled() {
            conversation.set_activity(Phase::Tool, "Stopped. Listing what it changed");
        }

        let was_long = now_ms().saturating_sub(started) > CERTAIN_WITHIN_MS;
        // Held from here, so that a background command which ends during the snapshot finds the new baseline.
        let mut baseline = conversation.background_baseline.lock().await;
        let has_background = !conversation.background.running().is_empty();
        let recorded = tracking.changes_since(&before, named, self.front_end()).await.and_then(|found| {
            let Findings { mut changes, git, after } = found;
            blind_spots.add_to(&mut changes);
            let uncertain = was_long || !presence.was_alone();
            let warning = self.permissions.policy().guarded.warning_about(&changes);
            self.record(Record::Changed(Changed { uncertain, git, ..store.changed(call.cloned(), changes) }))?;
            warning.map_or(Ok(()), |warning| self.notify(warning))?;
            *baseline = Some(after?).filter(|_| has_background);
            Ok(())
        });
        // The work has been done, so its result is recorded before the task stops.
        if let Err(error) = recorded {
            conversation.state().mark_end_of_step();
            self.handover.fail(Error::new(format!("Stopped, because further changes could not be undone. {error}")));
        }
        Ok(done)
    }
}

impl Conversation {
    /// While a background command runs, what changes between steps may be its doing.
    pub async fn record_background_changes(&self, front_end: &FrontEnd) -> Result<()> {
        self.record_changes_beside_background(&Named::default(), front_end).await.map(drop)
    }

    /// Returns the new baseline, if a background command was running.
    async fn record_changes_beside_background(&self, named: &Named, front_end: &FrontEnd) -> Result<Option<Baseline>> {
        let mut baseline = self.background_baseline.lock().await;
        let Some(before) = baseline.as_ref() else { return Ok(None) };
        let has_background = !self.background.running().is_empty();
        let Findings { changes, git, after } = self.store().tracking.changes_since(before, named, front_end).await?;
        if !changes.is_empty() {
            let warning = self.background.warning_about(&changes);
            let changed = Changed { uncertain: true, unattended: true, git, ..self.store().changed(None, changes) };
            self.record_aside(Record::Changed(changed))?;
            warning.map_or(Ok(()), |warning| self.record_aside(Record::Notice(warning)))?;
        }
        *baseline = after.clone().ok().filter(|_| has_background);
        after.map(Some)
    }
}
