//! Makes a plan's paths agree: a folder goes only when it will be empty, and a path comes back only into a folder.

use std::{collections::BTreeSet, ffi::OsString, path::Path};

use super::{RevertEntry, RevertOutcome, plan::Disk, position};
use crate::{checkpoint::PathState, write};

const NOT_EMPTY: &str = "it holds files that stay";
const NO_FOLDER: &str = "something else is in the place of its folder";

/// Accounts for the paths that the steps did not touch: missing parents, and other files in folders that would go.
pub fn complete(entries: &mut Vec<RevertEntry>, disk: &Disk) {
    let mut missing = BTreeSet::new();
    let folder = PathState::Folder { mode: write::default_mode(0o777) };
    for index in (0..entries.len()).rev() {
        // A step may have removed the user's file together with a folder that an earlier step made.
        if creates(&entries[index])
            && let Some(parent) = parent_of(entries, index).map(|parent| &mut entries[parent])
            && matches!(parent.outcome, RevertOutcome::Restore | RevertOutcome::AlreadyReverted)
            && parent.resulting == PathState::Absent
            && !parent.current.is_folder()
        {
            (parent.outcome, parent.resulting) = (RevertOutcome::Merge, folder.clone());
        }
        let entry = &entries[index];
        let obstacle = if removes_folder(entry) {
            let is_planned = |name: &OsString| position(entries, &entry.path.join(name)).is_some();
            (!disk.names_in(&entry.path).is_some_and(|names| names.iter().all(is_planned))).then_some(NOT_EMPTY)
        } else if creates(entry) {
            let parents = missing_parents(&entry.path, entries, disk);
            parents
                .map(|parents| missing.extend(parents.into_iter().map(Path::to_path_buf)))
                .map_or(Some(NO_FOLDER), |()| None)
        } else {
            None
        };
        if let Some(reason) = obstacle {
            entries[index].leave(RevertOutcome::Conflict { reason: reason.into() });
        }
    }
    entries.extend(missing.iter().map(|path| RevertEntry::new(path, folder.clone())));
    entries.sort_by(|one, other| one.path.cmp(&other.path));
}

/// Gives up what has no folder to go into, and the removal of folders that will not be empty.
pub fn reconcile(entries: &mut [RevertEntry]) {
    for index in 0..entries.len() {
        let is_no_folder =
            |parent: usize| !entries[parent].resulting.is_folder() && !entries[parent].current.is_folder();
        if creates(&entries[index]) && parent_of(entries, index).is_some_and(is_no_folder) {
            entries[index].leave(RevertOutcome::Conflict { reason: NO_FOLDER.into() });
        }
    }
    for index in (0..entries.len()).rev() {
        if entries[index].resulting != PathState::Absent
            && let Some(parent) = parent_of(entries, index).filter(|parent| removes_folder(&entries[*parent]))
        {
            entries[parent].leave(match entries[index].outcome {
                RevertOutcome::NotCaptured { .. } => {
                    RevertOutcome::NotCaptured { reason: "it holds something that is not captured".into() }
                }
                RevertOutcome::HeldBack { .. } => RevertOutcome::HeldBack { reason: NOT_EMPTY.into() },
                _ => RevertOutcome::Conflict { reason: NOT_EMPTY.into() },
            });
        }
    }
}

/// The folders to make above `path`, or `None` if they cannot be made.
fn missing_parents<'a>(path: &'a Path, entries: &[RevertEntry], disk: &Disk) -> Option<Vec<&'a Path>> {
    let mut missing = Vec::new();
    for parent in path.ancestors().skip(1) {
        let state = match position(entries, parent) {
            // What becomes of a planned parent is settled later.
            Some(_) => break,
            None if disk.workspace.root_of(parent).is_none() && parent.is_dir() => break,
            None => disk.look_at(parent).ok()?.state,
        };
        match state {
            PathState::Folder { .. } => break,
            // Hooks and a config do not make a repository.
            PathState::Absent if !parent.ends_with(".git") => missing.push(parent),
            _ => return None,
        }
    }
    Some(missing)
}

fn creates(entry: &RevertEntry) -> bool {
    entry.current == PathState::Absent && entry.is_change()
}

fn removes_folder(entry: &RevertEntry) -> bool {
    entry.current.is_folder() && !entry.resulting.is_folder()
}

fn parent_of(entries: &[RevertEntry], index: usize) -> Option<usize> {
    position(entries, entries[index].path.parent()?)
}
