//! Keeps the store within its budget.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::{Duration, SystemTime},
};

use super::{
    BlobStore, FORMAT_FILE, Hash,
    pack::{self, Pack, PackWriter},
    paths_in, pin, touch,
};
use crate::{Error, checkpoint::snapshot, private};

/// The usual budget of one workspace's store.
pub const STORE_BUDGET_BYTES: u64 = 2 << 30;
/// Anything used this lately may belong to a step that another process has not logged yet.
const IN_USE: Duration = Duration::from_secs(60 * 60);
/// Anything used this lately may belong to a conversation that is not being saved.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);
const DUE_AFTER_BYTES: u64 = STORE_BUDGET_BYTES / 4;
const SMALL_PACK_BYTES: u64 = 1 << 20;

/// What a collection did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Collected {
    pub kept_bytes: u64,
    /// How many contents of the history were given up to meet the budget.
    pub evicted: usize,
}

impl BlobStore {
    /// Whether a day has passed since the last collection, or this process has stored much. It costs one `stat`.
    pub fn is_collection_due(&self) -> bool {
        self.written_bytes.load(Ordering::Relaxed) >= DUE_AFTER_BYTES || age(&self.folder.join(FORMAT_FILE)) >= RECENT
    }

    /// Removes what is no longer needed. Writers, in any process, wait meanwhile.
    ///
    /// These always stay: `keep`, which may also name snapshots by [`SnapshotId::hash`](snapshot::SnapshotId::hash);
    /// the newest snapshot and those that a process holds; and whatever was used in the last hour. Then, as far as
    /// `budget_bytes` allows, `history` stays in its order (newest first), and after it what was used in the last day.
    pub fn collect(&self, keep: &HashSet<Hash>, history: &[Hash], budget_bytes: u64) -> Result<Collected, Error> {
        let _alone = self.lock(File::lock)?;
        self.sweep(keep, history, budget_bytes).map_err(Error::io("clean up the checkpoints in", self.folder.display()))
    }

    /// The size of every content that is stored now.
    pub fn inventory(&self) -> Result<HashMap<Hash, u64>, Error> {
        let _alone = self.lock(File::lock)?;
        let list = || -> io::Result<_> {
            let mut sizes = HashMap::new();
            for pack in self.list_packs().iter() {
                sizes.extend(pack.rows.iter().map(|row| (row.hash, u64::from(row.length))));
            }
            for (hash, path) in self.list_loose()? {
                sizes.insert(hash, path.metadata()?.len());
            }
            Ok(sizes)
        };
        list().map_err(Error::io("list the checkpoints in", self.folder.display()))
    }

    fn sweep(&self, keep: &HashSet<Hash>, history: &[Hash], budget_bytes: u64) -> io::Result<Collected> {
        let (packs, loose) = (self.list_packs(), self.list_loose()?);
        let (mut live, mut recent) = self.mark_snapshots(keep)?;
        live.extend(keep);
        let mut sizes = HashMap::new();
        let mut note = |hash, size, age| {
            sizes.insert(hash, size);
            if age < IN_USE {
                live.insert(hash);
            } else if age < RECENT {
                recent.insert(hash);
            }
        };
        for pack in packs.iter() {
            let age = age(&pack.path);
            pack.rows.iter().for_each(|row| note(row.hash, u64::from(row.length), age));
        }
        for (hash, path) in &loose {
            note(*hash, path.metadata()?.len(), age(path));
        }

        let mut kept_bytes = live.iter().filter_map(|hash| sizes.get(hash)).sum();
        for hash in history.iter().chain(&recent) {
            if let Some(size) = sizes.get(hash)
                && kept_bytes + size <= budget_bytes
                && live.insert(*hash)
            {
                kept_bytes += size;
            }
        }
        let evicted = history.iter().filter(|hash| !live.contains(hash) && sizes.remove(hash).is_some()).count();

        loose.iter().filter(|(hash, _)| !live.contains(hash)).try_for_each(|(_, path)| private::remove(path))?;
        self.repack(&packs, &live)?;
        self.written_bytes.store(0, Ordering::Relaxed);
        touch(&self.folder.join(FORMAT_FILE))?;
        Ok(Collected { kept_bytes, evicted })
    }

