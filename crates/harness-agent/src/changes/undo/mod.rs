//! Reverts and rewinds. Each is previewed, applied only as previewed, and logged so that it can be undone in turn.

mod git;
mod reach;
mod selection;
mod target;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use harness_protocol::{ChangeKind, Mode, UndoFile, UndoOutcome, UndoPreview, UndoReport, UndoSides};
use harness_workspace::checkpoint::{Change, Hash, PathState, RevertEntry, RevertOutcome, RevertPlan, combine};
use harness_workspace::{path_text, text};

use self::git::Obstacle;
use self::target::UndoScope;
pub(crate) use self::target::UndoTargets;
use super::Changes;
use crate::error::{Error, Result};
use crate::log::{Changed, Log, Record};
use crate::runtime::{lock, now_ms};

/// What an undo would do to the files as they are now.
pub(crate) struct UndoPlan {
    scope: UndoScope,
    plan: RevertPlan,
    obstacles: Vec<Obstacle>,
    store: Arc<Changes>,
}

impl UndoPlan {
    /// `unsaved` are the files with unsaved text in the editor, if there is one.
    pub fn new(store: Arc<Changes>, mut scope: UndoScope, unsaved: Option<&[String]>) -> Result<Self> {
        reach::ensure_in_reach(&store.workspace, &scope, unsaved.is_some())?;
        git::ensure_same_branch(&store, &scope)?;
        // The user has seen the hunk that they picked, so git holds nothing of it back.
        let obstacles = if scope.hunk.is_none() { scope.git.hold_back(&mut scope.steps, &store) } else { Vec::new() };
        let mut plan = match scope.hunk {
            None => store.workspace.plan_revert(&scope.steps, &store.blobs),
            Some(hunk) => store.workspace.plan_hunk_revert(&only_change(&store, &scope)?, hunk, &store.blobs)?,
        };
        let unsaved: HashSet<_> = unsaved.unwrap_or_default().iter().map(Path::new).collect();
        plan.hold_back(|entry| {
            let reason = "it has unsaved changes in the editor; save it and revert again";
            (entry.is_change() && unsaved.contains(&*entry.path))
                .then(|| RevertOutcome::Conflict { reason: reason.into() })
        });
        Ok(Self { scope, plan, obstacles, store })
    }

    pub fn preview(&self) -> UndoPreview {
        UndoPreview {
            title: self.scope.title.clone(),
            files: self.rows().collect(),
            rewinds: self.scope.rewind_before.is_some(),
            fingerprint: self.fingerprint(),
        }
    }

    /// The mode that the conversation was in at the place that a rewind goes back to.
    pub fn mode_then(&self) -> Option<Mode> {
        self.scope.mode
    }

    pub fn sides(&self, absolute_path: &str) -> Result<UndoSides> {
        let plan = &self.plan;
        let entry = plan.entries.iter().find(|entry| path_text(&entry.path) == absolute_path);
        let entry = entry.ok_or_else(|| Error::new(format!("That would not touch {absolute_path}.")))?;
        let shown = |bytes: Option<Vec<u8>>| bytes.as_deref().map(text::display);
        let conflict =
            if matches!(entry.outcome, RevertOutcome::Conflict { .. }) { plan.merge_sides(entry)? } else { None };
        Ok(match conflict {
            Some(sides) => UndoSides {
                current: shown(Some(sides.ours)),
                reverted: shown(Some(sides.theirs)),
                base: shown(Some(sides.base)),
            },
            None => UndoSides {
                current: shown(plan.current_bytes(entry)?),
                reverted: shown(plan.resulting_bytes(entry)?),
                base: None,
            },
        })
    }

    pub fn fingerprint(&self) -> String {
        Hash::of(format!("{}{:?}", self.plan.fingerprint(), self.scope.rewind_before).as_bytes()).to_string()
    }

    fn rows(&self) -> impl Iterator<Item = UndoFile> {
        let row = |path: &Path, outcome, reason| UndoFile {
            path: self.store.workspace.display(path),
            absolute_path: path_text(path),
            outcome,
            change: None,
            reason: Some(reason),
            uncertain: false,
        };
        let reason = "it changed while no step ran, so the change may be yours";
        let left_out = innermost(&self.scope.left_out).map(move |path| row(path, UndoOutcome::LeftOut, reason.into()));
        let for_git = self.obstacles.iter().flat_map(move |Obstacle { top, finding, command, paths }| {
            let advice = format!("{finding}; run `{command}` and revert again");
            let held = innermost(paths).map(move |path| row(path, UndoOutcome::HeldBack, advice.clone()));
            let reason = format!("{finding}, which `{command}` takes back");
            held.chain(paths.is_empty().then(|| row(&top.join(".git"), UndoOutcome::NotCaptured, reason)))
        });
        self.plan.entries.iter().filter_map(|entry| self.row(entry)).chain(for_git).chain(left_out)
    }

