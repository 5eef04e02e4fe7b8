//! Finds the workspace's secret files, and keeps up with their values.
//!
//! The top folders and the known files are checked at each step, which takes a few `stat` calls. The rest of a large
//! tree is walked on another thread.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Condvar, Mutex},
    time::{Duration, SystemTime},
};

use super::{Masker, is_secret, values};
use crate::{lock, text};

const WATCHED_FOLDERS: usize = 24;
/// How many entries one check lists, at most.
const QUICK_ENTRIES: usize = 400;
const MAX_FILE_BYTES: u64 = 8 << 20;
/// File times are coarse, so something this young may change again without its time changing.
const SETTLING: Duration = Duration::from_millis(20);
/// The secrets in these are other people's test data.
const SKIPPED: &str = ".git .hg .svn .jj node_modules bower_components site-packages __pycache__ .venv .tox .gradle \
    .next .nuxt .pnpm-store .yarn .cache .cargo .rustup Pods";

/// The secrets of some folders. A value stays known after its file has changed or gone.
pub struct Secrets {
    roots: Vec<PathBuf>,
    state: Mutex<IndexState>,
    walked: Condvar,
}

#[derive(Default)]
struct IndexState {
    folders: Vec<(PathBuf, ReadStamp)>,
    files: HashMap<PathBuf, ReadStamp>,
    values: BTreeSet<String>,
    masker: Masker,
    /// There is more to the tree than the watched folders.
    is_large: bool,
    is_walking: bool,
    /// Callers still wait for this walk, because no wait for it has timed out.
    is_awaited: bool,
    has_walked: bool,
    /// A walk has begun since [`Secrets::expire_walk`].
    is_walk_fresh: bool,
}

/// The time and size at which something was read. `None` means that it has to be read again.
type ReadStamp = Option<(SystemTime, u64)>;

impl Secrets {
    /// Looks at nothing yet. `salt_file` is made when the first secret is masked.
    pub fn new(roots: &[PathBuf], salt_file: PathBuf) -> Self {
        let state = IndexState {
            folders: roots.iter().map(|root| (root.clone(), None)).collect(),
            files: roots.iter().map(|root| (root.join(".git/config"), None)).collect(),
            masker: Masker::salted_from(salt_file),
            ..IndexState::default()
        };
        Self { roots: roots.to_vec(), state: Mutex::new(state), walked: Condvar::new() }
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// For what was known at the last [`Self::refresh`].
    pub fn masker(&self) -> Masker {
        lock(&self.state).masker.clone()
    }

    /// Catches up with the top folders, with the known files, and with any secret files among `changed`.
    pub fn refresh<'a>(&self, changed: impl IntoIterator<Item = &'a Path>) {
        let mut state = lock(&self.state);
        for path in changed.into_iter().filter(|path| is_secret(path)) {
            state.files.insert(path.to_owned(), None);
        }
        state.list_watched_folders();
        let IndexState { files, values, masker, .. } = &mut *state;
        let known = values.len();
        for (path, stamp) in files {
            if has_changed(path, stamp) {
                values.extend(read_values(path));
            }
        }
        if values.len() > known {
            *masker = masker.with_values(values.iter().cloned().collect());
        }
    }

    pub fn expire_walk(&self) {
        lock(&self.state).is_walk_fresh = false;
    }

    /// Starts a search of the whole tree, unless the last is still good or the watched folders are all of it.
    pub fn start_walk(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        if !state.is_large || state.is_walking || state.is_walk_fresh {
            return;
        }
        (state.is_walk_fresh, state.is_awaited) = (true, true);
        let this = self.clone();
        let walk = move || {
            let (mut waiting, mut found) = (VecDeque::from(this.roots.clone()), Vec::new());
            while let Some(folder) = waiting.pop_front() {
                let listing = FolderContents::of(&folder, usize::MAX);
                waiting.extend(listing.folders);
                found.extend(listing.secret_files);
            }
            let mut state = lock(&this.state);
            state.add_files(found);
            (state.is_walking, state.has_walked) = (false, true);
            this.walked.notify_all();
        };
        state.is_walking = std::thread::Builder::new().spawn(walk).is_ok();
    }

    pub fn awaits_walk(&self) -> bool {
        let state = lock(&self.state);
        state.is_walking && state.is_awaited
    }

    /// Waits for the first walk. A later walk only adds new files, so the wait for it is short.
    pub fn wait_for_walk(&self) {
        let state = lock(&self.state);
        let patience = if state.has_walked { Duration::from_millis(30) } else { Duration::from_secs(5) };
        if let Ok((mut state, _)) = self.walked.wait_timeout_while(state, patience, |state| state.is_walking) {
            state.is_awaited = false;
        }
    }
}

impl IndexState {
    fn list_watched_folders(&mut self) {
        let (mut place, mut room) = (0, QUICK_ENTRIES);
        while let Some((folder, stamp)) = self.folders.get_mut(place) {
            place += 1;
            if !has_changed(folder, stamp) {
                continue;
            }
            let listing = FolderContents::of(folder, room);
            room -= listing.entries;
            self.is_large |= room == 0;
            self.add_files(listing.secret_files);
            for folder in listing.folders {
                if self.folders.iter().any(|(watched, _)| *watched == folder) {
                    continue;
                }
                if self.folders.len() < WATCHED_FOLDERS {
                    self.folders.push((folder, None));
                } else {
                    self.is_large = true;
                }
            }
        }
    }

    fn add_files(&mut self, files: Vec<PathBuf>) {
        for file in files {
            self.files.entry(file).or_default();
        }
    }
}

#[derive(Default)]
struct FolderContents {
    entries: usize,
    folders: Vec<PathBuf>,
    secret_files: Vec<PathBuf>,
}

impl FolderContents {
    fn of(folder: &Path, max_entries: usize) -> Self {
        let (mut listing, mut is_generated) = (Self::default(), false);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(max_entries) {
            listing.entries += 1;
            let name = entry.file_name();
            if name == "CACHEDIR.TAG" || name == "pyvenv.cfg" {
                is_generated = true;
            } else if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.secret_files.extend(Some(entry.path()).filter(|path| is_secret(path)));
            } else if !SKIPPED.split_whitespace().any(|skipped| name == skipped) {
                listing.folders.push(entry.path());
            }
        }
        if is_generated {
            listing.folders.clear();
        }
        listing
    }
}

/// Brings the stamp up to date.
fn has_changed(path: &Path, stamp: &mut ReadStamp) -> bool {
    let Ok((time, size)) = fs::metadata(path).and_then(|found| Ok((found.modified()?, found.len()))) else {
        return false;
    };
    let is_settled = !time.elapsed().is_ok_and(|age| age < SETTLING);
    std::mem::replace(stamp, is_settled.then_some((time, size))) != Some((time, size))
}

fn read_values(path: &Path) -> Vec<String> {
    // Opening a pipe would wait for ever.
    let is_plain = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() <= MAX_FILE_BYTES);
    let bytes = if is_plain { fs::read(path).unwrap_or_default() } else { Vec::new() };
    let Some(content) = text::readable(&bytes) else { return Vec::new() };
    if is_secret(path) {
        values::of(&path.file_name().unwrap_or_default().to_string_lossy(), &text::to_lf(&content))
    } else {
        values::in_urls(&content)
    }
}
