//! What a conversation owns beside its log. It is stored where no project and no import can write.

use std::path::PathBuf;

use harness_protocol::Mode;
use harness_workspace::checkpoint::Hash;
use serde::{Deserialize, Serialize};

use super::mode::ModeChoice;
use crate::connection::ModelChoice;
use crate::error::{Error, Result};
use crate::home::write_private;
use crate::log::{TaskRecord, without_keys};
use crate::project::Project;

const FILE: &str = "session.json";

/// Its JSON is a stored format: see `docs/storage.md`.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SessionState {
    pub mode: ModeChoice,
    /// `None` follows the settings.
    pub model: Option<ModelChoice>,
    pub agent: Option<String>,
    /// The agent of the latest task, under which that task goes on after a restart.
    pub task_agent: Option<String>,
    pub draft: String,
    pub queue: Vec<Queued>,
    /// The folders that it works in, unless they are the project's own.
    pub checkout: Option<Vec<PathBuf>>,
    /// A message has been sent, so the conversation is no longer an empty one if its log is missing.
    pub has_log: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Queued {
    pub id: String,
    pub message: TaskRecord,
}

impl SessionState {
    /// A damaged file counts as none, so that the conversation still opens.
    pub fn read(project: &Project, id: &str) -> Option<Self> {
        let bytes = std::fs::read(project.scratch(id).join(FILE)).ok()?;
        serde_json::from_slice(&bytes).inspect_err(|error| tracing::warn!(%error, id, "{FILE} is damaged")).ok()
    }

    /// The images of every saved conversation's queued messages.
    pub fn queued_images(project: &Project) -> Vec<Hash> {
        let folders = std::fs::read_dir(project.scratch_folders()).into_iter().flatten().flatten();
        let states = folders.filter_map(|folder| Self::read(project, folder.file_name().to_str()?));
        states.flat_map(|state| state.queue).flat_map(|queued| queued.message.images).collect()
    }

    /// What holds in every front end. One that does not keep sessions has the rest for its run alone.
    fn with_lasting_part_of(self, other: &Self) -> Self {
        Self { mode: other.mode, checkout: other.checkout.clone(), has_log: other.has_log, ..self }
    }
}

/// The one owner of a conversation's [`SessionState`]. Every change is written through.
#[derive(Clone)]
pub(crate) struct StateKeeper {
    id: String,
    keeps_sessions: bool,
    current: SessionState,
    /// While a flag sets the mode for this run: the mode that stays stored.
    stored_mode: Option<ModeChoice>,
    /// The file is behind, because it is not written yet, saving is off, or the disk was full.
    is_unsaved: bool,
}

impl StateKeeper {
    pub fn new(id: &str, state: SessionState, keeps_sessions: bool) -> Self {
        Self { id: id.to_owned(), keeps_sessions, current: state, stored_mode: None, is_unsaved: true }
    }

    pub fn restored(id: &str, stored: SessionState, keeps_sessions: bool) -> Self {
        let mut this = Self { is_unsaved: false, ..Self::new(id, SessionState::default(), keeps_sessions) };
        this.adopt(stored);
        this
    }

    pub fn get(&self) -> &SessionState {
        &self.current
    }

    pub fn for_fork(&self) -> SessionState {
        let mode = self.stored_mode.unwrap_or(self.current.mode);
        SessionState { mode, draft: String::new(), queue: Vec::new(), ..self.current.clone() }
    }

    /// For a move to another project's state.
    pub fn mark_unsaved(&mut self) {
        self.is_unsaved = true;
    }

    /// It is saved with the next change, so that merely opening a conversation writes nothing.
    pub fn set_model_lazily(&mut self, model: Option<ModelChoice>) {
        self.is_unsaved |= std::mem::replace(&mut self.current.model, model) != self.current.model;
    }

    pub fn has_mode_flag(&self) -> bool {
        self.stored_mode.is_some()
    }

    pub fn set_mode_flag(&mut self, mode: Mode) {
        self.stored_mode.get_or_insert(self.current.mode);
        self.current.mode = self.current.mode.with_flag(mode);
    }

    /// The user's choice replaces a flag's mode for good.
    pub fn choose_mode(&mut self, project: &Project, mode: Option<Mode>) -> Result<()> {
        self.is_unsaved |= self.stored_mode.take().is_some();
        self.update(project, |state| state.mode.choose(mode))
    }

    /// The change takes effect even if it cannot be saved.
    pub fn update(&mut self, project: &Project, change: impl FnOnce(&mut SessionState)) -> Result<()> {
        let before = self.current.clone();
        change(&mut self.current);
        if !before.mode.has_ended_planning() && self.current.mode.has_ended_planning() {
            self.stored_mode.iter_mut().for_each(ModeChoice::end_planning);
        }
        self.is_unsaved |= self.current != before;
        if self.is_unsaved && project.saves {
            self.write(project)?;
            self.is_unsaved = false;
        }
        Ok(())
    }

    /// Takes in what another process has stored.
    pub fn refresh(&mut self, project: &Project) {
        if let Some(stored) = (!self.is_unsaved).then(|| SessionState::read(project, &self.id)).flatten() {
            self.adopt(stored);
        }
    }

    fn adopt(&mut self, mut stored: SessionState) {
        if let Some(kept) = &mut self.stored_mode {
            *kept = std::mem::replace(&mut stored.mode, self.current.mode);
        }
        let current = std::mem::take(&mut self.current);
        self.current = if self.keeps_sessions { stored } else { current.with_lasting_part_of(&stored) };
    }

    fn write(&self, project: &Project) -> Result<()> {
        let mut state = match self.keeps_sessions {
            true => self.current.clone(),
            false => SessionState::read(project, &self.id).unwrap_or_default().with_lasting_part_of(&self.current),
        };
        state.mode = self.stored_mode.unwrap_or(state.mode);
        let path = project.scratch(&self.id).join(FILE);
        let json = serde_json::to_vec(&state).map_err(|error| Error::in_file(&path, None, error))?;
        write_private(&path, &without_keys(json, &project.keys))
    }
}
