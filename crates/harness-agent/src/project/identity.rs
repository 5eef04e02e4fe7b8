//! What is known of a project, and how well a folder fits that. Its JSON is a stored format: see `docs/storage.md`.
//!
//! Rules and trust go with the state, so a folder is never recognised by something that a clone would bring along.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use harness_workspace::checkpoint::{FolderId, Hash, any_path};
use harness_workspace::git::Repository;
use serde::{Deserialize, Serialize};

use super::files::{self, KnownFile};
use crate::error::{Error, Result};
use crate::home::write_private;
use crate::log::{Move, Moved, join};

const FILE: &str = "project.json";
const MAX_REFLOG_BYTES: u64 = 4096;
/// Fewer files than this are alike in many projects.
const MIN_FILES_OF_A_PLAIN_COPY: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Identity {
    #[serde(with = "any_path")]
    pub root: PathBuf,
    pub id: FolderId,
    /// The folder that it was before another was taken for it. If that one turns up, it gets the state back.
    pub original: Option<FolderId>,
    /// Names this clone of a git repository.
    pub repository: Option<Hash>,
    pub files: Vec<KnownFile>,
    /// Every further root that it has been opened with.
    pub other_roots: Vec<OtherRoot>,
    pub moves: Vec<Move>,
    /// Only while all of this is inferred from logs: when they were last written, in nanoseconds since 1970.
    pub last_used: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct OtherRoot {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub id: FolderId,
}

/// How sure it is that a folder is the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// It is at the project's path, and nothing speaks against it.
    Likely,
    /// It is another folder, which holds the project's own files or repository.
    Shown,
    Same,
    Original,
}

impl Identity {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub fn is_in(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        write_private(&path, &serde_json::to_vec(self).map_err(|error| Error::in_file(&path, None, error))?)
    }

    pub fn knows(&self, other_roots: &[PathBuf]) -> bool {
        let is_known =
            |path: &PathBuf| self.other_roots.iter().any(|it| it.path == *path && Some(it.id) == FolderId::of(path));
        other_roots.iter().all(is_known)
    }

    pub fn fit(&self, folder: &Path) -> Fit {
        let Some(id) = FolderId::of(folder) else { return Fit::No };
        let is_in_place = folder == self.root;
        let has_any_file = || self.files.iter().any(|file| file.is_untouched(folder));
        let has_most_names = || self.share(|file| folder.join(&file.path).exists()) >= 0.5;
        let has_its_repository = || self.repository.is_some() && self.repository == repository_of(folder);
        // Where inodes do not last, the birth time still does.
        let is_as_old = id.born == self.id.born && (id.born != 0 || id.inode == self.id.inode || self.files.is_empty());
        let has_most_sizes = || self.share(|file| file.has_same_size(folder)) >= 0.5;
        let fits_logs = || self.last_used.is_some_and(|used| id.born <= used || has_most_sizes());

        if id.is_unique() && self.original == Some(id) {
            Fit::Original
        } else if id.is_unique() && id == self.id {
            // A folder can be emptied, and another repository cloned into it.
            let has_other_repository = || repository_of(folder).is_some_and(|found| self.repository != Some(found));
            let is_refilled =
                !has_any_file() && has_other_repository() && (self.repository.is_some() || !has_most_names());
            if is_refilled { Fit::No } else { Fit::Same }
        } else if id == self.id && (has_any_file() || self.files.is_empty() && (is_in_place || id.born != 0)) {
            Fit::Same
        } else if self.holds_its_files(folder) || has_its_repository() && has_most_names() {
            Fit::Shown
        } else if is_in_place && (fits_logs() || is_as_old && has_most_names()) {
            Fit::Likely
        } else {
            Fit::No
        }
    }

    /// A move and a backup keep the times of files. A clone does not, and an archive's are whole seconds.
    fn holds_its_files(&self, folder: &Path) -> bool {
        // Another copy of the same template lacks the work that was done since. A restored backup may, too.
        let is_behind = || folder != self.root && self.files.iter().any(|file| file.is_older_in(folder));
        !self.files.is_empty()
            && self.share(|file| file.has_own_time() && file.is_untouched(folder)) >= 0.5
            && !is_behind()
    }

