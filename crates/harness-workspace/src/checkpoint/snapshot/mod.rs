//! The state of every root at one moment, so that what a command changed can be told and undone.

mod cached;
mod capture;
mod compare;
mod generated;
mod listing;
pub(super) mod moved;
mod named;
mod repositories;
mod stamp;
mod status;
mod tree;
mod walk;

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

pub(super) use compare::{REPOSITORY, SHRANK, is_data};
pub use named::Named;
pub(super) use named::OUTSIDE;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use tree::{EntryKind, Tree};
pub(super) use tree::{Gap, Reachable};

use super::{
    BlobStore, Change, Hash, Presence,
    store::{Batch, Pin},
};
use crate::{Error, Workspace, git::GitState, private, text::counted};

const LATEST_FILE: &str = "latest";
const PRESENCE_FILE: &str = "writers";

/// What a snapshot may cost. Whatever lies beyond is not captured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub file_bytes: u64,
    /// For a file that a command names.
    pub named_file_bytes: u64,
    pub total_bytes: u64,
    /// Files, links and folders. Those nearest to a root come first.
    pub entries: usize,
}

impl Limits {
    pub const PROJECT: Self =
        Self { file_bytes: 16 << 20, named_file_bytes: 256 << 20, total_bytes: 1 << 30, entries: 300_000 };
    /// For a root that is or holds the home folder, most of which is not the user's work.
    pub const HOME: Self = Self { total_bytes: 128 << 20, entries: 50_000, ..Self::PROJECT };
}

/// Takes snapshots of one workspace. Several processes may share its folder.
#[derive(Debug)]
pub struct Tracker {
    workspace: Workspace,
    blobs: Arc<BlobStore>,
    folder: PathBuf,
    exclude: Vec<PathBuf>,
    limits: Option<Limits>,
    generated: generated::Rules,
    /// The last tree and when its scan began. Its stamps let the next snapshot skip unchanged files.
    last: Mutex<Option<(Tree, i64)>>,
}

/// Names a snapshot in a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SnapshotId {
    tree: Hash,
    taken_ms: i64,
}

impl SnapshotId {
    /// Passing this hash to [`BlobStore::collect`] keeps the whole snapshot.
    pub fn hash(&self) -> Hash {
        self.tree
    }
}

/// Its contents stay in the store while it, or a clone, lives. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct WorkspaceSnapshot {
    /// One entry for each root, named by its absolute path.
    tree: Tree,
    /// Includes roots that did not exist, which have no entry in `tree`.
    roots: Arc<[PathBuf]>,
    taken_ms: i64,
    /// The state of each repository in or around a root, by its top folder. A stored snapshot does not hold it.
    git: BTreeMap<PathBuf, GitState>,
    /// `None` if the contents were not stored.
    _pin: Option<Arc<Pin>>,
}

struct Scan<'a> {
    earlier: Option<Tree>,
    earlier_started: Option<i64>,
    started: i64,
    named: &'a Named,
    cancel: &'a CancellationToken,
}

impl Tracker {
    /// Touches no file. The tracker keeps its own state in `folder`, and never looks at that, at the store or at
    /// anything in `exclude`.
    pub fn new(workspace: Workspace, blobs: Arc<BlobStore>, folder: PathBuf, mut exclude: Vec<PathBuf>) -> Self {
        exclude.extend([folder.clone(), blobs.folder().into()]);
        Self { workspace, blobs, folder, exclude, limits: None, generated: Default::default(), last: Mutex::default() }
    }

