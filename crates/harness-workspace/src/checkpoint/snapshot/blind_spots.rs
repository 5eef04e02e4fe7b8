//! Tells whether a step changed certain paths inside folders that no snapshot looks into.

use std::path::{Path, PathBuf};

use cap_std::fs::Metadata;

use super::{
    Snapshot,
    stamp::Stamp,
    tree::{Gap, Kind},
};
use crate::checkpoint::{Change, PathState};

/// Each path with why it is not captured, and its stamp if it exists.
pub struct BlindSpots(Vec<(PathBuf, Gap, Option<Stamp>)>);

impl Snapshot {
    /// Those of `paths` that lie below an uncaptured folder, as they are now.
    pub fn blind_spots<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> BlindSpots {
        let spots = paths.into_iter().filter_map(|path| Some((path.clone(), self.gap_above(path)?, stamp_of(path))));
        BlindSpots(spots.collect())
    }

    fn gap_above(&self, path: &Path) -> Option<Gap> {
        let root = self.root_of(path)?;
        let mut entry = self.tree.find(root.as_os_str())?;
        for name in path.strip_prefix(root).ok()? {
            if let Kind::Uncaptured(gap) = entry.kind {
                return Some(gap);
            }
            entry = entry.folder()?.find(name)?;
        }
        None
    }
}

impl BlindSpots {
    pub fn changes(self) -> impl Iterator<Item = Change> {
        self.0.into_iter().filter(|(path, _, stamp)| stamp_of(path) != *stamp).map(|(path, gap, _)| {
            let state = PathState::NotCaptured { reason: gap.to_string() };
            Change { path, before: state.clone(), after: state }
        })
    }
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    Some(Stamp::of(&Metadata::from_just_metadata(path.symlink_metadata().ok()?)))
}
