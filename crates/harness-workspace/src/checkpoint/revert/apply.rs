//! Carries out a plan: removals from the inside out, folders from the outside in, then files, then folders' modes.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{RevertEntry, RevertOutcome, RevertPlan, RevertStep, position};
use crate::{
    Error,
    checkpoint::{
        Change, PathState,
        site::{CurrentEntry, Site},
    },
    write,
};

/// What the owner needs in order to change what a folder holds.
const OPEN_FOLDER: u32 = 0o700;
const WRITABLE: u32 = 0o200;

/// How far one path has come.
struct PathProgress<'a> {
    entry: &'a RevertEntry,
    reached: PathState,
    failure: Option<Error>,
}

impl RevertPlan {
    /// Returns what was done, and what failed. Each path is checked again first, and a file is replaced whole.
    pub fn apply(&self) -> (Vec<Change>, Vec<(PathBuf, Error)>) {
        let (mut done, mut failures) = self.apply_each();
        if failures.is_empty() {
            return (done, failures);
        }
        // What depended on a path that failed, such as the other side of a rename, is put back.
        let (failed, mut reduced) =
            (HashSet::<_>::from_iter(failures.iter().map(|(path, _)| path.clone())), self.clone());
        reduced
            .hold_back(|entry| failed.contains(&entry.path).then(|| RevertOutcome::Conflict { reason: String::new() }));
        let reason_for = |path: &Path| match &reduced.entries[position(&reduced.entries, path)?].outcome {
            RevertOutcome::HeldBack { reason } => Some(reason),
            _ => None,
        };
        let too_much = done.iter().filter(|change| reason_for(&change.path).is_some()).cloned().collect();
        let (put_back, _) = self.workspace.plan_revert(&[RevertStep::of_file_tool(too_much)], &self.store).apply_each();
        let put_back: HashSet<_> = put_back.into_iter().map(|change| change.path).collect();
        done.retain(|change| !put_back.contains(&change.path));
        failures.extend(put_back.into_iter().filter_map(|path| {
            let error = Error::BadRequest(format!("It was left as it is: {}.", reason_for(&path)?));
            Some((path, error))
        }));
        (done, failures)
    }

    fn apply_each(&self) -> (Vec<Change>, Vec<(PathBuf, Error)>) {
        let changes = self.entries.iter().filter(|entry| entry.is_change());
        let mut paths: Vec<_> =
            changes.map(|entry| PathProgress { entry, reached: entry.current.clone(), failure: None }).collect();
        let opened = self.open_folders(&paths);
        for path in paths.iter_mut().rev() {
            let RevertEntry { current, resulting, .. } = path.entry;
            if *current != PathState::Absent
                && (*resulting == PathState::Absent || current.is_folder() != resulting.is_folder())
            {
                self.advance(path, PathState::Absent);
            }
        }
        for path in &mut paths {
            match path.entry.resulting {
                PathState::Folder { mode } if path.reached == PathState::Absent => {
                    self.advance(path, PathState::Folder { mode: mode | OPEN_FOLDER });
                }
                // Two names of one file must not be written at once.
                PathState::File { .. } if path.entry.in_place => self.advance(path, path.entry.resulting.clone()),
                _ => {}
            }
        }
        let files = paths.par_iter_mut().filter(|path| !path.entry.resulting.is_folder());
        files.for_each(|path| self.advance(path, path.entry.resulting.clone()));
        let mut failures = self.close_folders(opened);
        paths.iter_mut().rev().for_each(|path| self.advance(path, path.entry.resulting.clone()));

        let mut done = Vec::new();
        for PathProgress { entry, reached, failure } in paths {
            done.extend((reached != entry.current).then(|| entry.change_to(reached)));
            failures.extend(failure.map(|error| (entry.path.clone(), error)));
        }
        (done, failures)
    }

    fn advance(&self, path: &mut PathProgress, next: PathState) {
        if path.failure.is_none() && path.reached != next {
            match self.step(path.entry, &path.reached, &next) {
                Ok(()) => path.reached = next,
                Err(error) => path.failure = Some(error),
            }
        }
    }

