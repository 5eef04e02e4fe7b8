//! Lists the roots breadth first, so that a cap leaves out what is deepest. It reads no file and follows no link.

use std::{collections::VecDeque, ffi::OsStr, fs, io, path::PathBuf};

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::{
    Limits, Named, generated,
    listing::{Bytes, FolderListing},
    stamp::{Rereads, Stamp},
    status::{Folder, PathStatus, Type},
    tree::{EntryKind, Gap, Tree, TreeEntry},
};
use crate::{Error, checkpoint::git_folder};

/// The cap is checked between rounds, so that it falls on the same folders however the threads run.
const FOLDERS_PER_ROUND: usize = 256;
const MAX_DEPTH: usize = 128;

pub struct Walk<'a> {
    pub roots: &'a [PathBuf],
    pub exclude: Vec<PathBuf>,
    pub limits: Limits,
    pub named: &'a Named,
    pub generated: &'a generated::Rules,
    pub rereads: Rereads,
    /// When the earlier snapshot was started, if this tracker took it.
    pub earlier_started: Option<i64>,
    pub cancel: &'a CancellationToken,
}

impl Walk<'_> {
    /// The first listing holds the roots, and each other comes after its parent.
    pub fn run(&self, earlier: Option<Tree>) -> Result<Vec<FolderListing>, Error> {
        let mut top = FolderListing { earlier, ..FolderListing::default() };
        let mut roots: Vec<_> = self.roots.iter().map(|root| root.as_os_str()).collect();
        roots.sort();
        let anywhere = Folder::open(&top.path).map_err(Error::io("scan", "the workspace"))?;
        self.add_all(&mut top, &anywhere, roots);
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
                        waiting.extend(listing.inner(listings.len()));
                        listings.push(listing);
                        continue;
                    }
                    Ok(gap) => gap.unwrap_or(Gap::TooManyEntries),
                    Err(error) if listing.depth == 1 => return Err(Error::io("scan", listing.path.display())(error)),
                    Err(error) => {
                        listing.parent.map_or(Gap::Unreadable, |(parent, _)| listings[parent].gap_for(&error))
                    }
                };
                leave_out(&mut listings, &listing, gap);
            }
        }
        waiting.iter().for_each(|listing| leave_out(&mut listings, listing, Gap::TooManyEntries));
        Ok(listings)
    }

    /// Fills the listing, or says why the folder is left out.
    fn list(&self, listing: &mut FolderListing) -> io::Result<Option<Gap>> {
        // A folder that was captured before is still captured, even if a marker or `.gitignore` has appeared since.
        let is_known = listing.earlier.as_ref().is_some_and(|earlier| !earlier.entries.is_empty());
        let may_be_generated = listing.depth > 1 && !is_known;
        if listing.depth > MAX_DEPTH {
            return Ok(Some(Gap::TooManyEntries));
        } else if self.cancel.is_cancelled() || may_be_generated && self.generated.is_so_by_name(&listing.path) {
            return Ok(Some(Gap::Generated));
        }
        let folder = Folder::open(&listing.path)?;
        if let Some(earlier) = self.with_same_names(listing, &folder) {
            listing.entries = earlier.entries.clone();
            self.add_all(listing, &folder, earlier.entries.iter().map(|entry| &*entry.name));
            return Ok(None);
        }
        // A root inside another has a listing of its own.
        let elsewhere = self.exclude.iter().chain(self.roots).filter(|path| path.parent() == Some(&listing.path));
        let elsewhere: Vec<_> = elsewhere.filter_map(|path| path.file_name()).collect();
        let is_git = git_folder::is_git_folder(&listing.path);
        let mut names = Vec::new();
        for entry in fs::read_dir(&listing.path)? {
            let name = entry?.file_name();
            if names.len() >= self.limits.entries {
                return Ok(Some(Gap::TooManyEntries));
            } else if !elsewhere.contains(&&*name) && (!is_git || git_folder::is_looked_at(&name)) {
                names.push(name);
            }
        }
        if may_be_generated && self.generated.is_so_by_content(&listing.path, names.iter().map(|name| &**name)) {
            return Ok(Some(Gap::Generated));
        }
        names.sort_unstable();
        let same = listing.earlier.as_ref().filter(|tree| tree.entries.iter().map(|entry| &entry.name).eq(&names));
        listing.entries = same.map_or_else(|| Vec::with_capacity(names.len()).into(), |tree| tree.entries.clone());
        self.add_all(listing, &folder, names.iter().map(|name| &**name));
        Ok(None)
    }

    /// The earlier entries of a folder whose times show that no name was added or removed, so that it need not be listed.
    /// Listing every folder makes a scan a third slower, and the `change` step then misses its goal in `bench/race`.
    fn with_same_names(&self, listing: &FolderListing, folder: &Folder) -> Option<Tree> {
        let is_certain =
            listing.has_same_stamp && !listing.stamp.is_racy(self.earlier_started?) && folder.keeps_its_times();
        listing.earlier.clone().filter(|_| is_certain)
    }

    fn add_all<'a>(&self, listing: &mut FolderListing, folder: &Folder, names: impl IntoIterator<Item = &'a OsStr>) {
        for (index, name) in names.into_iter().enumerate() {
            match folder.status(name) {
                Ok(status) => self.add(listing, index, name, status),
                Err(error) => {
                    listing.put(index, name, 0, Stamp::default(), EntryKind::Uncaptured(listing.gap_for(&error)))
                }
            }
        }
    }

    fn add(
        &self,
        listing: &mut FolderListing,
        index: usize,
        name: &OsStr,
        PathStatus { kind, mode, mut stamp }: PathStatus,
    ) {
        let earlier = listing.earlier_entry(index, name).filter(|earlier| earlier.stamp == stamp);
        let earlier = earlier.map(|earlier| earlier.kind.clone());
        let kind = match (kind, earlier) {
            (Type::Folder, earlier) => {
                listing.folders.push(index);
                earlier.unwrap_or(EntryKind::Uncaptured(Gap::TooManyEntries))
            }
            (Type::Symlink, _) => match fs::read_link(listing.path.join(name)) {
                Ok(target) => EntryKind::Symlink(target.into()),
                Err(error) => EntryKind::Uncaptured(listing.gap_for(&error)),
            },
            (Type::Special, _) => {
                // A pipe's or device's times change with every use, so they are left out.
                stamp = Stamp { inode: stamp.inode, born: stamp.born, ..Stamp::default() };
                EntryKind::Uncaptured(Gap::Special)
            }
            (Type::File, _) if self.is_too_large(listing, index, name, stamp.size) => {
                EntryKind::Uncaptured(Gap::TooLarge)
            }
            (Type::File, Some(kind @ EntryKind::File { trust, .. })) if !self.rereads.includes(&stamp, trust) => {
                if stamp.size <= self.limits.file_bytes {
                    listing.kept = listing.kept.plus(Bytes::of_file(stamp.size));
                }
                kind
            }
            (Type::File, _) => {
                listing.unread.push(index);
                EntryKind::Uncaptured(Gap::TooManyBytes)
            }
        };
        listing.put(index, name, mode, stamp, kind);
    }

    /// A file over the usual limit is captured once a command has named it.
    fn is_too_large(&self, listing: &FolderListing, index: usize, name: &OsStr, size: u64) -> bool {
        let is_wanted = || {
            matches!(listing.earlier_entry(index, name), Some(TreeEntry { kind: EntryKind::File { .. }, .. }))
                || self.named.covers(&listing.path.join(name))
        };
        size > self.limits.file_bytes && (size > self.limits.named_file_bytes || !is_wanted())
    }
}

fn leave_out(listings: &mut [FolderListing], folder: &FolderListing, gap: Gap) {
    if let Some((parent, entry)) = folder.parent {
        listings[parent].set_kind(entry, EntryKind::Uncaptured(gap));
    }
}
