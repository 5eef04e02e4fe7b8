//! Asks git about the workspace's repositories, and only again once their folders have changed.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use rayon::prelude::*;

use super::cached::FileCache;
use crate::git::{GitState, Repository};

/// Those nearest to a root come first. Each costs two processes whenever it has changed.
const MAX_REPOSITORIES: usize = 64;

#[derive(Debug, Default)]
pub struct Repositories {
    states: FileCache<Option<GitState>>,
    tracked: FileCache<HashSet<PathBuf>>,
}

impl Repositories {
    /// The state of each repository that one of these folders lies in, by its top folder.
    pub fn states(&self, folders: impl IntoIterator<Item = PathBuf>) -> BTreeMap<PathBuf, GitState> {
        let mut seen = HashSet::new();
        let around = folders.into_iter().filter_map(|folder| Repository::around(&folder));
        let found: Vec<_> = around.filter(|it| seen.insert(it.top().to_owned())).take(MAX_REPOSITORIES).collect();
        let state_of = |repository: &Repository| {
            let state = self.states.get(repository.top(), &repository.state_folders(), || repository.state());
            Some((repository.top().to_owned(), Arc::unwrap_or_clone(state)?))
        };
        found.par_iter().filter_map(state_of).collect()
    }

    pub fn tracks_a_file_in(&self, folder: &Path) -> bool {
        let Some(repository) = folder.parent().and_then(Repository::around) else { return false };
        self.tracked.get(repository.top(), &[repository.index()], || repository.tracked_folders()).contains(folder)
    }
}
