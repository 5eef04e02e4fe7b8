//! One folder during a scan. It shares the earlier snapshot's entries until one of them turns out to differ.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    stamp::{self, Stamp},
    status::Folder,
    tree::{EntryKind, Gap, Tree, TreeEntry},
};

#[derive(Default)]
pub struct FolderListing {
    pub path: PathBuf,
    /// The index of the listing that holds this folder, and of its entry there.
    pub parent: Option<(usize, usize)>,
    pub earlier: Option<Tree>,
    pub entries: Arc<Vec<TreeEntry>>,
    /// The entries that are files to read. They stand as not captured until then.
    pub unread: Vec<usize>,
    /// The entries that are folders. They keep their earlier kind until each has been scanned or left out.
    pub folders: Vec<usize>,
    /// The size of the files that need no reading.
    pub kept: Bytes,
    pub depth: usize,
    /// The folder's own stamp, taken before it was listed.
    pub stamp: Stamp,
    /// Whether the earlier snapshot has that stamp too.
    pub has_same_stamp: bool,
}

/// The size of some files.
#[derive(Default, Clone, Copy)]
pub struct Bytes {
    pub total: u64,
    /// The part of the total that is in large files, which are seldom source.
    pub large: u64,
}

impl Bytes {
    pub fn of_file(size: u64) -> Self {
        Self { total: size, large: if size > 1 << 20 { size } else { 0 } }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { total: self.total + other.total, large: self.large + other.large }
    }
}

impl FolderListing {
    /// What had this name in the earlier snapshot. It is nearly always at the same index.
    pub fn earlier_entry(&self, index: usize, name: &OsStr) -> Option<&TreeEntry> {
        let earlier = self.earlier.as_ref()?;
        earlier.entries.get(index).filter(|entry| entry.name == name).or_else(|| earlier.find(name))
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name.as_ref())).is_ok()
    }

    /// Sets the entry at `index`, which either has this name already or is the next one.
    pub fn put(&mut self, index: usize, name: &OsStr, mode: u32, stamp: Stamp, kind: EntryKind) {
        match self.entries.get(index) {
            Some(entry) if entry.mode == mode && entry.stamp == stamp && entry.kind == kind => {}
            Some(_) => Arc::make_mut(&mut self.entries)[index] = TreeEntry { name: name.into(), mode, stamp, kind },
            None => Arc::make_mut(&mut self.entries).push(TreeEntry { name: name.into(), mode, stamp, kind }),
        }
    }

    pub fn set_kind(&mut self, index: usize, kind: EntryKind) {
        if self.entries[index].kind != kind {
            Arc::make_mut(&mut self.entries)[index].kind = kind;
        }
    }

    /// Classifies an error about an entry. It counts as removed only if this folder's times changed. Otherwise a parent
    /// was moved, perhaps briefly, and dropping the entry would make it look newly created in the next snapshot.
    pub fn gap_for(&self, error: &io::Error) -> Gap {
        let lost_a_name = || match Folder::open(Path::new("")).and_then(|top| top.status(self.path.as_os_str())) {
            Ok(now) => now.stamp != self.stamp || self.stamp.is_racy(stamp::now()),
            Err(_) => self.depth == 0,
        };
        if error.kind() == io::ErrorKind::NotFound && lost_a_name() { Gap::Vanished } else { Gap::Unreadable }
    }

    /// A new listing for each folder in this one.
    pub fn inner(&self, own_index: usize) -> impl Iterator<Item = Self> {
        self.folders.iter().map(move |&index| {
            let TreeEntry { name, stamp, .. } = &self.entries[index];
            let earlier = self.earlier_entry(index, name);
            Self {
                path: self.path.join(name),
                parent: Some((own_index, index)),
                earlier: earlier.and_then(TreeEntry::folder).cloned(),
                stamp: *stamp,
                has_same_stamp: earlier.is_some_and(|earlier| earlier.stamp == *stamp),
                depth: self.depth + 1,
                ..Self::default()
            }
        })
    }
}
