//! Refuses an undo that the open folders cover only in part. A log never widens the workspace; only the user does.

use std::collections::BTreeSet;
use std::path::Path;

use harness_workspace::Workspace;
use harness_workspace::shell::quote;

use super::target::UndoScope;
use crate::error::{Error, Result};

const MAX_NAMED_FOLDERS: usize = 10;

pub(super) fn ensure_in_reach(workspace: &Workspace, scope: &UndoScope, in_editor: bool) -> Result<()> {
    let folders = missing_folders(workspace, scope);
    if folders.is_empty() {
        return Ok(());
    }
    let names = folders.iter().take(MAX_NAMED_FOLDERS).map(|folder| folder.to_string_lossy());
    let advice = if in_editor {
        format!("Add {} to the workspace.", names.collect::<Vec<_>>().join(" and "))
    } else {
        let flags: String = names.map(|name| format!(" --dir {}", quote(&name))).collect();
        format!("Add{flags} after --dir {}.", quote(&workspace.roots()[0].to_string_lossy()))
    };
    Err(Error::new(format!("Some of these changes are outside the workspace, so nothing was changed. {advice}")))
}

/// The folders that hold the paths out of reach, none inside another. The log names a root only if it is in git.
fn missing_folders<'a>(workspace: &Workspace, scope: &'a UndoScope) -> Vec<&'a Path> {
    let is_out_of_reach = |path: &&Path| {
        !workspace.roots().iter().any(|root| path.starts_with(root))
            && matches!(workspace.resolve_entry(&path.to_string_lossy()), Err(harness_workspace::Error::Outside { .. }))
    };
    let folder_of = |path: &'a Path| {
        scope.branches.iter().map(|(root, _)| root.as_path()).find(|root| path.starts_with(root)).or(path.parent())
    };
    let paths = scope.changes().map(|change| change.path.as_path());
    let mut folders = Vec::from_iter(paths.filter(is_out_of_reach).filter_map(folder_of).collect::<BTreeSet<_>>());
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}
