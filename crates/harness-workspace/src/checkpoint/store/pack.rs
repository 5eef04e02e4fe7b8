//! Many contents in one file that never changes: the contents, their sorted index, its length, and a mark.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
};

use tempfile::NamedTempFile;

use super::{BlobStore, Hash, paths_in};
use crate::private;

pub(super) const FOLDER: &str = "packs";
const EXTENSION: &str = "pack";
const MARK: [u8; 8] = *b"HRNPACK1";
const ROW_BYTES: usize = 40;
const FOOTER_BYTES: u64 = 16;
/// Collection rewrites whole packs, so this bounds the spare room that it needs.
const FULL_BYTES: u32 = 64 << 20;
const BUFFER_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub hash: Hash,
    offset: u32,
    pub length: u32,
}

#[derive(Debug)]
pub(super) struct Pack {
    pub path: PathBuf,
    pub rows: Vec<Row>,
}

impl Pack {
    fn open(path: PathBuf) -> io::Result<Self> {
        let mut file = File::open(&path)?;
        let end = file.metadata()?.len().checked_sub(FOOTER_BYTES).ok_or(io::ErrorKind::InvalidData)?;
        let footer = read_at(&mut file, end, FOOTER_BYTES)?;
        let index_bytes = u64::from_le_bytes(std::array::from_fn(|at| footer[at]));
        let start = end.checked_sub(index_bytes).filter(|_| footer.ends_with(&MARK));
        let index = read_at(&mut file, start.ok_or(io::ErrorKind::InvalidData)?, index_bytes)?;
        let rows = index.chunks_exact(ROW_BYTES).map(|row| {
            let number = |start: usize| u32::from_le_bytes(std::array::from_fn(|at| row[start + at]));
            Row { hash: Hash(std::array::from_fn(|at| row[at])), offset: number(32), length: number(36) }
        });
        Ok(Self { path, rows: rows.filter(|row| u64::from(row.offset) + u64::from(row.length) <= end).collect() })
    }

    pub fn row(&self, hash: &Hash) -> Option<&Row> {
        Some(&self.rows[self.rows.binary_search_by(|row| row.hash.cmp(hash)).ok()?])
    }

    /// `None` if the pack does not hold it. The caller checks the content.
    pub fn read(&self, hash: &Hash) -> Option<io::Result<Vec<u8>>> {
        let row = self.row(hash)?;
        Some(File::open(&self.path).and_then(|mut file| read_at(&mut file, row.offset.into(), row.length.into())))
    }
}

fn read_at(file: &mut File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

impl BlobStore {
    pub(super) fn known_packs(&self) -> Arc<[Arc<Pack>]> {
        crate::lock(&self.packs).clone()
    }

    /// The packs that are on disk now. One that cannot be read counts as missing.
    pub(super) fn list_packs(&self) -> Arc<[Arc<Pack>]> {
        let mut known = crate::lock(&self.packs);
        let paths = paths_in(&self.folder.join(FOLDER)).filter(|path| is_pack(path));
        let packs = paths.filter_map(|path| {
            known.iter().find(|pack| pack.path == path).cloned().or_else(|| Pack::open(path).ok().map(Arc::new))
        });
        *known = packs.collect();
        known.clone()
    }
}

pub(super) fn is_pack(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// Writes as many packs as its contents need. What is not finished is removed when it is dropped.
pub(super) struct PackWriter<'a> {
    store: &'a BlobStore,
    open: Option<(BufWriter<NamedTempFile>, PathBuf)>,
    places: BTreeMap<Hash, (u32, u32)>,
    length: u32,
    pub finished: Vec<PathBuf>,
}

impl<'a> PackWriter<'a> {
    pub fn new(store: &'a BlobStore) -> Self {
        Self { store, open: None, places: BTreeMap::new(), length: 0, finished: Vec::new() }
    }

    pub fn add(&mut self, hash: Hash, bytes: &[u8]) -> io::Result<()> {
        if self.places.contains_key(&hash) {
            return Ok(());
        }
        let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
        let (file, _) = match &mut self.open {
            Some(open) => open,
            None => {
                let path = self.store.folder.join(FOLDER).join(format!("{:016x}.{EXTENSION}", fastrand::u64(..)));
                self.open.insert((BufWriter::with_capacity(BUFFER_BYTES, private::sibling_of(&path)?), path))
            }
        };
        file.write_all(bytes)?;
        self.store.written_bytes.fetch_add(length.into(), Ordering::Relaxed);
        self.places.insert(hash, (self.length, length));
        self.length = self.length.saturating_add(length);
        if self.length >= FULL_BYTES { self.finish() } else { Ok(()) }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let Some((mut file, path)) = self.open.take() else { return Ok(()) };
        let places = std::mem::take(&mut self.places);
        self.length = 0;
        for (hash, (offset, length)) in &places {
            file.write_all(&[&hash.0[..], &offset.to_le_bytes(), &length.to_le_bytes()].concat())?;
        }
        file.write_all(&[((places.len() * ROW_BYTES) as u64).to_le_bytes(), MARK].concat())?;
        file.into_inner()?.persist(&path)?;
        self.finished.push(path);
        Ok(())
    }
}
