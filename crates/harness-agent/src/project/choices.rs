//! What the user chose for one workspace. It is kept outside the workspace, where a project cannot write it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use harness_protocol::{Mode, ProjectGrant};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::{home, jsonc};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    /// The instruction files to send. `None` means all that are found.
    pub pinned_instructions: Option<Vec<PathBuf>>,
    pub mode: Option<Mode>,
    /// What `mode` goes back to when a plan is finished.
    pub mode_before_plan: Option<Mode>,
    pub agent: Option<String>,
    /// Every `chat.saveFolder` that has been used, since its logs too refer to the checkpoint store.
    pub save_folders: BTreeSet<PathBuf>,
    /// The hash that was accepted for each of the project's power-granting files.
    pub accepted: BTreeMap<String, String>,
    /// For such a file that has moved, the path that its hash was made with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub accepted_at: BTreeMap<String, String>,
}

#[derive(Clone)]
pub(crate) struct ChoicesFile(pub PathBuf);

impl ChoicesFile {
    pub fn read(&self) -> Result<Choices> {
        Ok(jsonc::read(&self.0)?.unwrap_or_default())
    }

    pub fn accept(&self, grant: &ProjectGrant) -> Result<()> {
        self.update(|choices| {
            choices.accepted_at.remove(&grant.absolute_path);
            choices.accepted.insert(grant.absolute_path.clone(), grant.hash.clone());
        })
    }

    pub fn update(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        let mut choices = self.read()?;
        change(&mut choices);
        let text = serde_json::to_vec_pretty(&choices).map_err(|error| Error::in_file(&self.0, None, error))?;
        home::write_private(&self.0, &text)
    }
}
