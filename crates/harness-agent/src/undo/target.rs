//! Works out which steps an undo covers, and where a rewind cuts the log.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{ItemBody, Mode, UndoFile, UndoOutcome, UndoTarget};
use harness_workspace::checkpoint::Change;

use super::selection;
use crate::conversation::changes::{steps, task_steps};
use crate::conversation::record::{Changed, Entry, Record};
use crate::conversation::summary::title_of;
use crate::conversation::{State, live_entries};
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Scope {
    pub title: String,
    /// Oldest first.
    pub steps: Vec<Vec<Change>>,
    /// The ids of the steps' entries in the log.
    pub entries: Vec<u64>,
    pub hunk: Option<usize>,
    pub uncertain: HashSet<PathBuf>,
    /// What changed after the task's end, while its background command ran on. It may well be the user's own.
    pub left_out: BTreeSet<PathBuf>,
    /// The branches that the newest step ran on.
    pub branches: Vec<(PathBuf, String)>,
    /// The first entry that a rewind of the conversation sets aside.
    pub rewind_before: Option<u64>,
    /// The mode that the task was in, to which a rewind of the conversation goes back.
    pub mode: Option<Mode>,
}

impl Scope {
    /// Names the steps themselves, since a later task changes what the last one is, and a rewind sets items aside.
    pub fn remainder(&self, left: &[UndoFile]) -> Option<UndoTarget> {
        let conflicts = left.iter().filter(|file| file.outcome == UndoOutcome::Conflict);
        let absolute_paths: Vec<_> = conflicts.map(|file| file.absolute_path.clone()).collect();
        (!absolute_paths.is_empty()).then(|| UndoTarget::Steps {
            entries: self.entries.clone(),
            absolute_paths,
            hunk: self.hunk,
        })
    }
}

impl State {
    pub(super) fn scope_of(&self, target: &UndoTarget) -> Result<Scope> {
        match target {
            UndoTarget::LastTask { absolute_path } => self.scope_of_last_task(absolute_path.as_deref()),
            UndoTarget::Item { item, absolute_path, hunk } => {
                let (title, rewind_before) = match &self.entry_of(item).ok_or_else(|| no_such_item(item))?.record {
                    Record::Undo { first, report } => (
                        opposite_of(&report.title),
                        (report.rewound && absolute_path.is_none() && hunk.is_none()).then_some(*first),
                    ),
                    Record::End { .. } => ("Revert a task".to_owned(), None),
                    _ => ("Revert a step".to_owned(), None),
                };
                let mut scope = self.scope(title, self.steps_of_item(item), absolute_path.as_deref());
                if let Some(task) =
                    tasks(&self.live).find(|task| until_end(task).last().is_some_and(|end| end.id.to_string() == *item))
                {
                    scope.leave_out(&task[until_end(task).len()..], absolute_path.as_deref());
                }
                if hunk.is_some() {
                    // A hunk belongs to one file, whatever other names that has had.
                    scope
                        .steps
                        .iter_mut()
                        .for_each(|step| step.retain(|change| is_chosen(absolute_path.as_deref(), change)));
                    scope.title = scope.title.replacen("Revert", "Revert a hunk of", 1);
                }
                let mode = rewind_before
                    .and_then(|first| self.all.iter().rev().skip_while(|entry| entry.id != first).find_map(mode_of));
                Ok(Scope { hunk: *hunk, rewind_before, mode, ..scope })
            }
            UndoTarget::Rewind { item, files, conversation } => {
                let (cut, place) = self.cut_at(item)?;
                let what = match (files, conversation) {
                    (true, true) => "Rewind",
                    (true, false) => "Rewind the files",
                    (false, _) => "Rewind the conversation",
                };
                let scope = self.scope(
                    format!("{what} to {place}"),
                    steps(&self.all[cut..]).filter(|_| *files).collect(),
                    None,
                );
                let rewind_before = self.all.get(cut).filter(|_| *conversation).map(|entry| entry.id);
                Ok(Scope { rewind_before, mode: rewind_before.and_then(|_| self.mode_at(item)), ..scope })
            }
            UndoTarget::Steps { entries, absolute_paths, hunk } => {
                let entries: HashSet<_> = entries.iter().collect();
                let named: Vec<_> = self.all.iter().filter(|entry| entries.contains(&entry.id)).cloned().collect();
                let mut scope = self.scope("Revert what was left".to_owned(), steps(&named).collect(), None);
                let paths: HashSet<_> = absolute_paths.iter().map(Path::new).collect();
                scope.steps.iter_mut().for_each(|step| step.retain(|change| paths.contains(change.path.as_path())));
                Ok(Scope { hunk: *hunk, ..scope })
            }
        }
    }

    fn scope_of_last_task(&self, only: Option<&str>) -> Result<Scope> {
        let entries = self.entries_in_files();
        let Some(task) = last_to_change(&entries, only) else {
            let what = only.map_or_else(|| "a file".to_owned(), |path| self.store.workspace.display(Path::new(path)));
            let hint = if has_changes(&entries, only) {
                " A rewind of the files covers what changed while a background command ran on."
            } else {
                ""
            };
            return Err(Error::new(format!("No task of this conversation has changed {what}.{hint}")));
        };
        let request = if let Record::Task(task) = &task[0].record { title_of(&task.text) } else { String::new() };
        let mut scope = self.scope(format!("Revert “{request}”"), task_steps(task).collect(), only);
        let end = entries.iter().rposition(|entry| Arc::ptr_eq(entry, &task[0])).unwrap_or_default() + task.len();
        scope.leave_out(&entries[end..], only);
        Ok(scope)
    }

