//! The files that always ask: those that hold secrets, and those that grant power.

use std::path::{Path, PathBuf};

use harness_protocol::{Fix, Notice, Settings};
use harness_workspace::checkpoint::{Change, PathState};
use harness_workspace::git::Repository;
use harness_workspace::git::hooks::Hooks;
use harness_workspace::{Workspace, is_protected_folder, is_secret};

use super::rules::Access;
use crate::config::Pattern;

const POWER_NAMES: &[&str] = &[".cursorrules", ".mcp.json", "mcp.json", "SKILL.md"];

#[derive(Clone)]
pub(crate) struct Guarded {
    workspace: Workspace,
    /// The host's own state, which an opened home folder contains.
    state: Vec<PathBuf>,
    names: Vec<String>,
    patterns: Vec<Pattern>,
    /// Further files with power: loaded instruction files, and the scripts that hooks and servers name.
    pub(super) files: Vec<PathBuf>,
}

impl Guarded {
    pub(super) fn new(workspace: &Workspace, settings: &Settings, state: &[PathBuf]) -> Self {
        Self {
            workspace: workspace.clone(),
            state: state.iter().map(|folder| dunce::canonicalize(folder).unwrap_or_else(|_| folder.clone())).collect(),
            names: settings.agent_file_names.clone(),
            patterns: settings.agent_file_patterns.iter().filter_map(|written| Pattern::new(written).ok()).collect(),
            files: Vec::new(),
        }
    }

    /// Why this access must be asked for, if it must.
    pub fn concern(&self, access: Access, path: &Path) -> Option<String> {
        let shown = || self.workspace.display(path);
        if self.holds_secrets(path) {
            Some(format!("{} may hold secrets.", shown()))
        } else {
            (access == Access::Write && self.grants_power(path, &mut Hooks::new(self.workspace.roots())))
                .then(|| format!("{} decides what the agent, git or the editor may do.", shown()))
        }
    }

    pub fn holds_secrets(&self, path: &Path) -> bool {
        is_secret(path) || self.state.iter().any(|folder| path.starts_with(folder))
    }

    /// What to tell the user when a command made these changes, if any of them grants power.
    pub fn warning_about(&self, changes: &[Change]) -> Option<Notice> {
        let mut hooks = Hooks::new(self.workspace.roots());
        let powerful =
            changes.iter().filter(|change| self.grants_power(&change.path, &mut hooks) && !is_routine(change));
        let names: Vec<_> = powerful.take(8).map(|change| self.workspace.display(&change.path)).collect();
        let text = format!(
            "A command changed {}, which decides what the agent, git or the editor may do. Check it, and revert it if you did not mean that.",
            names.join(", ")
        );
        (!names.is_empty()).then(|| Notice::warning(text).with_fix(Fix::RevertLastTask))
    }

    fn grants_power(&self, path: &Path, hooks: &mut Hooks<'_>) -> bool {
        let inside = self.workspace.roots().iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(path);
        let name = inside.file_name().unwrap_or_default();
        let lower = inside.to_string_lossy().to_lowercase().replace('\\', "/");
        inside.ancestors().any(is_protected_folder)
            || POWER_NAMES
                .iter()
                .copied()
                .chain(self.names.iter().map(String::as_str))
                .any(|known| name.eq_ignore_ascii_case(known))
            || lower.ends_with(".code-workspace")
            || self.patterns.iter().any(|pattern| pattern.matches(inside))
            || self.files.iter().any(|file| file == path)
            || hooks.depend_on(path)
    }
}

/// What `git init` and `git clone` leave behind is no raise in rights, unless it names a program or a folder of hooks.
fn is_routine(Change { path, before, .. }: &Change) -> bool {
    let git = if path.ends_with("config") { path.parent().unwrap_or(path) } else { path };
    if *before == PathState::Absent && git.ends_with(".git") && git.join("config").is_file() {
        return Repository::around(git).is_some_and(|repository| repository.is_inert())
            && std::fs::read_to_string(git.join("config")).is_ok_and(|it| !it.to_lowercase().contains("hookspath"));
    }
    path.is_dir() || path.extension().is_some_and(|it| it == "sample")
}
