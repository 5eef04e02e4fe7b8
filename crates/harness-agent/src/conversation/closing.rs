//! Ends a task so that every call has exactly one result, whether it finished, was stopped, or its host died.

use harness_protocol::{ItemBody, Outcome, ToolStatus, UndoReport};
use harness_workspace::checkpoint::{Change, Named};

use crate::changes::{Changes, look_again};
use crate::error::Result;
use crate::log::{CallRef, CallResult, Changed, Entry, GitChange, Log, LogFile, Record, Watch, last_task, task_steps};
use crate::runtime::now_ms;

const CUT_SHORT: &str = "Interrupted: this call may have run in part or in full. Check before repeating it.";

pub(crate) struct Closing<'a> {
    log: &'a mut Log,
    changes: &'a Changes,
}

impl<'a> Closing<'a> {
    pub fn new(log: &'a mut Log, changes: &'a Changes) -> Self {
        Self { log, changes }
    }

    /// Makes good whatever an earlier host left unfinished. Nothing is run again.
    pub fn recover(&mut self) -> Result<()> {
        self.close_task(if self.log.is_suspended() { Outcome::Cancelled } else { Outcome::Interrupted })
    }

    /// An open task whose log is locked is alive in another process.
    pub fn recover_if_abandoned(&mut self) {
        if self.log.needs_recovery() && self.log.claim().is_ok() {
            // Claiming may have brought its end.
            if self.log.needs_recovery()
                && let Err(error) = self.recover()
            {
                tracing::warn!(%error, "the end of an interrupted task was not saved");
            }
            self.log.unlock();
        }
    }

    pub fn close_task(&mut self, outcome: Outcome) -> Result<()> {
        self.end_task(outcome);
        self.log.save()
    }

    /// The front end has closed. The host could still stop each call, so it knows which had begun.
    pub fn close_with_front_end(&mut self) -> Result<()> {
        self.end_task_at(now_ms(), Outcome::Interrupted, false);
        self.log.save()
    }

    pub fn end_task(&mut self, outcome: Outcome) {
        let died = outcome == Outcome::Interrupted;
        self.end_task_at(if died || self.log.is_suspended() { self.last_step_at() } else { now_ms() }, outcome, died);
    }

    /// Ends a task of which a rewind or a copy has kept only the start.
    pub fn end_cut_task(&mut self) {
        self.end_task_at(self.last_step_at(), Outcome::Cancelled, false);
    }

    fn last_step_at(&self) -> u64 {
        self.log.live().last().map_or_else(now_ms, |entry| entry.at)
    }

    fn end_task_at(&mut self, at: u64, outcome: Outcome, died: bool) {
        let settled = self.log.unconfirmed().map(|step| (step.id, self.settle(step)));
        for (first, changed) in settled.into_iter().flat_map(|(id, found)| found.into_iter().map(move |it| (id, it))) {
            let reverted = if changed.by_user { self.changes.summaries(&changed.changes) } else { Vec::new() };
            self.log.push_at(at, Record::Changed(changed));
            if !reverted.is_empty() {
                let title = "A revert that was interrupted".to_owned();
                let report = UndoReport { title, changes: reverted, left: Vec::new(), rewound: false, remainder: None };
                self.log.push_at(at, Record::Undo { first, report });
            }
        }
        if self.log.has_open_task() {
            let unanswered = self
                .log
                .unanswered()
                .map(|(entry, reply, answered)| CallRef::all(entry, &reply).skip(answered).collect::<Vec<_>>());
            for (position, call) in unanswered.into_iter().flatten().enumerate() {
                // After a crash, only the order of the calls tells which one was running.
                let had_begun = (died && position == 0) || self.is_running(&call);
                let text = if had_begun { CUT_SHORT } else { "Not run: the task ended first." };
                let files = self.changes.summaries(&self.changes.of_item(self.log, &call.item));
                self.log.push_at(
                    at,
                    Record::Result(CallResult { files, ..CallResult::new(call, ToolStatus::Cancelled, text) }),
                );
            }
            let files = self.changes.summaries(&self.changes.net(task_steps(last_task(self.log.live()))));
            self.log.push_at(at, Record::End { outcome, files, context: self.log.transcript.meter() });
        }
    }

    fn is_running(&self, call: &CallRef) -> bool {
        matches!(self.log.transcript.body(&call.item), Some(ItemBody::Tool(card)) if card.status == ToolStatus::Running)
    }

    /// What became of that step, as the disk now tells it.
    fn settle(&self, step: &Entry) -> Vec<Changed> {
        match &step.record {
            Record::Intent { call, changes } => {
                let happened = self.changes.workspace.settle(changes, &self.changes.blobs);
                vec![Changed { by_user: call.is_none(), ..self.changes.changed(call.clone(), happened) }]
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
        let tracker = &self.changes.tracking.tracker;
        let before = tracker.load(&watch.snapshot)?;
        let (after, _) = look_again(tracker, &before, &Named::default())?;
        let ended_ms = self.log.file().and_then(LogFile::marked_ms).filter(|&ended| ended > started_ms);
        let is_own = |change: &Change| ended_ms.is_some_and(|ended| !after.is_newer(&change.path, ended));
        let (own, later): (Vec<_>, _) = after.changes_since(&before).into_iter().partition(is_own);
        let git = GitChange::between(watch.git.clone(), after.git());
        let step = |changes, unattended| Changed {
            uncertain: true,
            unattended,
            git: git.clone(),
            ..self.changes.changed(watch.call.clone(), changes)
        };
        let own = (!own.is_empty()).then(|| step(own, false));
        Ok(own.into_iter().chain([step(later, true)]).collect())
    }
}
