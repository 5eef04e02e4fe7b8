//! What a conversation owns beside its log. It is stored where no project and no import can write.

use std::path::PathBuf;

use harness_protocol::Mode;
use harness_workspace::checkpoint::Hash;
use serde::{Deserialize, Serialize};

use super::mode::ModeChoice;
use crate::config::ModelChoice;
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

    /// The fields that `self` has changed since `base`, and for the rest those of `theirs`.
    fn merged(&self, base: &Self, theirs: &Self) -> Self {
        fn pick<T: PartialEq + Clone>(ours: &T, base: &T, theirs: &T) -> T {
            if ours == base { theirs.clone() } else { ours.clone() }
        }
        Self {
            mode: pick(&self.mode, &base.mode, &theirs.mode),
            model: pick(&self.model, &base.model, &theirs.model),
            agent: pick(&self.agent, &base.agent, &theirs.agent),
            task_agent: pick(&self.task_agent, &base.task_agent, &theirs.task_agent),
            draft: pick(&self.draft, &base.draft, &theirs.draft),
            queue: pick(&self.queue, &base.queue, &theirs.queue),
            checkout: pick(&self.checkout, &base.checkout, &theirs.checkout),
            has_log: self.has_log || theirs.has_log,
        }
    }

    /// Takes from `other` the fields that hold in every front end.
    fn with_common_fields_of(self, other: &Self) -> Self {
        Self { mode: other.mode, checkout: other.checkout.clone(), has_log: other.has_log, ..self }
    }
}

/// The one owner of a conversation's [`SessionState`]. Each change is written at once, on top of what other processes wrote.
#[derive(Clone)]
pub(crate) struct StateKeeper {
    id: String,
    keeps_sessions: bool,
    is_saving: bool,
    current: SessionState,
    /// The file as it was last read or written. Without a file, the state that the conversation began with.
    base: SessionState,
    /// While a flag sets the mode for this run: the mode that stays stored.
    stored_mode: Option<ModeChoice>,
}

impl StateKeeper {
    pub fn new(id: &str, base: SessionState, keeps_sessions: bool) -> Self {
        let current = if keeps_sessions { base.clone() } else { SessionState::default().with_common_fields_of(&base) };
        Self { id: id.to_owned(), keeps_sessions, is_saving: true, current, base, stored_mode: None }
    }

    pub fn get(&self) -> &SessionState {
        &self.current
    }

    pub fn for_fork(&self) -> SessionState {
        let mode = self.stored_mode.unwrap_or(self.current.mode);
        SessionState { mode, draft: String::new(), queue: Vec::new(), ..self.current.clone() }
    }

    /// It is saved with the next change, so that merely opening a conversation writes nothing.
    pub fn set_model_lazily(&mut self, model: Option<ModelChoice>) {
        self.current.model = model;
    }

    /// Follows `chat.saveEnabled` at once, while the conversation's project does so only at its next task.
    pub fn set_saving(&mut self, is_on: bool) {
        self.is_saving = is_on;
    }

    pub fn has_mode_flag(&self) -> bool {
        self.stored_mode.is_some()
    }

    pub fn set_mode_flag(&mut self, mode: Mode) {
        self.stored_mode.get_or_insert(self.current.mode);
        self.current.mode = self.current.mode.with_flag(mode);
    }

    pub fn choose_mode(&mut self, project: &Project, mode: Option<Mode>) -> Result<()> {
        let file = self.refresh(project);
        self.current.mode.choose(mode);
        // A plan ends in the flag's mode, which still holds for this run alone. Any other choice replaces the flag.
        self.stored_mode.take_if(|_| mode != Some(Mode::Plan));
        self.stored_mode.iter_mut().for_each(|stored| stored.choose(mode));
        self.save(project, file)
    }

    /// The change takes effect even if it cannot be saved.
    pub fn update(&mut self, project: &Project, change: impl FnOnce(&mut SessionState)) -> Result<()> {
        let file = self.refresh(project);
        let had_ended_planning = self.current.mode.has_ended_planning();
        change(&mut self.current);
        if !had_ended_planning && self.current.mode.has_ended_planning() {
            self.stored_mode.iter_mut().for_each(ModeChoice::end_planning);
        }
        self.save(project, file)
    }

    /// Takes in what another process has stored.
    pub fn refresh(&mut self, project: &Project) -> StateFile {
        let Some(theirs) = SessionState::read(project, &self.id) else { return StateFile::Missing };
        let mut merged = self.to_store(project).merged(&self.base, &theirs);
        if let Some(stored) = &mut self.stored_mode {
            *stored = std::mem::replace(&mut merged.mode, self.current.mode);
        }
        let current = std::mem::take(&mut self.current);
        self.current = if self.stores_all(project) { merged } else { current.with_common_fields_of(&merged) };
        self.base = theirs;
        StateFile::Found
    }

    /// Otherwise the model, the agent, the draft and the queue last only as long as this process.
    fn stores_all(&self, project: &Project) -> bool {
        self.keeps_sessions && self.saves(project)
    }

    fn saves(&self, project: &Project) -> bool {
        self.is_saving && project.saves
    }

    fn to_store(&self, project: &Project) -> SessionState {
        let own = if self.stores_all(project) { &self.current } else { &self.base };
        let state = own.clone().with_common_fields_of(&self.current);
        SessionState { mode: self.stored_mode.unwrap_or(state.mode), ..state }
    }

    fn save(&mut self, project: &Project, file: StateFile) -> Result<()> {
        let state = self.to_store(project);
        // With saving off no file is made. One that exists still follows the mode, or a laxer one could come back.
        let is_due = match file {
            StateFile::Found => state != self.base,
            // A conversation that another process has deleted stays deleted.
            StateFile::Missing if state.has_log => self.saves(project) && project.saved_folder(&self.id).is_ok(),
            StateFile::Missing => self.saves(project) && state != self.base,
        };
        if is_due {
            let path = project.scratch(&self.id).join(FILE);
            let json = serde_json::to_vec(&state).map_err(|error| Error::in_file(&path, None, error))?;
            write_private(&path, &without_keys(json, &project.keys))?;
            self.base = state;
        }
        Ok(())
    }
}

pub(crate) enum StateFile {
    Found,
    Missing,
}