    /// Replaces the limits that the roots would get.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits: Some(limits), ..self }
    }

    /// Announces something that may write to the workspace, for as long as the result lives.
    pub fn enter(&self) -> Presence {
        Presence::enter(&self.folder.join(PRESENCE_FILE))
    }

    /// Looks at every path, and stores each content that the store lacks.
    pub fn snapshot(&self, named: &Named, cancel: &CancellationToken) -> Result<WorkspaceSnapshot, Error> {
        let mut last = crate::lock(&self.last);
        let batch = self.blobs.batch()?;
        let started = stamp::now();
        let (earlier, earlier_started) =
            last.clone().filter(|(tree, _)| self.blobs.pin(&tree.hash, false).is_ok()).unzip();
        let earlier = earlier.or_else(|| self.latest(&batch));
        if earlier.is_none() {
            private::create_folder(&self.folder).map_err(self.blobs.cannot_save())?;
        }
        let snapshot = self.scan(Scan { earlier: earlier.clone(), earlier_started, started, named, cancel }, &batch)?;
        let tree = &snapshot.tree;
        batch.finish()?;
        let pin = self.blobs.pin(&tree.hash, true).map_err(self.blobs.cannot_save())?;
        if earlier.as_ref() != Some(tree) {
            // In place, since ext4 flushes a file that replaces another. A torn hash only costs a slower first scan.
            let hash = tree.hash.to_string();
            private::open(&self.folder.join(LATEST_FILE), true)
                .and_then(|mut file| file.write_all(hash.as_bytes()).and_then(|()| file.set_len(hash.len() as u64)))
                .map_err(self.blobs.cannot_save())?;
        }
        *last = Some((tree.clone(), started));
        Ok(WorkspaceSnapshot { _pin: Some(Arc::new(pin)), ..snapshot })
    }

    /// Looks at every path and stores nothing, for when the disk is full. Undoing a change needs only the old content.
    pub fn survey(&self, earlier: &WorkspaceSnapshot, named: &Named) -> Result<WorkspaceSnapshot, Error> {
        let (earlier, cancel) = (Some(earlier.tree.clone()), &CancellationToken::new());
        let scan = Scan { earlier, earlier_started: None, started: stamp::now(), named, cancel };
        self.scan(scan, &self.blobs.batch()?.discarding())
    }

    /// Whether this process has taken a snapshot, so that the next will be quick.
    pub fn is_warm(&self) -> bool {
        self.last.try_lock().is_ok_and(|last| last.is_some())
    }

    /// The state of each repository that one of these folders lies in, by its top folder.
    pub fn git_states(&self, folders: impl IntoIterator<Item = PathBuf>) -> BTreeMap<PathBuf, GitState> {
        self.generated.repositories.states(folders)
    }

    fn scan(
        &self,
        Scan { earlier, earlier_started, started, named, cancel }: Scan,
        batch: &Batch,
    ) -> Result<WorkspaceSnapshot, Error> {
        let limits = self.limits.unwrap_or_else(|| self.usual_limits());
        let exclude = self.exclude.iter().filter_map(|path| dunce::canonicalize(path).ok());
        let walk = walk::Walk {
            roots: self.workspace.roots(),
            exclude: exclude.collect(),
            limits,
            named,
            generated: &self.generated,
            rereads: stamp::Rereads::new(started),
            earlier_started,
            cancel,
        };
        let mut listings = walk.run(earlier)?;
        capture::read_files(&mut listings, limits, named, started, batch, cancel)?;
        let tops = listings.iter().filter(|listing| listing.has(".git")).map(|listing| listing.path.clone());
        let git = self.git_states(self.workspace.roots().iter().cloned().chain(tops));
        let (roots, taken_ms) = (self.workspace.roots().into(), started / stamp::MILLISECOND);
        Ok(WorkspaceSnapshot { tree: capture::build_tree(listings, batch)?, roots, taken_ms, git, _pin: None })
    }

    /// A snapshot that any process took, unless it has been collected.
    pub fn load(&self, id: &SnapshotId) -> Result<WorkspaceSnapshot, Error> {
        let _uncollected = self.blobs.batch()?;
        let pin = self.blobs.pin(&id.tree, false).map_err(|_| Error::LostBlob { hash: id.tree, problem: "missing" })?;
        let tree = Tree::load(id.tree, &self.blobs, &|_| true)?;
        let roots = tree.entries.iter().map(|root| PathBuf::from(&root.name)).collect();
        Ok(WorkspaceSnapshot { tree, roots, taken_ms: id.taken_ms, git: BTreeMap::new(), _pin: Some(Arc::new(pin)) })
    }

    /// The last snapshot of any process, without the files whose stored copies are missing.
    fn latest(&self, batch: &Batch) -> Option<Tree> {
        let hash = fs::read_to_string(self.folder.join(LATEST_FILE)).ok()?.parse().ok()?;
        let is_stored = |entry: &tree::TreeEntry| match &entry.kind {
            EntryKind::File { hash, .. } => batch.holds(hash, entry.stamp.size),
            _ => true,
        };
        Tree::load(hash, &self.blobs, &is_stored).ok()
    }

    fn usual_limits(&self) -> Limits {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        if home.is_some_and(|home| self.workspace.root_of(&home).is_some()) { Limits::HOME } else { Limits::PROJECT }
    }
}

impl WorkspaceSnapshot {
    pub fn id(&self) -> SnapshotId {
        SnapshotId { tree: self.tree.hash, taken_ms: self.taken_ms }
    }

    pub fn git(&self) -> &BTreeMap<PathBuf, GitState> {
        &self.git
    }

    /// Every path that differs, each folder before what it holds.
    pub fn changes_since(&self, earlier: &WorkspaceSnapshot) -> Vec<Change> {
        let mut changes =
            compare::changes(&earlier.tree, &self.tree, earlier.taken_ms.saturating_mul(stamp::MILLISECOND));
        // A folder that joined or left the workspace was not made or removed by any step.
        changes.retain(|change| self.root_of(&change.path) == earlier.root_of(&change.path));
        changes
    }

    fn root_of(&self, path: &Path) -> Option<&PathBuf> {
        self.roots.iter().filter(|root| path.starts_with(root)).max()
    }

    /// A sentence for each limit that was hit, and for what could not be read. Empty for most workspaces.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = BTreeMap::new();
        find_gaps(&self.tree, Path::new(""), &mut gaps);
        let describe = |(gap, (count, first)): (Gap, (usize, PathBuf))| {
            let first = self.roots.first().and_then(|root| first.strip_prefix(root).ok()).unwrap_or(&first);
            format!("{} not captured, such as {}: {gap}.", counted(count, "path is", "paths are"), first.display())
        };
        gaps.into_iter().map(describe).collect()
    }
}

fn find_gaps(tree: &Tree, folder: &Path, gaps: &mut BTreeMap<Gap, (usize, PathBuf)>) {
    for entry in tree.entries.iter() {
        match &entry.kind {
            EntryKind::Folder(inner) => find_gaps(inner, &folder.join(&entry.name), gaps),
            EntryKind::Uncaptured(
                gap @ (Gap::TooLarge | Gap::TooManyBytes | Gap::TooManyEntries | Gap::Unreadable),
            ) => {
                gaps.entry(*gap).or_insert_with(|| (0, folder.join(&entry.name))).0 += 1;
            }
            _ => {}
        }
    }
}
