//! Lists the roots breadth first, so that a cap leaves out what is deepest. It reads no file and follows no link.

use std::{collections::VecDeque, ffi::OsString, fs, io, path::PathBuf};

use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata},
};
use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::{
    Limits, generated,
    stamp::{Rereads, Stamp},
    tree::{Entry, Gap, Kind, Tree},
};
use crate::{Error, checkpoint::CAPTURED_IN_GIT, write};

/// The cap is checked between rounds, so that it falls on the same folders however the threads run.
const FOLDERS_PER_ROUND: usize = 256;
const MAX_DEPTH: usize = 128;

pub struct Walk<'a> {
    pub roots: &'a [PathBuf],
    pub exclude: Vec<PathBuf>,
    pub limits: Limits,
    pub generated: &'a generated::Rules,
    pub rereads: Rereads,
    /// When the earlier snapshot was started, if this tracker took it.
    pub earlier_started: Option<i64>,
    pub cancel: &'a CancellationToken,
}

/// One folder. Its files and folders stand as not captured until they have been read.
#[derive(Default)]
pub struct Listing {
    pub path: PathBuf,
    /// The index of the listing that holds this folder, and of its entry there.
    pub parent: Option<(usize, usize)>,
    pub earlier: Option<Tree>,
    pub entries: Vec<Entry>,
    /// The entries that are files to read.
    pub unread: Vec<usize>,
    folders: Vec<usize>,
    depth: usize,
    /// The folder's own stamp, if it is the same as in the earlier snapshot.
    same_stamp: Option<Stamp>,
}

impl Walk<'_> {
    /// The first listing holds the roots, and each other comes after its parent.
    pub fn run(&self, earlier: Option<Tree>) -> Result<Vec<Listing>, Error> {
        let mut top = Listing { earlier, ..Listing::default() };
        let mut roots: Vec<_> = self.roots.iter().map(|root| (root.into(), fs::symlink_metadata(root))).collect();
        roots.sort_by(|(one, _): &(OsString, _), (other, _)| one.cmp(other));
        roots
            .into_iter()
            .for_each(|(root, metadata)| self.add(&mut top, root, metadata.map(Metadata::from_just_metadata)));
        let mut waiting: VecDeque<_> = top.inner(0).collect();
        let (mut listings, mut count) = (vec![top], 0);
        while !waiting.is_empty() && count < self.limits.entries {
            let round: Vec<_> = waiting.drain(..waiting.len().min(FOLDERS_PER_ROUND)).collect();
            let round: Vec<_> = round.into_par_iter().map(|mut listing| (self.list(&mut listing), listing)).collect();
            if self.cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            for (outcome, listing) in round {
                let gap = match outcome {
                    Ok(None) if count < self.limits.entries => {
                        count += listing.entries.len();
                        waiting.extend(listing.inner(listings.len()).filter(|inner| inner.depth <= MAX_DEPTH));
                        listings.push(listing);
                        continue;
                    }
                    Ok(gap) => gap.unwrap_or(Gap::TooManyEntries),
                    Err(error) if listing.depth == 1 => return Err(Error::io("scan", listing.path.display())(error)),
                    Err(error) => gap_for(&error),
                };
                if let Some((parent, entry)) = listing.parent {
                    listings[parent].entries[entry].kind = Kind::Uncaptured(gap);
                }
            }
        }
        Ok(listings)
    }

    /// Fills the listing, or says why the folder is left out.
    fn list(&self, listing: &mut Listing) -> io::Result<Option<Gap>> {
        let is_root = listing.depth == 1;
        if self.cancel.is_cancelled() || !is_root && self.generated.is_so_by_name(&listing.path) {
            return Ok(Some(Gap::Generated));
        }
        if let Some((earlier, folder)) = self.unchanged_folder(listing) {
            listing.entries.reserve_exact(earlier.entries.len());
            for Entry { name, .. } in earlier.entries.iter() {
                self.add(listing, name.clone(), folder.symlink_metadata(name));
            }
            return Ok(None);
        }
        // A root inside another has a listing of its own.
        let elsewhere = self.exclude.iter().chain(self.roots).filter(|path| path.parent() == Some(&listing.path));
        let elsewhere: Vec<_> = elsewhere.filter_map(|path| path.file_name()).collect();
        let is_git = listing.path.ends_with(".git");
        let mut found = Vec::with_capacity(listing.earlier.as_ref().map_or(0, |tree| tree.entries.len()));
        for entry in fs::read_dir(&listing.path)? {
            let entry = entry?;
            let name = entry.file_name();
            if found.len() >= self.limits.entries {
                return Ok(Some(Gap::TooManyEntries));
            } else if !elsewhere.contains(&&*name) && (!is_git || CAPTURED_IN_GIT.iter().any(|kept| name == *kept)) {
                found.push((name, entry));
            }
        }
        // A marker that is dropped among captured files must not take them out of the checkpoints.
        let is_known = listing.earlier.as_ref().is_some_and(|earlier| !earlier.entries.is_empty());
        if !is_root
            && !is_known
            && self.generated.is_so_by_content(&listing.path, found.iter().map(|(name, _)| &**name))
        {
            return Ok(Some(Gap::Generated));
        }
        found.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        listing.entries.reserve_exact(found.len());
        for (name, entry) in found {
            // What Windows lists about a file lags while a program has it open.
            let metadata = if cfg!(windows) { fs::symlink_metadata(entry.path()) } else { entry.metadata() };
            self.add(listing, name, metadata.map(Metadata::from_just_metadata));
        }
        Ok(None)
    }

    /// A folder that is certain to hold the same names as before need not be listed, which saves a quarter of a scan.
    fn unchanged_folder(&self, listing: &Listing) -> Option<(Tree, Dir)> {
        if listing.same_stamp?.is_racy(self.earlier_started?) {
            return None;
        }
        let folder = Dir::open_ambient_dir(&listing.path, ambient_authority()).ok();
        listing.earlier.clone().zip(folder.filter(keeps_folder_times))
    }

    fn add(&self, listing: &mut Listing, name: OsString, metadata: io::Result<Metadata>) {
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) => {
                let kind = Kind::Uncaptured(gap_for(&error));
                return listing.entries.push(Entry { name, mode: 0, stamp: Stamp::default(), kind });
            }
        };
        let (mut stamp, index) = (Stamp::of(&metadata), listing.entries.len());
        let kind = if metadata.is_dir() {
            listing.folders.push(index);
            Kind::Uncaptured(Gap::TooManyEntries)
        } else if metadata.is_symlink() {
            let target = fs::read_link(listing.path.join(&name));
            target.map_or_else(|error| Kind::Uncaptured(gap_for(&error)), |target| Kind::Symlink(target.into()))
        } else if !metadata.is_file() {
            // Its times move whenever it is used.
            stamp = Stamp { inode: stamp.inode, born: stamp.born, ..Stamp::default() };
            Kind::Uncaptured(Gap::Special)
        } else if stamp.size > self.limits.file_bytes {
            Kind::Uncaptured(Gap::TooLarge)
        } else {
            match listing.earlier_entry(index, &name).filter(|earlier| earlier.stamp == stamp).map(|same| &same.kind) {
                Some(kind @ Kind::File { trust, .. }) if !self.rereads.includes(&stamp, *trust) => kind.clone(),
                _ => {
                    listing.unread.push(index);
                    Kind::Uncaptured(Gap::TooManyBytes)
                }
            }
        };
        listing.entries.push(Entry { name, mode: write::mode(&metadata), stamp, kind });
    }
}