    /// Also removes temporary files. With the lock held alone, each is a leftover of a killed process.
    fn list_loose(&self) -> io::Result<Vec<(Hash, PathBuf)>> {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut loose = Vec::new();
        for folder in paths_in(&self.folder).filter(|folder| !folder.ends_with(pin::FOLDER)) {
            for path in paths_in(&folder).filter(|path| !pack::is_pack(path)) {
                match (name(&folder) + &name(&path)).parse() {
                    Ok(hash) => loose.push((hash, path)),
                    Err(_) if name(&path).starts_with(".tmp") => private::remove(&path)?,
                    Err(_) => {}
                }
            }
        }
        Ok(loose)
    }

    /// Unpins the snapshots that may go. Returns the contents of those that stay, and of the recent ones that went.
    fn mark_snapshots(&self, keep: &HashSet<Hash>) -> io::Result<(HashSet<Hash>, HashSet<Hash>)> {
        let pins = paths_in(&self.folder.join(pin::FOLDER));
        let mut pins: Vec<(Duration, Hash, PathBuf)> =
            pins.filter_map(|path| Some((age(&path), path.file_name()?.to_str()?.parse().ok()?, path))).collect();
        pins.sort();
        let (mut live, mut recent) = (snapshot::Reachable::default(), snapshot::Reachable::default());
        for (index, (age, hash, path)) in pins.into_iter().enumerate() {
            let is_held = private::open(&path, false)?.try_lock().is_err();
            // A holder that let go just now has renewed the pin.
            if index == 0 || is_held || self::age(&path) < IN_USE || keep.contains(&hash) {
                live.add(hash, self).map_err(io::Error::other)?;
            } else {
                private::remove(&path)?;
                if age < RECENT {
                    recent.add(hash, self).map_err(io::Error::other)?;
                }
            }
        }
        Ok((live.into_hashes(), recent.into_hashes()))
    }

    /// Rewrites packs that are small or a quarter dead. The new ones are on the disk before the old ones go.
    fn repack(&self, packs: &[Arc<Pack>], live: &HashSet<Hash>) -> io::Result<()> {
        let mut homeless = live.clone();
        let mut stale = Vec::new();
        for pack in packs {
            let rows = pack.rows.iter().filter(|row| homeless.contains(&row.hash));
            let live_bytes: u64 = rows.map(|row| u64::from(row.length)).sum();
            let bytes = pack.path.metadata()?.len();
            if age(&pack.path) < IN_USE || bytes >= SMALL_PACK_BYTES && live_bytes >= bytes / 4 * 3 {
                homeless.retain(|hash| pack.row(hash).is_none());
            } else if pack.rows.iter().any(|row| live.contains(&row.hash)) {
                stale.push(pack);
            } else {
                // Removing these first makes room on a disk that is nearly full.
                private::remove(&pack.path)?;
            }
        }
        let mut writer = PackWriter::new(self);
        for row in stale.iter().flat_map(|pack| &pack.rows).filter(|row| homeless.remove(&row.hash)) {
            match self.get(&row.hash) {
                Ok(bytes) => writer.add(row.hash, &bytes)?,
                Err(Error::LostBlob { .. }) => {}
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        writer.finish()?;
        for path in &writer.finished {
            let file = private::open(path, false)?;
            // Being moved is not being used.
            file.set_modified(SystemTime::now() - RECENT)?;
            file.sync_all()?;
        }
        stale.iter().try_for_each(|pack| private::remove(&pack.path))
    }
}

/// Zero when it cannot be told, so that nothing is removed on a guess.
fn age(path: &Path) -> Duration {
    path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}
