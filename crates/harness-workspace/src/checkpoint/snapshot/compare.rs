//! The changes between two trees.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    generated::is_other_history,
    stamp::FINE_TICK,
    tree::{EntryKind, Gap, Tree, TreeEntry},
};
use crate::checkpoint::{Change, PathState, git_folder};

const MOVED_IN: &str = "it was moved here from a place that is not captured";
pub const REPOSITORY: &str = "it is a repository's own data";
/// Ends the reason of an uncaptured file that may have lost content.
pub const SHRANK: &str = ", and it shrank or was replaced";

/// Whether what is not captured for this reason is data that no tool can make again.
pub fn is_data(reason: &str) -> bool {
    let gaps = [Gap::TooLarge, Gap::Unreadable, Gap::TooManyBytes, Gap::TooManyEntries];
    reason.ends_with("repository's own data") || gaps.iter().any(|gap| gap.to_string() == reason)
}

struct Difference<'a> {
    path: PathBuf,
    before: Option<&'a TreeEntry>,
    after: Option<&'a TreeEntry>,
}

/// `since` is when the earlier tree was taken.
pub fn changes(earlier: &Tree, later: &Tree, since: i64) -> Vec<Change> {
    let mut differences = Vec::new();
    compare(Path::new(""), Some(earlier), Some(later), &mut differences);
    let mut arrivals = Arrivals::new(&differences, since);
    let mut changes = Vec::new();
    for Difference { path, before: old, after: new } in differences {
        let [mut before, mut after] = [old, new].map(|entry| match entry {
            None => PathState::Absent,
            Some(entry) if is_repository(&path, entry) => PathState::NotCaptured { reason: REPOSITORY.into() },
            Some(entry) => entry.state(),
        });
        match (old, new, &mut after) {
            (Some(old), Some(new), PathState::NotCaptured { reason }) => {
                let is_same_file = old.stamp.identity() == new.stamp.identity() && new.stamp.size >= old.stamp.size;
                reason.push_str(if is_same_file { ", and it changed" } else { SHRANK });
            }
            (None, Some(new), PathState::File { .. } | PathState::Symlink { .. } | PathState::Folder { .. })
                if arrivals.includes(&path, new) =>
            {
                before = PathState::NotCaptured { reason: MOVED_IN.into() };
            }
            // This name now leads to another file's content, which an undo must not write through.
            (Some(old), Some(new), _) if new.stamp.has_other_names && old.stamp.inode != new.stamp.inode => {
                let before = std::mem::replace(&mut before, PathState::Absent);
                changes.push(Change { path: path.clone(), before, after: PathState::Absent });
            }
            _ => {}
        }
        changes.push(Change { path, before, after });
    }
    changes
}

fn compare<'a>(folder: &Path, earlier: Option<&'a Tree>, later: Option<&'a Tree>, found: &mut Vec<Difference<'a>>) {
    if earlier == later {
        return;
    }
    let [mut old, mut new] = [earlier, later].map(|tree| tree.map_or(&[][..], |tree| &tree.entries).iter().peekable());
    while let Some(name) = [old.peek(), new.peek()].into_iter().flatten().map(|entry| &entry.name).min() {
        let [before, after] = [&mut old, &mut new].map(|side| side.next_if(|entry| entry.name == *name));
        if before == after {
            continue;
        }
        let path = folder.join(name);
        if before.zip(after).is_none_or(|(before, after)| differs(&path, before, after)) {
            found.push(Difference { path: path.clone(), before, after });
        }
        // A partly restored repository is useless, and the contents of an uncaptured folder are unknown.
        let sides = [before, after].into_iter().flatten();
        if sides.clone().filter(|entry| is_repository(&path, entry)).count() == 1 {
            after.and_then(TreeEntry::folder).into_iter().for_each(|made| find_hooks(&path, made, found));
        } else if !sides.clone().any(|entry| matches!(entry.kind, EntryKind::Uncaptured(gap) if may_be_folder(gap))) {
            compare(&path, before.and_then(TreeEntry::folder), after.and_then(TreeEntry::folder), found);
        }
    }
}

/// A new repository's live hooks will run, so they count as changes although the rest of it does not.
fn find_hooks<'a>(folder: &Path, tree: &'a Tree, found: &mut Vec<Difference<'a>>) {
    for entry in tree.entries.iter() {
        let path = folder.join(&entry.name);
        match entry.folder() {
            Some(inner) => find_hooks(&path, inner, found),
            None if folder.ends_with("hooks") && path.extension().is_none_or(|it| it != "sample") => {
                found.push(Difference { path, before: None, after: Some(entry) });
            }
            None => {}
        }
    }
}

fn may_be_folder(gap: Gap) -> bool {
    matches!(gap, Gap::Generated | Gap::Unreadable | Gap::TooManyEntries)
}

pub fn is_repository(path: &Path, entry: &TreeEntry) -> bool {
    match entry.kind {
        EntryKind::Folder(_) => entry.name == ".git" || git_folder::is_gits_own(path),
        EntryKind::Uncaptured(Gap::Generated) => is_other_history(&entry.name),
        _ => false,
    }
}

fn differs(path: &Path, before: &TreeEntry, after: &TreeEntry) -> bool {
    match (&before.kind, &after.kind) {
        // A path may cross a limit without having been touched.
        (EntryKind::Uncaptured(_), _) | (_, EntryKind::Uncaptured(_)) => {
            before.stamp != after.stamp || before.mode != after.mode
        }
        _ => before.state() != after.state() && !(is_repository(path, before) && is_repository(path, after)),
    }
}

/// Detects paths that a step moved into the workspace. A revert must not delete those as if the step had created them.
struct Arrivals {
    since: i64,
    captured: HashSet<(u64, i64)>,
    uncaptured: HashSet<(u64, i64)>,
    /// The last moved-in path that was not inside another moved-in folder.
    folder: Option<PathBuf>,
}

impl Arrivals {
    fn new(differences: &[Difference], since: i64) -> Self {
        let (mut captured, mut uncaptured) = (HashSet::new(), HashSet::new());
        for (path, entry) in differences.iter().filter_map(|it| Some((&it.path, it.before?))) {
            let is_captured = !matches!(entry.kind, EntryKind::Uncaptured(_)) && !is_repository(path, entry);
            if is_captured { &mut captured } else { &mut uncaptured }.insert(entry.stamp.identity());
        }
        Self { since: since - FINE_TICK, captured, uncaptured, folder: None }
    }

    /// Must be called for a folder before its contents.
    fn includes(&mut self, path: &Path, TreeEntry { stamp, .. }: &TreeEntry) -> bool {
        if self.captured.contains(&stamp.identity()) || stamp.has_other_names {
            return false;
        }
        if self.folder.as_ref().is_some_and(|folder| path.starts_with(folder)) {
            return true;
        }
        // Other systems give a copied or unpacked file the birth time of its original.
        let is_older =
            cfg!(target_os = "linux") && (1..self.since).contains(&stamp.born) && stamp.changed >= self.since;
        let arrived = is_older || self.uncaptured.contains(&stamp.identity());
        if arrived {
            self.folder = Some(path.into());
        }
        arrived
    }
}