impl Listing {
    /// What had this name in the earlier snapshot. It is nearly always at the same index.
    pub fn earlier_entry(&self, index: usize, name: &OsString) -> Option<&Entry> {
        let earlier = self.earlier.as_ref()?;
        earlier.entries.get(index).filter(|entry| entry.name == *name).or_else(|| earlier.find(name))
    }

    fn inner(&self, own_index: usize) -> impl Iterator<Item = Self> {
        self.folders.iter().map(move |&index| {
            let Entry { name, stamp, .. } = &self.entries[index];
            let earlier = self.earlier_entry(index, name);
            Self {
                path: self.path.join(name),
                parent: Some((own_index, index)),
                earlier: earlier.and_then(Entry::folder).cloned(),
                same_stamp: earlier.map(|earlier| earlier.stamp).filter(|earlier| earlier == stamp),
                depth: self.depth + 1,
                ..Self::default()
            }
        })
    }
}

pub fn gap_for(error: &io::Error) -> Gap {
    if error.kind() == io::ErrorKind::NotFound { Gap::Vanished } else { Gap::Unreadable }
}

/// Whether the file system is one that is known to move a folder's times whenever a name in it comes or goes.
#[cfg(target_os = "linux")]
fn keeps_folder_times(folder: &Dir) -> bool {
    use write::file_system::{BTRFS, EXT4, TMPFS, XFS};
    matches!(write::file_system::of(folder), Ok(EXT4 | BTRFS | XFS | TMPFS))
}

#[cfg(not(target_os = "linux"))]
fn keeps_folder_times(_folder: &Dir) -> bool {
    false
}
