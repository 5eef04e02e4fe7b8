//! The little that the host wants to know from git, without running a program that a repository names.

pub mod hooks;
mod query;
mod state;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

pub(crate) use self::query::query;
pub use self::state::{GitState, Remedy};
use crate::process::{Exit, Launch};

/// About 3,000 files. `git status` checks each, and beyond that it would hold up the first request.
const MAX_INDEX_BYTES: u64 = 300 << 10;
const STATUS_TIMEOUT: Duration = Duration::from_millis(250);

/// The config keys, by section, that name no program which a reading command would run. No keys means all.
const INERT_KEYS: &[(&str, &[&str])] = &[
    (
        "core",
        &[
            "repositoryformatversion",
            "filemode",
            "bare",
            "logallrefupdates",
            "ignorecase",
            "precomposeunicode",
            "symlinks",
            "autocrlf",
            "eol",
            "safecrlf",
            "sparsecheckout",
            "sparsecheckoutcone",
            "hookspath",
            "longpaths",
            "quotepath",
            "untrackedcache",
            "editor",
            "excludesfile",
        ],
    ),
    ("remote", &["url", "pushurl", "fetch", "push", "tagopt", "gh-resolved", "prune"]),
    ("submodule", &["url", "active", "branch"]),
    ("extensions", &["objectformat"]),
    ("lfs", &["repositoryformatversion", "access", "locksverify"]),
    ("commit", &["gpgsign", "template"]),
    ("branch", &[]),
    ("user", &[]),
    ("pull", &[]),
    ("push", &[]),
    ("init", &[]),
    ("gui", &[]),
    ("gc", &[]),
    ("color", &[]),
    ("rerere", &[]),
    ("maintenance", &[]),
];

/// The repository that a folder lies in.
pub struct Repository {
    top: PathBuf,
    /// Holds `HEAD` and the index of this working tree.
    own: PathBuf,
    /// Holds the config, which linked working trees share.
    common: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        let pointer = |file: PathBuf| read(&file).map(|text| text.trim_start_matches("gitdir:").trim().to_owned());
        let own = top.join(pointer(top.join(".git")).unwrap_or_else(|| ".git".to_owned()));
        let common = pointer(own.join("commondir")).map_or_else(|| own.clone(), |common| own.join(common));
        Some(Self { top: top.to_owned(), own, common })
    }

    /// The branch that is checked out, or `None` when `HEAD` is detached.
    pub fn branch(&self) -> Option<String> {
        // Every edit asks this, so git is started only if the refs are not plain files.
        let head = match self.common.join("reftable").exists() {
            true => query(&self.top, &["symbolic-ref", "--quiet", "HEAD"], "", state::TIMEOUT)?,
            false => read(&self.own.join("HEAD"))?.strip_prefix("ref: ")?.to_owned(),
        };
        Some(head.trim().strip_prefix("refs/heads/")?.to_owned())
    }

    /// The top folder of the working tree.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Git replaces a file by renaming its lock, so any change of state moves the time of one of these folders.
    pub(crate) fn state_folders(&self) -> Vec<PathBuf> {
        let shared = ["", "refs", "logs/refs", "reftable"].map(|name| self.common.join(name));
        [self.own.clone(), self.own.join("reftable")].into_iter().chain(shared).collect()
    }

    /// Every folder that holds a tracked file.
    pub(crate) fn tracked_folders(&self) -> HashSet<PathBuf> {
        let mut folders = HashSet::new();
        for file in query(&self.top, &["ls-files"], "", state::TIMEOUT).unwrap_or_default().lines() {
            // Git puts quotes around a path with odd characters.
            let above = Path::new(file.trim_start_matches('"')).ancestors().skip(1);
            above.take_while(|folder| folders.insert(self.top.join(folder))).for_each(drop);
        }
        folders
    }

    pub(crate) fn index(&self) -> PathBuf {
        self.own.join("index")
    }

    /// Whether the repository's own config is known to name no program for `status`, `diff` or `log` to run.
    pub fn is_inert(&self) -> bool {
        read(&self.common.join("config")).is_some_and(|config| names_no_program(&config))
    }

    /// `git status --short`, or `None` if asking would be slow or unsafe.
    pub async fn changes(&self, folder: &Path, budget_bytes: usize) -> Option<String> {
        let index_bytes = self.index().metadata().map_or(0, |index| index.len());
        if index_bytes > MAX_INDEX_BYTES || !self.is_inert() {
            return None;
        }
        let arguments =
            ["--no-optional-locks", "-c", "core.quotePath=false", "status", "--short", "--ignore-submodules=all", "."];
        let git = Launch::program("git", arguments, folder).separate_stderr().budget(budget_bytes).spawn().ok()?;
        let finished = git.run(Some(STATUS_TIMEOUT), &CancellationToken::new(), &mut |_| {}).await;
        (finished.exit == Exit::Code(0)).then_some(finished.output)
    }
}

fn read(file: &Path) -> Option<String> {
    file.is_file().then(|| fs::read_to_string(file).ok())?
}

/// Understands only the plain form that git itself writes, and distrusts any other.
fn names_no_program(config: &str) -> bool {
    let mut inert_keys = None;
    config.lines().map(str::trim).all(|line| {
        if line.is_empty() || line.starts_with(['#', ';']) {
            return true;
        }
        if line.ends_with('\\') || line.contains('\r') {
            return false;
        }
        if let Some(header) = line.strip_prefix('[') {
            let section = header.split([' ', ']', '.']).next().unwrap_or_default().to_ascii_lowercase();
            inert_keys = INERT_KEYS.iter().find(|(name, _)| *name == section).map(|(_, keys)| *keys);
            // A key may follow the header on its line.
            return header.find(']') == Some(header.len().saturating_sub(1));
        }
        let key = line.split(['=', ' ', '\t']).next().unwrap_or_default().to_ascii_lowercase();
        inert_keys.is_some_and(|keys| keys.is_empty() || keys.contains(&key.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::names_no_program;

    #[test]
    fn only_known_keys_are_inert() {
        let cloned = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = x\n[branch \"main\"]\n\tmerge = y\n";
        assert!(names_no_program(cloned));
        for added in [
            "[core]\n\tfsmonitor = x",
            "[CORE]\n\tFsMonitor=x",
            "[core] fsmonitor = x",
            "[core] fsmonitor = x ]",
            "[filter \"a\"]\n\tclean = x",
            "[include]\n\tpath = x",
            "[core]\n\teol = a\\\n[user]\n\tfsmonitor = x",
            "[remote \"o\"]\n\tpromisor = true",
        ] {
            assert!(!names_no_program(&format!("{cloned}{added}\n")), "{added}");
        }
    }
}
