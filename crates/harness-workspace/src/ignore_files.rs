//! Which ignore files apply to a walk.
//!
//! The walker opens whatever is named like an ignore file. A pipe would stall it, and a device or a huge file would
//! fill the memory. A cloned repository can hold a link to either.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder, gitignore::GitignoreBuilder};

const MAX_BYTES: u64 = 4 << 20;
const NAMES: &[&str] = &[".gitignore", ".ignore"];

/// A walk over the entries that `keep` picks. A folder below `start` with such a file is left out, and `left_out` is
/// told. If `start` or a folder above it has one, no ignore file applies.
pub fn guarded_walk(
    start: &Path,
    keep: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    left_out: impl Fn(&Path) + Send + Sync + 'static,
) -> WalkBuilder {
    let is_sound = !start.ancestors().any(|folder| has_endless(folder, NAMES));
    let mut walker = WalkBuilder::new(start);
    walker.git_ignore(is_sound).ignore(is_sound).filter_entry(move |entry| {
        if !keep(entry) {
            return false;
        }
        let stalls =
            is_sound && entry.file_type().is_some_and(|kind| kind.is_dir()) && has_endless(entry.path(), NAMES);
        if stalls {
            left_out(entry.path());
        }
        !stalls
    });
    walker
}

/// Chooses the ignore files above `start`. Those above `root`, the project's folder, apply only if the project is part
/// of a repository: a home folder that ignores `*`, with or without git, must not hide it.
pub(crate) fn inherit(walker: &mut WalkBuilder, root: &Path, start: &Path) {
    if start.ancestors().any(|folder| has_endless(folder, NAMES)) {
        return;
    }
    let top = start.ancestors().find(|folder| folder.join(".git").exists());
    if top.is_some_and(|top| !is_hidden_from_above(root, top)) {
        // Requiring git keeps a `.gitignore` above the repository from applying.
        walker.require_git(true);
        return;
    }
    walker.require_git(false).parents(false);
    let between: Vec<_> = start.ancestors().skip(1).take_while(|folder| folder.starts_with(root)).collect();
    for folder in between.into_iter().rev() {
        for name in NAMES {
            // Most folders have no such file.
            let _ = walker.current_dir(folder).add_ignore(folder.join(name));
        }
    }
}

/// `top` is the repository's folder.
fn is_hidden_from_above(root: &Path, top: &Path) -> bool {
    let nearest_verdict = root.ancestors().skip(1).find_map(|folder| {
        let names = if folder.starts_with(top) { NAMES } else { &[".ignore"] };
        let mut rules = GitignoreBuilder::new(folder);
        names.iter().for_each(|name| drop(rules.add(folder.join(name))));
        let rules = rules.build().ok()?;
        let verdict = rules.matched_path_or_any_parents(root, true);
        (!verdict.is_none()).then(|| verdict.is_ignore())
    });
    nearest_verdict.unwrap_or(false)
}

pub(crate) fn has_endless(folder: &Path, names: &[&str]) -> bool {
    let mut files = names.iter().filter_map(|name| folder.join(name).metadata().ok());
    files.any(|file| if file.is_file() { file.len() > MAX_BYTES } else { !file.is_dir() })
}
