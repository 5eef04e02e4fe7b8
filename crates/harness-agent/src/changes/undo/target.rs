//! Works out which steps an undo covers, and where a rewind cuts the log.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use harness_protocol::{ItemBody, Mode, UndoFile, UndoOutcome, UndoTarget};
use harness_workspace::checkpoint::{Change, RevertStep};
use harness_workspace::path_text;

use super::git::GitSteps;
use super::selection::{self, Included};
use crate::changes::Changes;
use crate::error::{Error, Result};
use crate::log::{Changed, Entry, Log, Record, live_entries, steps, task_steps, title_of};

#[derive(Default)]
pub(crate) struct UndoScope {
    pub title: String,
    /// Oldest first.
    pub steps: Vec<RevertStep>,
    /// The ids of the steps' entries in the log.
    pub entries: Vec<u64>,
    pub hunk: Option<usize>,
    pub uncertain: HashSet<PathBuf>,
    /// What changed while no step ran, and so may well be the user's own.
    pub left_out: BTreeSet<PathBuf>,
    /// The paths for which the user has asked to take that back too.
    pub included: Vec<String>,
    pub(super) git: GitSteps,
    /// The branches that the newest step ran on.
    pub branches: Vec<(PathBuf, String)>,
    /// The first entry that a rewind of the conversation sets aside.
    pub rewind_before: Option<u64>,
    /// The mode that the task was in, to which a rewind of the conversation goes back.
    pub mode: Option<Mode>,
}

impl UndoScope {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.steps.iter().flat_map(|step| &step.changes)
    }

    /// Names the steps themselves, since a later task changes what the last one is, and a rewind sets items aside.
    pub fn remainder(&self, left: &[UndoFile]) -> Option<UndoTarget> {
        let open = left.iter().filter(|file| matches!(file.outcome, UndoOutcome::Conflict | UndoOutcome::HeldBack));
        let absolute_paths: Vec<_> = open.map(|file| file.absolute_path.clone()).collect();
        let steps = (!absolute_paths.is_empty()).then(|| UndoTarget::Steps {
            entries: self.entries.clone(),
            absolute_paths,
            hunk: self.hunk,
        })?;
        Some(match self.included.is_empty() {
            true => steps,
            false => UndoTarget::Including { target: Box::new(steps), absolute_paths: self.included.clone() },
        })
    }
}

/// Which of the steps' changes an undo covers.
enum Cover<'a> {
    All,
    /// A file or folder, with what goes with it.
    Place(&'a str),
    Exactly(HashSet<&'a str>),
}

impl<'a> From<Option<&'a str>> for Cover<'a> {
    fn from(place: Option<&'a str>) -> Self {
        place.map_or(Self::All, Self::Place)
    }
}

/// Reads undo targets against one conversation's log.
pub(crate) struct UndoTargets<'a> {
    pub log: &'a Log,
    pub store: &'a Changes,
}

