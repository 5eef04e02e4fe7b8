//! Undoing steps: a plan that can be shown, logged and then applied.

mod apply;
mod databases;
mod folders;
mod in_use;
mod only_copies;
mod plan;
mod renames;
mod undo;

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    time::SystemTime,
};

use rayon::prelude::*;

pub use self::{
    databases::Databases,
    renames::renames,
    undo::{combine, histories},
};
use super::{BlobStore, Change, Hash, PathState};
use crate::{Error, Workspace};

/// One step that a revert covers, in whole or in part.
#[derive(Debug, Clone)]
pub struct RevertStep {
    /// The changes to revert.
    pub changes: Vec<Change>,
    /// The step's other changes, which stay.
    pub kept: Vec<Change>,
    /// A process may pack or convert what it removes, which a file tool does not.
    pub by_process: bool,
    pub ended: SystemTime,
}

impl RevertStep {
    /// A step that has just ended, and is taken back whole.
    pub fn of_file_tool(changes: Vec<Change>) -> Self {
        Self { changes, kept: Vec::new(), by_process: false, ended: SystemTime::now() }
    }
}

/// What a revert would do, found without changing anything.
#[derive(Debug, Clone)]
pub struct RevertPlan {
    /// Sorted by path, so a folder comes before what it holds.
    pub entries: Vec<RevertEntry>,
    /// What the steps did to the paths that the revert does not cover.
    kept: Vec<Change>,
    /// The first name of each renamed file, by its later names.
    origins: BTreeMap<PathBuf, PathBuf>,
    /// The paths that a process changed.
    by_process: HashSet<PathBuf>,
    /// Groups of paths that are reverted together or not at all.
    units: Vec<Vec<PathBuf>>,
    workspace: Workspace,
    store: BlobStore,
}

#[derive(Debug, Clone)]
pub struct RevertEntry {
    pub path: PathBuf,
    pub outcome: RevertOutcome,
    pub current: PathState,
    /// The same as `current` unless the outcome is to restore or merge.
    pub resulting: PathState,
    /// The content of `resulting`, where the store does not have it.
    merged: Option<Vec<u8>>,
    /// The path's changes, oldest first.
    history: Vec<Change>,
    /// How many of the oldest changes are not reverted, because the user has since replaced their result.
    staying: usize,
    /// Whether it is written in place, so that its other hard links are reverted with it.
    in_place: bool,
    /// Whether the file is binary now, or will be.
    is_binary: bool,
}

/// What a revert does to one path. A reason is a clause, such as "it was deleted since".
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RevertOutcome {
    /// The path becomes exactly what it was.
    Restore,
    /// The steps' changes are removed, and later edits by others are kept.
    Merge,
    AlreadyReverted,
    Conflict {
        reason: String,
    },
    /// The path could be reverted, but is not, because the user might lose data.
    HeldBack {
        reason: String,
    },
    NotCaptured {
        reason: String,
    },
    /// A saved copy is missing or damaged, or the path cannot be read. This reason is a whole sentence.
    Failed {
        reason: String,
    },
}

/// The three versions for a merge editor. A version in which the file does not exist is empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MergeSides {
    /// As the last step left it.
    pub base: Vec<u8>,
    /// As it is on disk.
    pub ours: Vec<u8>,
    /// With the steps undone.
    pub theirs: Vec<u8>,
}

impl RevertEntry {
    /// Whether applying the plan changes this path.
    pub fn is_change(&self) -> bool {
        self.current != self.resulting
    }

    /// Whether it brings back a version that a step deleted, but cannot take the earlier steps out of that.
    pub fn is_partial(&self) -> bool {
        self.is_change() && self.staying > 0
    }

    fn leave(&mut self, outcome: RevertOutcome) {
        (self.outcome, self.resulting, self.merged) = (outcome, self.current.clone(), None);
    }

    fn hold(&mut self, reason: String) {
        self.leave(RevertOutcome::HeldBack { reason });
    }

    fn change_to(&self, after: PathState) -> Change {
        Change { path: self.path.clone(), before: self.current.clone(), after }
    }
}

impl RevertPlan {
    /// Excludes each path for which `outcome_of` gives an outcome, and any path that depends on it.
    pub fn hold_back(&mut self, outcome_of: impl Fn(&RevertEntry) -> Option<RevertOutcome>) {
        for entry in self.entries.iter_mut().filter(|entry| entry.outcome != RevertOutcome::AlreadyReverted) {
            outcome_of(entry).into_iter().for_each(|outcome| entry.leave(outcome));
        }
        self.reconcile();
    }

