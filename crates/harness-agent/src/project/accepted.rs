//! An accepted hash covers the file's path. After a move, a file that is otherwise the same is accepted at its new path.

use std::path::{Path, PathBuf};

use super::choices::ChoicesFile;
use crate::config::{Config, DeclaredServers, Hook, grant, hooks};
use crate::error::Result;
use crate::jsonc;

/// A file that differs just now, or that only the editor's settings name, is tried again at the next start.
pub(crate) fn renew_accepted(file: &ChoicesFile, config: &Config) -> Result<()> {
    let (workspace, choices) = (config.workspace()?, file.read()?);
    if choices.accepted_at.is_empty() {
        return Ok(());
    }
    let mut granting = DeclaredServers::read(config, workspace).granting;
    granting.extend(choices.accepted_at.keys().filter_map(|path| rules_or_hooks(Path::new(path))));
    for (path, text, scripts) in granting {
        let grant_at = |path: &Path| grant(workspace, path, &text, &scripts, Vec::new());
        let now = grant_at(&path);
        let then = choices.accepted_at.get(&now.absolute_path).map(|earlier| grant_at(Path::new(earlier)).hash);
        if then.is_some() && then.as_ref() == choices.accepted.get(&now.absolute_path) {
            file.accept(&now)?;
        }
    }
    Ok(())
}

/// The path, the text and the scripts of one of the files in a root's `.harness/`.
fn rules_or_hooks(path: &Path) -> Option<(PathBuf, String, Vec<PathBuf>)> {
    let (text, root) = (jsonc::read_text(path).ok()??, path.parent()?.parent()?);
    let hooks = if path.ends_with("hooks.json") { hooks::parse(path, &text, root).ok()? } else { Vec::new() };
    Some((path.to_owned(), text, hooks.iter().flat_map(Hook::scripts).collect()))
}
