//! The system calls behind a planned change.

use std::{
    io::{self, Seek, Write},
    path::Path,
};

use cap_std::fs::{Dir, File, Metadata};
use cap_tempfile::TempFile;
pub(crate) use platform::{default_mode, is_shared, mode};

use crate::{path::or_dot, read::never_blocking};

pub(crate) fn create(root: &Dir, inside: &Path, missing_folders: usize, bytes: &[u8]) -> io::Result<()> {
    let attempt = || {
        let (parent, name) = split(inside);
        if missing_folders > 0 {
            root.create_dir_all(parent)?;
        }
        let folder = root.open_dir(parent)?;
        let mut file = TempFile::new(&folder)?;
        file.write_all(bytes)?;
        file.replace(name)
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
        let mut file = TempFile::new(&folder)?;
        if platform::inherit(&folder.open_with(name, never_blocking().read(true))?, old, file.as_file()).is_ok() {
            file.write_all(after)?;
            platform::order_before_rename(file.as_file())?;
            return file.replace(name);
        }
    }
    let mut file = folder.open_with(name, never_blocking().write(true))?;
    overwrite(&mut file, after).inspect_err(|_| {
        // The old bytes need no new space. Should this fail too, the checkpoint still has them.
        let _ = overwrite(&mut file, before);
    })
}

pub(crate) fn remove(root: &Dir, inside: &Path) -> io::Result<()> {
    // Windows removes a link to a folder as a folder.
    root.remove_file(inside)
        .or_else(|error| if cfg!(windows) { root.remove_dir(inside).or(Err(error)) } else { Err(error) })
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

fn split(inside: &Path) -> (&Path, &Path) {
    (or_dot(inside.parent().unwrap_or(inside)), inside.file_name().map_or(inside, Path::new))
}

#[cfg(unix)]
mod platform {
    use std::{io, sync::LazyLock};

    use cap_std::fs::{File, Metadata, MetadataExt};
    use rustix::fs::{Mode, XattrFlags};

    /// The most that Linux allows for a list of attribute names, or for one value.
    const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

    pub fn mode(metadata: &Metadata) -> u32 {
        metadata.mode() & 0o7777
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
            const EXT4: u32 = 0xEF53;
            const BTRFS: u32 = 0x9123_683E;
            if matches!(rustix::fs::fstatfs(file)?.f_type as u32, EXT4 | BTRFS) {
                return Ok(());
            }
        }
        Ok(rustix::fs::fsync(file)?)
    }
}

#[cfg(windows)]
mod platform {
    use std::io;

    use cap_fs_ext::MetadataExt;
    use cap_std::fs::{File, Metadata};

    pub fn mode(metadata: &Metadata) -> u32 {
        if metadata.permissions().readonly() { 0o444 } else { default_mode(0o666) }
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
