//! Opens a logged path without following links. Logged paths had none, so any link was put there later.

use std::{
    ffi::OsStr,
    io,
    path::{Component, Path},
};

use cap_fs_ext::DirExt;
use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata},
};

use super::{Hash, Limits, PathState, snapshot::Gap};
use crate::{Error, Workspace, read, write};

const MAX_FILE_BYTES: u64 = Limits::PROJECT.named_file_bytes;

/// A name in an open folder.
pub(super) struct Site<'a> {
    pub folder: Dir,
    pub name: &'a OsStr,
}

/// What is at a path now.
pub(super) struct CurrentEntry {
    pub state: PathState,
    pub metadata: Option<Metadata>,
    /// Empty for anything but a file.
    pub bytes: Vec<u8>,
}

impl CurrentEntry {
    pub const ABSENT: Self = Self { state: PathState::Absent, metadata: None, bytes: Vec::new() };

    pub fn is_shared(&self) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata.is_file() && write::is_shared(metadata))
    }
}

impl Workspace {
    /// `None` if one of the path's parents is missing or is not a folder.
    pub(super) fn site<'a>(&self, path: &'a Path) -> Result<Option<Site<'a>>, Error> {
        let is_plain = path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
        let (true, Some(parent), Some(name)) = (is_plain, path.parent(), path.file_name()) else {
            return Err(Error::BadPath { path: path.display().to_string(), reason: "it is not a plain absolute path" });
        };
        let root = self.roots().iter().filter(|root| path.starts_with(root)).min();
        if root.is_none() && !self.resolve_entry(&path.to_string_lossy())?.is_outside() {
            return Ok(None);
        }
        let start = root.and_then(|root| root.parent()).or(path.ancestors().last()).unwrap_or(parent);
        let open = || {
            let mut names = parent.components().skip(start.components().count());
            names.try_fold(Dir::open_ambient_dir(start, ambient_authority())?, |folder, name| {
                folder.open_dir_nofollow(name).map_err(|error| match read::entry(&folder, name.as_ref()) {
                    Ok(entry) if entry.as_ref().is_none_or(|entry| !entry.is_dir()) => io::ErrorKind::NotFound.into(),
                    _ => error,
                })
            })
        };
        match open() {
            Ok(folder) => Ok(Some(Site { folder, name })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::io("read", self.display(path))(error)),
        }
    }

    pub(super) fn look_at(&self, path: &Path) -> Result<CurrentEntry, Error> {
        let found = self.site(path)?.map_or(Ok(CurrentEntry::ABSENT), |site| site.look());
        found.map_err(|error| Error::io("read", self.display(path))(error))
    }
}

impl Site<'_> {
    pub fn look(&self) -> io::Result<CurrentEntry> {
        let Some(metadata) = read::entry(&self.folder, self.name.as_ref())? else { return Ok(CurrentEntry::ABSENT) };
        let (mode, mut bytes) = (write::mode(&metadata), Vec::new());
        let state = if metadata.is_dir() {
            PathState::Folder { mode }
        } else if metadata.is_symlink() {
            PathState::Symlink { target: self.folder.read_link_contents(self.name)? }
        } else if !metadata.is_file() {
            PathState::NotCaptured { reason: Gap::Special.to_string() }
        } else if metadata.len() > MAX_FILE_BYTES {
            PathState::NotCaptured { reason: Gap::TooLarge.to_string() }
        } else {
            bytes = read::contents(&self.folder, self.name.as_ref(), MAX_FILE_BYTES)?;
            PathState::File { hash: Hash::of(&bytes), mode }
        };
        Ok(CurrentEntry { state, metadata: Some(metadata), bytes })
    }
}
