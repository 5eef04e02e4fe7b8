//! A folder as it is stored. Snapshots share the folders that did not change.
//!
//! The order of fields and variants here and in [`Stamp`] is the store's format.

use std::{
    collections::HashSet,
    ffi::{OsStr, OsString},
    fmt,
    sync::Arc,
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, Trust};
use crate::{
    Error,
    checkpoint::{BlobStore, Hash, PathState, store::Batch},
};

const ALTERED: Hash = Hash([0; 32]);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tree {
    pub hash: Hash,
    /// Sorted by name.
    #[serde(skip)]
    pub entries: Arc<Vec<TreeEntry>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TreeEntry {
    pub name: OsString,
    pub mode: u32,
    pub stamp: Stamp,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum EntryKind {
    File { hash: Hash, trust: Trust },
    Symlink(OsString),
    Folder(Tree),
    Uncaptured(Gap),
}

/// Why a path is not captured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gap {
    TooLarge,
    Generated,
    Special,
    Unreadable,
    TooManyBytes,
    TooManyEntries,
    /// Removed while the snapshot was being taken. Such an entry is never stored.
    Vanished,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooLarge => "it is over the size limit of checkpoints",
            Self::Generated => "it is a dependency, build or tool folder",
            Self::Special => "it is a pipe, socket or device",
            Self::Unreadable | Self::Vanished => "it could not be read",
            Self::TooManyBytes => "the workspace holds more data than checkpoints keep",
            Self::TooManyEntries => "the workspace has more files, or deeper folders, than checkpoints cover",
        })
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Tree {
    pub fn store(entries: Vec<TreeEntry>, batch: &Batch) -> Result<Self, Error> {
        let bytes = postcard::to_stdvec(&entries).map_err(|error| Error::BadRequest(error.to_string()))?;
        let hash = Hash::of(&bytes);
        batch.add(hash, &bytes)?;
        Ok(Self { hash, entries: Arc::new(entries) })
    }

    /// Loads a folder and all below it. A file that fails `is_stored` comes back as vanished, and the
    /// folders above it with a hash that no stored folder has, so that none of them is taken for unchanged.
    pub fn load(
        hash: Hash,
        store: &BlobStore,
        is_stored: &(impl Fn(&TreeEntry) -> bool + Sync),
    ) -> Result<Self, Error> {
        let mut entries = decode(hash, store)?;
        entries.par_iter_mut().try_for_each(|entry| {
            if let EntryKind::Folder(inner) = &mut entry.kind {
                *inner = Self::load(inner.hash, store, is_stored)?;
            } else if !is_stored(entry) {
                entry.kind = EntryKind::Uncaptured(Gap::Vanished);
            }
            Ok::<_, Error>(())
        })?;
        let is_altered = |entry: &TreeEntry| match &entry.kind {
            EntryKind::Folder(inner) => !inner.is_whole(),
            kind => *kind == EntryKind::Uncaptured(Gap::Vanished),
        };
        Ok(Self { hash: if entries.iter().any(is_altered) { ALTERED } else { hash }, entries: Arc::new(entries) })
    }

    /// Whether this is the folder as it was stored.
    pub fn is_whole(&self) -> bool {
        self.hash != ALTERED
    }

    pub fn find(&self, name: &OsStr) -> Option<&TreeEntry> {
        Some(&self.entries[self.entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)).ok()?])
    }
}

impl TreeEntry {
    pub fn folder(&self) -> Option<&Tree> {
        match &self.kind {
            EntryKind::Folder(tree) => Some(tree),
            _ => None,
        }
    }

    pub fn state(&self) -> PathState {
        match &self.kind {
            EntryKind::File { hash, .. } => PathState::File { hash: *hash, mode: self.mode },
            EntryKind::Symlink(target) => PathState::Symlink { target: target.into() },
            EntryKind::Folder(_) => PathState::Folder { mode: self.mode },
            EntryKind::Uncaptured(gap) => PathState::NotCaptured { reason: gap.to_string() },
        }
    }
}

fn decode(hash: Hash, store: &BlobStore) -> Result<Vec<TreeEntry>, Error> {
    postcard::from_bytes(&store.get(&hash)?).map_err(|_| Error::LostBlob { hash, problem: "damaged" })
}

/// Everything that some snapshots name.
#[derive(Default)]
pub struct Reachable {
    folders: HashSet<Hash>,
    files: HashSet<Hash>,
}

impl Reachable {
    pub fn add(&mut self, tree: Hash, store: &BlobStore) -> Result<(), Error> {
        if !self.folders.insert(tree) {
            return Ok(());
        }
        let entries = match decode(tree, store) {
            Err(Error::LostBlob { .. }) => return Ok(()),
            entries => entries?,
        };
        for entry in entries {
            match entry.kind {
                EntryKind::File { hash, .. } => drop(self.files.insert(hash)),
                EntryKind::Folder(inner) => self.add(inner.hash, store)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn into_hashes(mut self) -> HashSet<Hash> {
        self.files.extend(self.folders);
        self.files
    }
}
