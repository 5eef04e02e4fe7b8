//! The user's instruction files: which are found, which are sent, and which tools they permit.

mod discovery;
mod file;
mod pattern;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{Fix, InstructionFile, InstructionFiles, InstructionState, Notice};
use harness_workspace::{Workspace, is_secret};

pub(crate) use self::file::InstructionSource;
use self::file::{USER_SCOPE, WORKSPACE_SCOPE};
pub(crate) use self::pattern::Pattern;
use super::Config;
use crate::catalog::AllowedTools;
use crate::error::{Error, Result};
use crate::home::Home;

/// The instruction files of one task. It is read anew for each.
#[derive(Clone)]
pub(crate) struct Instructions {
    config: Arc<Config>,
    workspace: Workspace,
    pinned: Option<Vec<PathBuf>>,
    files: Vec<InstructionSource>,
    /// The first `fixed` files go in the system message. The rest were reached later, and travel with the messages.
    fixed: usize,
    /// The folders that have been searched, each with the places of its files in `files`.
    folders: HashMap<PathBuf, std::ops::Range<usize>>,
    warnings: Vec<Notice>,
}

impl Instructions {
    pub fn load(config: Arc<Config>, pinned: Option<Vec<PathBuf>>) -> Result<Self> {
        let workspace = config.check()?.clone();
        let (files, folders, warnings) = Default::default();
        let mut this = Self { config, workspace, pinned, files, fixed: 0, folders, warnings };
        if this.config.settings.agent_files_enabled {
            this.discover()?;
        } else {
            this.pinned = None;
        }
        this.fixed = this.files.len();
        Ok(this)
    }

    fn discover(&mut self) -> Result<()> {
        let (config, workspace) = (self.config.clone(), self.workspace.clone());
        let settings = &config.settings;
        if settings.include_user_agent_file {
            let written = &settings.agent_file_user_path;
            // The state folder is at another place when `HARNESS_HOME` is set.
            let file = match written.strip_prefix("~/.coding-harness/") {
                Some(name) => Home::locate()?.path().join(name),
                None => config.user_path(written)?,
            };
            if file.is_file() {
                self.add(&file, USER_SCOPE, true)?;
            }
        }
        let mut nested = BTreeSet::new();
        for root in workspace.roots() {
            self.add_folder(root)?;
            for pattern in &settings.agent_file_patterns {
                for path in discovery::matching(root, pattern)? {
                    self.add(&path, &self.scope_of(path.parent().unwrap_or(root)), false)?;
                }
            }
            if settings.scan_nested_agent_files {
                nested.extend(discovery::subfolders(root, settings.agent_file_max_depth));
            }
            nested.extend(self.pinned.iter().flatten().flat_map(|pin| discovery::folders_down_to(root, pin)));
        }
        let mut nested = Vec::from_iter(nested);
        nested.sort_by_key(|folder| folder.components().count());
        nested.iter().try_for_each(|folder| self.add_folder(folder))?;
        for written in &settings.extra_agent_files {
            let path = config.user_path(written)?;
            let inside = workspace.roots().iter().any(|root| path.starts_with(root));
            if path.is_file() {
                self.add(&path, if inside { WORKSPACE_SCOPE } else { "explicit file outside the workspace" }, true)?;
            } else {
                let missing = Notice::warning(format!("The instruction file {written} does not exist."));
                self.warnings.push(missing.with_fix(Fix::setting("agentFiles.extraPaths")));
            }
        }
        Ok(())
    }

    /// Searches the folders above `path`, and returns those of their files that are not in the system message.
    pub fn reach(&mut self, path: &Path) -> Result<Vec<InstructionSource>> {
        let root = self.workspace.roots().iter().find(|root| path.starts_with(root));
        let Some(root) = root.filter(|_| self.config.settings.agent_files_enabled) else { return Ok(Vec::new()) };
        let mut reached = Vec::new();
        for folder in discovery::folders_down_to(root, path) {
            self.add_folder(&folder)?;
            let places = self.folders[&folder].clone().filter(|&place| place >= self.fixed);
            reached.extend(places.map(|place| &self.files[place]).filter(|file| file.is_sent()).cloned());
        }
        Ok(reached)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        if !self.folders.contains_key(folder) {
            let (first, scope) = (self.files.len(), self.scope_of(folder));
            for path in discovery::of_folder(folder, &self.config.settings) {
                self.add(&path, &scope, false)?;
            }
            self.folders.insert(folder.to_owned(), first..self.files.len());
        }
        Ok(())
    }

    fn scope_of(&self, folder: &Path) -> String {
        let roots = self.workspace.roots();
        let root = roots.iter().find(|root| folder.starts_with(root)).unwrap_or(&roots[0]);
        let owner = discovery::folders_down_to(root, folder).pop().unwrap_or_else(|| root.clone());
        if owner == roots[0] {
            WORKSPACE_SCOPE.to_owned()
        } else {
            format!("applies to {}/", self.workspace.display(&owner))
        }
    }