impl UndoTargets<'_> {
    pub fn scope_of(&self, target: &UndoTarget, included: &[String]) -> Result<UndoScope> {
        let scope = |title: &str, steps, cover| self.scope(title, steps, cover, included);
        match target {
            UndoTarget::Including { target, absolute_paths } => {
                self.scope_of(target, &[included, absolute_paths].concat())
            }
            UndoTarget::LastTask { absolute_path } => self.scope_of_last_task(absolute_path.as_deref(), included),
            UndoTarget::Item { item, absolute_path, hunk: hunk @ Some(_) } => {
                self.log.entry_of(item).ok_or_else(|| no_such_item(item))?;
                // A hunk belongs to one file, whatever other names that has had. The user has seen it, so it is not left out.
                let named = Vec::from_iter(absolute_path.clone());
                let cover = absolute_path.as_deref().map_or(Cover::All, |path| Cover::Exactly([path].into()));
                let what =
                    absolute_path.as_ref().map_or("a step".into(), |it| self.store.workspace.display(it.as_ref()));
                let title = format!("Revert a hunk of {what}");
                Ok(UndoScope { hunk: *hunk, ..self.scope(&title, self.log.steps_of_item(item), cover, &named) })
            }
            UndoTarget::Item { item, absolute_path, hunk: None } => {
                let (title, rewind_before) = match &self.log.entry_of(item).ok_or_else(|| no_such_item(item))?.record {
                    Record::Undo { first, report } => {
                        (opposite_of(&report.title), (report.rewound && absolute_path.is_none()).then_some(*first))
                    }
                    Record::End { .. } => ("Revert a task".to_owned(), None),
                    _ => ("Revert a step".to_owned(), None),
                };
                let is_it =
                    |task: &&[Arc<Entry>]| until_end(task).last().is_some_and(|end| end.id.to_string() == *item);
                let steps = match tasks(self.log.live()).find(is_it) {
                    Some(task) => task_steps(task).collect(),
                    None => self.log.steps_of_item(item),
                };
                let mode = rewind_before.and_then(|first| {
                    self.log.all().iter().rev().skip_while(|entry| entry.id != first).find_map(mode_of)
                });
                Ok(UndoScope { rewind_before, mode, ..scope(&title, steps, absolute_path.as_deref().into()) })
            }
            UndoTarget::Rewind { item, files, conversation } => {
                let (cut, place) = self.cut_at(item)?;
                let what = match (files, conversation) {
                    (true, true) => "Rewind",
                    (true, false) => "Rewind the files",
                    (false, _) => "Rewind the conversation",
                };
                let steps = steps(&self.log.all()[cut..]).filter(|_| *files).collect();
                let rewind_before = self.log.all().get(cut).filter(|_| *conversation).map(|entry| entry.id);
                let mode = rewind_before.and_then(|_| self.mode_at(item));
                Ok(UndoScope { rewind_before, mode, ..scope(&format!("{what} to {place}"), steps, Cover::All) })
            }
            UndoTarget::Steps { entries, absolute_paths, hunk } => {
                let entries: HashSet<_> = entries.iter().collect();
                let named: Vec<_> =
                    self.log.all().iter().filter(|entry| entries.contains(&entry.id)).cloned().collect();
                let cover = Cover::Exactly(absolute_paths.iter().map(String::as_str).collect());
                Ok(UndoScope {
                    hunk: *hunk,
                    ..self.scope("Revert what was left", steps(&named).collect(), cover, included)
                })
            }
        }
    }

    fn scope_of_last_task(&self, only: Option<&str>, included: &[String]) -> Result<UndoScope> {
        let entries = self.entries_in_files();
        let Some(task) = last_to_change(&entries, only) else {
            let what = only.map_or_else(|| "a file".to_owned(), |path| self.store.workspace.display(Path::new(path)));
            let hint = if has_changes(&entries, only) {
                " A rewind of the files offers what changed while a background command ran on."
            } else {
                ""
            };
            return Err(Error::new(format!("No task of this conversation has changed {what}.{hint}")));
        };
        let request = if let Record::Task(task) = &task[0].record { title_of(&task.text) } else { String::new() };
        Ok(self.scope(&format!("Revert “{request}”"), task_steps(task).collect(), only.into(), included))
    }

    pub fn is_last_task_set_aside(&self, only: Option<&str>) -> bool {
        let entries = self.entries_in_files();
        let end = last_to_change(&entries, only).and_then(|task| until_end(task).last());
        end.is_some_and(|end| !self.log.live().iter().any(|entry| Arc::ptr_eq(entry, end)))
    }

    /// The live entries, and those that a rewind set aside without taking any file back.
    fn entries_in_files(&self) -> Vec<Arc<Entry>> {
        let mut entries = Vec::with_capacity(self.log.all().len());
        // A rewind is logged straight after what it did to the files.
        let mut took_files = false;
        for entry in self.log.all() {
            if took_files || !matches!(entry.record, Record::Rewind { .. }) {
                entries.push(entry.clone());
            }
            took_files = matches!(&entry.record, Record::Changed(step) if !step.changes.is_empty());
        }
        live_entries(&entries)
    }

    fn mode_at(&self, item: &str) -> Option<Mode> {
        let id = self.log.entry_of(item)?.id;
        let task = tasks(self.log.live()).find(|task| task.iter().any(|entry| entry.id == id))?;
        // A task's first mode is recorded just after its message.
        let earlier = task.iter().rev().skip_while(|entry| entry.id != id);
        earlier.chain(task).find_map(mode_of)
    }

    /// How many of all the entries come before this item, and the place in words.
    pub fn cut_at(&self, item: &str) -> Result<(usize, String)> {
        let entry = self.log.entry_of(item).ok_or_else(|| no_such_item(item))?;
        let position_of =
            |id: u64| self.log.all().iter().rposition(|entry| entry.id == id).ok_or_else(|| no_such_item(item));
        let position = position_of(entry.id)?;
        let call_index = item.split_once('.').and_then(|(_, part)| part.parse::<usize>().ok());
        match (&entry.record, call_index) {
            (Record::Task(task) | Record::Message(task), _) => {
                Ok((position, format!("before “{}”", title_of(&task.text))))
            }
            (Record::Undo { first, .. }, _) => Ok((position_of(*first)?, "before an earlier revert".to_owned())),
            (Record::Reply { .. }, Some(index @ 1..)) => {
                let mut results = self
                    .log
                    .live()
                    .iter()
                    .skip_while(|live| live.id != entry.id)
                    .filter(|live| matches!(live.record, Record::Result(_)));
                Ok((
                    position_of(results.nth(index - 1).ok_or_else(|| no_such_item(item))?.id)? + 1,
                    self.before_call(item),
                ))
            }
            (Record::Reply { .. }, _) => Ok((position, self.before_call(item))),
            (Record::End { .. }, _) => Ok((position + 1, "the end of a task".to_owned())),
            _ => Ok((position + 1, format!("after step {item}"))),
        }
    }

    fn before_call(&self, item: &str) -> String {
        match self.log.transcript.body(item) {
            Some(ItemBody::Tool(card)) => format!("before “{}”", title_of(&format!("{} {}", card.title, card.subject))),
            _ => format!("before step {item}"),
        }
    }

    fn scope(&self, title: &str, steps: Vec<&Changed>, cover: Cover<'_>, included: &[String]) -> UndoScope {
        let (mut title, mut chosen) = (title.to_owned(), HashSet::new());
        if let Cover::Place(place) = cover {
            title = format!("Revert {}", self.store.workspace.display(Path::new(place)));
            chosen = selection::paths(place, &Vec::from_iter(steps.iter().flat_map(|&step| &step.changes)), self.store);
        }
        let is_covered = |change: &Change| match &cover {
            Cover::All => true,
            Cover::Place(_) => chosen.contains(&*change.path),
            Cover::Exactly(paths) => paths.contains(&*path_text(&change.path)),
        };
        let mut scope = UndoScope { title, included: included.to_vec(), ..UndoScope::default() };
        let included = Included::new(included);
        let addresses: HashSet<_> = steps.iter().copied().map(std::ptr::from_ref).collect();
        let mut is_between_tasks = false;
        for entry in self.log.all() {
            match &entry.record {
                Record::Task(_) => is_between_tasks = false,
                Record::End { .. } => is_between_tasks = true,
                Record::Changed(step) if addresses.contains(&std::ptr::from_ref(step)) => {
                    let is_unattended = step.unattended || is_between_tasks && !step.by_user;
                    scope.add(entry, step, is_covered, |change| is_unattended && !included.covers(change));
                }
                _ => {}
            }
        }
        scope
    }
}

