//! Where one workspace's conversations and checkpoint contents are kept.

use std::path::PathBuf;
use std::sync::Arc;

use harness_workspace::Workspace;
use harness_workspace::checkpoint::{BlobStore, Tracker};

use super::log::LOG_FILE;
use crate::choices::ChoicesFile;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::tracking::Tracking;

#[derive(Clone)]
pub(crate) struct Store {
    pub workspace: Workspace,
    pub blobs: Arc<BlobStore>,
    pub tracking: Arc<Tracking>,
    pub choices: ChoicesFile,
    pub user_rules: PathBuf,
    /// The host's whole state folder.
    pub home: PathBuf,
    conversations: PathBuf,
}

impl Store {
    pub fn new(home: &Home, workspace: &Workspace) -> Self {
        let folder = home.workspace_folder(&workspace.roots()[0]);
        let blobs = Arc::new(BlobStore::new(folder.join("blobs")));
        let tracker =
            Tracker::new(workspace.clone(), blobs.clone(), folder.join("snapshots"), vec![home.path().to_owned()]);
        Self {
            workspace: workspace.clone(),
            blobs,
            tracking: Arc::new(Tracking::new(tracker)),
            user_rules: folder.join("permissions.json"),
            home: home.path().to_owned(),
            choices: ChoicesFile(folder.join("choices.json")),
            conversations: folder.join("conversations"),
        }
    }

    pub fn new_id() -> String {
        format!("{:012x}", fastrand::u64(..1 << 48))
    }

    pub fn folder(&self, id: &str) -> PathBuf {
        self.conversations.join(id)
    }

    /// The folder of a saved conversation. The id comes from outside, so it is checked before it names a path.
    pub fn saved_folder(&self, id: &str) -> Result<PathBuf> {
        let folder = id.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| self.folder(id));
        let folder = folder.filter(|folder| folder.join(LOG_FILE).is_file());
        folder.ok_or_else(|| Error::new(format!("This workspace has no saved conversation `{id}`.")))
    }

    pub fn latest(&self) -> Option<String> {
        let folders = std::fs::read_dir(&self.conversations).ok()?.flatten();
        let dated = folders.filter_map(|folder| {
            let modified = folder.path().join(LOG_FILE).metadata().ok()?.modified().ok()?;
            Some((modified, folder.file_name().into_string().ok()?))
        });
        dated.max().map(|(_, id)| id)
    }
}
