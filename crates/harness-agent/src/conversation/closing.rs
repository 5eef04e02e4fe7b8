//! Ends a task so that every call has exactly one result, whether it finished, was stopped, or its host died.

use harness_protocol::{Outcome, ToolStatus};
use harness_workspace::checkpoint::Change;

use super::changes::{last_task, net};
use super::record::{CallRef, CallResult, Entry, Record};
use super::state::State;
use super::store::Store;
use crate::error::Result;
use crate::runtime::now_ms;

impl State {
    pub(super) fn has_open_task(&self) -> bool {
        let task = last_task(&self.entries);
        !task.is_empty() && !task.iter().any(|entry| matches!(entry.record, Record::End { .. }))
    }

    pub(super) fn close_task(&mut self, store: &Store, outcome: Outcome) -> Result<()> {
        if !self.has_open_task() {
            return Ok(());
        }
        let died = outcome == Outcome::Interrupted;
        let at = self.entries.last().filter(|_| died).map_or_else(now_ms, |entry| entry.at);
        for (position, (call, intent)) in unanswered(last_task(&self.entries)).into_iter().enumerate() {
            let text = if died && position == 0 {
                "Interrupted: the host stopped. This call may have run in part or in full; check before repeating it."
            } else {
                "Not run: the task ended first."
            };
            let changes = store.workspace.settle(&intent, &store.blobs);
            let files = store.summaries(&changes);
            let record =
                Record::Result(CallResult { changes, files, ..CallResult::new(call, ToolStatus::Cancelled, text) });
            let id = self.reserve_id();
            self.push(Entry { id, at, record });
        }
        let files = store.summaries(&net(last_task(&self.entries)));
        let id = self.reserve_id();
        self.push(Entry { id, at, record: Record::End { outcome, files } });
        self.save()
    }
}

/// The calls that have no result, each with the changes that it was about to make.
fn unanswered(task: &[Entry]) -> Vec<(CallRef, Vec<Change>)> {
    let mut open = Vec::new();
    for entry in task {
        match &entry.record {
            Record::Reply { reply, .. } => open.extend(CallRef::all(entry.id, reply).map(|call| (call, Vec::new()))),
            Record::Intent { call, changes } => {
                open.iter_mut().filter(|(open, _)| open == call).for_each(|(_, intent)| intent.clone_from(changes));
            }
            Record::Result(result) => open.retain(|(call, _)| *call != result.call),
            _ => {}
        }
    }
    open
}
