//! Finds files and folders from a few letters of their path, as fast as someone types them.

use std::sync::Mutex;

use harness_protocol::FoundPath;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::walk::QueryScope;
use crate::{Error, Workspace, lock};

/// Bounds the index for a very large workspace, such as a home folder.
const MAX_PATHS: usize = 500_000;

/// The workspace's paths at one moment.
pub struct PathIndex(Vec<FoundPath>);

impl Workspace {
    pub fn index_paths(&self) -> Result<PathIndex, Error> {
        let (paths, full) = (Mutex::new(Vec::new()), CancellationToken::new());
        let walked = QueryScope::new(self, None, None)?.visit(&full, || {
            |_, entry: ignore::DirEntry| {
                let path = FoundPath {
                    path: self.display(entry.path()),
                    is_folder: entry.file_type().is_some_and(|kind| kind.is_dir()),
                };
                let mut paths = lock(&paths);
                paths.extend((path.path != ".").then_some(path));
                if paths.len() >= MAX_PATHS {
                    full.cancel();
                }
            }
        });
        walked.or_else(|error| if full.is_cancelled() { Ok(()) } else { Err(error) })?;
        Ok(PathIndex(std::mem::take(&mut lock(&paths))))
    }
}

impl PathIndex {
    /// The best matches first. A match in the name beats one in its folders, and a short path beats a long one.
    pub fn best(&self, query: &str, count: usize) -> Vec<FoundPath> {
        let pattern = Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let tools = || (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
        let scored = self.0.par_iter().map_init(tools, |(matcher, buffer), found| {
            let mut score = |text| pattern.score(Utf32Str::new(text, buffer), matcher);
            let whole = score(&found.path)?;
            let name = score(found.path.rsplit('/').next().unwrap_or_default()).unwrap_or(0);
            Some((std::cmp::Reverse(whole + name), found.path.len(), found.path.as_str(), found.is_folder))
        });
        let mut scored: Vec<_> = scored.flatten().collect();
        if scored.len() > count {
            scored.select_nth_unstable(count);
            scored.truncate(count);
        }
        scored.sort_unstable();
        scored.into_iter().map(|(.., path, is_folder)| FoundPath { path: path.to_owned(), is_folder }).collect()
    }
}