    /// A copy that dropped the times is known by contents. That is safe only outside git, where no clone can bring them.
    pub fn is_plain_copy(&self, folder: &Path, written: impl FnOnce() -> Vec<(PathBuf, Hash)>) -> bool {
        self.repository.is_none()
            && self.files.len() >= MIN_FILES_OF_A_PLAIN_COPY
            && self.share(|file| file.has_same_size(folder)) >= 0.75
            && Repository::around(folder).is_none()
            && written().iter().any(|(path, hash)| files::has_content(&folder.join(path), hash))
    }

    /// The part of the known files for which something holds. Of none, that is all.
    fn share(&self, holds: impl Fn(&KnownFile) -> bool) -> f32 {
        let count = self.files.iter().filter(|file| holds(file)).count();
        if self.files.is_empty() { 1.0 } else { count as f32 / self.files.len() as f32 }
    }

    pub fn seen_at(self, root: &Path) -> Self {
        let (id, repository) = (FolderId::of(root).unwrap_or_default(), repository_of(root));
        Self { root: root.to_owned(), id, repository, files: files::sample(root), last_used: None, ..self }
    }

    /// Takes these roots for the project's, and returns what that shows to have moved.
    pub fn arrive_at(&mut self, roots: &[PathBuf]) -> Option<Move> {
        let (root, id) = (&roots[0], FolderId::of(&roots[0]));
        let others = self
            .other_roots
            .iter()
            .filter_map(|other| Some(Moved { from: other.path.clone(), to: self.place_of(other, roots)? }));
        let moved = Move([Moved { from: self.root.clone(), to: root.clone() }].into_iter().chain(others).collect());
        let moved = moved.0.iter().any(|it| it.from != it.to).then_some(moved);

        if self.original == id {
            self.original = None;
        } else if Some(self.id) != id && self.id.is_unique() && (moved.is_some() || self.fit(root) == Fit::Likely) {
            self.original.get_or_insert(self.id);
        }
        for other in &mut self.other_roots {
            moved.iter().for_each(|moved| moved.apply(&mut other.path));
        }
        self.other_roots.retain(|other| !roots.contains(&other.path));
        let open = roots[1..].iter().filter_map(|path| Some(OtherRoot { path: path.clone(), id: FolderId::of(path)? }));
        self.other_roots.extend(open);
        self.moves.extend(moved.clone());
        *self = std::mem::take(self).seen_at(root);
        moved
    }

    /// Where a further root is now: as it was, among the open roots, or placed as before beside the first.
    fn place_of(&self, other: &OtherRoot, roots: &[PathBuf]) -> Option<PathBuf> {
        let beside = self.root.ancestors().zip(roots[0].ancestors());
        let beside = beside.filter_map(|(old, new)| Some(join(new, other.path.strip_prefix(old).ok()?))).next();
        let is_it = |path: &&PathBuf| other.id.born != 0 && FolderId::of(path) == Some(other.id);
        let same = [&other.path].into_iter().chain(roots).chain(&beside).find(is_it).cloned();
        same.or(beside.filter(|path| path.is_dir() && !other.path.exists()))
    }
}

/// Git never sends the reflog, whose lines say who did what in this clone, and when.
fn repository_of(root: &Path) -> Option<Hash> {
    let path = Some(root.join(".git/logs/HEAD")).filter(|path| path.is_file())?;
    let file = std::fs::File::open(path).ok()?;
    let modified = file.metadata().and_then(|file| file.modified()).ok()?;
    let mut lines = BufReader::new(file.take(MAX_REFLOG_BYTES)).split(b'\n').map_while(std::io::Result::ok);
    // Two clones that were made in the same second begin with the same line.
    let own = lines.find(|line| memchr::memmem::find(line, b"\tclone: ").is_none());
    Some(Hash::of(&own.unwrap_or_else(|| files::nanoseconds(modified).to_le_bytes().into())))
}
