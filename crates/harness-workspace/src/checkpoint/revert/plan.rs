//! Compares what steps did with what is on disk now.

use std::{
    collections::{HashMap, HashSet},
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use rayon::prelude::*;

use super::{
    RevertEntry, RevertOutcome, RevertPlan, RevertStep, folders, looks_binary,
    only_copies::net_of_kept,
    renames::{carry_edits_back, origins, renames},
    undo::{FileVersion, histories, undo},
};
use crate::{
    Error, Workspace,
    checkpoint::{BlobStore, Change, PathState, git_folder::is_gits_own, site::CurrentEntry, snapshot::REPOSITORY},
    diff,
};

impl Workspace {
    /// Plans to undo `steps`, which are given oldest first. Edits made between and after them are kept.
    pub fn plan_revert(&self, steps: &[RevertStep], store: &BlobStore) -> RevertPlan {
        let histories = histories(steps.iter().flat_map(|step| &step.changes));
        let disk = Disk { workspace: self, names: Mutex::default() };
        let mut entries: Vec<_> =
            histories.into_par_iter().map(|(path, history)| plan_path(path, history, &disk, store)).collect();
        let origins = origins(&renames(steps.iter().flat_map(|step| step.changes.iter().chain(&step.kept)), store));
        carry_edits_back(&mut entries, &origins, &disk, store);
        folders::complete(&mut entries, &disk);
        let by_process = steps.iter().filter(|step| step.by_process).flat_map(|step| &step.changes);
        let mut plan = RevertPlan {
            entries,
            kept: net_of_kept(steps, self),
            origins,
            by_process: by_process.map(|change| change.path.clone()).collect(),
            units: Vec::new(),
            workspace: self.clone(),
            store: store.clone(),
        };
        plan.keep_makings_of_losses(steps);
        plan.guard_databases(steps);
        plan.reconcile();
        plan
    }

    /// Plans to undo one hunk of a change, counted as in [`diff::between`].
    pub fn plan_hunk_revert(&self, change: &Change, hunk: usize, store: &BlobStore) -> Result<RevertPlan, Error> {
        let content = |state: &PathState| match state {
            PathState::File { hash, .. } => store.get(hash),
            PathState::Symlink { target } => Ok(target.as_os_str().as_encoded_bytes().into()),
            _ => Ok(Vec::new()),
        };
        let undone = diff::undo_hunk(&content(&change.before)?, &content(&change.after)?, hunk).ok_or_else(|| {
            let path = self.display(&change.path);
            Error::BadRequest(format!("The change to {path} has no such hunk. Revert the whole file instead."))
        })?;
        let before = match (&change.before, &change.after) {
            (PathState::File { .. }, &PathState::File { mode, .. }) => {
                PathState::File { hash: store.put(&undone)?, mode }
            }
            // Any other change is all one hunk.
            (before, _) => before.clone(),
        };
        Ok(self.plan_revert(&[RevertStep::of_file_tool(vec![Change { before, ..change.clone() }])], store))
    }
}

fn plan_path(path: &Path, history: Vec<Change>, disk: &Disk, store: &BlobStore) -> RevertEntry {
    let mut entry = RevertEntry::new(path, PathState::Absent);
    entry.history = history;
    if let Err(outcome) = decide(&mut entry, disk, store) {
        entry.leave(outcome);
    }
    entry
}

fn decide(entry: &mut RevertEntry, disk: &Disk, store: &BlobStore) -> Result<(), RevertOutcome> {
    let unknown = |error: &Error| PathState::NotCaptured { reason: error.to_string() };
    let found = disk.look_at(&entry.path).inspect_err(|error| entry.current = unknown(error))?;
    entry.current = found.state.clone();
    entry.is_binary = looks_binary(&found.bytes);
    entry.in_place = found.is_shared()
        && entry.history.iter().all(|change| change.before.hash().is_some() && change.after.hash().is_some());
    let (undone, staying) = undo(&entry.history, FileVersion { state: found.state, bytes: Some(found.bytes) }, store)?;
    (entry.resulting, entry.staying) = (undone.state, staying);
    if !entry.is_change() {
        return Err(RevertOutcome::AlreadyReverted);
    } else if is_gits_own(&entry.path) {
        return Err(RevertOutcome::NotCaptured { reason: REPOSITORY.into() });
    }
    if let Some(hash) = entry.resulting.hash().filter(|hash| entry.current.hash() != Some(*hash)) {
        if undone.bytes.is_none() {
            entry.is_binary |= looks_binary(&store.get(&hash)?);
        }
        entry.merged = undone.bytes;
    }
    if entry.history.first().is_some_and(|first| first.before != entry.resulting) {
        entry.outcome = RevertOutcome::Merge;
    }
    Ok(())
}

impl RevertEntry {
    pub(super) fn new(path: &Path, resulting: PathState) -> Self {
        let (outcome, current) = (RevertOutcome::Restore, PathState::Absent);
        Self {
            path: path.into(),
            outcome,
            current,
            resulting,
            merged: None,
            history: Vec::new(),
            staying: 0,
            in_place: false,
            is_binary: false,
        }
    }
}

/// The workspace by exact names. Where letter case is ignored, a file renamed from `a` to `A` would otherwise seem to
/// be at both, and undoing the rename would only delete it.
pub(super) struct Disk<'a> {
    pub workspace: &'a Workspace,
    names: Mutex<HashMap<PathBuf, Option<Arc<HashSet<OsString>>>>>,
}

impl Disk<'_> {
    pub fn look_at(&self, path: &Path) -> Result<CurrentEntry, Error> {
        let found = self.workspace.look_at(path)?;
        let is_misspelled = |path: &Path| {
            let names = path.parent().and_then(|folder| self.names_in(folder));
            names.zip(path.file_name()).is_some_and(|(names, name)| !names.contains(name))
        };
        let mut way = path.ancestors().take_while(|above| !self.workspace.roots().iter().any(|root| root == above));
        Ok(if found.metadata.is_some() && way.any(is_misspelled) { CurrentEntry::ABSENT } else { found })
    }

    /// `None` if the folder cannot be listed.
    pub fn names_in(&self, folder: &Path) -> Option<Arc<HashSet<OsString>>> {
        let mut names = crate::lock(&self.names);
        let list = || {
            let listed = fs::read_dir(folder).ok()?.map(|entry| Some(entry.ok()?.file_name()));
            listed.collect::<Option<_>>().map(Arc::new)
        };
        names.entry(folder.into()).or_insert_with(list).clone()
    }
}
