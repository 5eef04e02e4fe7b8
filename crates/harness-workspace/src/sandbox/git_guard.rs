//! Stops a git command before it starts if it would rewrite files that the sandbox keeps read-only.
//!
//! In a subfolder of a repository, git can write its index and `HEAD` but only part of the working tree. It would
//! move the branch, leave the other files as they were, and report success. So a script stands in for `git` on the
//! `PATH`, where scripts and build tools find it too. It is a courtesy and no barrier: the sandbox is that.

use std::{
    env,
    ffi::OsString,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{blocked::GIT_REFUSAL, places::lies_in};
use crate::{git::hooks::top_of, shell::quote};

#[derive(Debug)]
pub(super) struct GitGuard {
    folder: TempDir,
    /// The `PATH` that leads to it first.
    pub search_path: OsString,
}

impl GitGuard {
    /// `None` if every working tree can be written as a whole, or if there is no git.
    pub fn new(roots: &[PathBuf], writable: &[PathBuf]) -> io::Result<Option<Self>> {
        let tops: Vec<_> = roots.iter().map(|root| top_of(root)).filter(|top| !lies_in(top, writable)).collect();
        let Some(git) = tops.first().and_then(|_| which::which_global("git").ok()) else { return Ok(None) };
        let folder = tempfile::Builder::new().prefix("harness-git-").tempdir()?;
        let file = folder.path().join("git");
        #[expect(clippy::disallowed_methods, reason = "the script is the host's own")]
        fs::write(&file, script(&git, &tops, writable))?;
        fs::set_permissions(&file, PermissionsExt::from_mode(0o500))?;
        let usual = env::var_os("PATH").unwrap_or_default();
        let search_path = env::join_paths([folder.path().to_owned()].into_iter().chain(env::split_paths(&usual)));
        Ok(Some(Self { search_path: search_path.map_err(io::Error::other)?, folder }))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }
}

fn script(git: &Path, tops: &[&Path], writable: &[PathBuf]) -> String {
    let word = |path: &Path| quote(&path.to_string_lossy());
    let outside = |top: &&Path| {
        let inside = writable.iter().filter_map(|place| place.strip_prefix(top).ok());
        let exclusions: String = inside.map(|path| format!(" ':(top,literal,exclude)'{}", word(path))).collect();
        format!("{}) \"$git\" \"$@\" -- :/{exclusions} ;; ", word(top))
    };
    let any = |paths: Vec<String>| paths.join(" | ");
    include_str!("git_guard.sh")
        .replace("@REFUSAL@", &quote(GIT_REFUSAL))
        .replace("@GIT@", &word(git))
        .replace("@TOPS@", &any(tops.iter().map(|top| word(top)).collect()))
        .replace("@WRITABLE@", &any(writable.iter().map(|place| word(place) + "/*").collect()))
        .replace("@OUTSIDE@", &tops.iter().map(outside).collect::<String>())
}
