//! The walker opens whatever is named like an ignore file. A pipe would stall it, and a device or a huge file would
//! fill the memory. A cloned repository can hold a link to either.

use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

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

pub(crate) fn has_endless(folder: &Path, names: &[&str]) -> bool {
    let mut files = names.iter().filter_map(|name| folder.join(name).metadata().ok());
    files.any(|file| if file.is_file() { file.len() > MAX_BYTES } else { !file.is_dir() })
}
