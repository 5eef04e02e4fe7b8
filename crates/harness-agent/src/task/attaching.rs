//! The nested instruction files that a task reaches, which travel with its messages.

use std::path::Path;

use harness_protocol::Notice;
use harness_workspace::WorkspacePath;

use super::setup::Task;
use crate::catalog::AllowedTools;
use crate::config::File;
use crate::error::Result;
use crate::log::Attached;
use crate::runtime::lock;

impl Task {
    /// The instruction files above the open and the mentioned files, as far as the model does not have them.
    pub fn nested_instructions(&self, mentioned: &[WorkspacePath]) -> Result<Vec<Attached>> {
        let mut reached = Vec::new();
        for path in self.editor.open_files.iter().map(Path::new).chain(mentioned.iter().map(WorkspacePath::absolute)) {
            reached.extend(self.reach(path)?);
        }
        Ok(self.not_yet_attached(&reached))
    }

    /// The nested instruction files above `path`.
    pub(super) fn reach(&self, path: &Path) -> Result<Vec<File>> {
        lock(&self.instructions).reach(path)
    }

    pub(super) fn allowed_tools(&self) -> Result<AllowedTools> {
        lock(&self.instructions).allowed_tools()
    }

    pub(super) fn not_yet_attached(&self, files: &[File]) -> Vec<Attached> {
        let mut fresh: Vec<Attached> = Vec::new();
        for file in files {
            let hash = file.hash();
            if !self.conversation.state().history.attached.contains(&hash)
                && !fresh.iter().any(|other| other.hash == hash)
            {
                fresh.push(Attached { path: file.shown.clone(), hash, text: file.render(), lasting: false });
            }
        }
        fresh
    }

    pub(super) fn tell_about_instructions(&self, attached: &[Attached]) -> Result<()> {
        let nested = attached.iter().map(|file| Notice::info(format!("Instructions: {}", file.path)));
        self.instruction_notices().into_iter().chain(nested).try_for_each(|notice| self.notify_once(notice))
    }

    /// What the user should know about the instruction files and the skills.
    pub fn instruction_notices(&self) -> Vec<Notice> {
        [lock(&self.instructions).notices(), self.skill_warnings.clone()].concat()
    }
}
