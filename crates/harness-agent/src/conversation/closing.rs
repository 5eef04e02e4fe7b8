//! Ends a task so that every call has exactly one result, whether it finished, was stopped, or its host died.

use harness_protocol::{Outcome, ToolStatus};
use tokio_util::sync::CancellationToken;

use super::changes::{last_task, net, steps};
use super::record::{CallRef, CallResult, Changed, Entry, Record};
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
        if let Some(changed) = unsettled(&self.entries, store) {
            self.push_at(at, Record::Changed(changed));
        }
        for (position, call) in unanswered(last_task(&self.entries)).into_iter().enumerate() {
            let text = if died && position == 0 {
                "Interrupted: the host stopped. This call may have run in part or in full; check before repeating it."
            } else {
                "Not run: the task ended first."
            };
            let files = store.summaries(&self.changes_of_call(&call.item));
            self.push_at(
                at,
                Record::Result(CallResult { files, ..CallResult::new(call, ToolStatus::Cancelled, text) }),
            );
        }
        let files = store.summaries(&net(steps(last_task(&self.entries))));
        self.push_at(at, Record::End { outcome, files });
        self.save()
    }

    fn push_at(&mut self, at: u64, record: Record) {
        let id = self.reserve_id();
        self.push(Entry { id, at, record });
    }
}

/// What became of a step that was announced and never confirmed, as the disk now tells it.
fn unsettled(entries: &[Entry], store: &Store) -> Option<Changed> {
    let is_about_files = |record: &&Record| {
        matches!(record, Record::Intent { .. } | Record::Watch { .. } | Record::Changed(_) | Record::Task(_))
    };
    let (call, changes, uncertain) = match entries.iter().map(|entry| &entry.record).rfind(is_about_files)? {
        Record::Intent { call, changes } => (call, store.workspace.settle(changes, &store.blobs), false),
        Record::Watch { call, snapshot } => {
            let tracker = &store.tracking.tracker;
            let both =
                tracker.load(snapshot).and_then(|before| Ok((before, tracker.snapshot(&CancellationToken::new())?)));
            let (before, after) =
                both.inspect_err(|error| tracing::warn!(%error, "an interrupted step's changes are unknown")).ok()?;
            (call, after.changes_since(&before), true)
        }
        _ => return None,
    };
    Some(Changed { call: call.clone(), changes, uncertain, seen: None })
}

fn unanswered(task: &[Entry]) -> Vec<CallRef> {
    let mut open = Vec::new();
    for entry in task {
        match &entry.record {
            Record::Reply { reply, .. } => open.extend(CallRef::all(entry.id, reply)),
            Record::Result(result) => open.retain(|call| *call != result.call),
            _ => {}
        }
    }
    open
}
