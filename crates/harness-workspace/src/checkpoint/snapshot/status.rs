//! Reads the type, mode and stamp of a folder's entries. This is where a scan spends most of its time.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
};

use cap_std::fs::Metadata;

use super::stamp::Stamp;
use crate::write;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    File,
    Folder,
    Symlink,
    Special,
}

pub struct PathStatus {
    pub kind: Type,
    pub mode: u32,
    pub stamp: Stamp,
}

pub struct Folder {
    path: PathBuf,
    #[cfg(target_os = "linux")]
    handle: Option<fs::File>,
}

fn portable_status(path: &Path) -> io::Result<PathStatus> {
    let metadata = Metadata::from_just_metadata(fs::symlink_metadata(path)?);
    let kind = match metadata.file_type() {
        kind if kind.is_dir() => Type::Folder,
        kind if kind.is_symlink() => Type::Symlink,
        kind if kind.is_file() => Type::File,
        _ => Type::Special,
    };
    Ok(PathStatus { kind, mode: write::mode(&metadata), stamp: Stamp::of(&metadata) })
}

#[cfg(not(target_os = "linux"))]
impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into() })
    }

    /// On Windows a folder listing is out of date for files that are open, so each file is queried by itself.
    pub fn status(&self, name: &OsStr) -> io::Result<PathStatus> {
        portable_status(&self.path.join(name))
    }

    pub fn keeps_its_times(&self) -> bool {
        false
    }
}

/// With musl the standard library reports no birth time, without which a file that was moved in would pass for new.
#[cfg(target_os = "linux")]
impl Folder {
    /// The empty path stands for the top of a snapshot, where each name is an absolute path.
    pub fn open(path: &Path) -> io::Result<Self> {
        use rustix::fs::{Mode, OFlags};
        let open = || {
            rustix::fs::open(path, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
                .map(fs::File::from)
        };
        Ok(Self { path: path.into(), handle: (!path.as_os_str().is_empty()).then(open).transpose()? })
    }

    pub fn status(&self, name: &OsStr) -> io::Result<PathStatus> {
        use rustix::fs::{AtFlags, CWD, FileType, StatxFlags};
        let folder = self.handle.as_ref().map_or(CWD, std::os::fd::AsFd::as_fd);
        let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME;
        let found = match rustix::fs::statx(folder, name, AtFlags::SYMLINK_NOFOLLOW, wanted) {
            // WSL 1 and old container runtimes lack the call.
            Err(rustix::io::Errno::NOSYS) => return portable_status(&self.path.join(name)),
            found => found?,
        };
        let kind = match FileType::from_raw_mode(found.stx_mode.into()) {
            FileType::Directory => Type::Folder,
            FileType::Symlink => Type::Symlink,
            FileType::RegularFile => Type::File,
            _ => Type::Special,
        };
        let time = |time: rustix::fs::StatxTimestamp| super::stamp::time_from(time.tv_sec, time.tv_nsec.into());
        let has_birth = found.stx_mask & StatxFlags::BTIME.bits() != 0;
        let stamp = Stamp {
            size: found.stx_size,
            modified: time(found.stx_mtime),
            changed: time(found.stx_ctime),
            born: if has_birth { time(found.stx_btime) } else { 0 },
            inode: found.stx_ino,
            has_other_names: kind == Type::File && found.stx_nlink > 1,
        };
        Ok(PathStatus { kind, mode: u32::from(found.stx_mode) & 0o7777, stamp })
    }

    /// Whether the file system is one that is known to move a folder's times whenever a name in it comes or goes.
    pub fn keeps_its_times(&self) -> bool {
        use write::file_system::{self, BTRFS, EXT4, TMPFS, XFS};
        matches!(self.handle.as_ref().map(file_system::of), Some(Ok(EXT4 | BTRFS | XFS | TMPFS)))
    }
}
