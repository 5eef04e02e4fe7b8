//! A file that gets its name only once it is whole.

use std::{collections::HashSet, ffi::OsStr, io};

use cap_std::fs::{Dir, File, OpenOptions};

use crate::checkpoint::Hash;

const PREFIX: &str = ".harness-";

pub(super) struct Staged<'a> {
    pub file: File,
    folder: &'a Dir,
    name: &'a OsStr,
    /// On Linux the file has no name while it is written, so a kill leaves nothing behind.
    temporary: Option<String>,
}

impl<'a> Staged<'a> {
    pub fn new(folder: &'a Dir, name: &'a OsStr) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::open(folder) {
            return Ok(Self { file, folder, name, temporary: None });
        }
        let temporary = temporary_name(name);
        let file = folder.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?;
        Ok(Self { file, folder, name, temporary: Some(temporary) })
    }

    /// Takes a name that was free.
    pub fn create(self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.temporary.is_none() {
            return unnamed::link(&self.file, self.folder, self.name);
        }
        self.replace()
    }

    /// Takes the name from whatever has it.
    pub fn replace(mut self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        if self.temporary.is_none() {
            unnamed::link(&self.file, self.folder, self.temporary.insert(temporary_name(self.name)).as_ref())?;
        }
        if let Some(temporary) = &self.temporary {
            super::outlasting_readers(|| self.folder.rename(temporary, self.folder, self.name))?;
        }
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = self.folder.remove_file(temporary);
        }
    }
}

/// The name says which file it stands in for, so that the one left by a kill can be told from anything else.
pub(super) fn temporary_name(name: &OsStr) -> String {
    format!("{}.{:08x}", stem(name), fastrand::u32(..))
}

/// Removes what interrupted writes of `names` left in `folder`.
pub(crate) fn remove_leftovers(folder: &Dir, names: &[&OsStr]) -> io::Result<()> {
    let stems: HashSet<_> = names.iter().map(|name| stem(name)).collect();
    for entry in folder.entries()? {
        let name = entry?.file_name();
        if name.to_str().and_then(|name| name.rsplit_once('.')).is_some_and(|(stem, _)| stems.contains(stem)) {
            super::remove(folder, name.as_ref())?;
        }
    }
    Ok(())
}

fn stem(name: &OsStr) -> String {
    format!("{PREFIX}{}", &Hash::of(name.as_encoded_bytes()).to_string()[..16])
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::{ffi::OsStr, io, os::fd::AsRawFd, path::Path, sync::LazyLock};

    use cap_std::fs::{Dir, File};
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    const DESCRIPTORS: &str = "/proc/self/fd";

    /// `None` where the file system has no such files, or where one could not be given a name.
    pub fn open(folder: &Dir) -> Option<File> {
        static CAN_LINK: LazyLock<bool> = LazyLock::new(|| Path::new(DESCRIPTORS).is_dir());
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        CAN_LINK.then(|| rustix::fs::openat(folder, ".", flags, Mode::from_raw_mode(0o666)).ok().map(File::from))?
    }

    pub fn link(file: &File, folder: &Dir, name: &OsStr) -> io::Result<()> {
        let source = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, folder, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
