//! The project's own files, outside any conversation.

use std::path::PathBuf;

use harness_protocol::{Fix, FoundPath, InstructionFiles, SkillInfo};

use crate::changes::editor_saves;
use crate::config::{Instructions, skills};
use crate::error::{Error, Result};
use crate::session::Services;
use crate::task::load_instructions;

pub struct ProjectFiles<'a>(pub(super) &'a Services);

impl ProjectFiles<'_> {
    pub fn skills(&self) -> Result<Vec<SkillInfo>> {
        skills::list(&self.0.config())
    }

    pub async fn instructions(&self) -> Result<InstructionFiles> {
        Ok(load_instructions(&self.0.config(), &*self.0.project()?, &self.0.front_end).await?.0.list())
    }

    /// Chooses the instruction files of this workspace, by absolute path. `None` means all that are found.
    pub fn pin_instructions(&self, paths: Option<Vec<PathBuf>>) -> Result<()> {
        if paths.is_some()
            && let Some(stray) = Instructions::load(self.0.config(), paths.clone())?.unfound_pin()
        {
            let text = format!("{} is not an instruction file, so nothing was pinned.", stray.display());
            return Err(Error::new(text).with_fix(Fix::setting("agentFiles.extraPaths")));
        }
        self.0.project()?.choices.update(|choices| choices.pinned_instructions = paths)
    }

    pub async fn find_paths(&self, query: String) -> Result<Vec<FoundPath>> {
        let (config, checkout) = self.0.checkout(None)?;
        checkout.path_search.find(config.check()?.clone(), query).await
    }

    /// Called just before the editor saves a file, and with `is_written` just after.
    pub async fn note_save(&self, path: String, is_written: bool) -> Result<()> {
        let (config, checkout) = self.0.checkout(None)?;
        editor_saves::note_save(checkout.changes.clone(), path, is_written, config.settings.max_file_bytes).await;
        Ok(())
    }
}
