//! What the user saves in the editor while a step is watched, so that a file which both changed can be told apart.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use harness_workspace::checkpoint::{BlobStore, Change, Hash, PathState, combine};

use super::Changes;
use crate::runtime::{blocking, lock, now_ms};

/// Each file's saves, oldest first. It lives as long as some step is watched.
#[derive(Default)]
pub(crate) struct EditorSaves(Mutex<HashMap<PathBuf, Vec<Save>>>);

/// The file's content on both sides of one save. A side is `None` if it was not seen.
#[derive(Clone, Copy)]
struct Save {
    at: u64,
    before: Option<Hash>,
    after: Option<Hash>,
}

/// Keeps the file as it is just before the editor writes it, or with `is_written` just after.
pub(crate) async fn note_save(changes: Arc<Changes>, path: String, is_written: bool, max_bytes: u64) {
    let Some(saves) = changes.tracking.editor_saves() else { return };
    blocking(move || {
        let Ok(path) = changes.workspace.resolve(&path) else { return };
        let content = changes.workspace.read(&path, max_bytes).and_then(|bytes| changes.blobs.put(&bytes)).ok();
        let (mut files, at) = (lock(&saves.0), now_ms());
        let saves = files.entry(path.absolute().to_owned()).or_default();
        match saves.last_mut() {
            Some(open) if is_written && open.after.is_none() => *open = Save { at, after: content, ..*open },
            _ if is_written => saves.push(Save { at, before: None, after: content }),
            _ => saves.push(Save { at, before: content, after: None }),
        }
    })
    .await;
}

impl EditorSaves {
    /// Narrows a file's change to what happened around the user's saves. Returns false if none of them was seen.
    pub fn take_out(&self, change: &mut Change, since: u64, blobs: &BlobStore) -> bool {
        let (&PathState::File { hash: first, mode }, &PathState::File { hash: last, .. }) =
            (&change.before, &change.after)
        else {
            return false;
        };
        let mut saves = lock(&self.0).get(&change.path).cloned().unwrap_or_default();
        saves.retain(|save| save.at >= since);
        if saves.is_empty() {
            return false;
        }
        // A save during either snapshot may lie outside the two, which only the contents can tell.
        let start = saves.iter().take(1).filter(|save| save.after == Some(first)).count();
        let end = saves.len() - saves.iter().rev().take(1).filter(|save| save.before == Some(last)).count();
        let saves = saves.get(start..end).unwrap_or_default();
        let starts = std::iter::once(Some(first)).chain(saves.iter().map(|save| save.after));
        let ends = saves.iter().map(|save| save.before).chain([Some(last)]);
        let parts = starts.zip(ends).filter_map(|(start, end)| start.zip(end)).filter(|(start, end)| start != end);
        let file = |hash| PathState::File { hash, mode };
        let parts: Vec<_> =
            parts.map(|(start, end)| Change { before: file(start), after: file(end), ..change.clone() }).collect();
        match combine(&parts, blobs) {
            Some(own) => *change = own,
            None if parts.is_empty() => change.before = change.after.clone(),
            None => change.before = PathState::NotCaptured { reason: "you saved the same lines meanwhile".to_owned() },
        }
        true
    }
}
