//! Where one workspace's conversations and checkpoint contents are kept.

mod mcp;
mod path_search;
pub(crate) mod sandbox;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use harness_workspace::Workspace;
use harness_workspace::checkpoint::{BlobStore, Tracker};

pub(crate) use self::mcp::Servers;
pub(crate) use self::path_search::PathSearch;
use crate::changes::Tracking;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::log::{LOG_FILE, Log};
use crate::project::{self, CHOICES_FILE, ChoicesFile, Project, RULES_FILE};

/// The API keys that this process has used, which must never be written down.
pub(crate) type Keys = Arc<Mutex<Vec<String>>>;

pub(crate) struct Store {
    pub workspace: Workspace,
    pub project: Project,
    pub blobs: Arc<BlobStore>,
    pub tracking: Arc<Tracking>,
    pub choices: ChoicesFile,
    pub user_rules: PathBuf,
    /// The host's own state, which is out of the agent's reach even where a workspace folder contains it.
    pub private: Vec<PathBuf>,
    pub conversations: PathBuf,
    pub saves: bool,
    pub keys: Keys,
    /// This workspace's part of the host's state.
    pub folder: PathBuf,
}

impl Store {
    pub fn new(home: &Home, config: &Config, keys: Keys) -> Result<Self> {
        let workspace = config.workspace()?;
        let project = Project::open(home, workspace.roots())?;
        let (folder, choices) = (project.folder.clone(), ChoicesFile(project.folder.join(CHOICES_FILE)));
        if !project.moves.is_empty()
            && let Err(error) = project::renew_accepted(&choices, config)
        {
            tracing::warn!(%error, "what was accepted before a move has to be accepted again");
        }
        let mut private = vec![home.path().to_owned()];
        let conversations = match config.settings.chat_save_folder.as_str() {
            "" => folder.join("conversations"),
            chosen => {
                let name = format!("coding-harness-{}", folder.file_name().unwrap_or_default().display());
                private.push(config.user_path(chosen)?.join(name));
                private[1].clone()
            }
        };
        let blobs = Arc::new(BlobStore::new(folder.join("blobs")));
        let tracker = Tracker::new(workspace.clone(), blobs.clone(), folder.join("snapshots"), private.clone());
        Ok(Self {
            workspace: workspace.clone(),
            tracking: Arc::new(Tracking::new(tracker, blobs.clone())),
            user_rules: folder.join(RULES_FILE),
            saves: config.settings.chat_save_enabled,
            project,
            choices,
            blobs,
            private,
            conversations,
            keys,
            folder,
        })
    }

    pub fn new_id() -> String {
        format!("{:012x}", fastrand::u64(..1 << 48))
    }

    /// Where a conversation is to be saved, if at all.
    pub fn folder_for(&self, id: &str) -> Option<PathBuf> {
        self.saves.then(|| self.conversations.join(id))
    }

    pub fn log_at(&self, folder: PathBuf) -> Log {
        Log::new(folder).after(&self.project.moves, Some(self.blobs.clone()))
    }

    /// What is kept beside a conversation and is of no use without it, such as long outputs.
    pub fn scratch(&self, id: &str) -> PathBuf {
        self.folder.join("scratch").join(id)
    }

    #[expect(clippy::disallowed_methods, reason = "this is the host's own state")]
    pub fn remove_scratch(&self, id: &str) {
        let _ = std::fs::remove_dir_all(self.scratch(id));
    }

    /// The folder of a saved conversation. The id comes from outside, so it is checked before it names a path.
    pub fn saved_folder(&self, id: &str) -> Result<PathBuf> {
        let folder = id.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| self.conversations.join(id));
        let folder = folder.filter(|folder| folder.join(LOG_FILE).is_file());
        folder.ok_or_else(|| Error::new(format!("This workspace has no saved conversation `{id}`.")))
    }

    /// Every saved conversation's id and folder, the last written first.
    pub fn saved(&self) -> Vec<(String, PathBuf)> {
        saved_in(&self.conversations)
    }
}

pub(crate) fn saved_in(conversations: &Path) -> Vec<(String, PathBuf)> {
    let folders = std::fs::read_dir(conversations).into_iter().flatten().flatten();
    let dated = folders.filter_map(|folder| {
        let log = folder.path().join(LOG_FILE).metadata().ok().filter(|log| log.len() > 0)?;
        Some((log.modified().ok()?, folder.file_name().into_string().ok()?, folder.path()))
    });
    let mut dated: Vec<_> = dated.collect();
    dated.sort_unstable_by(|a, b| b.cmp(a));
    dated.into_iter().map(|(_, id, folder)| (id, folder)).collect()
}
