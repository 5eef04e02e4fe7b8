//! Which changes a revert of one file or folder covers. A rename is one change, so naming either side takes both.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use harness_workspace::checkpoint::{Change, Hash, PathState};

pub(super) fn is_at_or_under(named: &str, change: &Change) -> bool {
    change.path.starts_with(named) || change.path.to_string_lossy() == named
}

/// The paths at or under `named`, the other names that their files had or got, and the removed folders of those.
pub(super) fn paths<'a>(named: &str, changes: &[&'a Change]) -> HashSet<&'a Path> {
    let mut other_names = other_names(changes);
    let mut pending: Vec<&Path> = changes.iter().filter(|it| is_at_or_under(named, it)).map(|it| &*it.path).collect();
    let removed: HashSet<&Path> =
        changes.iter().filter(|it| it.after == PathState::Absent).map(|it| &*it.path).collect();
    let mut chosen = HashSet::new();
    while let Some(path) = pending.pop() {
        chosen.insert(path);
        for other in other_names.remove(path).unwrap_or_default() {
            pending.push(other);
            chosen.extend(other.ancestors().filter(|folder| removed.contains(folder)));
        }
    }
    chosen
}

/// A rename is known by the same content leaving one path and arriving at another.
fn other_names<'a>(changes: &[&'a Change]) -> HashMap<&'a Path, Vec<&'a Path>> {
    let mut by_content: HashMap<Hash, [BTreeSet<&Path>; 2]> = HashMap::new();
    for &change in changes {
        let (hash, side) = match (&change.before, &change.after) {
            (PathState::File { hash, .. }, PathState::Absent) => (hash, 0),
            (PathState::Absent, PathState::File { hash, .. }) => (hash, 1),
            _ => continue,
        };
        by_content.entry(*hash).or_default()[side].insert(&change.path);
    }
    by_content.remove(&Hash::of(b""));
    let mut names: HashMap<_, Vec<_>> = HashMap::new();
    for [left, arrived] in by_content.into_values() {
        let (old, new) = (by_ending(&left - &arrived), by_ending(&arrived - &left));
        // With more copies on one side, nothing tells which of them was moved.
        if old.len() == new.len() {
            for (old, new) in old.into_iter().zip(new) {
                names.entry(old).or_default().push(new);
                names.entry(new).or_default().push(old);
            }
        }
    }
    names
}

/// Equal files that moved with their folder keep the ends of their paths, and so pair up in this order.
fn by_ending(paths: BTreeSet<&Path>) -> Vec<&Path> {
    let mut paths = Vec::from_iter(paths);
    paths.sort_by(|a, b| a.components().rev().cmp(b.components().rev()));
    paths
}