    pub(super) fn is_last_task_set_aside(&self, only: Option<&str>) -> bool {
        let entries = self.entries_in_files();
        let end = last_to_change(&entries, only).and_then(<[_]>::last);
        end.is_some_and(|end| !self.live.iter().any(|entry| Arc::ptr_eq(entry, end)))
    }

    /// The live entries, and those that a rewind set aside without taking any file back.
    fn entries_in_files(&self) -> Vec<Arc<Entry>> {
        let mut entries = Vec::with_capacity(self.all.len());
        // A rewind is logged straight after what it did to the files.
        let mut took_files = false;
        for entry in &self.all {
            if took_files || !matches!(entry.record, Record::Rewind { .. }) {
                entries.push(entry.clone());
            }
            took_files = matches!(&entry.record, Record::Changed(step) if !step.changes.is_empty());
        }
        live_entries(&entries)
    }

    fn mode_at(&self, item: &str) -> Option<Mode> {
        let id = self.entry_of(item)?.id;
        let task = tasks(&self.live).find(|task| task.iter().any(|entry| entry.id == id))?;
        // A task's first mode is recorded just after its message.
        let earlier = task.iter().rev().skip_while(|entry| entry.id != id);
        earlier.chain(task).find_map(mode_of)
    }

    /// How many of all the entries come before this item, and the place in words.
    pub fn cut_at(&self, item: &str) -> Result<(usize, String)> {
        let entry = self.entry_of(item).ok_or_else(|| no_such_item(item))?;
        let position_of = |id: u64| self.all.iter().rposition(|entry| entry.id == id).ok_or_else(|| no_such_item(item));
        let position = position_of(entry.id)?;
        let call_index = item.split_once('.').and_then(|(_, part)| part.parse::<usize>().ok());
        match (&entry.record, call_index) {
            (Record::Task(task) | Record::Message(task), _) => {
                Ok((position, format!("before “{}”", title_of(&task.text))))
            }
            (Record::Undo { first, .. }, _) => Ok((position_of(*first)?, "before an earlier revert".to_owned())),
            (Record::Reply { .. }, Some(index @ 1..)) => {
                let mut results = self
                    .live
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
        match self.transcript.body(item) {
            Some(ItemBody::Tool(card)) => format!("before “{}”", title_of(&format!("{} {}", card.title, card.subject))),
            _ => format!("before step {item}"),
        }
    }

    fn scope(&self, title: String, steps: Vec<&Changed>, only: Option<&str>) -> Scope {
        let all = || steps.iter().flat_map(|&step| &step.changes).collect::<Vec<_>>();
        let paths = only.map(|named| selection::paths(named, &all()));
        let is_covered = |change: &&Change| paths.as_ref().is_none_or(|paths| paths.contains(change.path.as_path()));
        let chosen = |step: &Changed| step.changes.iter().filter(is_covered).cloned().collect::<Vec<_>>();
        let uncertain =
            steps.iter().filter(|step| step.uncertain).flat_map(|step| &step.changes).map(|change| change.path.clone());
        let title = only.map_or(title, |path| format!("Revert {}", self.store.workspace.display(Path::new(path))));
        let addresses: HashSet<_> = steps.iter().copied().map(std::ptr::from_ref).collect();
        let is_step = |entry: &&Arc<Entry>| matches!(&entry.record, Record::Changed(step) if addresses.contains(&std::ptr::from_ref(step)));
        Scope {
            title,
            entries: self.all.iter().filter(is_step).map(|entry| entry.id).collect(),
            uncertain: uncertain.collect(),
            branches: steps.last().map(|step| step.branches.clone()).unwrap_or_default(),
            steps: steps.into_iter().map(chosen).filter(|changes| !changes.is_empty()).collect(),
            ..Scope::default()
        }
    }
}

impl Scope {
    fn leave_out(&mut self, later: &[Arc<Entry>], only: Option<&str>) {
        let covered: HashSet<_> = self.steps.iter().flatten().map(|change| &change.path).collect();
        let is_file = |change: &Change| change.before.hash().or(change.after.hash()).is_some();
        let changes = task_steps(later).flat_map(|step| &step.changes);
        let left_out = changes.filter(|it| is_file(it) && is_chosen(only, it) && !covered.contains(&it.path));
        self.left_out = left_out.map(|change| change.path.clone()).collect();
    }
}

fn tasks(entries: &[Arc<Entry>]) -> impl DoubleEndedIterator<Item = &[Arc<Entry>]> {
    entries.chunk_by(|_, next| !matches!(next.record, Record::Task(_)))
}

fn last_to_change<'a>(entries: &'a [Arc<Entry>], only: Option<&str>) -> Option<&'a [Arc<Entry>]> {
    tasks(entries).map(until_end).rfind(|task| has_changes(task, only))
}

fn has_changes(entries: &[Arc<Entry>], only: Option<&str>) -> bool {
    task_steps(entries).any(|step| step.changes.iter().any(|change| is_chosen(only, change)))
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
