//! Files of the host's own state, which only the user may read.

use std::{fs::DirBuilder, io, path::Path};

use tempfile::NamedTempFile;

/// Makes a private temporary file beside `path`, and any private folders that it needs.
pub(crate) fn sibling_of(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    NamedTempFile::new_in(folder).or_else(|_| {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        NamedTempFile::new_in(folder)
    })
}
