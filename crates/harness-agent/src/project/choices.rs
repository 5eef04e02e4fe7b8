//! What the user chose for one workspace. It is kept outside the workspace, where a project cannot write it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use harness_protocol::{Mode, ProjectGrant};
use serde::{Deserialize, Serialize};

use crate::config::ModelChoice;
use crate::error::{Error, Result};
use crate::log::{Move, relocate_text};
use crate::{home, jsonc};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Choices {
    /// The instruction files to send. `None` means all that are found.
    pub pinned_instructions: Option<Vec<PathBuf>>,
    /// Version 0.1.0 kept these three for the whole workspace. They no longer change, and its conversations go on with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mode_before_plan: Option<Mode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<LastChoices>,
    /// Every `chat.saveFolder` that has been used, since its logs too refer to the checkpoint store.
    pub save_folders: BTreeSet<PathBuf>,
    /// The hash that was accepted for each of the project's power-granting files.
    pub accepted: BTreeMap<String, String>,
    /// For such a file that has moved, the path that its hash was made with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub accepted_at: BTreeMap<String, String>,
}

/// What new conversations begin with.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LastChoices {
    /// Never `plan`.
    pub mode: Option<Mode>,
    pub agent: Option<String>,
    /// What the settings were last changed to while the workspace was open.
    pub model: Option<ModelChoice>,
}

impl Choices {
    pub fn last(&self) -> LastChoices {
        self.last.clone().unwrap_or_else(|| self.of_workspace())
    }

    pub fn last_mut(&mut self) -> &mut LastChoices {
        self.last.insert(self.last())
    }

    /// For a conversation that has no choices of its own.
    pub fn of_workspace(&self) -> LastChoices {
        let mode = if self.mode == Some(Mode::Plan) { self.mode_before_plan } else { self.mode };
        LastChoices { mode: mode.filter(|&mode| mode != Mode::Plan), agent: self.agent.clone(), model: None }
    }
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

pub(crate) fn relocate_choices(choices: &mut Choices, moved: &Move) {
    choices.pinned_instructions.iter_mut().flatten().for_each(|path| moved.apply(path));
    let mut folders = Vec::from_iter(std::mem::take(&mut choices.save_folders));
    folders.iter_mut().for_each(|folder| moved.apply(folder));
    choices.save_folders.extend(folders);
    let mut earlier = std::mem::take(&mut choices.accepted_at);
    for (mut file, hash) in std::mem::take(&mut choices.accepted) {
        let hashed = earlier.remove(&file).unwrap_or_else(|| file.clone());
        relocate_text(&mut file, moved);
        choices.accepted_at.extend((hashed != file).then(|| (file.clone(), hashed)));
        choices.accepted.insert(file, hash);
    }
}
