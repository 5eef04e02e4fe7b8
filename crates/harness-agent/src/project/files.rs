//! A few of a project's files, by which it is known when its folder has a new inode.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use harness_workspace::checkpoint::{Hash, any_path};
use serde::{Deserialize, Serialize};

use crate::jsonc;

pub(super) const MAX_FILES: usize = 24;
/// How many names are looked at, so that a large project costs no more than a small one.
const MAX_NAMES: usize = 200;
const MAX_COMPARED_BYTES: u64 = 16 << 20;
const SECOND: i64 = 1_000_000_000;
/// Git writes it once, when it makes the repository.
const MADE_WITH_REPOSITORY: &str = ".git/description";
/// A backup or a move often leaves these behind.
const SKIPPED_FOLDERS: &[&str] = &["node_modules", "target", "build", "dist", "venv", "__pycache__"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct KnownFile {
    /// Relative to the root.
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub size: Option<u64>,
    /// The earliest and the latest that its modification time can be, in nanoseconds since 1970.
    pub modified: [i64; 2],
}

impl KnownFile {
    fn look(root: &Path, path: &Path) -> Option<Self> {
        let file = root.join(path).symlink_metadata().ok().filter(|file| file.is_file())?;
        Some(Self { path: path.to_owned(), size: Some(file.len()), modified: [nanoseconds(file.modified().ok()?); 2] })
    }

    pub fn is_untouched(&self, root: &Path) -> bool {
        Self::look(root, &self.path)
            .is_some_and(|now| now.size == self.size && !self.is_after(&now) && now.modified[0] <= self.modified[1])
    }

    pub fn is_older_in(&self, root: &Path) -> bool {
        Self::look(root, &self.path).is_some_and(|now| self.is_after(&now))
    }

    /// Where the size is not known, the name has to do.
    pub fn has_same_size(&self, root: &Path) -> bool {
        let Ok(now) = root.join(&self.path).symlink_metadata() else { return false };
        self.size.is_none_or(|size| size == now.len())
    }

    /// A whole second may well have come from an archive.
    pub fn has_own_time(&self) -> bool {
        self.modified[0] % SECOND != 0
    }

    /// An archive or another file system may have cut digits off the time.
    fn is_after(&self, now: &Self) -> bool {
        let time = now.modified[0];
        let step = [SECOND, 10_000_000, 1_000_000, 1000, 100].into_iter().find(|step| time % step == 0).unwrap_or(1);
        time.saturating_add(step) <= self.modified[0]
    }
}

/// The files nearest to the root.
pub(super) fn sample(root: &Path) -> Vec<KnownFile> {
    let mut files = Vec::from_iter(KnownFile::look(root, Path::new(MADE_WITH_REPOSITORY)));
    let (mut folders, mut names_left) = (VecDeque::from([PathBuf::new()]), MAX_NAMES);
    while let Some(folder) = folders.pop_front().filter(|_| names_left > 0 && files.len() < MAX_FILES) {
        for entry in std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(names_left) {
            let name = entry.file_name();
            names_left -= 1;
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend((files.len() < MAX_FILES).then(|| KnownFile::look(root, &folder.join(name))).flatten());
            } else if !name.as_encoded_bytes().starts_with(b".") && !SKIPPED_FOLDERS.iter().any(|it| name == *it) {
                folders.push_back(folder.join(name));
            }
        }
    }
    files
}

pub(super) fn has_content(path: &Path, hash: &Hash) -> bool {
    let bytes = jsonc::read_bytes(path, MAX_COMPARED_BYTES).ok().flatten();
    bytes.is_some_and(|bytes| !bytes.is_empty() && Hash::of(&bytes) == *hash)
}

pub(super) fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}
