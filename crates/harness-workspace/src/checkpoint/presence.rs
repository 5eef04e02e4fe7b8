//! Tells a step whether anything else, in any process, may have written to the workspace while it ran.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::private;

/// Held by whatever may be writing. All holders lock one file shared, and each sets its time on leaving.
#[derive(Debug)]
pub struct Presence {
    path: PathBuf,
    /// With its time on entering. `None` if it cannot be used, and then nothing is certain.
    file: Option<(File, SystemTime)>,
}

impl Presence {
    pub(super) fn enter(path: &Path) -> Self {
        let enter = || {
            let file = private::open(path, true).ok()?;
            let last_left = file.metadata().ok()?.modified().ok()?;
            file.lock_shared().ok()?;
            Some((file, last_left))
        };
        Self { path: path.into(), file: enter() }
    }

    /// Leaves. Anyone who overlapped with this holder is either still there, or has left meanwhile.
    pub fn was_alone(self) -> bool {
        self.file.as_ref().is_some_and(|(file, last_left)| {
            file.unlock().is_ok()
                && file.try_lock().is_ok()
                && self.path.metadata().and_then(|now| now.modified()).is_ok_and(|time| time == *last_left)
        })
    }
}

impl Drop for Presence {
    /// Closing is not enough: a child that is between fork and exec shares the lock.
    fn drop(&mut self) {
        if let Some((file, _)) = &self.file {
            let _ = file.set_modified(SystemTime::now());
            let _ = file.unlock();
        }
    }
}
