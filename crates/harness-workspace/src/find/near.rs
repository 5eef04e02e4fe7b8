//! Suggestions for a path that does not exist.

use std::{fmt, path::Path};

use super::walk::walker;
use crate::{Error, Workspace, WorkspacePath};

/// A suggestion is a courtesy, so it must not take long in a huge tree.
const MAX_ENTRIES: usize = 20_000;
const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f64 = 0.7;

/// The paths that were most likely meant. They are looked for only when this is displayed, because a caller that is
/// about to create the file should not pay for a walk.
#[derive(Debug)]
pub struct NearMatches {
    workspace: Workspace,
    missing: WorkspacePath,
}

impl Workspace {
    /// The error for a missing `path`, which names its near matches.
    pub fn not_found(&self, path: &WorkspacePath) -> Error {
        let near = Box::new(NearMatches { workspace: self.clone(), missing: path.clone() });
        Error::NotFound { path: path.to_string(), near }
    }
}

impl fmt::Display for NearMatches {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.find()[..] {
            [] => formatter.write_str("List the files to find the right path."),
            near => write!(formatter, "Did you mean {}?", near.join(" or ")),
        }
    }
}

impl NearMatches {
    fn find(&self) -> Vec<String> {
        let Self { workspace, missing } = self;
        let wanted = name(missing.absolute());
        // Siblings are read apart from the walk, which leaves out ignored files and may stop before it gets there.
        let folder = missing.absolute().parent().filter(|_| !missing.is_outside());
        let siblings = folder.into_iter().flat_map(Path::read_dir).flatten().flatten().take(MAX_ENTRIES);
        let others = workspace
            .roots()
            .iter()
            .flat_map(|root| walker(root, root, &[], |_| {}).build().flatten().skip(1).take(MAX_ENTRIES));
        let mut scored: Vec<_> = siblings
            .map(|entry| entry.path())
            .chain(others.map(ignore::DirEntry::into_path))
            .filter_map(|candidate| {
                let by_name = similarity(&wanted, &name(&candidate))?;
                let shown = workspace.display(&candidate);
                Some((2.0 * by_name + strsim::sorensen_dice(&missing.shown, &shown), shown))
            })
            .collect();
        scored.sort_by(|left, right| right.0.total_cmp(&left.0).then_with(|| left.1.cmp(&right.1)));
        scored.dedup();
        scored.into_iter().take(MAX_SUGGESTIONS).map(|(_, shown)| shown).collect()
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
