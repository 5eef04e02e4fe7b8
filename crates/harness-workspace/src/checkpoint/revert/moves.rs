//! Keeps a moved file where it is when it cannot go back, since undoing half of a move would only delete it.

use std::collections::HashSet;

use super::{Outcome, RevertEntry};
use crate::checkpoint::{BlobStore, Change, Hash, PathState};

/// Returns whether it gave up any change.
pub fn keep_stranded(entries: &mut [RevertEntry], store: &BlobStore) -> bool {
    let content = |state: &PathState| state.hash().and_then(|hash| store.get(&hash).ok());
    let blocked = || entries.iter().flat_map(|entry| content_changes(not_undone(entry)));
    let mut stranded: HashSet<_> = blocked().filter_map(|change| change.before.hash()).collect();
    stranded.remove(&Hash::of(b""));
    let removals = blocked().filter(|change| change.after.hash().is_none());
    let removed: Vec<_> = removals.filter_map(|change| content(&change.before)).collect();
    let removed_lines: HashSet<_> = removed.iter().flat_map(|bytes| lines(bytes)).collect();

    // One step may both move and edit a file. It is then known by most of its lines.
    let is_mostly_removed = |bytes: Vec<u8>| {
        let own = lines(&bytes);
        2 * own.iter().filter(|line| removed_lines.contains(*line)).count() > own.len()
    };
    let received = |change: &Change| {
        change.after.hash().is_some_and(|hash| stranded.contains(&hash))
            || !removed.is_empty()
                && change.before.hash().is_none()
                && content(&change.after).is_some_and(is_mostly_removed)
    };
    let mut any = false;
    for entry in entries.iter_mut().filter(|entry| entry.is_change() && content_changes(&entry.history).any(received)) {
        entry.leave(Outcome::Conflict { reason: "it was moved here from a path that cannot be restored".into() });
        any = true;
    }
    any
}

fn not_undone(entry: &RevertEntry) -> &[Change] {
    let is_blocked = !entry.is_change() && entry.outcome != Outcome::AlreadyReverted;
    if is_blocked { &entry.history } else { &entry.history[..entry.staying] }
}

fn content_changes(history: &[Change]) -> impl Iterator<Item = &Change> {
    history.iter().filter(|change| change.before.hash() != change.after.hash())
}

fn lines(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}
