//! The system calls behind a planned change.

mod staged;

use std::{
    ffi::OsStr,
    io::{self, Seek, Write},
    path::Path,
    time::Duration,
};

use cap_std::fs::{Dir, File, Metadata};
pub(crate) use platform::{default_mode, is_shared, mode};
use staged::Staged;
pub(crate) use staged::remove_leftovers;

use crate::{path::or_dot, read::never_blocking};

pub(crate) fn create(
    root: &Dir,
    inside: &Path,
    missing_folders: usize,
    bytes: &[u8],
    mode: Option<u32>,
) -> io::Result<()> {
    let attempt = || {
        let (parent, name) = split(inside);
        if missing_folders > 0 {
            root.create_dir_all(parent)?;
        }
        let folder = root.open_dir(parent)?;
        if let Some(mode) = mode {
            return put_file(&folder, name, None, bytes, mode);
        }
        let mut staged = Staged::new(&folder, name)?;
        staged.file.write_all(bytes)?;
        staged.create()
    };
    attempt().inspect_err(|_| {
        for folder in inside.ancestors().skip(1).take(missing_folders) {
            // This fails for a folder that was never made or that someone has filled, and either should stay so.
            let _ = root.remove_dir(folder);
        }
    })
}

/// Renames a complete sibling over the file. Where a new file could not stand in for the old one, because of hard
/// links or its owner, it writes in place.
pub(crate) fn replace(root: &Dir, inside: &Path, old: &Metadata, before: &[u8], after: &[u8]) -> io::Result<()> {
    let (parent, name) = split(inside);
    let folder = root.open_dir(parent)?;
    if !is_shared(old) {
        let mut staged = Staged::new(&folder, name)?;
        if platform::inherit(&folder.open_with(name, never_blocking().read(true))?, old, &staged.file).is_ok() {
            staged.file.write_all(after)?;
            platform::order_before_rename(&staged.file)?;
            return staged.replace();
        }
    }
    write_in_place(&folder, name, before, after)
}

/// Keeps the file's hard links, at the price of a moment in which it is neither version.
pub(crate) fn write_in_place(folder: &Dir, name: &OsStr, before: &[u8], after: &[u8]) -> io::Result<()> {
    let mut file = folder.open_with(name, never_blocking().write(true))?;
    overwrite(&mut file, after).inspect_err(|_| {
        // The old bytes need no new space. Should this fail too, the checkpoint still has them.
        let _ = overwrite(&mut file, before);
    })
}

/// Puts a whole file with exactly `mode` at `name`, in place of the file or link that `old` describes.
pub(crate) fn put_file(folder: &Dir, name: &OsStr, old: Option<&Metadata>, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut staged = Staged::new(folder, name)?;
    if let Some(old) = old.filter(|old| old.is_file()) {
        // A file that cannot be given to its old owner is still better restored than not.
        let _ = platform::inherit(&folder.open_with(name, never_blocking().read(true))?, old, &staged.file);
    }
    let permissions = platform::with_mode(&staged.file.metadata()?, mode);
    staged.file.set_permissions(permissions.clone())?;
    staged.file.write_all(bytes)?;
    if mode > 0o777 {
        // Writing clears the set-user and set-group bits.
        staged.file.set_permissions(permissions)?;
    }
    if old.is_none() {
        return staged.create();
    }
    platform::order_before_rename(&staged.file)?;
    staged.replace()
}

/// Puts a link at `path`, which is in `folder`, in place of any file or link.
pub(crate) fn put_link(folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
    let name = split(path).1;
    let temporary = staged::temporary_name(name);
    platform::link(folder, &path.with_file_name(&temporary), target)?;
    folder.rename(&temporary, folder, name).inspect_err(|_| drop(remove(folder, temporary.as_ref())))
}

pub(crate) fn set_mode(folder: &Dir, name: &OsStr, mode: u32) -> io::Result<()> {
    folder.set_permissions(name, platform::with_mode(&folder.symlink_metadata(name)?, mode))
}

pub(crate) fn remove(root: &Dir, inside: &Path) -> io::Result<()> {
    // Windows removes a link to a folder as a folder.
    root.remove_file(inside)
        .or_else(|error| if cfg!(windows) { root.remove_dir(inside).or(Err(error)) } else { Err(error) })
}

/// Windows refuses to rename over a file that is open, if only in a virus scanner, so this tries for half a second.
pub(crate) fn outlasting_readers(mut rename: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for pause in (0..9).map(|doublings| Duration::from_millis(1 << doublings)) {
        match rename() {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(pause);
            }
            result => return result,
        }
    }
    rename()
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

