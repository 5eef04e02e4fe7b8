//! What the log says happened to files, and how that is shown.

mod editor_saves;
mod tracking;
mod undo;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use harness_protocol::{ChangeKind, FileSummary};
use harness_workspace::checkpoint::{Change, PathState, combine, histories};
use harness_workspace::git::Repository;
use harness_workspace::{Workspace, diff, path_text};

pub(crate) use self::tracking::{Baseline, Tracking, look_again};
use crate::checkout::Store;
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, Entry, Record, State};

/// The entries of the last task in `entries`, from its message on.
pub(crate) fn last_task(entries: &[Arc<Entry>]) -> &[Arc<Entry>] {
    &entries[entries.iter().rposition(|entry| matches!(entry.record, Record::Task(_))).unwrap_or(entries.len())..]
}

pub(crate) fn steps(entries: &[Arc<Entry>]) -> impl Iterator<Item = &Changed> {
    entries.iter().filter_map(|entry| if let Record::Changed(changed) = &entry.record { Some(changed) } else { None })
}

/// The agent's own steps, without the user's reverts.
pub(crate) fn task_steps(entries: &[Arc<Entry>]) -> impl Iterator<Item = &Changed> {
    steps(entries).filter(|step| !step.by_user)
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
}

impl State {
    fn position_of(&self, item: &str) -> Option<usize> {
        self.transcript.body(item)?;
        let id: u64 = item.split('.').next()?.parse().ok()?;
        self.live.iter().rposition(|entry| entry.id == id)
    }

    pub fn task_began_ms(&self) -> u64 {
        last_task(&self.live).first().map_or(0, |entry| entry.at)
    }

    /// The entry that a transcript item comes from.
    pub fn entry_of(&self, item: &str) -> Option<&Entry> {
        self.position_of(item).map(|position| &*self.live[position])
    }

    /// The steps behind a tool card, the end of a task, or a revert.
    pub fn steps_of_item(&self, item: &str) -> Vec<&Changed> {
        let Some(position) = self.position_of(item) else { return Vec::new() };
        match self.live[position].record {
            Record::End { .. } => task_steps(last_task(&self.live[..position])).collect(),
            Record::Undo { first, .. } => {
                let start = self.all.iter().rposition(|entry| entry.id == first).unwrap_or(self.all.len());
                steps(&self.all[start..]).take(1).collect()
            }
            _ => steps(&self.live[position..])
                .filter(|step| step.call.as_ref().is_some_and(|call| call.item == item))
                .collect(),
        }
    }

    pub fn changes_of_item(&self, item: &str) -> Vec<Change> {
        self.store.net(self.steps_of_item(item).into_iter())
    }
}

pub(crate) fn summary(
    workspace: &Workspace,
    path: &std::path::Path,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
) -> FileSummary {
    let (added, removed) = diff::counts(before, after);
    let kind = match (before, after) {
        (None, _) => ChangeKind::Create,
        (_, None) => ChangeKind::Delete,
        _ => ChangeKind::Modify,
    };
    FileSummary { path: workspace.display(path), absolute_path: path_text(path), kind, added, removed }
}

impl Store {
    /// One change for each path, without what the user wrote between the steps where that can be told apart.
    pub fn net<'a>(&self, steps: impl Iterator<Item = &'a Changed>) -> Vec<Change> {
        let net = histories(steps.flat_map(|step| &step.changes)).into_values().map(|history| {
            combine(&history, &self.blobs)
                .unwrap_or_else(|| Change { after: history[history.len() - 1].after.clone(), ..history[0].clone() })
        });
        net.filter(|change| change.before != change.after || matches!(change.after, PathState::NotCaptured { .. }))
            .collect()
    }

    /// The record of a step that is certainly the agent's.
    pub fn changed(&self, call: Option<CallRef>, changes: Vec<Change>) -> Changed {
        Changed {
            call,
            changes,
            uncertain: false,
            unattended: false,
            git: Vec::new(),
            by_user: false,
            branches: self.branches(),
            seen: None,
        }
    }

    pub fn branches(&self) -> Vec<(PathBuf, String)> {
        let roots = self.workspace.roots().iter().filter(|root| root.to_str().is_some());
        roots.filter_map(|root| Some((root.clone(), Self::branch_name(Repository::around(root)?.branch())))).collect()
    }

    pub fn branch_name(branch: Option<String>) -> String {
        branch.unwrap_or_else(|| "(detached)".to_owned())
    }

    /// One row for each changed file. Folders get none, since there is no diff to open.
    pub fn summaries(&self, changes: &[Change]) -> Vec<FileSummary> {
        let rows = changes.iter().filter(|change| !change.only_adds_generated_folder()).filter_map(|change| {
            let [before, after] =
                [&change.before, &change.after].map(|state| self.content(state).unwrap_or(Some(Vec::new())));
            (before.is_some() || after.is_some())
                .then(|| summary(&self.workspace, &change.path, before.as_deref(), after.as_deref()))
        });
        rows.collect()
    }

    pub fn describe_uncaptured(&self, changes: &[Change]) -> Option<String> {
        let names: Vec<_> = changes
            .iter()
            .filter(|it| !it.can_be_undone())
            .take(5)
            .map(|change| self.workspace.display(&change.path))
            .collect();
        (!names.is_empty())
            .then(|| format!("Revert cannot undo the change to what is not captured: {}.", names.join(", ")))
    }

    pub fn content(&self, state: &PathState) -> Result<Option<Vec<u8>>> {
        match state {
            PathState::Absent | PathState::Folder { .. } => Ok(None),
            PathState::File { hash, .. } => Ok(Some(self.blobs.get(hash)?)),
            PathState::Symlink { target } => Ok(Some(target.as_os_str().as_encoded_bytes().to_vec())),
            PathState::NotCaptured { reason } => Err(Error::new(format!("This file was not captured: {reason}."))),
        }
    }
}
