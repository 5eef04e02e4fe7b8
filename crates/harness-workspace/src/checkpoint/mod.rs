//! What a step changed, and the stored contents that can undo it.

mod hash;
mod settle;
mod store;

use std::path::PathBuf;

pub use hash::Hash;
use serde::{Deserialize, Serialize};
pub use store::BlobStore;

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

/// One absolute path, before and after a step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub before: PathState,
    pub after: PathState,
}

/// Stores a path as a string, or as the system's own units when it is not Unicode.
mod any_path {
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