fn split(inside: &Path) -> (&Path, &OsStr) {
    (or_dot(inside.parent().unwrap_or(inside)), inside.file_name().unwrap_or(inside.as_os_str()))
}

#[cfg(target_os = "linux")]
pub(crate) mod file_system {
    pub const BTRFS: u32 = 0x9123_683E;
    pub const EXT4: u32 = 0xEF53;
    pub const TMPFS: u32 = 0x0102_1994;
    pub const XFS: u32 = 0x5846_5342;

    pub fn of(file: impl std::os::fd::AsFd) -> std::io::Result<u32> {
        Ok(rustix::fs::fstatfs(file)?.f_type as u32)
    }
}

#[cfg(unix)]
mod platform {
    use std::{io, path::Path, sync::LazyLock};

    use cap_std::fs::{Dir, File, Metadata, MetadataExt, Permissions, PermissionsExt};
    use rustix::fs::{Mode, XattrFlags};

    /// The most that Linux allows for a list of attribute names, or for one value.
    const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o7777
    }

    pub fn with_mode(_metadata: &Metadata, mode: u32) -> Permissions {
        Permissions::from_mode(mode)
    }

    pub fn link(folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
        folder.symlink_contents(target, super::split(path).1)
    }

    /// The mode that a new entry gets when it is created with `requested`.
    pub fn default_mode(requested: u32) -> u32 {
        // The mask can only be read by setting it, so this sets the usual one for an instant.
        static MASK: LazyLock<Mode> = LazyLock::new(|| {
            let mask = rustix::process::umask(Mode::WGRP | Mode::WOTH);
            rustix::process::umask(mask);
            mask
        });
        #[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
        let mask = u32::from(MASK.bits());
        requested & !mask
    }

    pub fn is_shared(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    /// Gives `new` the owner, mode and extended attributes of `old`.
    pub fn inherit(old: &File, metadata: &Metadata, new: &File) -> io::Result<()> {
        let fresh = new.metadata()?;
        if (fresh.uid(), fresh.gid()) != (metadata.uid(), metadata.gid()) {
            std::os::unix::fs::fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
        }
        let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
        let length = rustix::fs::flistxattr(old, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
            let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
            // Only the system may set some attributes, and it gives the new file its own.
            let _ = rustix::fs::fgetxattr(old, name, &mut value[..])
                .and_then(|length| rustix::fs::fsetxattr(new, name, &value[..length], XattrFlags::empty()));
        }
        new.set_permissions(metadata.permissions())
    }

    /// After a power cut, the name must not lead to data that never reached the disk. The folder needs no flush,
    /// because a lost rename leaves the old file.
    pub fn order_before_rename(file: &File) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            // These two write a file's data before they commit its rename over another, without making us wait.
            use super::file_system::{self, BTRFS, EXT4};
            if matches!(file_system::of(file)?, EXT4 | BTRFS) {
                return Ok(());
            }
        }
        Ok(rustix::fs::fsync(file)?)
    }
}

#[cfg(windows)]
mod platform {
    use std::{io, os::windows::fs, path::Path};

    use cap_fs_ext::MetadataExt;
    use cap_std::fs::{Dir, File, Metadata, Permissions};

    pub fn mode(metadata: &Metadata) -> u32 {
        match (metadata.is_dir(), metadata.permissions().readonly()) {
            (true, _) => default_mode(0o777),
            (false, true) => 0o444,
            (false, false) => default_mode(0o666),
        }
    }

    pub fn with_mode(metadata: &Metadata, mode: u32) -> Permissions {
        let mut permissions = metadata.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    }

    /// The open handle keeps the folder from being moved, so its path still leads to it.
    pub fn link(_folder: &Dir, path: &Path, target: &Path) -> io::Result<()> {
        if path.with_file_name(target).is_dir() {
            fs::symlink_dir(target, path)
        } else {
            fs::symlink_file(target, path)
        }
    }

    pub fn default_mode(requested: u32) -> u32 {
        requested & !0o022
    }

    pub fn is_shared(metadata: &Metadata) -> bool {
        metadata.nlink() > 1
    }

    /// A new file takes its access list from the folder, as the old one did unless someone changed it.
    pub fn inherit(_old: &File, _metadata: &Metadata, _new: &File) -> io::Result<()> {
        Ok(())
    }

    pub fn order_before_rename(file: &File) -> io::Result<()> {
        file.sync_data()
    }
}
