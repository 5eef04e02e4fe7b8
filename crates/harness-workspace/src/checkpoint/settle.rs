//! Finds out, after a crash, what became of changes that were logged but never confirmed.

use std::{collections::BTreeMap, path::Path};

use super::{BlobStore, Change, PathState, site::CurrentEntry};
use crate::{Error, Workspace, write};

impl Workspace {
    /// Returns the changes that did happen, each as far as it got. Temporary files are removed, and a write in place
    /// that the crash tore is put back from its before-image.
    pub fn settle(&self, intended: &[Change], store: &BlobStore) -> Vec<Change> {
        self.remove_leftovers(intended);
        let happened = intended.iter().filter_map(|change| {
            let reached = self.reached(change, store);
            let after =
                reached.inspect_err(|error| tracing::warn!(%error, "could not check an interrupted write")).ok()?;
            (after != change.before).then(|| Change { after, ..change.clone() })
        });
        happened.collect()
    }

    fn remove_leftovers(&self, intended: &[Change]) {
        let mut folders: BTreeMap<_, (&Path, Vec<_>)> = BTreeMap::new();
        for Change { path, .. } in intended {
            folders.entry(path.parent()).or_insert((path, Vec::new())).1.extend(path.file_name());
        }
        for (path, names) in folders.into_values() {
            if let Ok(Some(site)) = self.site(path)
                && let Err(error) = write::remove_leftovers(&site.folder, &names)
            {
                tracing::warn!(%error, "could not remove a temporary file");
            }
        }
    }

    fn reached(&self, change: &Change, store: &BlobStore) -> Result<PathState, Error> {
        let Change { before, after, .. } = change;
        let now = self.look_at(&change.path)?;
        let has_content_of = |state: &PathState| now.state.hash().is_some() && now.state.hash() == state.hash();
        // Replacing a folder with a file, or the reverse, leaves the path absent for a moment. The mode may be set last.
        let is_on_the_way = match &now.state {
            PathState::Absent => before.is_folder() != after.is_folder(),
            PathState::Folder { .. } => after.is_folder(),
            _ => has_content_of(after),
        };
        if now.state == *before || now.state == *after || is_on_the_way {
            Ok(now.state)
        } else if has_content_of(before)
            || [&now.state, after].contains(&&PathState::Absent)
            || self.mend(change, &now, store)?
        {
            Ok(before.clone())
        } else {
            // The user has edited since. Keeping the record lets a revert merge, or report a conflict.
            Ok(after.clone())
        }
    }

    /// Puts the old content back if the file is the start of the new content over the rest of the old.
    fn mend(&self, change: &Change, now: &CurrentEntry, store: &BlobStore) -> Result<bool, Error> {
        let (true, Some(before), Some(after)) = (now.is_shared(), change.before.hash(), change.after.hash()) else {
            return Ok(false);
        };
        let (before, after) = (store.get(&before)?, store.get(&after)?);
        let written = now.bytes.iter().zip(&after).take_while(|(now, after)| now == after).count();
        let is_torn = now.bytes[written..] == *before.get(written..).unwrap_or_default();
        if is_torn && let Some(site) = self.site(&change.path)? {
            write::write_in_place(&site.folder, site.name, &now.bytes, &before)
                .map_err(Error::io("write", change.path.display()))?;
        }
        Ok(is_torn)
    }
}
