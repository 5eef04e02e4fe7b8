//! Finds what commands, hooks and servers changed, by comparing snapshots, and whose change each one is.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use harness_protocol::rpc::GetSavedFiles;
use harness_workspace::checkpoint::{BlobStore, Change, Named, PathState, Tracker, WorkspaceSnapshot};
use tokio_util::sync::CancellationToken;

use super::editor_saves::EditorSaves;
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::log::{GitChange, RepositoryState};
use crate::runtime::{blocking, lock, now_ms};

/// Shared by the conversations of one checkout.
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
    pub snapshot: WorkspaceSnapshot,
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
        look: impl FnOnce(&Tracker) -> Result<(WorkspaceSnapshot, T)> + Send + 'static,
    ) -> Result<(Baseline, T)> {
        let (this, at) = (self.clone(), now_ms());
        let editor_saves = self.editor_saves().unwrap_or_default();
        *lock(&self.editor_saves) = Arc::downgrade(&editor_saves);
        let (snapshot, more) = blocking(move || look(&this.tracker)).await?;
        Ok((Baseline { snapshot, at, editor_saves }, more))
    }

    pub async fn capture(self: &Arc<Self>, named: &Named, cancel: &CancellationToken) -> Result<Baseline> {
        let (named, cancel) = (named.clone(), cancel.clone());
        Ok(self.baseline(move |tracker| Ok((tracker.snapshot(&named, &cancel)?, ()))).await?.0)
    }

    /// What has changed since `before`, less what the user saved in the editor or a known step wrote.
    pub async fn changes_since(
        self: &Arc<Self>,
        before: &Baseline,
        named: &Named,
        front_end: &FrontEnd,
    ) -> Result<FoundChanges> {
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
        Ok(FoundChanges { changes, git, after: unsaved.map_or(Ok(after), |error| Err(error.into())) })
    }
}

pub(crate) struct FoundChanges {
    pub changes: Vec<Change>,
    pub git: Vec<GitChange>,
    /// An error if the new contents could not be stored. The changes can be undone all the same.
    pub after: Result<Baseline>,
}

/// The workspace after a step, and why its contents could not be stored if they could not.
pub(crate) fn look_again(
    tracker: &Tracker,
    before: &WorkspaceSnapshot,
    named: &Named,
) -> Result<(WorkspaceSnapshot, Option<harness_workspace::Error>), harness_workspace::Error> {
    match tracker.snapshot(named, &CancellationToken::new()) {
        Ok(snapshot) => Ok((snapshot, None)),
        Err(error) => Ok((tracker.survey(before, named)?, Some(error))),
    }
}
