//! What the loop counts on: how much the task has used, and what the user has been told.

use std::collections::HashSet;

use harness_protocol::{Notice, Usage};

use super::record::{Entry, Record};

#[derive(Default)]
pub(crate) struct Tally {
    pub task: TaskTotals,
    /// How often the task has gone on by itself for its todos.
    pub round: u32,
    /// The model that answered last, or that has been announced since.
    pub model: Option<String>,
    notices: HashSet<String>,
}

/// What the latest task has used so far.
#[derive(Default, Clone, Copy)]
pub(crate) struct TaskTotals {
    pub started_at: u64,
    pub steps: u32,
    pub usage: Usage,
}

impl Tally {
    pub fn apply(&mut self, entry: &Entry) {
        match &entry.record {
            Record::Task(_) => self.task = TaskTotals { started_at: entry.at, ..TaskTotals::default() },
            Record::Reply { reply, .. } => {
                self.task.steps += 1;
                self.task.usage += reply.usage;
                self.model = Some(reply.author.model.clone());
            }
            Record::Spent(usage) => self.task.usage += *usage,
            Record::Model(model) => self.model = Some(model.clone()),
            Record::Todos(progress) => self.round = progress.round,
            Record::End { .. } => self.round = 0,
            Record::Notice(notice) => drop(self.notices.insert(notice.text.clone())),
            _ => {}
        }
    }

    pub fn has_said(&self, notice: &Notice) -> bool {
        self.notices.contains(&notice.text)
    }
}
