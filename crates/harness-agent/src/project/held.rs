//! What is kept for the logs that cannot be read, so that they do not hold up collection.
//!
//! Such a log may need anything that was stored when it was last written, but nothing that came later. So all that the
//! store has when the log is first found unreadable is set aside, and the rest is collected as usual.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use harness_workspace::checkpoint::Hash;
use serde::{Deserialize, Serialize};

use super::Project;
use crate::error::{Error, Result};
use crate::home::write_private;

const FILE: &str = "held.json";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct HeldContents {
    /// The length and the time that each log had before the contents were listed.
    logs: BTreeMap<String, (u64, SystemTime)>,
    pub contents: Vec<Hash>,
    pub bytes: u64,
}

impl HeldContents {
    pub fn for_logs(unreadable: Vec<PathBuf>, project: &Project) -> Result<Self> {
        let mut logs = BTreeMap::new();
        for log in unreadable {
            let stamp = log.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
            logs.insert(log.display().to_string(), stamp.map_err(|error| Error::in_file(&log, None, error))?);
        }
        if logs.is_empty() {
            return Ok(Self::default());
        }
        let file = project.state.path.join(FILE);
        let earlier = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        let covers_all = |held: &Self| logs.iter().all(|(log, stamp)| held.logs.get(log) == Some(stamp));
        if let Some(held) = earlier.filter(covers_all) {
            return Ok(held);
        }
        tracing::warn!(logs = ?logs.keys(), "the checkpoints so far are kept for logs that cannot be read");
        let sizes = project.blobs.inventory()?;
        let held = Self { logs, bytes: sizes.values().sum(), contents: sizes.into_keys().collect() };
        write_private(&file, &serde_json::to_vec(&held).map_err(|error| Error::in_file(&file, None, error))?)?;
        Ok(held)
    }
}
