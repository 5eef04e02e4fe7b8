//! The sole right, among all processes, to add to a conversation.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use harness_protocol::{ItemBody, Outcome, Phase};
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use super::Conversation;
use crate::checkout::Store;
use crate::error::{Error, Result};
use crate::log::{Record, State};
use crate::runtime::lock;

pub(crate) struct Turn {
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    busy: Option<OwnedMutexGuard<()>>,
}

impl Conversation {
    /// Also closes any task that was left open. `store` is the one of the settings now in force.
    pub fn take_turn(self: Arc<Self>, store: Arc<Store>) -> Result<Turn> {
        let turn = self.take_turn_as_it_is(store)?;
        turn.conversation.state().recover()?;
        turn.conversation.set_activity(Phase::Waiting, "Starting");
        Ok(turn)
    }

    /// For a preview, which shows no activity, and does not end a task that waits for its window.
    pub fn take_turn_to_look(self: Arc<Self>, store: Arc<Store>) -> Result<Turn> {
        let turn = self.take_turn_as_it_is(store)?;
        if !turn.conversation.state().is_suspended() {
            turn.conversation.state().recover()?;
        }
        Ok(turn)
    }

    pub fn take_turn_as_it_is(self: Arc<Self>, store: Arc<Store>) -> Result<Turn> {
        let busy = self.busy.clone().try_lock_owned();
        let busy = busy.map_err(|_| Error::new("A task is running in this conversation. Wait for it, or stop it."))?;
        let cancel = CancellationToken::new();
        *lock(&self.cancel) = cancel.clone();
        let turn = Turn { conversation: self, cancel, busy: Some(busy) };
        turn.conversation.state().move_to(store, &turn.conversation.id)?;
        turn.conversation.state().claim()?;
        Ok(turn)
    }

    /// Records something that may happen with or without a task running.
    pub fn record_aside(&self, record: Record) -> Result<()> {
        let mut state = self.state();
        if state.is_locked() || state.log.is_none() {
            return state.record(record);
        }
        let recorded = state.claim().and_then(|()| {
            // An approval that waits for the next window goes on waiting.
            if state.needs_recovery() {
                state.end_task(Outcome::Interrupted);
            }
            state.record(record)
        });
        state.unlock();
        recorded
    }
}

impl Turn {
    /// Records the end of the task. A failure to save is shown, because it cannot itself be saved.
    pub fn finish(mut self, outcome: Outcome) {
        let conversation = self.conversation.clone();
        let mut state = conversation.state();
        let ended = if conversation.is_suspending() {
            state.record(Record::Suspended)
        } else if outcome == Outcome::Cancelled && conversation.window_has_closed.load(Ordering::Relaxed) {
            state.close_task_of_closed_window()
        } else {
            state.close_task(outcome)
        };
        if let Err(Error(notice)) = ended {
            let id = state.reserve_id().to_string();
            state.transcript.put(id, ItemBody::Notice(notice));
        }
        self.release(&mut state);
    }

    /// Runs under the same lock as the task's last event, so whoever sees that event can start the next task.
    fn release(&mut self, state: &mut State) {
        state.unlock();
        *lock(&self.conversation.question) = None;
        self.busy = None;
        state.transcript.update_status(|status| status.activity = None);
        self.conversation.queue.turn_ended.notify_waiters();
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.busy.is_some() {
            let conversation = self.conversation.clone();
            self.release(&mut conversation.state());
        }
    }
}