    /// Equal for two plans exactly when they would be shown the same.
    pub fn fingerprint(&self) -> Hash {
        let shown = self.entries.iter().map(|entry| (&entry.path, &entry.outcome, &entry.current, &entry.resulting));
        Hash::of(format!("{:?}", shown.collect::<Vec<_>>()).as_bytes())
    }

    /// The content that the plan found, or a link's target. It is an error if the path has changed since.
    pub fn current_bytes(&self, entry: &RevertEntry) -> Result<Option<Vec<u8>>, Error> {
        if entry.current.hash().is_none() {
            return self.stored_bytes(&entry.current);
        }
        let found = self.workspace.look_at(&entry.path)?;
        if found.state == entry.current { Ok(Some(found.bytes)) } else { Err(self.changed(entry)) }
    }

    /// The content that the path will have, or a link's target.
    pub fn resulting_bytes(&self, entry: &RevertEntry) -> Result<Option<Vec<u8>>, Error> {
        match &entry.merged {
            Some(merged) => Ok(Some(merged.clone())),
            None if entry.resulting.hash() == entry.current.hash() && entry.current.hash().is_some() => {
                self.current_bytes(entry)
            }
            None => self.stored_bytes(&entry.resulting),
        }
    }

    /// What a merge editor needs to settle a conflict by hand. `None` unless a file is at the path.
    pub fn merge_sides(&self, entry: &RevertEntry) -> Result<Option<MergeSides>, Error> {
        let (PathState::File { .. }, Some(first), Some(last)) =
            (&entry.current, entry.history.first(), entry.history.last())
        else {
            return Ok(None);
        };
        // Undoing step by step keeps what the user wrote between the steps.
        let theirs = match undo::undo(&entry.history, undo::FileVersion::stored(&last.after), &self.store) {
            Ok((undo::FileVersion { bytes: Some(bytes), .. }, _)) => Some(bytes),
            Ok((version, _)) => self.stored_bytes(&version.state)?,
            Err(_) => self.stored_bytes(&first.before)?,
        };
        let [base, ours, theirs] =
            [self.stored_bytes(&last.after)?, self.current_bytes(entry)?, theirs].map(Option::unwrap_or_default);
        Ok(Some(MergeSides { base, ours, theirs }))
    }

    /// Stores both sides, and describes what [`apply`](Self::apply) will do. Reverting that undoes the revert.
    pub fn checkpoint(&self, store: &BlobStore) -> Result<Vec<Change>, Error> {
        let batch = store.batch()?;
        let changes = self.entries.par_iter().filter(|entry| entry.is_change()).map(|entry| {
            let current = || self.current_bytes(entry).map(Option::unwrap_or_default);
            if entry.in_place {
                // A write in place can be torn, and then this copy is the only whole one.
                store.put_durably(&current()?)?;
            } else if let Some(hash) = entry.current.hash() {
                batch.secure(hash, current)?;
            }
            if let Some(hash) = entry.resulting.hash() {
                batch.secure(hash, || self.resulting_bytes(entry).map(Option::unwrap_or_default))?;
            }
            Ok(entry.change_to(entry.resulting.clone()))
        });
        let changes = changes.collect::<Result<_, Error>>()?;
        batch.finish().map(|()| changes)
    }

    /// Drops each change that depends on another that will not be made.
    fn reconcile(&mut self) {
        folders::reconcile(&mut self.entries);
        while self.keep_databases_whole() || self.keep_stranded() {
            folders::reconcile(&mut self.entries);
        }
    }

    fn stored_bytes(&self, state: &PathState) -> Result<Option<Vec<u8>>, Error> {
        match state {
            PathState::File { hash, .. } => self.store.get(hash).map(Some),
            PathState::Symlink { target } => Ok(Some(target.as_os_str().as_encoded_bytes().into())),
            _ => Ok(None),
        }
    }

    fn changed(&self, entry: &RevertEntry) -> Error {
        let path = self.workspace.display(&entry.path);
        Error::BadRequest(format!("{path} changed after the preview, so it was left as it is. Revert again."))
    }
}

fn position(entries: &[RevertEntry], path: &Path) -> Option<usize> {
    entries.binary_search_by(|entry| entry.path.as_path().cmp(path)).ok()
}

/// Judged by its start, as git does, since the file may be large.
fn looks_binary(bytes: &[u8]) -> bool {
    crate::text::readable(&bytes[..bytes.len().min(8000)]).is_none()
}