impl UndoScope {
    fn add(
        &mut self,
        entry: &Entry,
        step: &Changed,
        is_covered: impl Fn(&Change) -> bool,
        is_left_out: impl Fn(&Change) -> bool,
    ) {
        let is_listed = |change: &&Change| is_covered(change) && is_left_out(change) && change.can_be_undone();
        self.left_out.extend(step.changes.iter().filter(is_listed).map(|change| change.path.clone()));
        let (changes, kept): (Vec<_>, _) =
            step.changes.iter().cloned().partition(|it| is_covered(it) && !is_left_out(it) && !it.is_outside());
        // A step that is left out whole counts as the user's own work.
        if changes.is_empty() && step.changes.iter().any(is_left_out) {
            return;
        }
        self.entries.push(entry.id);
        self.uncertain.extend(changes.iter().filter(|_| step.uncertain).map(|change| change.path.clone()));
        self.branches.clone_from(&step.branches);
        self.git.add(self.steps.len(), step);
        let ended = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(entry.at.saturating_add(1)));
        let ended = ended.unwrap_or(SystemTime::UNIX_EPOCH);
        self.steps.push(RevertStep { changes, kept, by_process: !step.by_user && step.seen.is_none(), ended });
    }
}

fn tasks(entries: &[Arc<Entry>]) -> impl DoubleEndedIterator<Item = &[Arc<Entry>]> {
    entries.chunk_by(|_, next| !matches!(next.record, Record::Task(_)))
}

fn last_to_change<'a>(entries: &'a [Arc<Entry>], only: Option<&str>) -> Option<&'a [Arc<Entry>]> {
    tasks(entries).rfind(|task| has_changes(until_end(task), only))
}

fn has_changes(entries: &[Arc<Entry>], only: Option<&str>) -> bool {
    task_steps(entries)
        .any(|step| step.changes.iter().any(|it| is_chosen(only, it)) || only.is_none() && step.drops_a_stash_entry())
}

fn until_end(task: &[Arc<Entry>]) -> &[Arc<Entry>] {
    task.split_inclusive(|entry| matches!(entry.record, Record::End { .. })).next().unwrap_or(task)
}

fn opposite_of(title: &str) -> String {
    match title.strip_prefix("Undo: ") {
        Some(undone) => format!("Redo: {undone}"),
        None => format!("Undo: {}", title.trim_start_matches("Redo: ")),
    }
}

fn mode_of(entry: &Arc<Entry>) -> Option<Mode> {
    match entry.record {
        Record::Context { mode, .. } => mode,
        Record::Mode(mode) => Some(mode),
        _ => None,
    }
}

fn is_chosen(only: Option<&str>, change: &Change) -> bool {
    only.is_none_or(|path| selection::is_at_or_under(path, change))
}

fn no_such_item(item: &str) -> Error {
    Error::new(format!("This conversation has no step `{item}`."))
}
