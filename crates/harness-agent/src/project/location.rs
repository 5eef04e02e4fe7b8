//! Finds the state that belongs to a workspace's first folder, wherever that folder was before.
//!
//! A state folder keeps its name for good, because other processes may have it open. Its `project.json` says whose it is.

use std::fs::File;
use std::path::{Path, PathBuf};

use harness_workspace::checkpoint::FolderId;

use super::choices::{ChoicesFile, relocate_choices};
use super::identity::{Fit, Identity};
use super::{inferred, rules};
use crate::error::{Error, Result};
use crate::home::{Home, write_private};
use crate::log::Move;

pub(crate) const CHOICES_FILE: &str = "choices.json";
pub(crate) const RULES_FILE: &str = "permissions.json";

/// One project's part of the host's state.
pub(crate) struct StateFolder {
    home: Home,
    root: PathBuf,
    id: FolderId,
    pub path: PathBuf,
    /// The oldest first.
    pub moves: Vec<Move>,
}

impl StateFolder {
    pub fn open(home: &Home, roots: &[PathBuf]) -> Result<Self> {
        let (root, id) = (&roots[0], FolderId::of(&roots[0]).unwrap_or_default());
        let is_current = |(_, known): &(PathBuf, Identity)| {
            known.id == id && known.last_used.is_none() && known.knows(&roots[1..]) && known.fit(root) >= Fit::Same
        };
        let usual = last_at(home, root).find(is_current);
        let (folder, identity) = usual.map_or_else(|| settle(home, roots), Ok)?;
        Ok(Self { home: home.clone(), root: root.clone(), id, path: folder, moves: identity.moves })
    }

    /// Whether the folder that was opened is still at its path.
    pub fn is_in_place(&self) -> bool {
        FolderId::of(&self.root).unwrap_or_default() == self.id
    }

    /// Keeps up with the project's files, which are all that identifies it once its folder has a new inode.
    pub fn remember_files(&self) {
        let _lock = lock(&self.home);
        let is_this = |known: &Identity| known.root == self.root && known.id == self.id && self.is_in_place();
        if let Some(known) = Identity::read(&self.path).filter(is_this) {
            let now = known.clone().seen_at(&self.root);
            if now != known {
                let _ = now.write(&self.path);
            }
        }
    }
}

/// The state of whatever project was last opened at `root`.
pub(crate) fn folder_at(home: &Home, root: &Path) -> PathBuf {
    let name = std::fs::read_to_string(home.path_file(root)).ok().filter(|name| !name.is_empty());
    name.map_or_else(|| home.workspace_folder(root), |name| home.workspaces().join(name))
}

/// Whether more was done with a project than to open it, which leaves only its identity.
pub(crate) fn has_state(folder: &Path) -> bool {
    std::fs::read_dir(folder).into_iter().flatten().count() > usize::from(Identity::is_in(folder))
}

/// The state folders of projects that are no longer where they were, each with that path.
pub(crate) fn lost(home: &Home) -> Vec<(PathBuf, PathBuf)> {
    let known = state_folders(home).filter_map(|folder| Some((Identity::read(&folder)?, folder)));
    known.filter(|(known, _)| known.fit(&known.root) == Fit::No).map(|(known, folder)| (folder, known.root)).collect()
}

/// A project that never moved is found by the first read.
fn last_at<'a>(home: &'a Home, root: &'a Path) -> impl Iterator<Item = (PathBuf, Identity)> + 'a {
    let folders = [home.workspace_folder(root)].into_iter().chain(std::iter::once_with(|| folder_at(home, root)));
    folders.filter_map(move |folder| Identity::read(&folder).filter(|known| known.root == root).map(|it| (folder, it)))
}

fn state_folders(home: &Home) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(home.workspaces()).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Decides whose state a folder gets, and records that. One process does so at a time.
fn settle(home: &Home, roots: &[PathBuf]) -> Result<(PathBuf, Identity)> {
    let (_lock, root) = (lock(home), &roots[0]);
    let (folder, earlier) = find(home, root).unwrap_or_else(|| (unused_folder(home, root), Identity::new(root)));
    let mut identity = earlier.clone();
    let moved = identity.arrive_at(roots);
    if let Some(moved) = &moved {
        rules::relocate(&folder.join(RULES_FILE), moved)?;
        ChoicesFile(folder.join(CHOICES_FILE)).update(|choices| relocate_choices(choices, moved))?;
    }
    let mut saved = identity.write(&folder);
    if folder != folder_at(home, root) {
        let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
        saved = saved.and(write_private(&home.path_file(root), name));
    }
    // On a full or read-only disk the conversations can still be read. But new paths must not be logged as old ones.
    saved.or_else(|error: Error| if moved.is_some() { Err(error) } else { Ok(()) })?;
    Ok((folder, identity))
}

fn find(home: &Home, root: &Path) -> Option<(PathBuf, Identity)> {
    let (mut known, mut unknown, own) = (Vec::new(), Vec::new(), folder_at(home, root));
    for folder in state_folders(home) {
        match Identity::read(&folder).or_else(|| (folder == own).then(|| inferred::at(&folder, root))) {
            Some(identity) => known.push((folder, identity)),
            None => unknown.push(folder),
        }
    }
    if best(&known, root).is_none_or(|(fit, _)| fit == Fit::Likely) {
        let inferred = unknown.into_iter().filter_map(|folder| Some((inferred::anywhere(home, &folder)?, folder)));
        known.extend(inferred.map(|(identity, folder)| (folder, identity)));
    }
    // Written down, so that their logs are read only once, and so that they can be listed as lost.
    for (folder, identity) in known.iter().filter(|(folder, it)| it.last_used.is_some() && !Identity::is_in(folder)) {
        let _ = identity.write(folder);
    }
    best(&known, root).map(|(_, found)| found.clone())
}

fn best<'a>(known: &'a [(PathBuf, Identity)], root: &Path) -> Option<(Fit, &'a (PathBuf, Identity))> {
    let fitting = known.iter().filter_map(|found @ (folder, identity)| {
        let fit = match identity.fit(root) {
            Fit::No | Fit::Likely if identity.is_plain_copy(root, || inferred::written(folder, identity)) => Fit::Shown,
            fit => fit,
        };
        // A copy takes nothing from an original that is still there.
        let is_free = || identity.root == root || identity.fit(&identity.root) < fit && has_state(folder);
        (fit > Fit::No && is_free()).then_some((fit, found))
    });
    fitting.max_by_key(|(fit, (folder, identity))| {
        let last_written = folder.join("conversations").metadata().and_then(|it| it.modified()).ok();
        (*fit, identity.last_used.is_none(), identity.root == root, last_written, folder)
    })
}

fn unused_folder(home: &Home, root: &Path) -> PathBuf {
    let others = (2..).map(|number| home.workspace_folder(&root.join(format!("\0{number}"))));
    [home.workspace_folder(root)].into_iter().chain(others).find(|folder| !folder.exists()).unwrap_or_default()
}

/// Closing the file is not enough: a child that is between fork and exec shares the lock.
struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// `None` where nothing can be written, or the file system has no locks.
#[expect(clippy::disallowed_methods, reason = "this is the host's own state")]
fn lock(home: &Home) -> Option<Lock> {
    let (path, mut options) = (home.paths().join("lock"), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    harness_workspace::private::create_folder(&home.paths()).ok()?;
    let file = options.create(true).truncate(false).write(true).open(path).ok()?;
    file.lock().ok().map(|()| Lock(file))
}
