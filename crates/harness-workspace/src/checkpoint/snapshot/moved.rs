//! Recognises a workspace folder that has moved, and rewrites its snapshots for the new path.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    LATEST_FILE, SnapshotId,
    stamp::Stamp,
    status::Folder,
    tree::{EntryKind, Tree, TreeEntry},
};
use crate::{
    Error,
    checkpoint::{BlobStore, Hash},
};

/// Identifies a folder across renames. A field that the system does not report is zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FolderId {
    pub inode: u64,
    /// Nanoseconds since 1970.
    pub born: i64,
}

/// A root as the last snapshot found it.
pub struct LastSeen {
    pub path: PathBuf,
    pub id: FolderId,
    /// The name, size and modification time of each file directly in it.
    pub files: Vec<(PathBuf, u64, i64)>,
}

impl FolderId {
    pub fn of(absolute: &Path) -> Option<Self> {
        let status = Folder::open(Path::new("")).and_then(|top| top.status(absolute.as_os_str()));
        status.ok().map(|status| Self::from_stamp(&status.stamp))
    }

    fn from_stamp(stamp: &Stamp) -> Self {
        Self { inode: stamp.inode, born: stamp.born }
    }

    /// A new folder often gets the inode of one just removed, and on Windows its birth time. It never gets both.
    pub fn is_unique(&self) -> bool {
        self.inode != 0 && self.born != 0
    }
}

impl BlobStore {
    /// The roots of the last snapshot of the tracker whose own state is in `folder`.
    pub fn last_seen_roots(&self, folder: &Path) -> Vec<LastSeen> {
        let latest = fs::read_to_string(folder.join(LATEST_FILE)).ok().and_then(|hash| hash.parse().ok());
        let roots = latest.and_then(|hash| self.entries(hash).ok()).unwrap_or_default();
        let describe = |root: TreeEntry| {
            let inside = root.folder().and_then(|tree| self.entries(tree.hash).ok()).unwrap_or_default();
            let files = inside.into_iter().filter(|entry| matches!(entry.kind, EntryKind::File { .. }));
            let files = files.map(|file| (file.name.into(), file.stamp.size, file.stamp.modified)).collect();
            LastSeen { id: FolderId::from_stamp(&root.stamp), path: root.name.into(), files }
        };
        roots.into_iter().map(describe).collect()
    }

    /// Stores the same snapshot with each root at the path that `relocate` gives it.
    pub fn move_snapshot(&self, id: &SnapshotId, relocate: impl Fn(&mut PathBuf)) -> Result<SnapshotId, Error> {
        let batch = self.batch()?;
        let _whole = self.pin(&id.tree, false).map_err(|_| Error::LostBlob { hash: id.tree, problem: "missing" })?;
        let mut roots = self.entries(id.tree)?;
        for root in &mut roots {
            let mut path = PathBuf::from(&root.name);
            relocate(&mut path);
            root.name = path.into();
        }
        roots.sort_by(|a, b| a.name.cmp(&b.name));
        let tree = Tree::store(roots, &batch)?.hash;
        batch.finish()?;
        self.pin(&tree, true).map_err(self.cannot_save())?;
        Ok(SnapshotId { tree, ..*id })
    }

    /// One folder, without what its subfolders hold.
    fn entries(&self, hash: Hash) -> Result<Vec<TreeEntry>, Error> {
        postcard::from_bytes(&self.get(&hash)?).map_err(|_| Error::LostBlob { hash, problem: "damaged" })
    }
}
