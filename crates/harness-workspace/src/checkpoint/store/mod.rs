//! Contents under their hash: a file each when they come alone, and packs when they come in bulk.

mod batch;
mod collect;
mod pack;
mod pin;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::SystemTime,
};

pub(super) use batch::Batch;
pub use collect::{Collected, STORE_BUDGET_BYTES};
use pack::Pack;
pub(super) use pin::Pin;

use super::Hash;
use crate::{Error, private};

const FORMAT_VERSION: &str = "1";
const FORMAT_FILE: &str = "format";

/// Contents stored under their hash. Several processes may share one store.
#[derive(Debug, Clone)]
pub struct BlobStore {
    folder: PathBuf,
    packs: Arc<Mutex<Arc<[Arc<Pack>]>>>,
    /// By this process, since it last collected.
    written_bytes: Arc<AtomicU64>,
}

impl BlobStore {
    /// The folder is made, for the user alone, when the first content is stored.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), packs: Arc::default(), written_bytes: Arc::default() }
    }

    /// Stores `bytes`, replacing a damaged copy. They survive a crash of this process, without waiting for the disk.
    pub fn put(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let hash = Hash::of(bytes);
        let _writing = self.lock(File::lock_shared)?;
        self.write_loose(&hash, bytes).map(|()| hash).map_err(self.cannot_save())
    }

    /// Stores `bytes` and waits until they are on the disk.
    pub(crate) fn put_durably(&self, bytes: &[u8]) -> Result<Hash, Error> {
        let hash = self.put(bytes)?;
        private::open(&self.path(&hash), false).and_then(|file| file.sync_all()).map_err(self.cannot_save())?;
        Ok(hash)
    }

    /// Returns exactly what was stored, or an error.
    pub fn get(&self, hash: &Hash) -> Result<Vec<u8>, Error> {
        self.find(hash).map(|(bytes, _)| bytes)
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// The first sound copy, and the file that holds it.
    fn find(&self, hash: &Hash) -> Result<(Vec<u8>, PathBuf), Error> {
        let in_packs = |packs: Arc<[Arc<Pack>]>| {
            (0..packs.len()).filter_map(move |index| Some((packs[index].read(hash)?, packs[index].path.clone())))
        };
        let loose = std::iter::once_with(|| self.path(hash)).map(|path| (fs::read(&path), path));
        // Another process may have written or rewritten a pack since they were listed.
        let relisted = std::iter::once_with(|| self.list_packs()).flat_map(in_packs);
        let mut failure = Error::LostBlob { hash: *hash, problem: "missing" };
        for (copy, path) in in_packs(self.known_packs()).chain(loose).chain(relisted) {
            match copy {
                Ok(bytes) if Hash::of(&bytes) == *hash => return Ok((bytes, path)),
                Ok(_) => failure = Error::LostBlob { hash: *hash, problem: "damaged" },
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => failure = Error::io("read the saved copy", path.display())(error),
            }
        }
        Err(failure)
    }

    /// Writers share the lock, and collection holds it alone. A store of another version is not written to.
    fn lock(&self, take: fn(&File) -> io::Result<()>) -> Result<File, Error> {
        let file = private::open(&self.folder.join("lock"), true).map_err(self.cannot_save())?;
        take(&file).map_err(self.cannot_save())?;
        let format = self.folder.join(FORMAT_FILE);
        match fs::read_to_string(&format).unwrap_or_default().trim() {
            FORMAT_VERSION => {}
            "" => private::replace_file(&format, FORMAT_VERSION.as_bytes()).map_err(self.cannot_save())?,
            other => {
                return Err(Error::BadRequest(format!(
                    "The checkpoints in {} have format {other}, and this version knows format {FORMAT_VERSION}. \
                     Update Coding Harness.",
                    self.folder.display()
                )));
            }
        }
        Ok(file)
    }

    fn write_loose(&self, hash: &Hash, bytes: &[u8]) -> io::Result<()> {
        let path = self.path(hash);
        if fs::read(&path).is_ok_and(|stored| stored == bytes) {
            return touch(&path);
        }
        self.written_bytes.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        private::replace_file(&path, bytes)
    }

    pub(super) fn cannot_save(&self) -> impl FnOnce(io::Error) -> Error {
        Error::io("save a checkpoint in", self.folder.display())
    }

    fn path(&self, hash: &Hash) -> PathBuf {
        let hex = hash.to_string();
        self.folder.join(&hex[..2]).join(&hex[2..])
    }
}

/// Marks a file of the store as recently used, which keeps it from collection until the log names its content.
fn touch(path: &Path) -> io::Result<()> {
    private::open(path, false)?.set_modified(SystemTime::now())
}

/// The paths in a folder of the store, which may not have been made yet.
fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
