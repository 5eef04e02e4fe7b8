//! A database's files go back together or not at all, and never under a program that has them open.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{RevertEntry, RevertOutcome, RevertPlan, RevertStep, in_use::in_use};
use crate::Workspace;

/// What SQLite and DuckDB add to a database's name for the files that belong to it.
const SIDE_FILES: [&str; 4] = ["-wal", "-shm", "-journal", ".wal"];
/// The files that mark a folder as one database: PostgreSQL, MySQL, MongoDB, LMDB, and LevelDB or RocksDB.
const FOLDER_MARKERS: [&[&str]; 5] =
    [&["PG_VERSION"], &["ibdata1"], &["WiredTiger"], &["data.mdb"], &["CURRENT", "LOCK"]];

/// Names the database that a path is part of. Any other path stands for itself.
pub struct Databases<'a> {
    workspace: &'a Workspace,
    folders: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> Databases<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, folders: HashMap::new() }
    }

    pub fn unit_of(&mut self, path: &Path) -> PathBuf {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let main = SIDE_FILES.iter().find_map(|ending| name.strip_suffix(ending)).filter(|main| !main.is_empty());
        (path.parent().and_then(|folder| self.folder_of(folder)))
            .unwrap_or_else(|| main.map_or_else(|| path.to_owned(), |main| path.with_file_name(main)))
    }

    /// The outermost marked folder, below a root, that is or holds `folder`.
    fn folder_of(&mut self, folder: &Path) -> Option<PathBuf> {
        if let Some(known) = self.folders.get(folder) {
            return known.clone();
        }
        self.workspace.root_of(folder).filter(|root| *root != folder)?;
        let is_marked = || FOLDER_MARKERS.iter().any(|names| names.iter().all(|name| folder.join(name).is_file()));
        let found = self.folder_of(folder.parent()?).or_else(|| is_marked().then(|| folder.to_owned()));
        self.folders.insert(folder.to_owned(), found.clone());
        found
    }
}

impl RevertPlan {
    /// Finds the plan's databases, and holds back those that are in use or have been written since.
    pub(super) fn guard_databases(&mut self, steps: &[RevertStep]) {
        let mut databases = Databases::new(&self.workspace);
        let mut units: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let files = self.entries.iter().filter(|entry| !entry.current.is_folder() && !entry.resulting.is_folder());
        let binary: HashSet<_> = files.clone().filter(|entry| entry.is_binary).map(|entry| &entry.path).collect();
        files.for_each(|entry| units.entry(databases.unit_of(&entry.path)).or_default().push(entry.path.clone()));
        // Text files that only happen to have such names are no database.
        units
            .retain(|unit, paths| is_folder(unit) || paths.iter().any(|path| binary.contains(path)) || is_sqlite(unit));

        let first_changed: HashMap<_, _> =
            steps.iter().rev().flat_map(|step| step.changes.iter().map(|change| (&change.path, step.ended))).collect();
        let members: Vec<_> = units.keys().map(|unit| files_of(unit)).collect();
        let open = in_use(&members.concat());
        let mut reasons = HashMap::new();
        for ((unit, planned), members) in units.iter().zip(&members) {
            let since = planned.iter().filter_map(|path| first_changed.get(path)).min();
            let is_newer = |path: &&PathBuf| planned.binary_search(path).is_err() && is_written_since(path, since);
            let reason = if members.iter().any(|path| open.contains(path)) {
                format!("a program has {} open; close it and revert again", self.workspace.display(unit))
            } else if let Some(newer) = members.iter().find(is_newer) {
                format!("it belongs with {}, which was written since", self.workspace.display(newer))
            } else {
                continue;
            };
            reasons.extend(planned.iter().map(|path| (path.clone(), reason.clone())));
        }
        for entry in self.entries.iter_mut().filter(|entry| entry.is_change()) {
            reasons.remove(&entry.path).into_iter().for_each(|reason| entry.hold(reason));
        }
        self.units = units.into_values().filter(|paths| paths.len() > 1).collect();
    }

    /// Holds back the rest of a database of which one file does not go back exactly. Returns whether it did.
    pub(super) fn keep_databases_whole(&mut self) -> bool {
        let mut any = false;
        for unit in &self.units {
            let places: Vec<_> = unit.iter().filter_map(|path| super::position(&self.entries, path)).collect();
            let is_exact =
                |entry: &RevertEntry| matches!(entry.outcome, RevertOutcome::Restore | RevertOutcome::AlreadyReverted);
            let Some(other) = places.iter().map(|&place| &self.entries[place]).find(|entry| !is_exact(entry)) else {
                continue;
            };
            let reason =
                format!("it belongs with {}, which does not go back as it was", self.workspace.display(&other.path));
            for &place in &places {
                if self.entries[place].is_change() {
                    self.entries[place].hold(reason.clone());
                    any = true;
                }
            }
        }
        any
    }
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

fn is_sqlite(path: &Path) -> bool {
    use std::io::Read;
    let mut start = [0; 16];
    SIDE_FILES.iter().any(|ending| with_ending(path, ending).exists())
        && path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}

/// The unit's files that are on disk.
fn files_of(unit: &Path) -> Vec<PathBuf> {
    if is_folder(unit) {
        let entries = ignore::WalkBuilder::new(unit).standard_filters(false).build().flatten();
        return entries.map(ignore::DirEntry::into_path).filter(|path| path.is_file()).collect();
    }
    let sides = SIDE_FILES.iter().map(|ending| with_ending(unit, ending));
    sides.chain([unit.to_owned()]).filter(|path| path.is_file()).collect()
}

fn with_ending(path: &Path, ending: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), ending.as_ref()]).into()
}

/// An empty log, and the index that SQLite rebuilds from the log, hold no data.
fn is_written_since(path: &Path, since: Option<&SystemTime>) -> bool {
    !path.as_os_str().as_encoded_bytes().ends_with(b"-shm")
        && path.metadata().is_ok_and(|file| file.len() > 0 && file.modified().ok().as_ref() > since)
}
