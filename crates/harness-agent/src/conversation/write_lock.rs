//! The sole right, among all processes, to add to a conversation.

use std::sync::{Arc, Mutex, OnceLock};

use harness_protocol::{Outcome, Phase};
use tokio::sync::{Notify, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;

use super::Conversation;
use super::closing::Closing;
use crate::checkout::Checkout;
use crate::error::{Error, FailureKind, Result};
use crate::log::{Log, Record};
use crate::runtime::lock;

/// The one task, compaction or revert that a conversation can have at a time.
#[derive(Default)]
pub(super) struct WorkSlot {
    busy: Arc<tokio::sync::Mutex<()>>,
    cancel: Mutex<CancellationToken>,
    /// Set when the front end closes: whether the task is to wait for it at its card.
    closing: OnceLock<bool>,
    pub released: Notify,
}

impl WorkSlot {
    pub fn is_taken(&self) -> bool {
        self.busy.try_lock().is_err()
    }

    pub fn cancel(&self) {
        lock(&self.cancel).cancel();
    }

    pub async fn until_free(&self) {
        drop(self.busy.lock().await);
    }

    pub fn mark_closing(&self, suspends: bool) {
        self.closing.get_or_init(|| suspends);
    }

    pub fn is_suspending(&self) -> bool {
        self.closing.get() == Some(&true)
    }
}

pub(crate) struct WriteLock {
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    busy: Option<OwnedMutexGuard<()>>,
}

impl WriteLock {
    /// Also closes any task that was left open.
    pub fn for_work(conversation: Arc<Conversation>, checkout: Arc<Checkout>) -> Result<Self> {
        let this = Self::take(conversation, checkout)?;
        this.recover()?;
        this.conversation.set_activity(Phase::Waiting, "Starting");
        Ok(this)
    }

    /// Shows no activity, and does not end a task that waits for its front end.
    pub fn for_preview(conversation: Arc<Conversation>, checkout: Arc<Checkout>) -> Result<Self> {
        let this = Self::take(conversation, checkout)?;
        if !this.conversation.log().is_suspended() {
            this.recover()?;
        }
        Ok(this)
    }

    /// Catches up with other processes, and moves the conversation to `checkout`, which has the present settings.
    pub fn take(conversation: Arc<Conversation>, checkout: Arc<Checkout>) -> Result<Self> {
        let running = "A task is running in this conversation. Wait for it, or stop it.";
        let busy = conversation.work.busy.clone().try_lock_owned();
        let busy = busy.map_err(|_| Error::new(running).of_kind(FailureKind::Busy))?;
        let cancel = CancellationToken::new();
        *lock(&conversation.work.cancel) = cancel.clone();
        let this = Self { conversation, cancel, busy: Some(busy) };
        this.move_to(checkout)?;
        this.conversation.log().claim()?;
        this.conversation.refresh_state();
        Ok(this)
    }

    fn move_to(&self, checkout: Arc<Checkout>) -> Result<()> {
        let (conversation, old, new) = (&self.conversation, self.conversation.project(), &checkout.project);
        if new.state.path != old.state.path && !old.state.is_in_place() {
            let root = old.roots[0].display();
            return Err(Error::new(format!(
                "This conversation's project is no longer at {root}. Open it where it is now, or start a new conversation."
            )));
        }
        if !Arc::ptr_eq(&old, new) {
            conversation.refresh();
            conversation.log().move_to(new.log_file(&conversation.id), new.blobs.clone())?;
        }
        *lock(&conversation.checkout) = checkout;
        Ok(())
    }

    fn recover(&self) -> Result<()> {
        Closing::new(&mut self.conversation.log(), &self.conversation.changes()).recover()
    }

    /// Records the end of the task. A failure to save is shown, because it cannot itself be saved.
    pub fn finish(mut self, outcome: Outcome) {
        let (conversation, changes) = (self.conversation.clone(), self.conversation.changes());
        let mut log = conversation.log();
        let ended = match conversation.work.closing.get() {
            Some(true) => log.record(Record::Suspended),
            Some(false) if outcome == Outcome::Cancelled => Closing::new(&mut log, &changes).close_with_front_end(),
            _ => Closing::new(&mut log, &changes).close_task(outcome),
        };
        if let Err(error) = ended {
            log.show_unsaved(error.notice);
        }
        self.release(&mut log);
    }

    /// Runs under the same lock as the task's last event, so whoever sees that event can start the next task.
    fn release(&mut self, log: &mut Log) {
        log.unlock();
        self.conversation.project().state.remember_files();
        self.conversation.card.close();
        self.busy = None;
        log.transcript.update_status(|status| status.activity = None);
        self.conversation.work.released.notify_waiters();
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        if self.busy.is_some() {
            let conversation = self.conversation.clone();
            self.release(&mut conversation.log());
        }
    }
}
