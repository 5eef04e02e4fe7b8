//! What the logs and the last snapshot tell of a project whose state has no `project.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harness_workspace::checkpoint::{BlobStore, Hash, LastSeen};

use super::choices::ChoicesFile;
use super::files::{KnownFile, MAX_FILES, nanoseconds};
use super::identity::{Identity, OtherRoot};
use super::location::CHOICES_FILE;
use crate::home::Home;
use crate::log::{Entry, LOG_FILE, Move, Record, read_log_after, saved_in};

const MAX_LOGS: usize = 3;
const MILLISECOND: i64 = 1_000_000;
/// The clock of file times lags behind that of the log by up to this much.
const CLOCK_TICK_MS: u64 = 20;

/// What the newest logs hold.
#[derive(Default)]
struct Logged {
    /// Those that the model was told of.
    roots: Vec<PathBuf>,
    /// What the model was told that the first root holds.
    names: Vec<PathBuf>,
    /// The last content that a step left in each file, and between which two times it did.
    written: BTreeMap<PathBuf, (Option<Hash>, [u64; 2])>,
    last_used: Option<i64>,
}

/// For the state of the project at `root`.
pub(super) fn at(folder: &Path, root: &Path) -> Identity {
    let blobs = BlobStore::new(folder.join("blobs"));
    identity(root, &Logged::read(folder, &[]), &blobs.last_seen_roots(&folder.join("snapshots")), &blobs)
}

/// The name of the folder is the hash of the root, which tells the root from the other paths that are named.
pub(super) fn anywhere(home: &Home, folder: &Path) -> Option<Identity> {
    let blobs = BlobStore::new(folder.join("blobs"));
    let (logged, seen) = (Logged::read(folder, &[]), blobs.last_seen_roots(&folder.join("snapshots")));
    let named = logged.roots.iter().chain(seen.iter().map(|root| &root.path)).chain(logged.written.keys());
    let root = named.flat_map(|path| path.ancestors()).find(|root| home.workspace_folder(root) == folder)?;
    Some(identity(root, &logged, &seen, &blobs))
}

/// Files that steps have written, relative to the root, each with its last content.
pub(super) fn written(folder: &Path, identity: &Identity) -> Vec<(PathBuf, Hash)> {
    let written = Logged::read(folder, &identity.moves).written.into_iter();
    let inside = written.filter_map(|(path, (hash, _))| Some((path.strip_prefix(&identity.root).ok()?.into(), hash?)));
    inside.take(MAX_FILES).collect()
}

fn identity(root: &Path, logged: &Logged, seen: &[LastSeen], blobs: &BlobStore) -> Identity {
    let first = seen.iter().find(|it| it.path == root);
    let written = logged.written.iter().filter_map(|(path, (hash, [from, to]))| {
        let (path, size) = (path.strip_prefix(root).ok()?.to_owned(), blobs.get(hash.as_ref()?).ok()?.len() as u64);
        let modified = [from.saturating_sub(CLOCK_TICK_MS), to.saturating_add(1)];
        Some(KnownFile {
            path,
            size: Some(size),
            modified: modified.map(|ms| (ms as i64).saturating_mul(MILLISECOND) | 1),
        })
    });
    let captured = first.iter().flat_map(|first| &first.files);
    let captured = captured.filter(|(name, ..)| !logged.written.contains_key(&root.join(name)));
    let captured =
        captured.map(|(path, size, time)| KnownFile { path: path.clone(), size: Some(*size), modified: [*time; 2] });
    let mut files: Vec<_> = written.chain(captured).take(MAX_FILES).collect();
    if files.is_empty() {
        // Names prove nothing, but a folder that lacks them is another project.
        let named = |path: &PathBuf| KnownFile { path: path.clone(), size: None, modified: [0; 2] };
        files.extend(logged.names.iter().take(MAX_FILES).map(named));
    }
    let mut others: BTreeMap<_, _> = logged.roots.iter().map(|path| (path.clone(), Default::default())).collect();
    others.extend(seen.iter().map(|it| (it.path.clone(), it.id)));
    others.remove(root);
    Identity {
        id: first.map(|first| first.id).unwrap_or_default(),
        files,
        other_roots: others.into_iter().map(|(path, id)| OtherRoot { path, id }).collect(),
        last_used: Some(logged.last_used.unwrap_or_default()),
        ..Identity::new(root)
    }
}

impl Logged {
    fn read(folder: &Path, moves: &[Move]) -> Self {
        let elsewhere = ChoicesFile(folder.join(CHOICES_FILE)).read().unwrap_or_default().save_folders;
        let places = elsewhere.into_iter().chain([folder.join("conversations")]);
        let logs = places.flat_map(|place| saved_in(&place).into_iter().take(MAX_LOGS));
        let mut this = Self::default();
        for (_, log) in logs {
            let modified = log.join(LOG_FILE).metadata().and_then(|file| file.modified());
            this.last_used = this.last_used.max(modified.ok().map(nanoseconds));
            this.add(&read_log_after(&log, moves).unwrap_or_default());
        }
        this
    }

    fn add(&mut self, entries: &[Entry]) {
        let mut began = 0;
        for Entry { at, record, .. } in entries {
            match record {
                Record::Setup(setup) => {
                    let roots = setup.facts.lines().filter_map(|line| line.strip_prefix("Root: "));
                    let end = |line: &str| line.rfind(" (relative paths").or_else(|| line.rfind(" (its paths"));
                    let names = setup.facts.lines().find_map(|line| line.strip_prefix("Top level: "));
                    let names = names.filter(|names| *names != "(empty)" && self.names.is_empty());
                    self.names.extend(names.iter().flat_map(|names| names.split(", ")).map(PathBuf::from));
                    self.roots.extend(roots.filter_map(|line| Some(PathBuf::from(&line[..end(line)?]))));
                }
                Record::Intent { .. } | Record::Watch(_) => began = *at,
                Record::Changed(changed) => {
                    for change in &changed.changes {
                        let last = self.written.entry(change.path.clone()).or_default();
                        if last.1[1] <= *at {
                            *last = (change.after.hash(), [began, *at]);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
