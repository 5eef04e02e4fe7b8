//! Turns a policy into the real paths that every mechanism works with.

use std::{
    env,
    ffi::OsStr,
    fs::{self, DirBuilder},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use super::{SandboxPolicy, Unavailable, git_guard::GitGuard, sockets};
use crate::{git::hooks, home_folder::HomeFolder};

/// Every path exists and has no link in it. No path lies in another of the same list.
#[derive(Debug, Default)]
pub(super) struct Places {
    pub writable: Vec<PathBuf>,
    /// The parts of writable places from which git runs programs.
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub sockets: Vec<PathBuf>,
    /// Folders that must not be renamed, or the next command would find something else at one of these paths.
    /// A folder comes before those in it.
    pub pinned: Vec<PathBuf>,
    pub git_guard: Option<GitGuard>,
}

impl Places {
    pub fn of(policy: &SandboxPolicy) -> Result<Self, Unavailable> {
        let home = policy.home.as_deref().map(HomeFolder);
        let roots = required(&policy.roots, |_| Ok(()))?;
        let mut hidden = required(&policy.hidden, |path| match path.exists() {
            true => Ok(()),
            false => DirBuilder::new().recursive(true).mode(0o700).create(path),
        })?;
        hidden.extend(existing(home.iter().flat_map(HomeFolder::credentials)));
        let hidden = outermost(hidden);
        for root in &roots {
            if let Some(hidden) = hidden.iter().find(|hidden| root.starts_with(hidden)) {
                return Err(Unavailable::HiddenRoot { root: root.clone(), hidden: hidden.clone() });
            }
        }

        let mut read_only = Vec::new();
        let mut writable = existing([env::temp_dir(), "/tmp".into(), "/dev/shm".into()]);
        for git in roots.iter().filter_map(|root| git_folder(root)) {
            // In a root, a change to the config is seen and can be undone, and everyday commands make them.
            let names: &[&str] = if lies_in(&git, &roots) { &["hooks"] } else { &["hooks", "config"] };
            for folder in hooks::module_folders(&git).iter().chain([&git]) {
                read_only.extend(names.iter().map(|name| folder.join(name)).filter(|path| is_real(path)));
            }
            writable.push(git);
        }
        writable.extend(roots.iter().cloned());
        // Where commands can write already, they could have left a link to anywhere.
        let is_wanted = |path: &Path| !lies_in(path, &writable);
        let mut more = home.as_ref().map(|home| home.caches(is_wanted)).unwrap_or_default();
        more.extend(policy.writable.iter().filter(|path| is_wanted(path)).cloned());
        writable.extend(existing(more));

        read_only.extend(unwatched_hooks(&roots, &writable));
        let git_guard = GitGuard::new(&roots, &writable).map_err(|error| Unavailable::Setup(error.into()))?;
        read_only.extend(existing(git_guard.iter().map(|guard| guard.folder().to_owned())));

        let mut sockets = existing(sockets::known(policy.home.as_deref()));
        for paths in [&mut writable, &mut read_only, &mut sockets] {
            paths.retain(|path| !lies_in(path, &hidden));
        }
        let guarded = hidden.iter().chain(&read_only).filter_map(|path| path.parent());
        let roots = existing(policy.roots.iter().cloned());
        let mut pinned: Vec<_> =
            guarded.chain(roots.iter().map(PathBuf::as_path)).flat_map(Path::ancestors).map(PathBuf::from).collect();
        let writable = outermost(writable);
        pinned.retain(|path| lies_in(path, &writable) && !writable.contains(path));
        pinned.sort();
        pinned.dedup();
        Ok(Self { writable, read_only: outermost(read_only), hidden, sockets: outermost(sockets), pinned, git_guard })
    }

    /// The `PATH` for commands, if it is not the host's own.
    pub fn search_path(&self) -> Option<&OsStr> {
        self.git_guard.as_ref().map(|guard| &*guard.search_path)
    }

    /// Whether the sandbox refuses nothing at `path`.
    pub fn leave_alone(&self, path: &Path) -> bool {
        let real = path.ancestors().filter(|_| path.is_absolute()).find_map(|path| path.canonicalize().ok());
        let guarded = [&self.read_only, &self.hidden, &self.sockets];
        real.is_some_and(|real| lies_in(&real, &self.writable) && !guarded.iter().any(|paths| lies_in(&real, paths)))
    }
}

/// The hooks and config files that a command could change without a snapshot seeing it. Those among the workspace's
/// own files stay writable, or a checkout that changes one would stop half way.
fn unwatched_hooks(roots: &[PathBuf], writable: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for top in roots.iter().map(|root| hooks::top_of(root)).filter(|top| top.join(".git").exists()) {
        let places = hooks::HookPlaces::of(top);
        let stays_writable = |path: &Path| match lies_in(path, &places.git_folders) {
            true => lies_in(path, roots) && (path.ends_with("config") || path.ends_with("config.worktree")),
            false => lies_in(path, roots) || path.starts_with(top),
        };
        let all = places.hook_folders.iter().chain(&places.files).filter(|path| {
            lies_in(path, writable) && !stays_writable(path) && !writable.iter().any(|place| place.starts_with(path))
        });
        found.extend(existing(all.cloned()));
    }
    found
}

pub(super) fn lies_in(path: &Path, places: &[PathBuf]) -> bool {
    places.iter().any(|place| path.starts_with(place))
}

fn required(paths: &[PathBuf], prepare: impl Fn(&Path) -> io::Result<()>) -> Result<Vec<PathBuf>, Unavailable> {
    let resolve = |path: &PathBuf| {
        prepare(path)
            .and_then(|()| path.canonicalize())
            .map_err(|source| Unavailable::Path { path: path.clone(), source })
    };
    paths.iter().map(resolve).collect()
}

/// Most of the paths are missing, so a single system call rules each out first.
fn existing(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    paths.into_iter().filter(|path| path.exists()).filter_map(|path| path.canonicalize().ok()).collect()
}

fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}

fn is_real(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink())
}

/// The git folder that a commit in `root` writes to. A command can rewrite a `.git` file, so its target is accepted
/// only if it is a worktree that points back, or a submodule of the enclosing repository.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let is_git = |folder: &PathBuf| folder.join("HEAD").is_file();
    let top = root.ancestors().find(|folder| is_real(&folder.join(".git")))?;
    let entry = top.join(".git");
    if entry.is_dir() {
        return Some(entry).filter(is_git);
    }
    let follow = |file: &Path| {
        let text = file.is_file().then(|| fs::read_to_string(file).ok())??;
        file.parent()?.join(text.trim_start_matches("gitdir:").trim()).canonicalize().ok()
    };
    let own = follow(&entry)?;
    let worktrees = own.parent()?;
    if worktrees.ends_with("worktrees") && follow(&own.join("gitdir")) == Some(entry) {
        return worktrees.parent().map(PathBuf::from).filter(is_git);
    }
    let is_submodule = own.strip_prefix(git_folder(top.parent()?)?).ok()?.iter().any(|part| part == "modules");
    is_submodule.then_some(own).filter(is_git)
}
