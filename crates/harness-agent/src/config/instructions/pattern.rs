//! One entry of `agentFiles.patterns`. Loading and guarding share it, so no file is loaded without its guard.

use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};

use crate::error::Result;

#[derive(Clone)]
pub(crate) struct Pattern {
    glob: Glob,
    ending: String,
    matcher: OnceLock<GlobMatcher>,
}

impl Pattern {
    pub fn new(written: &str) -> Result<Self, globset::Error> {
        let written = written.trim_start_matches("./");
        let glob = GlobBuilder::new(written).literal_separator(true).case_insensitive(true).build()?;
        let ending = written.rsplit(['*', '?', ']', '}', '\\', '/']).next().unwrap_or_default().to_lowercase();
        Ok(Self { glob, ending, matcher: OnceLock::new() })
    }

    /// Compiling the glob costs more than all the rest, and the usual pattern's plain ending rules out nearly every file.
    pub fn matches(&self, relative: &Path) -> bool {
        relative.to_string_lossy().to_lowercase().ends_with(&self.ending)
            && self.matcher.get_or_init(|| self.glob.compile_matcher()).is_match(relative)
    }
}
