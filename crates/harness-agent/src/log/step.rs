//! The record of what one step did to files. Its JSON is a stored format: see `docs/storage.md` before changing it.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use harness_workspace::checkpoint::{Change, SnapshotId, any_path};
use harness_workspace::git::GitState;
use serde::{Deserialize, Serialize};

use super::record::{CallRef, Entry, Record, Seen};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Changed {
    pub call: Option<CallRef>,
    pub changes: Vec<Change>,
    /// Someone else may have made some of them at the same time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// They were found after a time in which no step ran: beside a background command, or after a crash.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<GitChange>,
    /// They are a revert, and not the agent's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_user: bool,
    /// The git branch of each workspace folder that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<(PathBuf, String)>,
    /// What a file tool wrote, which the model therefore knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
}

/// The workspace just before a process runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Watch {
    pub call: Option<CallRef>,
    pub snapshot: SnapshotId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<RepositoryState>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RepositoryState {
    /// The top folder of its working tree.
    #[serde(with = "any_path")]
    pub top: PathBuf,
    pub state: GitState,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct GitChange {
    #[serde(with = "any_path")]
    pub top: PathBuf,
    pub before: GitState,
    pub after: GitState,
}

impl Changed {
    /// What the model is told of a revert.
    pub fn note(&self) -> Option<String> {
        const MAX_NAMED: usize = 20;
        if !self.by_user {
            return None;
        }
        // A folder goes without saying where something in it is named.
        let folders: HashSet<_> = self.changes.iter().filter_map(|change| change.path.parent()).collect();
        let mut paths = self.changes.iter().map(|change| &*change.path).filter(|path| !folders.contains(path));
        let mut names: Vec<_> = paths.by_ref().take(MAX_NAMED).map(|path| path.display().to_string()).collect();
        if let rest @ 1.. = paths.count() {
            names.push(format!("and {rest} more"));
        }
        (!names.is_empty()).then(|| format!("[The user reverted changes, in: {}]", names.join(", ")))
    }

    /// That loses work as surely as a change to a file.
    pub fn drops_a_stash_entry(&self) -> bool {
        self.git.iter().any(|change| change.after.lacks_a_stash_entry_of(&change.before))
    }
}

impl RepositoryState {
    pub fn all(states: &BTreeMap<PathBuf, GitState>) -> Vec<Self> {
        states.iter().map(|(top, state)| Self { top: top.clone(), state: state.clone() }).collect()
    }
}

impl GitChange {
    pub fn between(before: Vec<RepositoryState>, after: &BTreeMap<PathBuf, GitState>) -> Vec<Self> {
        let changed = before.into_iter().filter_map(|RepositoryState { top, state: before }| {
            let after = after.get(&top).filter(|after| **after != before)?.clone();
            Some(Self { top, before, after })
        });
        changed.collect()
    }
}

/// A step that was announced and never confirmed.
pub(crate) fn unconfirmed<'a>(mut entries: impl DoubleEndedIterator<Item = &'a Entry>) -> Option<&'a Entry> {
    let announces = |entry: &&Entry| matches!(entry.record, Record::Intent { .. } | Record::Watch { .. });
    let confirms = |entry: &&Entry| matches!(entry.record, Record::Changed(_) | Record::End { .. });
    entries.rfind(|entry| announces(entry) || confirms(entry)).filter(announces)
}
