//! A repository in which git's reading commands start no program that the project chose.

use std::path::{Path, PathBuf};

use super::require;
use crate::{
    git::{self, Repository},
    shell::disk::BoundedDisk,
};

pub struct InertRepository<'d> {
    pub top: PathBuf,
    cwd: PathBuf,
    disk: &'d BoundedDisk<'d>,
}

impl<'d> InertRepository<'d> {
    /// `scans` says that the command compares the working tree, which refreshes the index and enters submodules.
    pub fn inert(cwd: &Path, scans: bool, disk: &'d BoundedDisk<'d>) -> Option<Self> {
        require(["GIT_DIR", "GIT_WORK_TREE", "GIT_EXTERNAL_DIFF"].iter().all(|name| std::env::var_os(name).is_none()))?;
        // git would take a folder with a `HEAD` for a bare repository, and use the config beside it.
        let top = cwd.ancestors().find(|folder| folder.join(".git").exists() || folder.join("HEAD").is_file())?;
        require(!top.join("HEAD").is_file() && Repository::around(cwd)?.is_inert())?;
        let checkout = Self { top: top.to_owned(), cwd: cwd.to_owned(), disk };
        // git passes over a `.git` that is no repository, and uses one further up.
        let places = checkout.ask(&["rev-parse", "--show-toplevel", "--git-path", "hooks/post-index-change"], "")?;
        let (used, hook) = places.trim_end().split_once('\n')?;
        require(dunce::canonicalize(used).ok()? == top)?;
        if scans {
            require(!cwd.join(hook).exists())?;
            let index = checkout.ask(&["ls-files", "--stage", "--full-name", ":/"], "")?;
            for entry in index.lines().filter(|entry| entry.starts_with("160000")) {
                let submodule = top.join(entry.split_once('\t').filter(|(_, name)| !name.starts_with('"'))?.1);
                if submodule.join(".git").exists() {
                    require(submodule != top)?;
                    Self::inert(&submodule, true, disk)?;
                }
            }
        }
        Some(checkout)
    }

    /// Runs a git command that only reads, and returns all that it printed.
    pub fn ask(&self, arguments: &[&str], input: &str) -> Option<String> {
        git::query(&self.cwd, arguments, input, self.disk.time_left()?)
    }
}
