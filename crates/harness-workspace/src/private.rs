//! Files of the host's own state, which only the user may read.

use std::{
    fs::{DirBuilder, File},
    io::{self, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::write::outlasting_readers;

/// Makes a folder, and any missing parents, that the user alone can enter.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Writes a private file, whole or not at all, and makes any folders that it needs.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_file_with(path, |file| file.write_all(bytes))
}

pub fn replace_file_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut file = sibling_of(path)?;
    write(&mut file)?;
    let mut whole = Some(file.into_temp_path());
    outlasting_readers(|| {
        let Some(Err(failure)) = whole.take().map(|whole| whole.persist(path)) else { return Ok(()) };
        whole = Some(failure.path);
        Err(failure.error)
    })
}

/// Makes a private temporary file beside `path`, and any private folders that it needs.
pub(crate) fn sibling_of(path: &Path) -> io::Result<NamedTempFile> {
    in_folder_of(path, |folder| NamedTempFile::new_in(folder))
}

/// Opens a file to lock it, to set its time or to change it in place. With `create`, a missing one is made empty.
#[expect(clippy::disallowed_methods, reason = "this is the host's own state")]
pub(crate) fn open(path: &Path, create: bool) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(create);
    if create { in_folder_of(path, |_| options.open(path)) } else { options.open(path) }
}

#[expect(clippy::disallowed_methods, reason = "this is the host's own state")]
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

fn in_folder_of<T>(path: &Path, make: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let folder = path.parent().unwrap_or(path);
    make(folder).or_else(|_| create_folder(folder).and_then(|()| make(folder)))
}
