//! Reads of regular files, confined to their root.

use std::{
    io::{self, Read},
    path::Path,
};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use ec4rs::{ConfigParser, Properties, PropertiesSource, property::Charset};

use crate::{Error, TextFile, Workspace, WorkspacePath};

const MAX_EDITORCONFIG_BYTES: u64 = 1 << 20;

impl Workspace {
    /// Reads a regular file of at most `max_bytes`. Anything else is refused without being opened.
    pub fn read(&self, path: &WorkspacePath, max_bytes: u64) -> Result<Vec<u8>, Error> {
        let (root, inside, metadata) = self.find_file(path)?;
        let too_large = |size| Error::TooLarge { path: path.to_string(), size, limit: max_bytes };
        if metadata.len() > max_bytes {
            return Err(too_large(metadata.len()));
        }
        let bytes = contents(&root, inside, max_bytes).map_err(Error::io("read", path))?;
        if bytes.len() as u64 > max_bytes { Err(too_large(bytes.len() as u64)) } else { Ok(bytes) }
    }

    /// About the first `bytes` of a regular file, whatever its size.
    pub fn read_start(&self, path: &WorkspacePath, bytes: u64) -> Result<Vec<u8>, Error> {
        let (root, inside, _) = self.find_file(path)?;
        contents(&root, inside, bytes).map_err(Error::io("read", path))
    }

    /// Reads a text file in the encoding that its BOM or `.editorconfig` names.
    pub fn read_text(&self, path: &WorkspacePath, max_bytes: u64) -> Result<TextFile, Error> {
        TextFile::decode(path.to_string(), self.read(path, max_bytes)?, charset(path.absolute()).as_deref())
    }

    fn find_file<'a>(&self, path: &'a WorkspacePath) -> Result<(Dir, &'a Path, Metadata), Error> {
        let (root, inside) = path.confine().map_err(Error::io("read", path))?;
        let metadata = entry(&root, inside).map_err(Error::io("read", path))?.ok_or_else(|| self.not_found(path))?;
        require_file(path, &metadata)?;
        Ok((root, inside, metadata))
    }
}

/// What is at `inside`, without following a final link.
pub(crate) fn entry(root: &Dir, inside: &Path) -> io::Result<Option<Metadata>> {
    match root.symlink_metadata(inside) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        found => found.map(Some),
    }
}

pub(crate) fn require_file(path: &WorkspacePath, metadata: &Metadata) -> Result<(), Error> {
    if metadata.is_file() {
        Ok(())
    } else if metadata.is_dir() {
        Err(Error::IsFolder { path: path.to_string() })
    } else {
        Err(Error::NotRegular { path: path.to_string() })
    }
}

/// Reads up to one byte more than `limit`, so that the caller can tell that the file has grown.
pub(crate) fn contents(root: &Dir, inside: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = root.open_with(inside, never_blocking().read(true))?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize + 1);
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file may have been swapped for a pipe since it was looked at, and opening a pipe waits for its other end.
pub(crate) fn never_blocking() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    options
}

/// The charset of the nearest `.editorconfig` that gives `file` one. The library's own lookup would open a link to a
/// device, and stumbles over a BOM before a section.
fn charset(file: &Path) -> Option<String> {
    for folder in file.ancestors().skip(1) {
        let config = folder.join(".editorconfig");
        if !config.metadata().is_ok_and(|config| config.is_file() && config.len() <= MAX_EDITORCONFIG_BYTES) {
            continue;
        }
        let bytes = std::fs::read(config).ok()?;
        let text = crate::text::readable(&bytes)?;
        let mut parser = ConfigParser::new(text.as_bytes()).ok()?;
        let mut properties = Properties::new();
        parser.apply_to(&mut properties, file.strip_prefix(folder).ok()?).ok()?;
        let charset = properties.get_raw::<Charset>().into_option();
        if charset.is_some() || parser.is_root {
            return charset.map(Into::into);
        }
    }
    None
}
