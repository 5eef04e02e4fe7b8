//! Many contents stored at once, from any number of threads.

use std::{
    fs::File,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use super::{
    BlobStore, Hash,
    pack::{Pack, PackWriter},
    touch,
};
use crate::Error;

/// A usual step stores a few contents, and should not leave a pack behind for them.
const MAX_LOOSE: usize = 32;

/// Nothing is collected while a batch lives.
pub(in crate::checkpoint) struct Batch<'a> {
    store: &'a BlobStore,
    packs: Arc<[Arc<Pack>]>,
    added: AtomicUsize,
    writer: Mutex<PackWriter<'a>>,
    discards: bool,
    _writing: File,
}

impl BlobStore {
    pub(in crate::checkpoint) fn batch(&self) -> Result<Batch<'_>, Error> {
        let _writing = self.lock(File::lock_shared)?;
        let writer = Mutex::new(PackWriter::new(self));
        Ok(Batch {
            store: self,
            packs: self.list_packs(),
            added: AtomicUsize::new(0),
            writer,
            discards: false,
            _writing,
        })
    }
}

impl Batch<'_> {
    /// Makes [`add`](Self::add) store nothing.
    pub fn discarding(self) -> Self {
        Self { discards: true, ..self }
    }

    /// Whether the store seems to hold a content of this length, without reading it.
    pub fn holds(&self, hash: &Hash, length: u64) -> bool {
        self.is_packed(hash) || self.store.path(hash).metadata().is_ok_and(|loose| loose.len() == length)
    }

    /// Stores a content that a pinned snapshot will name.
    pub fn add(&self, hash: Hash, bytes: &[u8]) -> Result<(), Error> {
        if self.discards || self.is_packed(&hash) { Ok(()) } else { self.write(hash, bytes) }
    }

    /// Makes sure of a sound and recent copy. `read` is called only if there is none.
    pub fn secure(&self, hash: Hash, read: impl FnOnce() -> Result<Vec<u8>, Error>) -> Result<(), Error> {
        match self.store.find(&hash) {
            Ok((_, holder)) => touch(&holder).map_err(self.store.cannot_save()),
            Err(_) => self.write(hash, &read()?),
        }
    }

    /// Makes all that was added readable.
    pub fn finish(&self) -> Result<(), Error> {
        crate::lock(&self.writer).finish().map_err(self.store.cannot_save())
    }

    fn is_packed(&self, hash: &Hash) -> bool {
        self.packs.iter().any(|pack| pack.row(hash).is_some())
    }

    fn write(&self, hash: Hash, bytes: &[u8]) -> Result<(), Error> {
        if self.added.fetch_add(1, Ordering::Relaxed) < MAX_LOOSE {
            self.store.write_loose(&hash, bytes)
        } else {
            crate::lock(&self.writer).add(hash, bytes)
        }
        .map_err(self.store.cannot_save())
    }
}
