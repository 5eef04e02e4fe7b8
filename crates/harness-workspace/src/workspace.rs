//! The open folders, and the two-way mapping between absolute paths and the form that people and models see.

use std::{
    ffi::OsStr,
    path::{Component, MAIN_SEPARATOR, Path, PathBuf, Prefix, is_separator},
    sync::Arc,
};

use crate::{
    Error, WorkspacePath,
    path::{self, Route, or_dot, windows_flaw},
};

const MAX_PATH_BYTES: usize = 4096;

/// The folders that file tools are confined to. Cloning is cheap.
#[derive(Debug, Clone, PartialEq)]
pub struct Workspace {
    roots: Arc<[PathBuf]>,
    allow_outside: bool,
}

impl Workspace {
    /// Opens existing folders. Relative paths start at the first.
    pub fn open(roots: &[PathBuf], allow_outside: bool) -> Result<Self, Error> {
        let mut canonical = Vec::new();
        for root in roots {
            let real = path::canonical(root).map_err(Error::io("open the folder", root.display()))?;
            if !real.is_dir() {
                return Err(Error::NotFolder { path: root.display().to_string() });
            }
            if !canonical.contains(&real) {
                canonical.push(real);
            }
        }
        if canonical.is_empty() {
            return Err(Error::NoRoots);
        }
        Ok(Self { roots: canonical.into(), allow_outside })
    }

    /// The canonical roots. There is at least one.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// Follows every link in `path`, and refuses a result outside the workspace.
    ///
    /// A relative path starts at the first root, unless it begins with the name of another. `./` always means the first.
    pub fn resolve(&self, path: &str) -> Result<WorkspacePath, Error> {
        self.follow(path, true, self.allow_outside)
    }

    /// Like [`resolve`](Self::resolve), but a final link is itself the result.
    pub fn resolve_entry(&self, path: &str) -> Result<WorkspacePath, Error> {
        self.follow(path, false, self.allow_outside)
    }

    /// Only a Windows share or device is still refused, unless `allow_outside` is on.
    pub(crate) fn resolve_anywhere(&self, path: &str) -> Result<WorkspacePath, Error> {
        self.follow(path, true, true)
    }

    /// The short form of a canonical path, which [`resolve`](Self::resolve) maps back to it.
    pub fn display(&self, absolute: &Path) -> String {
        let inside = self.roots.iter().find_map(|root| Some((root, absolute.strip_prefix(root).ok()?)));
        let short = inside.and_then(|(root, relative)| {
            if *root == self.roots[0] {
                let shadowed =
                    relative.iter().next().is_some_and(|name| name == "~" || self.root_named(name).is_some());
                return Some(if shadowed { Path::new(".").join(relative) } else { or_dot(relative).into() });
            }
            let name = root.file_name().filter(|name| self.root_named(name) == Some(root))?;
            Some(std::iter::once(name).chain(relative).collect())
        });
        match short {
            Some(short) => path::path_text(&short).replace(MAIN_SEPARATOR, "/"),
            None => path::path_text(absolute),
        }
    }

    pub(crate) fn root_of(&self, absolute: &Path) -> Option<&PathBuf> {
        self.roots.iter().find(|root| absolute.starts_with(root))
    }

    /// A root inside the first has no name of its own, because a relative path already reaches it.
    fn root_named(&self, name: &OsStr) -> Option<&PathBuf> {
        self.roots.iter().find(|root| root.file_name() == Some(name) && !root.starts_with(&self.roots[0]))
    }

    fn follow(&self, path: &str, follow_last: bool, may_leave: bool) -> Result<WorkspacePath, Error> {
        let bad = |reason| Error::BadPath { path: path.chars().take(200).collect(), reason };
        if let Some(reason) = flaw(path) {
            return Err(bad(reason));
        }
        let outside = |through_link| Error::Outside {
            path: path.into(),
            through_link,
            roots: self.roots.iter().map(|root| root.to_string_lossy()).collect::<Vec<_>>().join(" or "),
        };
        let route = Route { path: self.anchor(path), follow_last };
        let requested = route.without_dots();
        let looks_inside = self.root_of(&requested).is_some();
        // Merely looking at a Windows share would contact its server.
        if !self.allow_outside && !looks_inside && is_share_or_device(&requested) {
            return Err(outside(false));
        }
        let absolute = route.destination().ok_or_else(|| bad("its symbolic links form a loop"))?;
        let root = self.root_of(&absolute).cloned();
        if root.is_none() && !may_leave {
            return Err(outside(looks_inside));
        }
        Ok(WorkspacePath { shown: self.display(&absolute), absolute, root, route, requested, hidden: Vec::new() })
    }

    fn anchor(&self, path: &str) -> PathBuf {
        let (first, rest) = path.split_once(is_separator).unwrap_or((path, ""));
        let named = self.root_named(first.as_ref()).cloned();
        match named.or_else(|| std::env::home_dir().filter(|_| first == "~")) {
            Some(start) => start.join(rest.trim_start_matches(is_separator)),
            None => self.roots[0].join(path),
        }
        .components()
        .collect()
    }
}

fn flaw(path: &str) -> Option<&'static str> {
    if path.len() > MAX_PATH_BYTES {
        Some("it is longer than 4096 bytes")
    } else if path.contains('\0') {
        Some("it holds a NUL character")
    } else if cfg!(windows) {
        windows_flaw(Path::new(path))
    } else {
        None
    }
}

fn is_share_or_device(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix))
        if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}
