//! Suggestions for a path that does not exist.

use std::path::Path;

use super::walk::walker;
use crate::{Error, Workspace, WorkspacePath};

/// A suggestion is a courtesy, so it must not take long in a huge tree.
const MAX_ENTRIES: usize = 20_000;
const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f64 = 0.7;

impl Workspace {
    /// The error for a missing `path`, which names the paths that were most likely meant.
    pub fn not_found(&self, path: &WorkspacePath) -> Error {
        let wanted = name(path.absolute());
        let siblings =
            path.absolute().parent().filter(|_| !path.is_outside()).and_then(|folder| folder.read_dir().ok());
        let siblings = siblings.into_iter().flatten().flatten().map(|entry| entry.path()).take(MAX_ENTRIES);
        let others = self.roots().iter().flat_map(|root| walker(root).build().flatten().skip(1).take(MAX_ENTRIES));
        let mut scored: Vec<_> = siblings
            .chain(others.map(ignore::DirEntry::into_path))
            .filter_map(|candidate| {
                let by_name = similarity(&wanted, &name(&candidate))?;
                let shown = self.display(&candidate);
                Some((2.0 * by_name + strsim::sorensen_dice(&path.shown, &shown), shown))
            })
            .collect();
        scored.sort_by(|left, right| right.0.total_cmp(&left.0).then_with(|| left.1.cmp(&right.1)));
        scored.dedup();
        Error::NotFound {
            path: path.to_string(),
            near: scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, shown)| shown).collect(),
        }
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn similarity(wanted: &str, name: &str) -> Option<f64> {
    if wanted != name && Path::new(wanted).file_stem() == Path::new(name).file_stem() {
        return Some(0.8);
    }
    // Most names are ruled out by length, which is far cheaper than the distance.
    let comparable = wanted.len().min(name.len()) as f64 >= MIN_SIMILARITY * wanted.len().max(name.len()) as f64;
    comparable
        .then(|| 1.0 - strsim::osa_distance(wanted, name) as f64 / wanted.len().max(1) as f64)
        .filter(|score| *score >= MIN_SIMILARITY)
}
