//! Finds tasks and steps among the entries.

use std::sync::Arc;

use harness_model::Reply;

use super::Log;
use super::record::{Entry, Record};
use super::step::{Changed, unconfirmed};

/// The entries of the last task in `entries`, from its message on.
pub(crate) fn last_task(entries: &[Arc<Entry>]) -> &[Arc<Entry>] {
    &entries[entries.iter().rposition(|entry| matches!(entry.record, Record::Task(_))).unwrap_or(entries.len())..]
}

pub(crate) fn steps(entries: &[Arc<Entry>]) -> impl Iterator<Item = &Changed> {
    entries.iter().filter_map(|entry| if let Record::Changed(changed) = &entry.record { Some(changed) } else { None })
}

/// The agent's own steps, without the user's reverts.
pub(crate) fn task_steps(entries: &[Arc<Entry>]) -> impl Iterator<Item = &Changed> {
    steps(entries).filter(|step| !step.by_user)
}

impl Log {
    fn position_of(&self, item: &str) -> Option<usize> {
        self.transcript.body(item)?;
        let id: u64 = item.split('.').next()?.parse().ok()?;
        self.live.iter().rposition(|entry| entry.id == id)
    }

    pub fn task_began_ms(&self) -> u64 {
        last_task(&self.live).first().map_or(0, |entry| entry.at)
    }

    /// The entry that a transcript item comes from.
    pub fn entry_of(&self, item: &str) -> Option<&Entry> {
        self.position_of(item).map(|position| &*self.live[position])
    }

    /// The steps behind a tool card, the end of a task, or a revert.
    pub fn steps_of_item(&self, item: &str) -> Vec<&Changed> {
        let Some(position) = self.position_of(item) else { return Vec::new() };
        match self.live[position].record {
            Record::End { .. } => task_steps(last_task(&self.live[..position])).collect(),
            Record::Undo { first, .. } => {
                let start = self.all.iter().rposition(|entry| entry.id == first).unwrap_or(self.all.len());
                steps(&self.all[start..]).take(1).collect()
            }
            _ => steps(&self.live[position..])
                .filter(|step| step.call.as_ref().is_some_and(|call| call.item == item))
                .collect(),
        }
    }

    pub fn has_open_task(&self) -> bool {
        let task = last_task(&self.live);
        !task.is_empty() && !task.iter().rev().any(|entry| matches!(entry.record, Record::End { .. }))
    }

    /// Whether the last task stopped at an approval because its front end closed.
    pub fn is_suspended(&self) -> bool {
        let is_step = |entry: &&Arc<Entry>| {
            matches!(entry.record, Record::Suspended | Record::Resumed | Record::End { .. } | Record::Task(_))
        };
        self.live.iter().rfind(is_step).is_some_and(|entry| matches!(entry.record, Record::Suspended))
    }

    pub fn needs_recovery(&self) -> bool {
        !self.is_suspended() && (self.has_open_task() || self.unconfirmed().is_some())
    }

    /// The last task's last reply, with its entry's id and how many of its calls have results. Those come in order.
    pub fn unanswered(&self) -> Option<(u64, Arc<Reply>, usize)> {
        let mut answered = 0;
        last_task(&self.live).iter().rev().find_map(|entry| {
            answered += usize::from(matches!(entry.record, Record::Result(_)));
            if let Record::Reply { reply, .. } = &entry.record {
                Some((entry.id, reply.clone(), answered))
            } else {
                None
            }
        })
    }

    pub fn unconfirmed(&self) -> Option<&Entry> {
        unconfirmed(self.all.iter().map(Arc::as_ref))
    }
}
