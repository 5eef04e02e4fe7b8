//! Finds out, after a crash, what became of a change that was logged but never confirmed.

use super::{BlobStore, Change, Hash, PathState};
use crate::{Error, Workspace};

impl Workspace {
    /// Returns the changes that did happen. A write in place that the crash tore is put back from its before-image.
    pub fn settle(&self, intended: &[Change], store: &BlobStore) -> Vec<Change> {
        let happened = |change: &&Change| match &change.after {
            PathState::Absent => change.path.symlink_metadata().is_err(),
            PathState::Folder { .. } => change.path.is_dir(),
            PathState::File { hash, .. } => self.settle_write(change, hash, store).unwrap_or_else(|error| {
                tracing::warn!(%error, "could not check an interrupted write");
                false
            }),
            PathState::Symlink { .. } | PathState::NotCaptured { .. } => false,
        };
        intended.iter().filter(happened).cloned().collect()
    }

    fn settle_write(&self, change: &Change, after: &Hash, store: &BlobStore) -> Result<bool, Error> {
        let path = self.resolve(&change.path.to_string_lossy())?;
        let before = match &change.before {
            PathState::File { hash, .. } => Some(store.get(hash)?),
            _ if !change.path.exists() => return Ok(false),
            _ => None,
        };
        let after = store.get(after)?;
        let now = self.read(&path, u64::MAX)?;
        if now == after {
            return Ok(true);
        }
        match before {
            Some(before) if now == before => Ok(false),
            Some(before) if is_torn(&now, &before, &after) && self.is_written_in_place(&path) => {
                self.plan(&path, Some(now), Some(before))?.apply().map(|()| false)
            }
            // The user has edited since. Keeping the record lets a revert merge, or report a conflict.
            _ => Ok(true),
        }
    }

    fn is_written_in_place(&self, path: &crate::WorkspacePath) -> bool {
        let metadata = path.confine().and_then(|(root, inside)| root.metadata(inside));
        metadata.is_ok_and(|metadata| crate::write::is_shared(&metadata))
    }
}

/// Whether `now` is the start of the new content over the rest of the old.
fn is_torn(now: &[u8], before: &[u8], after: &[u8]) -> bool {
    let written = now.iter().zip(after).take_while(|(now, after)| now == after).count();
    now[written..] == *before.get(written..).unwrap_or_default()
}
