//! An empty file for each snapshot. While it exists, the store holds everything that the snapshot names.

use std::{fs::File, io, time::SystemTime};

use super::{BlobStore, Hash};
use crate::private;

pub(super) const FOLDER: &str = "pins";

/// A snapshot in use. Its lock tells other processes so, and ends with this one.
#[derive(Debug)]
pub(in crate::checkpoint) struct Pin(File);

impl BlobStore {
    /// Call this while a batch lives. Without `create`, it fails for a snapshot that has been collected.
    pub(in crate::checkpoint) fn pin(&self, snapshot: &Hash, create: bool) -> io::Result<Pin> {
        let file = private::open(&self.folder.join(FOLDER).join(snapshot.to_string()), create)?;
        file.lock_shared()?;
        Ok(Pin(file))
    }
}

impl Drop for Pin {
    /// Changes taken from the snapshot may not have reached a log yet.
    fn drop(&mut self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}
