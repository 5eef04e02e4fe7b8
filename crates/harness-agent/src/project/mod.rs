//! What is the same for every checkout of a project: trust, rules, choices and saved chats.

mod accepted;
pub(crate) mod chats;
mod choices;
mod collection;
mod files;
mod held;
mod identity;
mod inferred;
mod location;
mod notes;
mod rules;

use std::path::PathBuf;
use std::sync::Arc;

use harness_workspace::checkpoint::BlobStore;

use self::accepted::renew_accepted;
pub(crate) use self::chats::{Export, read_export};
use self::choices::ChoicesFile;
pub(crate) use self::choices::LastChoices;
pub(crate) use self::collection::collect;
use self::location::{CHOICES_FILE, RULES_FILE, StateFolder};
pub(crate) use self::location::{folder_at, has_state, lost};
pub(crate) use self::notes::Notes;
use crate::config::Config;
use crate::error::{Error, FailureKind, Result};
use crate::home::Home;
use crate::log::{Keys, LOG_FILE, Log, LogFile, saved_in};

pub(crate) struct Project {
    pub state: StateFolder,
    /// The project's own folders.
    pub roots: Vec<PathBuf>,
    pub blobs: Arc<BlobStore>,
    pub choices: ChoicesFile,
    pub user_rules: PathBuf,
    /// The host's own state, which is out of the agent's reach even where a workspace folder contains it.
    pub private: Vec<PathBuf>,
    pub conversations: PathBuf,
    pub saves: bool,
    pub keys: Keys,
    /// `chat.saveFolder`, as the user wrote it.
    save_folder: String,
}

impl Project {
    pub fn open(home: &Home, config: &Config, keys: Keys) -> Result<Self> {
        let (roots, save_folder) = (config.project()?.roots().to_vec(), config.settings.chat_save_folder.clone());
        let state = StateFolder::open(home, &roots)?;
        let (folder, choices) = (&state.path, ChoicesFile(state.path.join(CHOICES_FILE)));
        if !state.moves.is_empty()
            && let Err(error) = renew_accepted(&choices, config)
        {
            tracing::warn!(%error, "what was accepted before a move has to be accepted again");
        }
        let (mut private, mut conversations) = (vec![home.path().to_owned()], folder.join("conversations"));
        if !save_folder.is_empty() {
            let name = format!("coding-harness-{}", folder.file_name().unwrap_or_default().display());
            conversations = config.user_path(&save_folder)?.join(name);
            private.push(conversations.clone());
            choices.update(|choices| choices.save_folders.extend([conversations.clone()]))?;
        }
        Ok(Self {
            blobs: Arc::new(BlobStore::new(folder.join("blobs"))),
            user_rules: folder.join(RULES_FILE),
            saves: config.settings.chat_save_enabled,
            state,
            roots,
            choices,
            private,
            conversations,
            keys,
            save_folder,
        })
    }

    /// Whether opening it under `config` would give the same again.
    pub fn is_current(&self, config: &Config) -> bool {
        config.project().is_ok_and(|project| project.roots() == self.roots)
            && (self.state.is_in_place() || !self.roots[0].exists())
            && self.saves == config.settings.chat_save_enabled
            && self.save_folder == config.settings.chat_save_folder
    }

    /// Where a conversation is to be saved, if at all.
    pub fn log_file(&self, id: &str) -> Option<LogFile> {
        self.saves.then(|| self.log_file_in(self.conversations.join(id)))
    }

    pub fn new_log(&self, file: Option<LogFile>) -> Log {
        Log::new(file, self.blobs.clone(), self.keys.clone())
    }

    pub fn read_log(&self, id: &str) -> Result<Log> {
        Log::read(self.log_file_in(self.saved_folder(id)?), self.blobs.clone(), self.keys.clone())
    }

    fn log_file_in(&self, folder: PathBuf) -> LogFile {
        LogFile::new(folder).after(&self.state.moves, Some(self.blobs.clone()))
    }

    /// What is kept beside a conversation, such as its draft and long outputs. No project and no import can write there.
    pub fn scratch(&self, id: &str) -> PathBuf {
        self.scratch_folders().join(id)
    }

    pub fn scratch_folders(&self) -> PathBuf {
        self.state.path.join("scratch")
    }

    #[expect(clippy::disallowed_methods, reason = "this is the host's own state")]
    pub fn remove_scratch(&self, id: &str) {
        let _ = std::fs::remove_dir_all(self.scratch(id));
    }

    /// The folder of a saved conversation.
    pub fn saved_folder(&self, id: &str) -> Result<PathBuf> {
        let folder = is_conversation_id(id).then(|| self.conversations.join(id));
        let missing = || Error::new(format!("This workspace has no saved conversation `{id}`."));
        folder.filter(|folder| folder.join(LOG_FILE).is_file()).ok_or_else(|| missing().of_kind(FailureKind::NotFound))
    }

    /// Every saved conversation's id and folder, the last written first.
    pub fn saved(&self) -> Vec<(String, PathBuf)> {
        saved_in(&self.conversations)
    }
}

/// An id comes from outside, so it is checked before it names a path.
pub(crate) fn is_conversation_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}