    fn step(&self, entry: &RevertEntry, from: &PathState, to: &PathState) -> Result<(), Error> {
        let failed = |error| Error::io("revert", self.workspace.display(&entry.path))(error);
        let site = self.workspace.site(&entry.path)?.ok_or_else(|| self.changed(entry))?;
        let found = site.look().map_err(failed)?;
        if found.state == *to {
            return Ok(());
        } else if found.state != *from && !(found.state.is_folder() && from.is_folder()) {
            return Err(self.changed(entry));
        }
        // The content is fetched before anything is removed, so that a missing copy does not leave the path deleted.
        let is_new_content = entry.resulting.hash().is_some() && entry.resulting.hash() != from.hash();
        let bytes = if is_new_content { self.resulting_bytes(entry)? } else { None };
        put(&site, entry, &found, to, bytes.as_deref()).map_err(failed)
    }

    /// Makes read-only folders writable during the revert, and returns their original modes.
    fn open_folders<'a>(&self, paths: &[PathProgress<'a>]) -> BTreeMap<&'a Path, u32> {
        let parents: BTreeSet<_> = paths.iter().filter_map(|path| path.entry.path.parent()).collect();
        let opened = parents.into_iter().filter_map(|folder| {
            let site = self.workspace.site(folder).ok()??;
            let PathState::Folder { mode } = site.look().ok()?.state else { return None };
            (mode & OPEN_FOLDER != OPEN_FOLDER && write::set_mode(&site.folder, site.name, mode | OPEN_FOLDER).is_ok())
                .then_some((folder, mode))
        });
        opened.collect()
    }

    fn close_folders(&self, opened: BTreeMap<&Path, u32>) -> Vec<(PathBuf, Error)> {
        let close = |folder: &Path, mode| match self.workspace.site(folder)? {
            Some(site) if site.look().is_ok_and(|found| found.state.is_folder()) => {
                write::set_mode(&site.folder, site.name, mode).map_err(Error::io("protect", folder.display()))
            }
            _ => Ok(()),
        };
        opened
            .into_iter()
            .rev()
            .filter_map(|(folder, mode)| Some((folder.into(), close(folder, mode).err()?)))
            .collect()
    }
}

/// `bytes` is `None` when the content stays.
fn put(site: &Site, entry: &RevertEntry, found: &CurrentEntry, to: &PathState, bytes: Option<&[u8]>) -> io::Result<()> {
    let Site { folder, name } = site;
    // Windows neither removes nor replaces a read-only file, and no system writes into one.
    let locked = match found.state {
        PathState::File { mode, .. } if mode & WRITABLE == 0 && (cfg!(windows) || entry.in_place) => Some(mode),
        _ => None,
    };
    if let Some(mode) = locked {
        write::set_mode(folder, name, mode | WRITABLE)?;
    }
    let done = match (to, bytes) {
        (PathState::File { mode, .. }, None) => write::set_mode(folder, name, *mode),
        (PathState::File { mode, .. }, Some(bytes)) if entry.in_place => {
            write::write_in_place(folder, name, &found.bytes, bytes).and_then(|()| write::set_mode(folder, name, *mode))
        }
        (PathState::File { mode, .. }, Some(bytes)) => {
            write::put_file(folder, name, found.metadata.as_ref(), bytes, *mode)
        }
        (PathState::Symlink { target }, _) => write::put_link(folder, &entry.path, target),
        (PathState::Folder { mode }, _) if found.state.is_folder() => write::set_mode(folder, name, *mode),
        (PathState::Folder { mode }, _) => folder.create_dir(name).and_then(|()| write::set_mode(folder, name, *mode)),
        (PathState::Absent, _) if found.state.is_folder() => folder.remove_dir(name),
        (PathState::Absent, _) => write::remove(folder, name.as_ref()),
        (PathState::NotCaptured { .. }, _) => Err(io::ErrorKind::InvalidInput.into()),
    };
    if let (Err(_), Some(mode)) = (&done, locked) {
        write::set_mode(folder, name, mode)?;
    }
    done
}
