//! Ends a task so that every call has exactly one result, whether it finished, was stopped, or its host died.

use std::sync::Arc;

use harness_model::Reply;
use harness_protocol::{ItemBody, Outcome, ToolStatus, UndoReport};
use harness_workspace::checkpoint::{Change, Named};

use crate::changes::{last_task, look_again, task_steps};
use crate::error::Result;
use crate::log::{CallRef, CallResult, Changed, Entry, GitChange, Log, Record, State, Watch, unconfirmed};
use crate::runtime::now_ms;

const CUT_SHORT: &str = "Interrupted: this call may have run in part or in full. Check before repeating it.";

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

    /// An open task whose log is locked is alive in another process.
    pub fn recover_if_abandoned(&mut self) {
        if self.needs_recovery() && self.claim().is_ok() {
            // Claiming may have brought its end.
            if self.needs_recovery()
                && let Err(error) = self.recover()
            {
                tracing::warn!(%error, "the end of an interrupted task was not saved");
            }
            self.unlock();
        }
    }

    pub(super) fn close_task(&mut self, outcome: Outcome) -> Result<()> {
        self.end_task(outcome);
        self.save()
    }

    /// The host is still there to stop each call, so none is in doubt.
    pub(super) fn close_task_of_closed_window(&mut self) -> Result<()> {
        self.end_task_at(now_ms(), Outcome::Interrupted, false);
        self.save()
    }

    pub(super) fn end_task(&mut self, outcome: Outcome) {
        let died = outcome == Outcome::Interrupted;
        self.end_task_at(if died || self.is_suspended() { self.last_step_at() } else { now_ms() }, outcome, died);
    }

    /// Ends a task of which a rewind or a copy has kept only the start.
    pub(crate) fn end_cut_task(&mut self) {
        self.end_task_at(self.last_step_at(), Outcome::Cancelled, false);
    }

    fn last_step_at(&self) -> u64 {
        self.live.last().map_or_else(now_ms, |entry| entry.at)
    }

    fn end_task_at(&mut self, at: u64, outcome: Outcome, died: bool) {
        let settled = self.unconfirmed().map(|step| (step.id, self.settle(step)));
        for (first, changed) in settled.into_iter().flat_map(|(id, found)| found.into_iter().map(move |it| (id, it))) {
            let reverted = if changed.by_user { self.store.summaries(&changed.changes) } else { Vec::new() };
            self.push_at(at, Record::Changed(changed));
            if !reverted.is_empty() {
                let title = "A revert that was interrupted".to_owned();
                let report = UndoReport { title, changes: reverted, left: Vec::new(), rewound: false, remainder: None };
                self.push_at(at, Record::Undo { first, report });
            }
        }
        if self.has_open_task() {
            let unanswered = self
                .unanswered()
                .map(|(entry, reply, answered)| CallRef::all(entry, &reply).skip(answered).collect::<Vec<_>>());
            for (position, call) in unanswered.into_iter().flatten().enumerate() {
                // After a crash, only the order of the calls tells which one was running.
                let had_begun = (died && position == 0) || self.is_running(&call);
                let text = if had_begun { CUT_SHORT } else { "Not run: the task ended first." };
                let files = self.store.summaries(&self.changes_of_item(&call.item));
                self.push_at(
                    at,
                    Record::Result(CallResult { files, ..CallResult::new(call, ToolStatus::Cancelled, text) }),
                );
            }
            let files = self.store.summaries(&self.store.net(task_steps(last_task(&self.live))));
            self.push_at(at, Record::End { outcome, files, context: self.transcript.meter() });
        }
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

    fn is_running(&self, call: &CallRef) -> bool {
        matches!(self.transcript.body(&call.item), Some(ItemBody::Tool(card)) if card.status == ToolStatus::Running)
    }

    fn unconfirmed(&self) -> Option<&Entry> {
        unconfirmed(self.all.iter().map(Arc::as_ref))
    }

    /// If a step's changes cannot be saved, the next host can still tell until when it ran.
    pub fn mark_end_of_step(&self) {
        self.log.iter().for_each(Log::mark_time);
    }

    /// What became of that step, as the disk now tells it.
    fn settle(&self, step: &Entry) -> Vec<Changed> {
        match &step.record {
            Record::Intent { call, changes } => {
                let happened = self.store.workspace.settle(changes, &self.store.blobs);
                vec![Changed { by_user: call.is_none(), ..self.store.changed(call.clone(), happened) }]
            }
            Record::Watch(watch) => self.settle_process(watch, step.at).unwrap_or_else(|error| {
                tracing::warn!(%error, "an interrupted step's changes are unknown");
                Vec::new()
            }),
            _ => Vec::new(),
        }
    }

    /// After a crash any difference may be the user's. A host that only failed to save has left the time of its end.
    fn settle_process(&self, watch: &Watch, started_ms: u64) -> Result<Vec<Changed>> {
        let tracker = &self.store.tracking.tracker;
        let before = tracker.load(&watch.snapshot)?;
        let (after, _) = look_again(tracker, &before, &Named::default())?;
        let ended_ms = self.log.as_ref().and_then(Log::marked_ms).filter(|&ended| ended > started_ms);
        let is_own = |change: &Change| ended_ms.is_some_and(|ended| !after.is_newer(&change.path, ended));
        let (own, later): (Vec<_>, _) = after.changes_since(&before).into_iter().partition(is_own);
        let git = GitChange::between(watch.git.clone(), after.git());
        let step = |changes, unattended| Changed {
            uncertain: true,
            unattended,
            git: git.clone(),
            ..self.store.changed(watch.call.clone(), changes)
        };
        let own = (!own.is_empty()).then(|| step(own, false));
        Ok(own.into_iter().chain([step(later, true)]).collect())
    }
}
