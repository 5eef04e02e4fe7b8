//! What happened to the files of a checkout: finding it, showing it and undoing it.

pub(crate) mod editor_saves;
mod tracking;
mod undo;
mod writing;

use std::path::PathBuf;
use std::sync::Arc;

use harness_protocol::{ChangeKind, FileSummary};
use harness_workspace::checkpoint::{BlobStore, Change, PathState, combine, histories};
use harness_workspace::git::Repository;
use harness_workspace::{Workspace, diff, path_text};

pub(crate) use self::tracking::{Baseline, FoundChanges, Tracking, look_again};
pub(crate) use self::undo::{UndoPlan, UndoTargets};
pub(crate) use self::writing::write_files;
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, Log};

pub(crate) struct Changes {
    pub workspace: Workspace,
    pub blobs: Arc<BlobStore>,
    pub tracking: Arc<Tracking>,
}

pub(crate) fn file_summary(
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

impl Changes {
    /// The net changes behind a tool card, the end of a task, or a revert.
    pub fn of_item(&self, log: &Log, item: &str) -> Vec<Change> {
        self.net(log.steps_of_item(item).into_iter())
    }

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
                .then(|| file_summary(&self.workspace, &change.path, before.as_deref(), after.as_deref()))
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
