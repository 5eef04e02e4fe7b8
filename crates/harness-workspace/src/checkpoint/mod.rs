//! What a step changed, and the stored contents that can undo it.

mod git_folder;
mod hash;
mod presence;
mod revert;
mod settle;
mod site;
mod snapshot;
mod store;

use std::path::PathBuf;

pub use hash::Hash;
pub use presence::Presence;
pub use revert::{
    Databases, MergeSides, RevertEntry, RevertOutcome, RevertPlan, RevertStep, combine, histories, renames,
};
use serde::{Deserialize, Serialize};
pub use snapshot::moved::{FolderId, LastSeen};
pub use snapshot::{Limits, Named, SnapshotId, Tracker, WorkspaceSnapshot};
pub use store::{BlobStore, Collected, STORE_BUDGET_BYTES};

/// What was at a path at one moment. Modes are Unix permission bits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum PathState {
    Absent,
    File {
        hash: Hash,
        mode: u32,
    },
    Symlink {
        #[serde(with = "any_path")]
        target: PathBuf,
    },
    Folder {
        mode: u32,
    },
    /// Something was there that was not saved. Such a path is never deleted or overwritten by an undo.
    NotCaptured {
        reason: String,
    },
}

impl PathState {
    /// The content that must stay in the store for this state to be restored.
    pub fn hash(&self) -> Option<Hash> {
        match self {
            Self::File { hash, .. } => Some(*hash),
            _ => None,
        }
    }

    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

/// One absolute path, before and after a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub before: PathState,
    pub after: PathState,
}

impl Change {
    /// Whether it says only that a path changed where no snapshot looks.
    fn is_blind(&self) -> bool {
        matches!(self.before, PathState::NotCaptured { .. }) && self.before == self.after
    }

    /// Whether it may have destroyed data of which there is no copy, and which no tool can make again.
    fn loses_uncaptured_data(&self) -> bool {
        let PathState::NotCaptured { reason } = &self.before else { return false };
        let is_still_there = match &self.after {
            PathState::NotCaptured { reason } => !self.is_blind() && !reason.ends_with(snapshot::SHRANK),
            _ => false,
        };
        (snapshot::is_data(reason) || self.is_outside()) && !is_still_there
    }

    /// Whether it says only that a command removed something outside the workspace.
    pub fn is_outside(&self) -> bool {
        matches!(&self.before, PathState::NotCaptured { reason } if reason == snapshot::OUTSIDE)
    }

    /// Whether both of its sides were captured.
    pub fn can_be_undone(&self) -> bool {
        ![&self.before, &self.after].iter().any(|state| matches!(state, PathState::NotCaptured { .. }))
    }

    /// Whether it is only the appearance of a folder such as `__pycache__` or `target`.
    pub fn only_adds_generated_folder(&self) -> bool {
        let is_generated =
            matches!(&self.after, PathState::NotCaptured { reason } if *reason == snapshot::Gap::Generated.to_string());
        is_generated && self.before == PathState::Absent
    }
}

/// Stores a path as a string, or as the system's own units when it is not Unicode.
pub mod any_path {
    use std::{
        ffi::OsString,
        path::{Path, PathBuf},
    };

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Text(String),
            Units(OsString),
        }
        Ok(match Stored::deserialize(deserializer)? {
            Stored::Text(text) => text.into(),
            Stored::Units(units) => units.into(),
        })
    }
}
