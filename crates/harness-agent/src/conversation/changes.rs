//! What the log says happened to files, and how that is shown.

use std::collections::BTreeMap;

use harness_protocol::{ChangeKind, DiffSides, FileSummary};
use harness_workspace::checkpoint::{Change, PathState};
use harness_workspace::{Workspace, diff, text};

use super::record::{Entry, Record};
use super::store::Store;
use crate::error::{Error, Result};

/// The entries of the last task in `entries`, from its message on.
pub(super) fn last_task(entries: &[Entry]) -> &[Entry] {
    &entries[entries.iter().rposition(|entry| matches!(entry.record, Record::Task(_))).unwrap_or(entries.len())..]
}

/// Each path's first before and last after. A path that ends as it began is left out.
pub(super) fn net(entries: &[Entry]) -> Vec<Change> {
    let mut net = BTreeMap::new();
    for entry in entries {
        let Record::Result(result) = &entry.record else { continue };
        for change in &result.changes {
            net.entry(&change.path).or_insert_with(|| change.clone()).after = change.after.clone();
        }
    }
    net.into_values().filter(|change| change.before != change.after).collect()
}

/// The changes behind a tool card, or behind the end of a task.
pub(super) fn of_item(entries: &[Entry], item: &str) -> Vec<Change> {
    let found = entries.iter().enumerate().rev().find_map(|(position, entry)| match &entry.record {
        Record::Result(result) if result.call.item == item => Some(result.changes.clone()),
        Record::End { .. } if item.parse() == Ok(entry.id) => Some(net(last_task(&entries[..position]))),
        _ => None,
    });
    found.unwrap_or_default()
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
    FileSummary {
        path: workspace.display(path),
        absolute_path: path.to_string_lossy().into_owned(),
        kind,
        added,
        removed,
    }
}

pub(crate) fn sides(before: Option<&[u8]>, after: Option<&[u8]>) -> DiffSides {
    DiffSides { before: before.map(text::display), after: after.map(text::display) }
}

impl Store {
    /// One row for each changed file. Folders get none.
    pub fn summaries(&self, changes: &[Change]) -> Vec<FileSummary> {
        let rows = changes.iter().filter_map(|change| {
            let [before, after] =
                [&change.before, &change.after].map(|state| self.content(state).unwrap_or(Some(Vec::new())));
            (before.is_some() || after.is_some())
                .then(|| summary(&self.workspace, &change.path, before.as_deref(), after.as_deref()))
        });
        rows.collect()
    }

    pub(super) fn sides(&self, change: &Change) -> Result<DiffSides> {
        Ok(sides(self.content(&change.before)?.as_deref(), self.content(&change.after)?.as_deref()))
    }

    fn content(&self, state: &PathState) -> Result<Option<Vec<u8>>> {
        match state {
            PathState::Absent | PathState::Folder { .. } => Ok(None),
            PathState::File { hash, .. } => Ok(Some(self.blobs.get(hash)?)),
            PathState::Symlink { target } => Ok(Some(target.as_os_str().as_encoded_bytes().to_vec())),
            PathState::NotCaptured { reason } => Err(Error::new(format!("This file was not captured: {reason}."))),
        }
    }
}
