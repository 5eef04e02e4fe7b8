//! Reading outside the workspace, by the sandbox's account of what is private and what is only downloaded.

use std::{
    env,
    path::{Path, PathBuf},
};

use crate::{Error, Workspace, WorkspacePath, home_folder::HomeFolder, path::canonical};

/// It shows each process's environment, and so the API key.
const PROCESSES: &str = "/proc";

impl Workspace {
    /// Like [`resolve`](Self::resolve), but the path may lie outside, and then the caller decides whether it is read.
    /// Credentials and `host_state` are refused, and no listing or search from the path enters them.
    pub fn resolve_to_read(&self, path: &str, host_state: &[PathBuf]) -> Result<WorkspacePath, Error> {
        let found = match self.resolve(path) {
            Err(Error::Outside { .. }) => self.resolve_anywhere(path)?,
            inside => return inside,
        };
        let home = env::home_dir();
        let credentials = home.iter().flat_map(|home| HomeFolder(home).credentials().collect::<Vec<_>>());
        let hidden = with_real_paths(credentials.chain(host_state.iter().cloned()).chain([PROCESSES.into()]));
        if hidden.iter().any(|place| found.absolute().starts_with(place) || found.requested().starts_with(place)) {
            return Err(Error::Hidden { path: path.into() });
        }
        Ok(WorkspacePath { hidden, ..found })
    }
}

impl WorkspacePath {
    /// Whether it lies where a package manager keeps what it has downloaded.
    pub fn is_in_download_cache(&self) -> bool {
        let caches = env::home_dir().map(|home| with_real_paths(HomeFolder(&home).known_caches()));
        caches.iter().flatten().any(|cache| self.absolute.starts_with(cache))
    }
}

fn with_real_paths(places: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let real = |place: &Path| canonical(place).ok().filter(|real| real != place);
    places.flat_map(|place| real(&place).into_iter().chain([place])).collect()
}
