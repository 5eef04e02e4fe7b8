//! What the file system says about a file, and how far that proves its content unchanged.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
    time::{SystemTime, UNIX_EPOCH},
};

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

pub const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1000 * MILLISECOND;
/// File times come from a clock that moves in steps, of up to 16 ms on most file systems and 2 s on FAT.
pub const FINE_TICK: i64 = 20 * MILLISECOND;
const COARSE_TICK: i64 = 2 * SECOND + FINE_TICK;
/// A write through a memory map moves the file's times only if the page has been written back since the last one,
/// and the system writes pages back within this time.
const WRITEBACK: i64 = 40 * SECOND;
/// A time this far ahead was set by hand, and the next write will replace it.
const FUTURE: i64 = 3600 * SECOND;
const MAX_YOUNG_TEXT_REREADS: usize = 256;

/// Times are nanoseconds since 1970. What a system does not report is zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
    pub born: i64,
    pub inode: u64,
    pub has_other_names: bool,
}

/// Whether the content could change after it was read, with the stamp staying the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trust {
    Settled,
    /// Only through a memory map, which is rare for text.
    YoungText,
    Unsettled,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let [modified, born] =
            [metadata.modified(), metadata.created()].map(|time| time.map_or(0, |time| nanoseconds(time.into_std())));
        let portable = Self { size: metadata.len(), modified, changed: modified, born, ..Self::default() };
        #[cfg(unix)]
        {
            use cap_std::fs::MetadataExt;
            let changed = time_from(metadata.ctime(), metadata.ctime_nsec());
            Self {
                changed,
                inode: metadata.ino(),
                has_other_names: metadata.is_file() && metadata.nlink() > 1,
                ..portable
            }
        }
        #[cfg(not(unix))]
        portable
    }

    /// `None` if nothing is there. A link is not followed.
    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&Metadata::from_just_metadata(path.symlink_metadata().ok()?)))
    }

    /// Survives a rename. An inode alone would not do, because a new file often gets that of one just removed.
    pub fn identity(&self) -> (u64, i64) {
        (self.inode, self.born)
    }

    /// For `content` that was read after `started`.
    pub fn trust(&self, started: i64, content: &[u8]) -> Trust {
        if !self.is_younger(WRITEBACK, started) {
            Trust::Settled
        } else if self.is_racy(started) || memchr::memchr(0, content).is_some() {
            Trust::Unsettled
        } else {
            Trust::YoungText
        }
    }

    /// Whether a change after `started` could still have given the same times.
    pub fn is_racy(&self, started: i64) -> bool {
        self.is_younger(if self.changed % SECOND == 0 { COARSE_TICK } else { FINE_TICK }, started)
    }

    fn is_younger(&self, age: i64, now: i64) -> bool {
        self.changed > now - age && self.changed < now + FUTURE || (now - age..now + age).contains(&self.modified)
    }
}

/// Decides which files are read again although their stamps are the same.
pub struct Rereads {
    started: i64,
    young_text: AtomicUsize,
}

impl Rereads {
    pub fn new(started: i64) -> Self {
        Self { started, young_text: AtomicUsize::new(0) }
    }

    /// Right after a checkout every file is young, so only some are read again at once, and the rest when they are old.
    pub fn includes(&self, stamp: &Stamp, trust: Trust) -> bool {
        match trust {
            Trust::Settled => false,
            Trust::YoungText if stamp.is_younger(WRITEBACK, self.started) => {
                self.young_text.load(Ordering::Relaxed) < MAX_YOUNG_TEXT_REREADS
                    && self.young_text.fetch_add(1, Ordering::Relaxed) < MAX_YOUNG_TEXT_REREADS
            }
            Trust::YoungText | Trust::Unsettled => true,
        }
    }
}

pub fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

#[cfg(unix)]
pub fn time_from(seconds: i64, nanoseconds: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(nanoseconds)
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .map_or_else(|before| -(before.duration().as_nanos() as i64), |after| after.as_nanos() as i64)
}
