use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use super::Hash;
use crate::{Error, private};

/// Contents stored under their hash. Several processes may share one store.
#[derive(Debug, Clone)]
pub struct BlobStore {
    folder: PathBuf,
}

impl BlobStore {
    /// The folder is made, for the user alone, when the first content is stored.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Stores `bytes`, replacing a damaged copy. They survive a crash of this process, without waiting for the disk.
    pub fn put(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let hash = Hash::of(bytes);
        if !fs::read(self.path(&hash)).is_ok_and(|stored| stored == bytes) {
            self.write(&hash, bytes, false)?;
        }
        Ok(hash)
    }

    /// Stores `bytes` and waits until they are on the disk.
    pub(crate) fn put_durably(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let hash = Hash::of(bytes);
        self.write(&hash, bytes, true).map(|()| hash)
    }

    /// Returns exactly what was stored, or an error.
    pub fn get(&self, hash: &Hash) -> Result<Vec<u8>, Error> {
        let path = self.path(hash);
        let lost = |problem| Error::LostBlob { hash: *hash, problem };
        match fs::read(&path) {
            Ok(bytes) if Hash::of(&bytes) == *hash => Ok(bytes),
            Ok(_) => Err(lost("damaged")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(lost("missing")),
            Err(error) => Err(Error::io("read the saved copy", path.display())(error)),
        }
    }

    fn write(&self, hash: &Hash, bytes: &[u8], flush: bool) -> Result<(), Error> {
        let path = self.path(hash);
        let attempt = || {
            let mut file = private::sibling_of(&path)?;
            file.write_all(bytes)?;
            let file = file.persist(&path)?;
            if flush { file.sync_all() } else { Ok(()) }
        };
        attempt().map_err(Error::io("save a checkpoint in", self.folder.display()))
    }

    fn path(&self, hash: &Hash) -> PathBuf {
        let hex = hash.to_string();
        self.folder.join(&hex[..2]).join(&hex[2..])
    }
}
