//! The record of what one step did to files. Its JSON is a stored format: see `docs/storage.md` before changing it.

use std::path::PathBuf;

use harness_workspace::checkpoint::{Change, SnapshotId};
use serde::{Deserialize, Serialize};

use super::record::{CallRef, Seen};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Changed {
    pub call: Option<CallRef>,
    pub changes: Vec<Change>,
    /// Someone else may have made some of them at the same time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// They are a revert, and not the agent's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_user: bool,
    /// The git branch of each workspace folder that has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<(PathBuf, String)>,
    /// What a file tool wrote, which the model therefore knows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
}

/// The workspace just before a process runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Watch {
    pub call: Option<CallRef>,
    pub snapshot: SnapshotId,
}
