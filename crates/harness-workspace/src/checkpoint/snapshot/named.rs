//! The paths that a command names, and what a snapshot does not hold of them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    Snapshot,
    compare::{REPOSITORY, is_repository},
    stamp::{MILLISECOND, Stamp},
    tree::{Entry, Gap, Kind},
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

/// Each path with why it is not captured, and its stamp if it exists.
pub struct BlindSpots(Vec<(PathBuf, Gap, Option<Stamp>)>);

enum Lookup<'a> {
    Found(&'a Entry),
    BelowGap(Gap),
    Absent,
    Outside,
}

impl Snapshot {
    /// The written paths that lie below an uncaptured folder, as they are now.
    pub fn blind_spots(&self, named: &Named) -> BlindSpots {
        let spots = named.written.iter().filter_map(|path| match self.look_up(path) {
            Lookup::BelowGap(gap) => Some((path.clone(), gap, Stamp::at(path))),
            _ => None,
        });
        BlindSpots(spots.collect())
    }

    /// What exists among the written paths and could not be restored, each with the reason.
    pub fn unrestorable(&self, named: &Named) -> Vec<(PathBuf, String)> {
        let mut found = Vec::new();
        for path in named.written.iter().filter(|path| path.is_file() || path.is_dir()) {
            match self.look_up(path) {
                Lookup::Found(entry)
                    if entry.kind == Kind::Uncaptured(Gap::Generated) && !is_repository(path, entry) =>
                {
                    found.push((path.clone(), Gap::Generated.to_string()));
                }
                Lookup::Found(entry) => find_uncaptured_data(path, entry, &mut found),
                Lookup::BelowGap(gap) => found.push((path.clone(), gap.to_string())),
                // The same place under a name that leads through a link.
                Lookup::Outside if dunce::canonicalize(path).is_ok_and(|real| real != *path) => {}
                Lookup::Outside => found.push((path.clone(), "it is outside the workspace".into())),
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
            if let Some(Entry { kind: Kind::Uncaptured(gap), .. }) = entry {
                return Lookup::BelowGap(*gap);
            }
            entry = entry.and_then(Entry::folder).and_then(|folder| folder.find(name));
        }
        entry.map_or(Lookup::Absent, Lookup::Found)
    }
}

fn find_uncaptured_data(path: &Path, entry: &Entry, found: &mut Vec<(PathBuf, String)>) {
    match &entry.kind {
        _ if is_repository(path, entry) => found.push((path.into(), REPOSITORY.into())),
        Kind::Folder(tree) => tree.entries.iter().for_each(|it| find_uncaptured_data(&path.join(&it.name), it, found)),
        Kind::File { .. } | Kind::Symlink(_) | Kind::Uncaptured(Gap::Generated | Gap::Special) => {}
        Kind::Uncaptured(gap) => found.push((path.into(), gap.to_string())),
    }
}

impl BlindSpots {
    pub fn changes(self) -> impl Iterator<Item = Change> {
        self.0.into_iter().filter(|(path, _, stamp)| Stamp::at(path) != *stamp).map(|(path, gap, _)| {
            let state = PathState::NotCaptured { reason: gap.to_string() };
            Change { path, before: state.clone(), after: state }
        })
    }
}