    /// A file that the user did not name must really lie in the workspace, or a project could pull in any file.
    fn add(&mut self, path: &Path, scope: &str, named_by_user: bool) -> Result<()> {
        let real = dunce::canonicalize(path).map_err(|error| Error::in_file(path, None, error))?;
        if self.files.iter().any(|file| file.path == path) {
            return Ok(());
        }
        let shown = self.workspace.display(path);
        let escapes = !self.workspace.roots().iter().any(|root| real.starts_with(root));
        let is_extra = |written: &String| self.config.user_path(written).is_ok_and(|extra| extra == real);
        if escapes && !named_by_user && self.config.settings.extra_agent_files.iter().any(is_extra) {
            // It is added later, under the path that the user gave.
            return Ok(());
        }
        if is_secret(&real) || (escapes && !named_by_user) {
            let cause = if is_secret(&real) { "it may hold secrets" } else { "it leads outside the workspace" };
            self.warnings.push(Notice::warning(format!("{shown} was not loaded as instructions: {cause}.")));
            return Ok(());
        }
        let settings = &self.config.settings;
        let mut file = InstructionSource::read(path, shown, scope.to_owned(), settings.agent_file_max_bytes)?;
        let sent = || self.files.iter().filter(|file| file.is_sent());
        if self.pinned.as_ref().is_some_and(|pins| !pins.contains(&file.path)) {
            file.state = InstructionState::NotPinned;
        } else if sent().any(|earlier| earlier.covers(&file)) {
            file.state = InstructionState::Duplicate;
        } else if sent().chain([&file]).map(|file| file.body.len() as u64).sum::<u64>()
            > settings.agent_files_max_total_bytes
        {
            file.state = InstructionState::Skipped;
        }
        self.warnings.extend(file.warning.take());
        let imports = file.imports();
        self.files.push(file);
        imports
            .iter()
            .filter_map(|path| dunce::canonicalize(path).ok())
            .try_for_each(|import| self.add(&import, scope, false))
    }

    /// A pinned file that is not among the instruction files.
    pub fn unfound_pin(&self) -> Option<&PathBuf> {
        self.pinned.iter().flatten().find(|pin| !self.files.iter().any(|file| file.path == **pin))
    }

    /// The intersection of what the files so far declare. A file that was cut or skipped still counts.
    pub fn allowed_tools(&self) -> Result<AllowedTools> {
        if let Some(lost) = self.unfound_pin() {
            let text = format!(
                "The pinned instruction file {} is missing. Restore it, or choose the files again.",
                lost.display()
            );
            return Err(Error::new(text).with_fix(Fix::ChooseInstructions));
        }
        let mut allowed = AllowedTools::default();
        let (fixed, reached) = self.files.split_at(self.fixed);
        narrow_by(fixed, &mut allowed)?;
        if allowed.is_undeclared() {
            allowed.narrow(&self.config.settings.default_tools);
        }
        // A file that is reached later can only take away from what was offered.
        narrow_by(reached, &mut allowed)?;
        Ok(allowed)
    }

    /// Where the files so far really are.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().filter_map(|file| dunce::canonicalize(&file.path).ok()).collect()
    }

    /// The part of the system message that the files make up.
    pub fn render(&self) -> String {
        let sent: Vec<_> =
            self.files[..self.fixed].iter().filter(|file| file.is_sent()).map(InstructionSource::render).collect();
        let pin = if self.pinned.is_some() {
            "The user chose these files, and left any others out on purpose.\n"
        } else {
            ""
        };
        if sent.is_empty() { String::new() } else { format!("# Instructions\n{pin}{}", sent.join("\n")) }
    }

    /// What the user should know about the files so far.
    pub fn notices(&self) -> Vec<Notice> {
        let sent: Vec<_> =
            self.files[..self.fixed].iter().filter(|file| file.is_sent()).map(|file| file.shown.as_str()).collect();
        let loaded = (!sent.is_empty()).then(|| Notice::info(format!("Instructions: {}", sent.join(", "))));
        let losses = self.files.iter().filter_map(|file| {
            let (fate, key) = match file.state {
                InstructionState::Cut => ("was cut short", "agentFiles.maxBytes"),
                InstructionState::Skipped => ("was skipped", "agentFiles.maxTotalBytes"),
                _ => return None,
            };
            let text = format!("{} ({} bytes) {fate}, to stay within `{key}`.", file.shown, file.bytes);
            Some(Notice::warning(text).with_fix(Fix::setting(key)))
        });
        loaded.into_iter().chain(losses).chain(self.warnings.iter().cloned()).collect()
    }

    pub fn list(&self) -> InstructionFiles {
        let files = self.files.iter().map(|file| InstructionFile {
            path: file.shown.clone(),
            absolute_path: file.path.to_string_lossy().into_owned(),
            scope: file.scope.clone(),
            bytes: file.bytes,
            state: file.state,
        });
        InstructionFiles {
            files: files.collect(),
            pinned: self.pinned.is_some(),
            problem: self.allowed_tools().err().map(|error| error.notice),
        }
    }
}

fn narrow_by(files: &[InstructionSource], allowed: &mut AllowedTools) -> Result<()> {
    for file in files.iter().filter(|file| file.state != InstructionState::NotPinned) {
        if let Some(list) = file.tools.as_ref().map_err(Error::clone)? {
            allowed.narrow(list);
        }
    }
    Ok(())
}
