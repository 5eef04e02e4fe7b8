//! Turns listings into a stored tree.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::{
    Limits, Named,
    listing::{Bytes, FolderListing},
    stamp::Trust,
    tree::{EntryKind, Gap, Tree, TreeEntry},
};
use crate::{
    Error,
    checkpoint::{Hash, store::Batch},
};

/// Reads and stores the unread files, as far as the limits allow.
pub fn read_files(
    listings: &mut [FolderListing],
    limits: Limits,
    named: &Named,
    started: i64,
    batch: &Batch,
    cancel: &CancellationToken,
) -> Result<(), Error> {
    let admitted = admit(listings, limits, named);
    let read = admitted.par_iter().map_init(Vec::new, |bytes, &(listing, index)| {
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let (listing, entry) = (&listings[listing], &listings[listing].entries[index]);
        let limit = if entry.stamp.size > limits.file_bytes { limits.named_file_bytes } else { limits.file_bytes };
        if let Err(error) = read_into(bytes, &listing.path.join(&entry.name), entry.stamp.size, limit) {
            return Ok(EntryKind::Uncaptured(listing.gap_for(&error)));
        } else if bytes.len() as u64 > limit {
            return Ok(EntryKind::Uncaptured(Gap::TooLarge));
        }
        let hash = Hash::of(bytes);
        let trust = entry.stamp.trust(started, bytes);
        match listing.earlier_entry(index, &entry.name) {
            Some(TreeEntry { kind: same @ EntryKind::File { hash: earlier, .. }, stamp, .. }) if *earlier == hash => {
                // A recent file is reread at either trust level, so the old entry is kept to avoid a new tree.
                if *stamp == entry.stamp && trust == Trust::YoungText {
                    return Ok(same.clone());
                }
            }
            _ => batch.add(hash, bytes)?,
        }
        Ok(EntryKind::File { hash, trust })
    });
    for (kind, (listing, index)) in read.collect::<Result<Vec<_>, _>>()?.into_iter().zip(admitted) {
        listings[listing].set_kind(index, kind);
    }
    Ok(())
}

/// Stores each folder that differs from the earlier snapshot's, innermost first.
pub fn build_tree(mut listings: Vec<FolderListing>, batch: &Batch) -> Result<Tree, Error> {
    while let Some(FolderListing { entries, earlier, parent, .. }) = listings.pop() {
        let tree = match earlier {
            Some(earlier) if earlier.is_whole() && Arc::ptr_eq(&earlier.entries, &entries) => earlier,
            earlier => {
                let mut entries = Arc::unwrap_or_clone(entries);
                entries.retain(|entry| !matches!(entry.kind, EntryKind::Uncaptured(Gap::Vanished)));
                let same = earlier.filter(|earlier| earlier.is_whole() && *earlier.entries == entries);
                same.map_or_else(|| Tree::store(entries, batch), Ok)?
            }
        };
        match parent {
            Some((listing, index)) => listings[listing].set_kind(index, EntryKind::Folder(tree)),
            None => return Ok(tree),
        }
    }
    Tree::store(Vec::new(), batch)
}

/// Files that were captured before come first, so that new bulk does not push out the user's work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Captured,
    Named,
    New,
    Other,
}

fn claim(listing: &FolderListing, index: usize, named: &Named) -> Claim {
    let name = &listing.entries[index].name;
    match listing.earlier_entry(index, name) {
        Some(TreeEntry { kind: EntryKind::File { .. }, .. }) => Claim::Captured,
        _ if !named.is_empty() && named.covers(&listing.path.join(name)) => Claim::Named,
        None if listing.earlier.is_some() => Claim::New,
        _ => Claim::Other,
    }
}

/// Takes files by their claim, and then smallest first. Large files together get only a quarter of the total, and
/// those over the usual limit have a total of their own.
fn admit(listings: &[FolderListing], limits: Limits, named: &Named) -> Vec<(usize, usize)> {
    let mut taken = Bytes::default();
    let mut unread = Vec::new();
    for (position, listing) in listings.iter().enumerate() {
        taken = taken.plus(listing.kept);
        unread.extend(
            listing
                .unread
                .iter()
                .map(|&index| (claim(listing, index, named), listing.entries[index].stamp.size, (position, index))),
        );
    }
    unread.sort_unstable();
    let mut oversized = 0;
    unread.retain(|&(claim, size, _)| {
        if size > limits.file_bytes {
            oversized += size;
            return oversized <= limits.total_bytes;
        }
        // Without some slack, a workspace at its cap could not undo adding a line or a file.
        let slack = match claim {
            Claim::Captured => limits.total_bytes / 8,
            Claim::Named | Claim::New => limits.total_bytes / 16,
            Claim::Other => 0,
        };
        let with_it = taken.plus(Bytes::of_file(size));
        let fits = with_it.total <= limits.total_bytes + slack
            && (with_it.large == taken.large || with_it.large <= limits.total_bytes / 4 + slack);
        if fits {
            taken = with_it;
        }
        fits
    });
    let mut admitted: Vec<_> = unread.into_iter().map(|(.., place)| place).collect();
    admitted.sort_unstable();
    admitted
}

/// Reads up to one byte more than `limit`. The file may have become a link or a pipe since it was listed.
#[expect(clippy::disallowed_methods, reason = "the file is only read")]
fn read_into(bytes: &mut Vec<u8>, path: &Path, size: u64, limit: u64) -> io::Result<()> {
    bytes.clear();
    // Reading one of the kernel's own files, which claim to be empty, can have effects.
    if size == 0 {
        return Ok(());
    }
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = OFlags::NONBLOCK | OFlags::NOFOLLOW;
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags.bits().cast_signed());
    }
    bytes.reserve(size as usize + 1);
    options.read(true).open(path)?.take(limit.saturating_add(1)).read_to_end(bytes).map(drop)
}
