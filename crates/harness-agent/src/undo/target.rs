//! Works out which steps an undo covers, and where a rewind cuts the log.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{Mode, UndoTarget};
use harness_workspace::checkpoint::Change;

use crate::conversation::State;
use crate::conversation::changes::{steps, task_steps};
use crate::conversation::record::{Changed, Entry, Record};
use crate::conversation::summary::title_of;
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct Scope {
    pub title: String,
    /// Oldest first.
    pub steps: Vec<Vec<Change>>,
    pub hunk: Option<usize>,
    pub uncertain: HashSet<PathBuf>,
    /// The branches that the newest step ran on.
    pub branches: Vec<(PathBuf, String)>,
    /// The first entry that a rewind of the conversation sets aside.
    pub rewind_before: Option<u64>,
    /// The mode that the task was in, to which a rewind of the conversation goes back.
    pub mode: Option<Mode>,
}

impl State {
    pub(super) fn scope_of(&self, target: &UndoTarget) -> Result<Scope> {
        match target {
            UndoTarget::LastTask { absolute_path } => {
                // What changed after a task's end, while its background command ran on, may well be the user's own.
                let until_end = self
                    .tasks()
                    .filter_map(|task| task.split_inclusive(|entry| matches!(entry.record, Record::End { .. })).next());
                let is_wanted = |change: &Change| is_chosen(absolute_path.as_deref(), change);
                let what = absolute_path
                    .as_ref()
                    .map_or_else(|| "a file".to_owned(), |path| self.store.workspace.display(Path::new(path)));
                let task = until_end
                    .rev()
                    .find(|task| task_steps(task).any(|step| step.changes.iter().any(is_wanted)))
                    .ok_or_else(|| Error::new(format!("No task of this conversation has changed {what}.")))?;
                let request =
                    if let Record::Task(task) = &task[0].record { title_of(&task.text) } else { String::new() };
                Ok(self.scope(format!("Revert “{request}”"), task_steps(task).collect(), absolute_path.as_deref()))
            }
            UndoTarget::Item { item, absolute_path, hunk } => {
                let (title, rewind_before) = match &self.entry_of(item).ok_or_else(|| no_such_item(item))?.record {
                    Record::Undo { first, report } => (
                        format!("Undo: {}", report.title.trim_start_matches("Undo: ")),
                        (report.rewound && absolute_path.is_none() && hunk.is_none()).then_some(*first),
                    ),
                    Record::End { .. } => ("Revert a task".to_owned(), None),
                    _ => ("Revert a step".to_owned(), None),
                };
                let mut scope = self.scope(title, self.steps_of_item(item), absolute_path.as_deref());
                if hunk.is_some() {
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
        }
    }

    fn tasks(&self) -> impl DoubleEndedIterator<Item = &[Arc<Entry>]> {
        self.live.chunk_by(|_, next| !matches!(next.record, Record::Task(_)))
    }

    fn mode_at(&self, item: &str) -> Option<Mode> {
        let id = self.entry_of(item)?.id;
        let task = self.tasks().find(|task| task.iter().any(|entry| entry.id == id))?;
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
            (Record::Undo { first, report }, _) => Ok((position_of(*first)?, format!("before “{}”", report.title))),
            (Record::Reply { .. }, Some(index @ 1..)) => {
                let mut results = self
                    .live
                    .iter()
                    .skip_while(|live| live.id != entry.id)
                    .filter(|live| matches!(live.record, Record::Result(_)));
                Ok((
                    position_of(results.nth(index - 1).ok_or_else(|| no_such_item(item))?.id)? + 1,
                    format!("before step {item}"),
                ))
            }
            (Record::Reply { .. }, _) => Ok((position, format!("before step {item}"))),
            (Record::End { .. }, _) => Ok((position + 1, "the end of a task".to_owned())),
            _ => Ok((position + 1, format!("after step {item}"))),
        }
    }

    fn scope(&self, title: String, steps: Vec<&Changed>, only: Option<&str>) -> Scope {
        let chosen =
            |step: &Changed| step.changes.iter().filter(|change| is_chosen(only, change)).cloned().collect::<Vec<_>>();
        let uncertain =
            steps.iter().filter(|step| step.uncertain).flat_map(|step| &step.changes).map(|change| change.path.clone());
        let title = only.map_or(title, |path| format!("Revert {}", self.store.workspace.display(Path::new(path))));
        Scope {
            title,
            uncertain: uncertain.collect(),
            branches: steps.last().map(|step| step.branches.clone()).unwrap_or_default(),
            steps: steps.into_iter().map(chosen).filter(|changes| !changes.is_empty()).collect(),
            ..Scope::default()
        }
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
    only.is_none_or(|path| change.path.starts_with(path) || change.path.to_string_lossy() == path)
}

fn no_such_item(item: &str) -> Error {
    Error::new(format!("This conversation has no step `{item}`."))
}
