//! Pairs the files that steps removed with those that they created, and carries later edits back to the old name.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::{
    RevertEntry, RevertOutcome, looks_binary,
    plan::Disk,
    position,
    undo::{FileVersion, undo},
};
use crate::{
    checkpoint::{BlobStore, Change, Hash, PathState},
    diff,
};

/// Past this many pairs, only files of the same name are compared.
const MAX_COMPARISONS: usize = 40_000;
const MAX_COMPARED_BYTES: usize = 4 << 20;

/// Each rename as its old and its new path. The content is the same, or is text with most of its words in common.
pub fn renames<'a>(changes: impl IntoIterator<Item = &'a Change>, store: &BlobStore) -> Vec<(&'a Path, &'a Path)> {
    let mut by_content: BTreeMap<Hash, [BTreeSet<&Path>; 2]> = BTreeMap::new();
    for change in changes {
        let (hash, side) = match (&change.before, &change.after) {
            (PathState::File { hash, .. }, PathState::Absent) => (hash, 0),
            (PathState::Absent, PathState::File { hash, .. }) => (hash, 1),
            _ => continue,
        };
        by_content.entry(*hash).or_default()[side].insert(&change.path);
    }
    by_content.remove(&Hash::of(b""));
    let (mut pairs, mut removed, mut created) = (Vec::new(), Vec::new(), Vec::new());
    for (hash, [left, arrived]) in by_content {
        let (old, new) = (by_ending(&left - &arrived), by_ending(&arrived - &left));
        if old.len() == new.len() {
            pairs.extend(old.into_iter().zip(new));
        } else if new.is_empty() {
            removed.extend(old.into_iter().map(|path| (path, hash)));
        } else if old.is_empty() {
            created.extend(new.into_iter().map(|path| (path, hash)));
        }
        // Otherwise one side has more copies, and nothing tells which of them was moved.
    }
    pairs.extend(similar_pairs(&removed, &created, store));
    pairs
}

/// Equal files that moved with their folder keep the ends of their paths, and so pair up in this order.
fn by_ending(paths: BTreeSet<&Path>) -> Vec<&Path> {
    let mut paths = Vec::from_iter(paths);
    paths.sort_by(|a, b| a.components().rev().cmp(b.components().rev()));
    paths
}

/// The closest pairs are taken first, and each path only once.
fn similar_pairs<'a>(
    removed: &[(&'a Path, Hash)],
    created: &[(&'a Path, Hash)],
    store: &BlobStore,
) -> Vec<(&'a Path, &'a Path)> {
    let compares_all = removed.len() * created.len() <= MAX_COMPARISONS;
    let mut groups: BTreeMap<_, [Vec<_>; 2]> = BTreeMap::new();
    for (side, files) in [removed, created].into_iter().enumerate() {
        for &(path, hash) in files {
            groups.entry(path.file_name().filter(|_| !compares_all)).or_default()[side].push((path, hash));
        }
    }
    let mut scored = Vec::new();
    for sides in groups.values().filter(|[old, new]| (1..=MAX_COMPARISONS).contains(&(old.len() * new.len()))) {
        let text = |hash: &Hash| {
            store.get(hash).ok().filter(|bytes| bytes.len() <= MAX_COMPARED_BYTES && !looks_binary(bytes))
        };
        let texts =
            sides.each_ref().map(|files| Vec::from_iter(files.iter().filter_map(|it| Some((it.0, text(&it.1)?)))));
        let [old, new] = texts.each_ref().map(|files| Vec::from_iter(files.iter().map(|it| (it.0, words(&it.1)))));
        for ((old, old_words), (new, new_words)) in old.iter().flat_map(|old| new.iter().map(move |new| (old, new))) {
            let percent = 100 * old_words.intersection(new_words).count() / old_words.len().max(new_words.len()).max(1);
            if percent >= 50 && old != new {
                scored.push((percent, old.file_name() == new.file_name(), *old, *new));
            }
        }
    }
    scored.sort_unstable();
    let (mut left, mut arrived) = (HashSet::new(), HashSet::new());
    let best_first = scored.into_iter().rev().map(|(.., old, new)| (old, new));
    best_first.filter(|(old, new)| !left.contains(old) && arrived.insert(*new) && left.insert(*old)).collect()
}

/// Files are compared by words, so that a change of indentation or line endings does not hide a rename.
fn words(bytes: &[u8]) -> HashSet<&[u8]> {
    bytes.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// For each new name, the name that the file had before all of its renames.
pub(super) fn origins(renames: &[(&Path, &Path)]) -> BTreeMap<PathBuf, PathBuf> {
    let earlier: HashMap<_, _> = renames.iter().map(|&(old, new)| (new, old)).collect();
    let first_name = |new: &Path| {
        let mut visited = HashSet::new();
        let names = std::iter::successors(Some(new), |name| earlier.get(name).copied());
        names.take_while(|name| visited.insert(*name)).last().unwrap_or(new).to_owned()
    };
    earlier.keys().map(|&new| (new.to_owned(), first_name(new))).collect()
}

/// Where the user has edited a renamed file, merges that edit into the old name, so that the new one can go.
pub(super) fn carry_edits_back(
    entries: &mut [RevertEntry],
    origins: &BTreeMap<PathBuf, PathBuf>,
    disk: &Disk,
    store: &BlobStore,
) {
    for (new, old) in origins {
        let (Some(new), Some(old)) = (position(entries, new), position(entries, old)) else { continue };
        let (renamed, original) = (&entries[new], &entries[old]);
        let comes_back = original.current == PathState::Absent && original.is_change() && !original.is_partial();
        if !comes_back || !matches!(renamed.outcome, RevertOutcome::Conflict { .. }) {
            continue;
        }
        let merge = || {
            let (created, later) =
                renamed.history.split_first().filter(|(first, _)| first.before == PathState::Absent)?;
            let PathState::File { hash, mode } = original.resulting else { return None };
            let found = disk.look_at(&renamed.path).ok().filter(|found| found.state == renamed.current)?;
            let current = FileVersion { state: found.state, bytes: Some(found.bytes) };
            let (edited, _) = undo(later, current, store).ok()?;
            let ours = edited.state.hash().and_then(|hash| edited.bytes.or_else(|| store.get(&hash).ok()))?;
            let theirs = original.merged.clone().or_else(|| store.get(&hash).ok())?;
            let merged = diff::merge(&store.get(&created.after.hash()?).ok()?, &ours, &theirs).ok()?;
            Some((PathState::File { hash: Hash::of(&merged), mode }, merged))
        };
        if let Some((resulting, merged)) = merge() {
            let original = &mut entries[old];
            (original.outcome, original.resulting, original.merged) = (RevertOutcome::Merge, resulting, Some(merged));
            (entries[new].outcome, entries[new].resulting) = (RevertOutcome::Restore, PathState::Absent);
        }
    }
}
