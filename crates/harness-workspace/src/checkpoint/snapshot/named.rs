//! The paths that a command names, and what a snapshot does not hold of them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    WorkspaceSnapshot,
    compare::{REPOSITORY, is_repository},
    stamp::{MILLISECOND, Stamp},
    tree::{EntryKind, Gap, TreeEntry},
};
use crate::checkpoint::{Change, PathState, git_folder};

/// Absolute paths from a command's line.
#[derive(Debug, Clone, Default)]
pub struct Named {
    /// What it visibly writes, moves or removes. A folder stands for all that it holds.
    pub written: BTreeSet<PathBuf>,
    /// The files among its other words, which it may do anything with.
    pub mentioned: BTreeSet<PathBuf>,
}

impl Named {
    pub(super) fn is_empty(&self) -> bool {
        self.written.is_empty() && self.mentioned.is_empty()
    }

    pub(super) fn covers(&self, file: &Path) -> bool {
        self.mentioned.contains(file) || file.ancestors().any(|above| self.written.contains(above))
    }
}

pub const OUTSIDE: &str = "it is outside the workspace";

/// The written paths that no snapshot looks at, as they were before a step.
pub struct BlindSpots {
    /// Each with why it is not captured, and its stamp if it exists.
    inside: Vec<(PathBuf, Gap, Option<Stamp>)>,
    outside: Vec<PathBuf>,
}

enum Lookup<'a> {
    Found(&'a TreeEntry),
    BelowGap(Gap),
    Absent,
    Outside,
}

impl WorkspaceSnapshot {
    /// Outside the workspace only what is older than `task_began_ms` counts. The rest is the task's own scratch.
    pub fn blind_spots(&self, named: &Named, task_began_ms: u64) -> BlindSpots {
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        let is_older = |stamp: Stamp| stamp.modified / MILLISECOND <= task_began_ms.cast_signed() && stamp.size > 0;
        for path in &named.written {
            match self.look_up(path) {
                Lookup::BelowGap(gap) => inside.push((path.clone(), gap, Stamp::at(path))),
                Lookup::Outside if is_real(path) && Stamp::at(path).is_some_and(is_older) => outside.push(path.clone()),
                _ => {}
            }
        }
        BlindSpots { inside, outside }
    }

    /// What exists among the written paths and could not be restored, each with the reason.
    pub fn unrestorable(&self, named: &Named) -> Vec<(PathBuf, String)> {
        let mut found = Vec::new();
        for path in named.written.iter().filter(|path| path.is_file() || path.is_dir()) {
            match self.look_up(path) {
                Lookup::Found(entry)
                    if entry.kind == EntryKind::Uncaptured(Gap::Generated) && !is_repository(path, entry) =>
                {
                    found.push((path.clone(), Gap::Generated.to_string()));
                }
                Lookup::Found(entry) => find_uncaptured_data(path, entry, &mut found),
                Lookup::BelowGap(gap) => found.push((path.clone(), gap.to_string())),
                // The same place under a name that leads through a link.
                Lookup::Outside if !is_real(path) => {}
                Lookup::Outside => found.push((path.clone(), OUTSIDE.into())),
                Lookup::Absent if git_folder::is_gits_own(path) => found.push((path.clone(), REPOSITORY.into())),
                Lookup::Absent => {}
            }
        }
        found
    }

    /// Whether what is at `path` was changed after this time, in milliseconds since 1970.
    pub fn is_newer(&self, path: &Path, time_ms: u64) -> bool {
        matches!(self.look_up(path), Lookup::Found(entry) if (entry.stamp.changed / MILLISECOND).cast_unsigned() > time_ms)
    }

    fn look_up(&self, path: &Path) -> Lookup<'_> {
        let Some(root) = self.root_of(path) else { return Lookup::Outside };
        let mut entry = self.tree.find(root.as_os_str());
        for name in path.iter().skip(root.iter().count()) {
            if let Some(TreeEntry { kind: EntryKind::Uncaptured(gap), .. }) = entry {
                return Lookup::BelowGap(*gap);
            }
            entry = entry.and_then(TreeEntry::folder).and_then(|folder| folder.find(name));
        }
        entry.map_or(Lookup::Absent, Lookup::Found)
    }
}

fn find_uncaptured_data(path: &Path, entry: &TreeEntry, found: &mut Vec<(PathBuf, String)>) {
    match &entry.kind {
        _ if is_repository(path, entry) => found.push((path.into(), REPOSITORY.into())),
        EntryKind::Folder(tree) => {
            tree.entries.iter().for_each(|it| find_uncaptured_data(&path.join(&it.name), it, found))
        }
        EntryKind::File { .. } | EntryKind::Symlink(_) | EntryKind::Uncaptured(Gap::Generated | Gap::Special) => {}
        EntryKind::Uncaptured(gap) => found.push((path.into(), gap.to_string())),
    }
}

fn is_real(path: &Path) -> bool {
    dunce::canonicalize(path).is_ok_and(|real| real == *path)
}

impl BlindSpots {
    /// Adds what became of these paths to the changes that the snapshots showed.
    pub fn add_to(self, changes: &mut Vec<Change>) {
        // A move between mounts is a copy, so its target looks newly created. Only the missing source reveals the move.
        let gone = self.outside.into_iter().filter(|path| !path.exists());
        let before = PathState::NotCaptured { reason: OUTSIDE.into() };
        if !changes.is_empty() {
            changes.extend(gone.map(|path| Change { path, before: before.clone(), after: PathState::Absent }));
        }
        for (path, gap, _) in self.inside.into_iter().filter(|(path, _, stamp)| Stamp::at(path) != *stamp) {
            let state = PathState::NotCaptured { reason: gap.to_string() };
            changes.push(Change { path, before: state.clone(), after: state });
        }
    }
}