    /// `None` for what needs no mention: a path that is as it should be, or a folder that goes with its files.
    fn row(&self, entry: &RevertEntry) -> Option<UndoFile> {
        let is_folder = [&entry.current, &entry.resulting]
            .iter()
            .all(|state| matches!(state, PathState::Folder { .. } | PathState::Absent));
        let next = self.plan.entries.partition_point(|other| other.path <= entry.path);
        let has_contents = self.plan.entries.get(next).is_some_and(|other| other.path.starts_with(&entry.path));
        let (outcome, reason) = match &entry.outcome {
            RevertOutcome::AlreadyReverted => return None,
            _ if entry.is_partial() => (
                UndoOutcome::Merge,
                Some("it comes back, but with earlier changes that conflict with yours".to_owned()),
            ),
            RevertOutcome::Restore if is_folder && has_contents => return None,
            RevertOutcome::Restore => (UndoOutcome::Restore, None),
            RevertOutcome::Merge => (UndoOutcome::Merge, None),
            RevertOutcome::Conflict { reason } => (UndoOutcome::Conflict, Some(reason.clone())),
            RevertOutcome::HeldBack { reason } => (UndoOutcome::HeldBack, Some(reason.clone())),
            RevertOutcome::NotCaptured { reason } => (UndoOutcome::NotCaptured, Some(reason.clone())),
            RevertOutcome::Failed { reason } => (UndoOutcome::Failed, Some(reason.clone())),
        };
        let change = entry.is_change().then_some(match (&entry.current, &entry.resulting) {
            (PathState::Absent, _) => ChangeKind::Create,
            (_, PathState::Absent) => ChangeKind::Delete,
            _ => ChangeKind::Modify,
        });
        let (path, absolute_path) = (self.store.workspace.display(&entry.path), path_text(&entry.path));
        Some(UndoFile {
            path,
            absolute_path,
            outcome,
            change,
            reason,
            uncertain: self.scope.uncertain.contains(&entry.path),
        })
    }

    /// `end_cut_task` closes the task of which a rewind keeps only the start.
    pub fn apply(
        mut self,
        log: &Mutex<Log>,
        skip: &[String],
        end_cut_task: impl FnOnce(&mut Log),
    ) -> Result<UndoReport> {
        let as_left = |row: UndoFile| match row.change {
            Some(_) => UndoFile { outcome: UndoOutcome::Conflict, change: None, ..row },
            None => row,
        };
        let skip: HashSet<_> = skip.iter().collect();
        let is_skipped = |entry: &RevertEntry| entry.is_change() && skip.contains(&path_text(&entry.path));
        self.plan
            .hold_back(|entry| is_skipped(entry).then(|| RevertOutcome::HeldBack { reason: "it was left out".into() }));
        // Leaving one path may have held back another.
        let mut left: Vec<_> = self.rows().filter(|row| row.reason.is_some()).map(as_left).collect();
        left.retain(|row| !skip.contains(&row.absolute_path) || row.outcome != UndoOutcome::HeldBack);
        let intended = self.plan.checkpoint(&self.store.blobs)?;
        let rewound = self.scope.rewind_before.is_some();
        let (title, remainder) = (self.scope.title.clone(), self.scope.remainder(&left));
        let mut report = UndoReport { title, changes: Vec::new(), left: Vec::new(), rewound, remainder };
        if intended.is_empty() && !rewound {
            return Ok(UndoReport { left, ..report });
        }
        let first = lock(log).reserve_id();
        let announced = lock(log).record_as(first, Record::Intent { call: None, changes: intended });
        if let Err(error) = announced {
            // Otherwise the next task would take whatever it finds at these paths for this revert's doing.
            let nothing = Changed { by_user: true, ..self.store.changed(None, Vec::new()) };
            lock(log).push_at(now_ms(), Record::Changed(nothing));
            return Err(error);
        }
        let _presence = self.store.tracking.tracker.enter();
        let (done, failures) = self.plan.apply();
        for (path, error) in failures {
            let place = self.plan.entries.binary_search_by(|entry| entry.path.cmp(&path));
            let row = place.ok().and_then(|place| self.row(&self.plan.entries[place]));
            left.extend(row.map(|row| UndoFile {
                outcome: UndoOutcome::Failed,
                change: None,
                reason: Some(error.to_string()),
                ..row
            }));
        }
        self.store.tracking.claim(&done);
        (report.changes, report.left) = (self.store.summaries(&done), left);
        // One write, so that a crash leaves either all of this or an interrupted revert.
        let (mut log, now) = (lock(log), now_ms());
        log.push_at(now, Record::Changed(Changed { by_user: true, ..self.store.changed(None, done) }));
        if let Some(before) = self.scope.rewind_before {
            log.push_at(now, Record::Rewind { before });
            end_cut_task(&mut log);
        }
        log.record(Record::Undo { first, report: report.clone() })
            .map_err(|error| Error::new(format!("The files were reverted, but that is not on record yet. {error}")))?;
        Ok(report)
    }
}

fn only_change(store: &Changes, scope: &UndoScope) -> Result<Change> {
    let history = Vec::from_iter(scope.changes().cloned());
    if history.is_empty() || history.iter().any(|change| change.path != history[0].path) {
        return Err(Error::new("Name one changed file to revert a hunk of."));
    }
    combine(&history, &store.blobs).ok_or_else(|| {
        Error::new(
            "That file was also edited between the steps, and a hunk could hold that edit. Revert one step's hunk.",
        )
    })
}

/// A folder goes without saying where something in it is listed.
fn innermost<'a>(paths: impl IntoIterator<Item = &'a PathBuf> + Copy) -> impl Iterator<Item = &'a Path> {
    let folders: HashSet<_> = paths.into_iter().filter_map(|path| path.parent()).collect();
    paths.into_iter().map(PathBuf::as_path).filter(move |path| !folders.contains(path))
}
