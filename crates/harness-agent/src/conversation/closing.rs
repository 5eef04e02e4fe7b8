//! Ends a task so that every call has exactly one result, whether it finished, was stopped, or its host died.

use std::sync::Arc;

use harness_model::Reply;
use harness_protocol::{Outcome, ToolStatus};
use tokio_util::sync::CancellationToken;

use super::changes::{last_task, net, task_steps};
use super::record::{CallRef, CallResult, Changed, Entry, Record};
use super::state::State;
use crate::error::Result;
use crate::runtime::now_ms;

impl State {
    fn has_open_task(&self) -> bool {
        let task = last_task(&self.live);
        !task.is_empty() && !task.iter().rev().any(|entry| matches!(entry.record, Record::End { .. }))
    }

    /// Whether the last task stopped at an approval because its window closed.
    pub fn is_suspended(&self) -> bool {
        let is_step = |entry: &&Arc<Entry>| {
            matches!(entry.record, Record::Suspended | Record::Resumed | Record::End { .. } | Record::Task(_))
        };
        self.live.iter().rfind(is_step).is_some_and(|entry| matches!(entry.record, Record::Suspended))
    }

    pub(super) fn needs_recovery(&self) -> bool {
        !self.is_suspended() && (self.has_open_task() || self.unconfirmed().is_some())
    }

    /// Makes good whatever an earlier host left unfinished. Nothing is run again.
    pub(super) fn recover(&mut self) -> Result<()> {
        self.close_task(if self.is_suspended() { Outcome::Cancelled } else { Outcome::Interrupted })
    }

    pub(crate) fn close_task(&mut self, outcome: Outcome) -> Result<()> {
        let died = outcome == Outcome::Interrupted;
        let at = self.all.last().filter(|_| died || self.is_suspended()).map_or_else(now_ms, |entry| entry.at);
        if let Some(changed) = self.settle() {
            self.push_at(at, Record::Changed(changed));
        }
        if self.has_open_task() {
            let unanswered = self
                .unanswered()
                .map(|(entry, reply, answered)| CallRef::all(entry, &reply).skip(answered).collect::<Vec<_>>());
            for (position, call) in unanswered.into_iter().flatten().enumerate() {
                let text = if died && position == 0 {
                    "Interrupted: the host stopped. This call may have run in part or in full; check before repeating it."
                } else {
                    "Not run: the task ended first."
                };
                let files = self.store.summaries(&self.changes_of_item(&call.item));
                self.push_at(
                    at,
                    Record::Result(CallResult { files, ..CallResult::new(call, ToolStatus::Cancelled, text) }),
                );
            }
            let files = self.store.summaries(&net(task_steps(last_task(&self.live))));
            self.push_at(at, Record::End { outcome, files });
        }
        self.save()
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

    fn push_at(&mut self, at: u64, record: Record) {
        let id = self.reserve_id();
        self.push(Entry { id, at, record });
    }

    /// A step that was announced and never confirmed.
    fn unconfirmed(&self) -> Option<&Record> {
        let is_about_files = |record: &&Record| {
            matches!(record, Record::Intent { .. } | Record::Watch { .. } | Record::Changed(_) | Record::End { .. })
        };
        let last = self.all.iter().map(|entry| &entry.record).rfind(is_about_files);
        last.filter(|record| matches!(record, Record::Intent { .. } | Record::Watch { .. }))
    }

    /// What became of that step, as the disk now tells it.
    fn settle(&self) -> Option<Changed> {
        let (workspace, tracker) = (&self.store.workspace, &self.store.tracking.tracker);
        match self.unconfirmed()? {
            Record::Intent { call, changes } => Some(Changed {
                by_user: call.is_none(),
                ..self.store.changed(call.clone(), workspace.settle(changes, &self.store.blobs))
            }),
            Record::Watch { call, snapshot } => {
                let both = tracker
                    .load(snapshot)
                    .and_then(|before| Ok((before, tracker.snapshot(&CancellationToken::new())?)));
                let (before, after) = both
                    .inspect_err(|error| tracing::warn!(%error, "an interrupted step's changes are unknown"))
                    .ok()?;
                Some(Changed { uncertain: true, ..self.store.changed(call.clone(), after.changes_since(&before)) })
            }
            _ => None,
        }
    }
}
