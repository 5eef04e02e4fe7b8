//! The one way to change a workspace file: plan, recheck, checkpoint, apply.

use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata};

use crate::{
    Error, Workspace, WorkspacePath,
    checkpoint::{BlobStore, Change, PathState},
    read, write,
};

/// The exact bytes that one path has and will have. An approval of it covers nothing else.
#[derive(Debug, Clone)]
pub struct PlannedChange {
    path: WorkspacePath,
    before: Before,
    after: Option<Vec<u8>>,
    /// The mode of a new file, if not the usual one.
    mode: Option<u32>,
}

#[derive(Debug, Clone)]
enum Before {
    Absent,
    File(Vec<u8>),
    Symlink(PathBuf),
}

impl Workspace {
    /// Plans a write, or a deletion when `after` is `None`. `before` is what the caller read; `None` means that the
    /// path must not exist.
    pub fn plan(
        &self,
        path: &WorkspacePath,
        before: Option<Vec<u8>>,
        after: Option<Vec<u8>>,
    ) -> Result<PlannedChange, Error> {
        if before.is_none() && after.is_none() {
            return Err(self.not_found(path));
        }
        let change = PlannedChange {
            path: path.clone(),
            before: before.map_or(Before::Absent, Before::File),
            after,
            mode: None,
        };
        change.recheck()?;
        Ok(change)
    }

    /// Plans the deletion of any file, or of a link from [`resolve_entry`](Self::resolve_entry).
    pub fn plan_delete(&self, path: &WorkspacePath, max_bytes: u64) -> Result<PlannedChange, Error> {
        let (root, inside) = path.confine().map_err(Error::io("read", path))?;
        match root.read_link_contents(inside) {
            Ok(target) => {
                Ok(PlannedChange { path: path.clone(), before: Before::Symlink(target), after: None, mode: None })
            }
            Err(_) => self.plan(path, Some(self.read(path, max_bytes)?), None),
        }
    }
}

impl PlannedChange {
    /// The path that changes.
    pub fn path(&self) -> &WorkspacePath {
        &self.path
    }

    /// The old content. For a link it is the target, as git shows it.
    pub fn before(&self) -> Option<&[u8]> {
        match &self.before {
            Before::Absent => None,
            Before::File(bytes) => Some(bytes),
            Before::Symlink(target) => Some(target.as_os_str().as_encoded_bytes()),
        }
    }

    /// The new content, or `None` for a deletion.
    pub fn after(&self) -> Option<&[u8]> {
        self.after.as_deref()
    }

    /// Gives the file that this creates the permissions of the one that `source` changes, as a move does.
    pub fn with_mode_of(self, source: &Self) -> Result<Self, Error> {
        // The new file may have another owner, so the set-user and set-group bits stay behind.
        let mode = source.inspect()?.existing.map(|metadata| write::mode(&metadata) & 0o777);
        Ok(Self { mode, ..self })
    }

    /// Confirms that the path leads to the same place and holds the same bytes as when this was planned.
    pub fn recheck(&self) -> Result<(), Error> {
        self.inspect().map(drop)
    }

    /// Stores both sides, and describes what [`apply`](Self::apply) will do: new folders, outermost first, then the file.
    pub fn checkpoint(&self, store: &BlobStore) -> Result<Vec<Change>, Error> {
        let site = self.inspect()?;
        let mode = site.existing.as_ref().map(write::mode).or(self.mode).unwrap_or_else(|| write::default_mode(0o666));
        let before = match &self.before {
            Before::Absent => PathState::Absent,
            Before::Symlink(target) => PathState::Symlink { target: target.clone() },
            // A write in place can be torn, and then this copy is the only whole one.
            Before::File(bytes) if site.existing.as_ref().is_some_and(write::is_shared) => {
                PathState::File { hash: store.put_durably(bytes)?, mode }
            }
            Before::File(bytes) => PathState::File { hash: store.put(bytes)?, mode },
        };
        let after = match &self.after {
            Some(bytes) => PathState::File { hash: store.put(bytes)?, mode },
            None => PathState::Absent,
        };
        let mut changes = vec![Change { path: self.path.absolute().into(), before, after }];
        changes.extend(self.path.absolute().ancestors().skip(1).take(site.missing_folders).map(|folder| Change {
            path: folder.into(),
            before: PathState::Absent,
            after: PathState::Folder { mode: write::default_mode(0o777) },
        }));
        changes.reverse();
        Ok(changes)
    }

    /// Checks once more, then makes the change. A failure leaves everything as it was.
    pub fn apply(&self) -> Result<(), Error> {
        let ChangeSite { root, inside, existing, missing_folders } = self.inspect()?;
        let done = match (&self.after, existing) {
            (None, _) => write::remove(&root, inside),
            (Some(bytes), None) => write::create(&root, inside, missing_folders, bytes, self.mode),
            (Some(bytes), Some(old)) => write::replace(&root, inside, &old, self.before().unwrap_or_default(), bytes),
        };
        done.map_err(Error::io(if self.after.is_some() { "write" } else { "delete" }, &self.path))
    }

    fn inspect(&self) -> Result<ChangeSite<'_>, Error> {
        let path = &self.path;
        let changed = || Error::Changed { path: path.to_string() };
        if path.route.destination().as_deref() != Some(path.absolute()) {
            return Err(changed());
        }
        let (root, inside) = path.confine().map_err(Error::io("read", path))?;
        let existing = read::entry(&root, inside).map_err(Error::io("read", path))?;
        let mut missing_folders = 0;
        match (&self.before, &existing) {
            (Before::Absent, None) => missing_folders = self.count_missing_folders(&root, inside)?,
            (Before::Absent, Some(metadata)) => {
                read::require_file(path, metadata)?;
                return Err(Error::AlreadyExists { path: path.to_string() });
            }
            (Before::File(bytes), Some(metadata)) if metadata.is_file() => {
                if read::contents(&root, inside, bytes.len() as u64).map_err(Error::io("read", path))? != *bytes {
                    return Err(changed());
                }
                if metadata.permissions().readonly() {
                    return Err(Error::ReadOnly { path: path.to_string() });
                }
            }
            (Before::Symlink(target), _) if root.read_link_contents(inside).is_ok_and(|now| now == *target) => {}
            _ => return Err(changed()),
        }
        Ok(ChangeSite { root, inside, existing, missing_folders })
    }

    fn count_missing_folders(&self, root: &Dir, inside: &Path) -> Result<usize, Error> {
        let mut missing = 0;
        for folder in inside.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
            match read::entry(root, folder).map_err(Error::io("read", folder.display()))? {
                None => missing += 1,
                Some(metadata) if metadata.is_dir() => break,
                Some(_) => return Err(Error::NotFolder { path: folder.display().to_string() }),
            }
        }
        Ok(missing)
    }
}

/// The location of a change, after checking that it is still as planned.
struct ChangeSite<'a> {
    root: Dir,
    inside: &'a Path,
    existing: Option<Metadata>,
    missing_folders: usize,
}
