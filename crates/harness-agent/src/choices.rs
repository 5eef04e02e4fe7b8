//! What the user chose for one workspace. It is kept outside the workspace, where a project cannot write it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::{home, jsonc};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    /// The instruction files to send. `None` means all that are found.
    pub pinned_instructions: Option<Vec<PathBuf>>,
}

#[derive(Clone)]
pub(crate) struct ChoicesFile(pub PathBuf);

impl ChoicesFile {
    pub fn read(&self) -> Result<Choices> {
        Ok(jsonc::read(&self.0)?.unwrap_or_default())
    }

    pub fn update(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        let mut choices = self.read()?;
        change(&mut choices);
        let text = serde_json::to_vec_pretty(&choices).map_err(|error| Error::in_file(&self.0, None, error))?;
        home::write_private(&self.0, &text)
    }
}
