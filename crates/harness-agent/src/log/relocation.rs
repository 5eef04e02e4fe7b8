//! Turns the paths that were stored before a move into those of today.

use std::path::{Path, PathBuf};

use harness_protocol::{FileSummary, Fix, UndoReport, UndoTarget};
use harness_workspace::checkpoint::{BlobStore, Change, any_path};
use serde::{Deserialize, Serialize};

use super::record::{Entry, Record};

/// Where each root went at one time. A root that stayed is listed too, since it may hold or lie in one that moved.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Move(pub Vec<Moved>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moved {
    #[serde(with = "any_path")]
    pub from: PathBuf,
    #[serde(with = "any_path")]
    pub to: PathBuf,
}

impl Move {
    /// A path goes with the innermost root that held it.
    pub fn apply(&self, path: &mut PathBuf) {
        let holders = self.0.iter().filter_map(|moved| Some((moved, path.strip_prefix(&moved.from).ok()?)));
        if let Some((moved, inside)) = holders.max_by_key(|(moved, _)| &moved.from) {
            *path = join(&moved.to, inside);
        }
    }
}

pub(crate) fn relocate_text(text: &mut String, moved: &Move) {
    Missed(std::slice::from_ref(moved)).text(text);
}

/// The moves that something has missed.
struct Missed<'a>(&'a [Move]);

/// Each entry comes with the number of moves that the project had made when it was written. Without `blobs`,
/// snapshots are left as they are.
pub(crate) fn relocate_entries(lines: Vec<(Entry, usize)>, moves: &[Move], blobs: Option<&BlobStore>) -> Vec<Entry> {
    let (mut entries, mut is_confirmed) = (Vec::with_capacity(lines.len()), false);
    for (mut entry, made) in lines.into_iter().rev() {
        let missed = Missed(moves.get(made..).unwrap_or_default());
        match &mut entry.record {
            Record::Changed(_) => is_confirmed = true,
            Record::Watch(watch) => {
                // Only a step that was never confirmed still needs its snapshot.
                if let Some(blobs) = blobs.filter(|_| !std::mem::take(&mut is_confirmed) && !missed.0.is_empty()) {
                    let moved = blobs.move_snapshot(&watch.snapshot, |root| missed.path(root));
                    watch.snapshot = moved.unwrap_or(watch.snapshot);
                }
            }
            Record::Intent { .. } => is_confirmed = false,
            _ => {}
        }
        if !missed.0.is_empty() {
            missed.record(&mut entry.record);
        }
        entries.push(entry);
    }
    entries.reverse();
    entries
}

impl Missed<'_> {
    /// What the user and the model said, and the targets of links, stay as they were.
    fn record(&self, record: &mut Record) {
        match record {
            Record::Context { seen, .. } => seen.iter_mut().for_each(|seen| self.text(&mut seen.path)),
            Record::Intent { changes, .. } => self.changes(changes),
            Record::Watch(watch) => watch.git.iter_mut().for_each(|repository| self.path(&mut repository.top)),
            Record::Changed(changed) => {
                self.changes(&mut changed.changes);
                changed.branches.iter_mut().for_each(|(root, _)| self.path(root));
                changed.git.iter_mut().for_each(|change| self.path(&mut change.top));
                changed.seen.iter_mut().for_each(|seen| self.text(&mut seen.path));
            }
            Record::Result(result) => {
                self.files(&mut result.files);
                result.seen.iter_mut().for_each(|seen| self.text(&mut seen.path));
            }
            Record::End { files, .. } => self.files(files),
            Record::Undo { report, .. } => self.report(report),
            Record::Notice(notice) => {
                for fix in &mut notice.fixes {
                    if let Fix::OpenFile { path, .. } = fix {
                        self.text(path);
                    }
                }
            }
            _ => {}
        }
    }

    fn report(&self, report: &mut UndoReport) {
        self.files(&mut report.changes);
        report.left.iter_mut().for_each(|file| self.text(&mut file.absolute_path));
        report.remainder.iter_mut().for_each(|target| self.target(target));
    }

    fn target(&self, target: &mut UndoTarget) {
        match target {
            UndoTarget::LastTask { absolute_path } | UndoTarget::Item { absolute_path, .. } => {
                absolute_path.iter_mut().for_each(|path| self.text(path));
            }
            UndoTarget::Steps { absolute_paths, .. } => absolute_paths.iter_mut().for_each(|path| self.text(path)),
            UndoTarget::Including { target, absolute_paths } => {
                self.target(target);
                absolute_paths.iter_mut().for_each(|path| self.text(path));
            }
            UndoTarget::Rewind { .. } => {}
        }
    }

    fn changes(&self, changes: &mut [Change]) {
        changes.iter_mut().for_each(|change| self.path(&mut change.path));
    }

    fn files(&self, files: &mut [FileSummary]) {
        files.iter_mut().for_each(|file| self.text(&mut file.absolute_path));
    }

    fn text(&self, text: &mut String) {
        let mut path = Path::new(text).to_owned();
        self.path(&mut path);
        *text = path.to_string_lossy().into_owned();
    }

    fn path(&self, path: &mut PathBuf) {
        self.0.iter().for_each(|moved| moved.apply(path));
    }
}

/// Unlike `Path::join`, adds no separator for an empty path.
pub(crate) fn join(folder: &Path, inside: &Path) -> PathBuf {
    folder.components().chain(inside.components()).collect()
}
