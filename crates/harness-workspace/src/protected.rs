//! The folders whose files decide what the agent, git or the editor may do.

use std::path::Path;

const FOLDERS: &[&[&str]] = &[
    &[".git"],
    &[".harness"],
    &[".vscode"],
    &[".agents"],
    &[".agent"],
    &[".claude"],
    &[".cursor"],
    &[".github", "instructions"],
];

/// Whether `path` is itself such a folder, in any letter case.
pub fn is_protected_folder(path: &Path) -> bool {
    FOLDERS.iter().any(|names| {
        let mut parts = path.iter().rev();
        names.iter().rev().all(|name| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(name)))
    })
}

/// Whether `path` has the name of a protected folder's parent, as `.github` has.
pub(crate) fn holds_protected_folder(path: &Path) -> bool {
    FOLDERS.iter().any(|names| names.len() > 1 && path.ends_with(names[0]))
}
