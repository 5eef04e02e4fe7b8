//! The changes between two trees.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    stamp::FINE_TICK,
    tree::{Entry, Gap, Kind, Tree},
};
use crate::checkpoint::{Change, PathState};

const MOVED_IN: &str = "it was moved here from a place that is not captured";
const REPOSITORY: &str = "it is a git repository's own data";

struct Difference<'a> {
    path: PathBuf,
    before: Option<&'a Entry>,
    after: Option<&'a Entry>,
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
            Some(entry) if is_repository(entry) => PathState::NotCaptured { reason: REPOSITORY.into() },
            Some(entry) => entry.state(),
        });
        match (old, new, &mut after) {
            (Some(_), _, PathState::NotCaptured { reason }) => reason.push_str(", and it changed"),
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
        if before.zip(after).is_none_or(|(before, after)| differs(before, after)) {
            found.push(Difference { path: path.clone(), before, after });
        }
        // Half of a repository is worth nothing, and nothing is known of the inside of what was not captured.
        let sides = [before, after].into_iter().flatten();
        let is_opaque = sides.clone().any(|entry| matches!(entry.kind, Kind::Uncaptured(gap) if may_be_folder(gap)))
            || sides.filter(|entry| is_repository(entry)).count() == 1;
        if !is_opaque {
            compare(&path, before.and_then(Entry::folder), after.and_then(Entry::folder), found);
        }
    }
}

fn may_be_folder(gap: Gap) -> bool {
    matches!(gap, Gap::Generated | Gap::Unreadable | Gap::TooManyEntries)
}

fn is_repository(entry: &Entry) -> bool {
    entry.name == ".git" && entry.folder().is_some()
}

fn differs(before: &Entry, after: &Entry) -> bool {
    match (&before.kind, &after.kind) {
        // A path may cross a limit without having been touched.
        (Kind::Uncaptured(_), _) | (_, Kind::Uncaptured(_)) => before.stamp != after.stamp || before.mode != after.mode,
        _ => before.state() != after.state() && !(is_repository(before) && is_repository(after)),
    }
}

/// Tells what a step moved in from what it made. Deleting the former would not put it back where it came from.
struct Arrivals {
    since: i64,
    captured: HashSet<(u64, i64)>,
    uncaptured: HashSet<(u64, i64)>,
    /// The last arrival that was not itself inside one.
    folder: Option<PathBuf>,
}

impl Arrivals {
    fn new(differences: &[Difference], since: i64) -> Self {
        let (mut captured, mut uncaptured) = (HashSet::new(), HashSet::new());
        for entry in differences.iter().filter_map(|difference| difference.before) {
            let is_captured = !matches!(entry.kind, Kind::Uncaptured(_)) && !is_repository(entry);
            if is_captured { &mut captured } else { &mut uncaptured }.insert(entry.stamp.identity());
        }
        Self { since: since - FINE_TICK, captured, uncaptured, folder: None }
    }

    /// Ask about a folder before what it holds.
    fn includes(&mut self, path: &Path, Entry { stamp, .. }: &Entry) -> bool {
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
