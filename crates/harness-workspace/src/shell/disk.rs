//! File system queries for shell analysis, with a limit on their total work.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use crate::{Workspace, path::Route};

const MAX_ENTRIES: usize = 100_000;
const MAX_TIME: Duration = Duration::from_secs(5);
const MAX_PATH_BYTES: usize = 4096;

/// Standard streams and devices, which store no data.
pub const STREAMS: &[&str] = &["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];

/// Where a path leads.
pub struct Place {
    /// Absolute and without dots, but with its links as they were written.
    pub named: PathBuf,
    pub real: PathBuf,
}

/// Queries the file system, within one work limit for a whole command line.
pub struct BoundedDisk<'a> {
    workspace: &'a Workspace,
    pub withhold: &'a (dyn Fn(&Path) -> bool + Sync),
    entries_left: Cell<usize>,
    deadline: Instant,
}

impl<'a> BoundedDisk<'a> {
    pub fn new(workspace: &'a Workspace, withhold: &'a (dyn Fn(&Path) -> bool + Sync)) -> Self {
        Self { workspace, withhold, entries_left: Cell::new(MAX_ENTRIES), deadline: Instant::now() + MAX_TIME }
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.checked_duration_since(Instant::now())
    }

    /// Accounts for one directory entry. `None` once the allowance is spent.
    pub fn spend(&self) -> Option<()> {
        self.entries_left.set(self.entries_left.get().checked_sub(1)?);
        self.time_left().map(drop)
    }

    pub fn is_inside(&self, real: &Path) -> bool {
        self.workspace.root_of(real).is_some()
    }

    pub fn locate(&self, cwd: Option<&Path>, path: &str) -> Option<Place> {
        // Merely looking at a Windows share would contact its server.
        if path.len() > MAX_PATH_BYTES || cfg!(windows) && path.replace('\\', "/").starts_with("//") {
            return None;
        }
        self.time_left()?;
        let route = route(cwd, path)?;
        // Links under /proc and /dev lead elsewhere for the command than for this process.
        let is_per_process = route
            .path
            .ancestors()
            .any(|it| it.ends_with("proc/self") || it.ends_with("proc/thread-self") || it.ends_with("dev/fd"));
        let named = route.without_dots();
        Some(Place { real: if is_per_process { PathBuf::from("/proc/self") } else { route.destination()? }, named })
    }

    /// The name under which a place is withheld, if it is.
    pub fn withheld<'p>(&self, place: &'p Place) -> Option<&'p PathBuf> {
        [&place.real, &place.named].into_iter().find(|path| (self.withhold)(path))
    }

    /// `None` if a name is not text, or if there are too many.
    pub fn names_in(&self, folder: &Path) -> Option<Vec<String>> {
        let entries = folder.read_dir().into_iter().flatten();
        entries.map(|entry| self.spend().and(entry.ok()?.file_name().into_string().ok())).collect()
    }
}

/// The absolute form of `path`, without touching the disk.
pub fn absolute(cwd: Option<&Path>, path: &str) -> Option<PathBuf> {
    route(cwd, path).map(|route| route.without_dots())
}

fn route(cwd: Option<&Path>, path: &str) -> Option<Route> {
    let path = cwd.unwrap_or(Path::new("")).join(path);
    path.has_root().then_some(Route { path, follow_last: true })
}
