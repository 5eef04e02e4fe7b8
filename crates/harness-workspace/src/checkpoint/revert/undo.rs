//! Takes one path's changes back, newest first, from whatever it holds now.

use std::{collections::BTreeMap, path::Path};

use super::RevertOutcome;
use crate::{
    Error,
    checkpoint::{BlobStore, Change, Hash, PathState},
    diff,
};

pub struct FileVersion {
    pub state: PathState,
    /// A file's content, unless it is to be taken from the store.
    pub bytes: Option<Vec<u8>>,
}

impl FileVersion {
    pub fn stored(state: &PathState) -> Self {
        Self { state: state.clone(), bytes: None }
    }
}

impl From<Error> for RevertOutcome {
    fn from(error: Error) -> Self {
        Self::Failed { reason: error.to_string() }
    }
}

/// Each path's changes, oldest first. A bare note that an uncaptured path changed is dropped where a file tool has
/// saved that path's content, since it would keep the tool's edit from being undone.
pub fn histories<'a>(changes: impl IntoIterator<Item = &'a Change>) -> BTreeMap<&'a Path, Vec<Change>> {
    let mut histories: BTreeMap<&Path, Vec<Change>> = BTreeMap::new();
    for change in changes {
        histories.entry(&change.path).or_default().push(change.clone());
    }
    for history in histories.values_mut() {
        if history.iter().any(|change| !change.is_blind()) {
            history.retain(|change| !change.is_blind());
        }
    }
    histories
}

/// Combines one path's changes into one, leaving out what others wrote between them.
/// `None` if their edits cannot be separated from the steps'.
pub fn combine(history: &[Change], store: &BlobStore) -> Option<Change> {
    let (first, last) = (history.first()?, history.last()?);
    if history.windows(2).all(|pair| pair[0].after == pair[1].before) {
        return Some(Change { after: last.after.clone(), ..first.clone() });
    }
    let (FileVersion { state, bytes }, _) = undo(history, FileVersion::stored(&last.after), store).ok()?;
    bytes.map(|merged| store.put(&merged)).transpose().ok()?;
    Some(Change { before: state, ..last.clone() })
}

/// Also returns how many of the oldest changes had to stay. Fails with the outcome that leaves the path as it is.
pub fn undo(
    history: &[Change],
    current: FileVersion,
    store: &BlobStore,
) -> Result<(FileVersion, usize), RevertOutcome> {
    let is_uncaptured = |state: &PathState| matches!(state, PathState::NotCaptured { .. });
    // Changes with nothing between them are undone as one, which needs none of the contents in the middle. What was
    // not captured may hold someone else's work, so it is passed over only if it is gone anyway.
    let runs = history.chunk_by(|earlier, later| match is_uncaptured(&earlier.after) {
        true => is_uncaptured(&later.before) && later.after == PathState::Absent,
        false => earlier.after == later.before,
    });
    let is_gone = current.state == PathState::Absent;
    let (mut now, mut staying) = (current, history.len());
    for run in runs.rev() {
        now = match take_back(&run[0].before, &run[run.len() - 1].after, &now, store) {
            // A later step deleted the user's version, and leaving the path as it is would lose that.
            Err(RevertOutcome::Conflict { .. }) if is_gone && now.state != PathState::Absent => break,
            undone => undone?.unwrap_or(now),
        };
        staying -= run.len();
    }
    Ok((now, staying))
}

/// `None` when there is nothing to take back.
fn take_back(
    before: &PathState,
    after: &PathState,
    now: &FileVersion,
    store: &BlobStore,
) -> Result<Option<FileVersion>, RevertOutcome> {
    use PathState::{Absent, File, Folder, NotCaptured};
    let restore = |state: &PathState| Ok(Some(FileVersion::stored(state)));
    let conflict = |reason: &str| Err(RevertOutcome::Conflict { reason: reason.into() });
    match (before, after, &now.state) {
        (NotCaptured { reason }, ..) => Err(RevertOutcome::NotCaptured { reason: reason.clone() }),
        _ if before == after || now.state == *before => Ok(None),
        (_, NotCaptured { .. }, Absent) => restore(before),
        (_, NotCaptured { reason }, _) | (.., NotCaptured { reason }) => {
            Err(RevertOutcome::NotCaptured { reason: reason.clone() })
        }
        (Folder { mode: old }, Folder { mode: new }, Folder { mode }) => {
            restore(&Folder { mode: merge_modes(*old, *new, *mode) })
        }
        // Someone has made the folder again.
        (Folder { .. }, _, Folder { .. }) => Ok(None),
        (File { hash: old, mode: old_mode }, File { hash: new, mode: new_mode }, &File { hash, mode }) => {
            let mode = merge_modes(*old_mode, *new_mode, mode);
            if old == new || hash == *old {
                return Ok(Some(FileVersion { state: File { hash, mode }, bytes: now.bytes.clone() }));
            } else if hash == *new {
                return restore(&File { hash: *old, mode });
            }
            let ours = now.bytes.clone().map_or_else(|| store.get(&hash), Ok)?;
            match diff::merge(&store.get(new)?, &ours, &store.get(old)?) {
                Ok(bytes) => Ok(Some(FileVersion { state: File { hash: Hash::of(&bytes), mode }, bytes: Some(bytes) })),
                Err(reason) => conflict(reason),
            }
        }
        // A folder that a step created is removed even if its mode has changed since.
        (_, Folder { .. }, Folder { .. }) => restore(before),
        (_, File { hash: made, .. }, File { hash, .. }) if made == hash => restore(before),
        (File { hash: old, .. }, _, File { hash, .. }) if old == hash => Ok(None),
        _ if now.state == *after => restore(before),
        (.., Absent) => conflict("it was deleted since"),
        (_, Absent, _) => conflict("something else was put in its place since"),
        (_, File { .. }, File { .. }) => conflict("it was edited after it was created"),
        _ => conflict("it was replaced since"),
    }
}

/// Flips back the bits that the step flipped, unless someone has done so already.
fn merge_modes(before: u32, after: u32, now: u32) -> u32 {
    now ^ ((before ^ after) & !(now ^ after))
}
