//! Which folders hold dependencies or build output. A folder in which git tracks a file never does.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use cap_std::fs::Metadata;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{git_index, stamp::Stamp};

/// Names that only tools use.
const ALWAYS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox \
    .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .terraform .stack-work .zig-cache \
    .pnpm-store .hg .svn .jj";
/// Names that source folders have too. These count only where a `.gitignore` ignores them.
const WHEN_IGNORED: &str = "build _build .build dist dist-newstyle out output target bin obj vendor deps Pods \
    Carthage DerivedData coverage htmlcov venv .venv .cache .vscode-test zig-out cmake-build-debug cmake-build-release";
/// Files that tools put in the folders that they fill.
const MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
const MAX_RULE_FILE_BYTES: u64 = 256 << 20;

#[derive(Debug, Default)]
pub struct Rules {
    ignores: Parsed<Gitignore>,
    indexes: Parsed<HashSet<Vec<u8>>>,
}

impl Rules {
    pub fn is_so_by_name(&self, folder: &Path) -> bool {
        let Some(name) = folder.file_name().and_then(OsStr::to_str) else { return false };
        let is_among = |names: &str| names.split(' ').any(|listed| listed == name);
        (is_among(ALWAYS) || is_among(WHEN_IGNORED) && self.is_ignored(folder)) && !self.is_tracked(folder)
    }

    pub fn is_so_by_content<'a>(&self, folder: &Path, mut names: impl Iterator<Item = &'a OsStr>) -> bool {
        names.any(|name| MARKERS.iter().any(|marker| name == *marker))
            // A marker must not hide a change to hooks, rules or skills, or to the folder that holds some.
            && !folder.ancestors().take(3).any(crate::is_protected_folder)
            && !crate::protected::holds_protected_folder(folder)
            && !self.is_tracked(folder)
    }

    /// The nearest rule decides, and none beyond the repository's top counts.
    fn is_ignored(&self, folder: &Path) -> bool {
        for above in folder.ancestors().skip(1) {
            let rules = self.ignores.get(above.join(".gitignore"), |bytes| {
                let mut builder = GitignoreBuilder::new(above);
                for line in crate::text::display(bytes).lines() {
                    // Git too passes over a pattern that it cannot read.
                    let _ = builder.add_line(None, line);
                }
                builder.build().unwrap_or_else(|_| Gitignore::empty())
            });
            match rules.as_ref().map(|rules| rules.matched(folder, true)) {
                Some(verdict) if !verdict.is_none() => return verdict.is_ignore(),
                _ if above.join(".git").exists() => break,
                _ => {}
            }
        }
        false
    }

    fn is_tracked(&self, folder: &Path) -> bool {
        let Some(top) = folder.ancestors().skip(1).find(|above| above.join(".git").exists()) else { return false };
        let inside: Vec<_> = folder.iter().skip(top.iter().count()).map(OsStr::as_encoded_bytes).collect();
        let index = crate::git::Repository::around(top).map(|repository| repository.index());
        let tracked = index.and_then(|index| self.indexes.get(index, git_index::folders));
        tracked.is_some_and(|tracked| tracked.contains(&inside.join(&b'/')))
    }
}

/// What was made of some files, kept until they change.
#[derive(Debug)]
struct Parsed<T>(Mutex<HashMap<PathBuf, (Stamp, Arc<T>)>>);

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Parsed<T> {
    fn get(&self, file: PathBuf, parse: impl FnOnce(&[u8]) -> T) -> Option<Arc<T>> {
        let metadata = file.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_RULE_FILE_BYTES)?;
        let stamp = Stamp::of(&Metadata::from_just_metadata(metadata));
        let mut known = crate::lock(&self.0);
        if let Some((_, parsed)) = known.get(&file).filter(|(known, _)| *known == stamp) {
            return Some(parsed.clone());
        }
        let parsed = Arc::new(parse(&fs::read(&file).ok()?));
        known.insert(file, (stamp, parsed.clone()));
        Some(parsed)
    }
}
