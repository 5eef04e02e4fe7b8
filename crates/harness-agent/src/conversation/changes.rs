//! What the log says happened to files, and how that is shown.

use std::collections::BTreeMap;

use harness_protocol::{ChangeKind, DiffSides, FileSummary};
use harness_workspace::checkpoint::{Change, PathState};
use harness_workspace::{Workspace, diff, text};

use super::record::{Changed, Entry, Record};
use super::state::State;
use super::store::Store;
use crate::error::{Error, Result};

/// The entries of the last task in `entries`, from its message on.
pub(super) fn last_task(entries: &[Entry]) -> &[Entry] {
    &entries[entries.iter().rposition(|entry| matches!(entry.record, Record::Task(_))).unwrap_or(entries.len())..]
}

/// The steps among `entries` that changed something.
pub(super) fn steps(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Changed> {
    entries.iter().filter_map(|entry| if let Record::Changed(changed) = &entry.record { Some(changed) } else { None })
}

/// Each path's first before and last after. A path that ends as it began is left out.
pub(super) fn net<'a>(steps: impl Iterator<Item = &'a Changed>) -> Vec<Change> {
    let mut net = BTreeMap::new();
    for change in steps.flat_map(|step| &step.changes) {
        net.entry(&change.path).or_insert_with(|| change.clone()).after = change.after.clone();
    }
    net.into_values()
        .filter(|change| change.before != change.after || matches!(change.after, PathState::NotCaptured { .. }))
        .collect()
}

/// The steps behind a tool card, or behind the end of a task.
pub(super) fn steps_of_item<'a>(entries: &'a [Entry], item: &str) -> Vec<&'a Changed> {
    let id = item.split('.').next().and_then(|id| id.parse().ok());
    let Some(position) = entries.iter().rposition(|entry| Some(entry.id) == id) else { return Vec::new() };
    match entries[position].record {
        Record::End { .. } => steps(last_task(&entries[..position])).collect(),
        _ => steps(&entries[position..])
            .filter(|step| step.call.as_ref().is_some_and(|call| call.item == item))
            .collect(),
    }
}

impl State {
    pub fn changes_of_call(&self, item: &str) -> Vec<Change> {
        net(steps_of_item(&self.entries, item).into_iter())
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

    pub fn describe_uncaptured(&self, changes: &[Change]) -> Option<String> {
        let is_uncaptured = |change: &&Change| {
            [&change.before, &change.after].iter().any(|state| matches!(state, PathState::NotCaptured { .. }))
        };
        let names: Vec<_> =
            changes.iter().filter(is_uncaptured).take(5).map(|change| self.workspace.display(&change.path)).collect();
        (!names.is_empty())
            .then(|| format!("Revert cannot undo the change to what is not captured: {}.", names.join(", ")))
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
