//! The little that is captured, and that a revert may write, inside `.git`: the files that name programs to run.

use std::{ffi::OsStr, path::Path};

const CAPTURED: [&str; 3] = ["config", "config.worktree", "hooks"];
/// Each holds the git folders of submodules or of linked working trees.
const NESTED: [&str; 2] = ["modules", "worktrees"];

/// Whether `folder` holds the data of a repository, a submodule or a linked working tree.
pub(super) fn is_git_folder(folder: &Path) -> bool {
    folder.ends_with(".git") || is_nested(folder) && folder.join("HEAD").is_file()
}

/// Whether `path` lies where the git folders of submodules and linked working trees are.
pub(super) fn is_nested(path: &Path) -> bool {
    inside(path).next().is_some_and(|name| is_among(&NESTED, name))
}

/// Whether a snapshot looks at this entry of a git folder.
pub(super) fn is_looked_at(name: &OsStr) -> bool {
    is_among(&CAPTURED, name) || is_among(&NESTED, name)
}

/// Whether `path` is git's own data, which a revert never writes.
pub(super) fn is_gits_own(path: &Path) -> bool {
    let is_captured = |name| is_among(&CAPTURED, name);
    match is_nested(path) {
        true => !inside(path).any(is_captured),
        false => inside(path).next().is_some_and(|name| !is_captured(name)),
    }
}

fn inside(path: &Path) -> impl Iterator<Item = &OsStr> {
    path.iter().skip_while(|name| !name.eq_ignore_ascii_case(".git")).skip(1)
}

fn is_among(names: &[&str], name: &OsStr) -> bool {
    names.iter().any(|listed| name == *listed)
}
