//! Messages that the user sends while the conversation is busy. They wait for a task's next step, or begin the next.

use std::sync::atomic::Ordering;

use harness_protocol::QueuedMessage;

use super::Conversation;
use super::state::Queued;
use crate::error::{Error, Result};
use crate::log::TaskRecord;

pub(crate) struct Queue<'a>(pub(super) &'a Conversation);

impl Queue<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.state().get().queue.is_empty()
    }

    /// Whether its first message may begin a task by itself.
    pub fn is_ready(&self) -> bool {
        !self.is_empty() && self.0.is_queue_running.load(Ordering::Relaxed)
    }

    /// After Stop, a failure or a restart, nothing starts by itself until the user sends again.
    pub fn park(&self) {
        self.0.is_queue_running.store(false, Ordering::Relaxed);
    }

    pub fn push(&self, message: TaskRecord) {
        self.0.is_queue_running.store(true, Ordering::Relaxed);
        self.change(|queue| queue.push(Queued { id: format!("{:08x}", fastrand::u32(..)), message }));
    }

    pub fn pop(&self) -> Option<TaskRecord> {
        (!self.is_empty()).then(|| self.change(|queue| (!queue.is_empty()).then(|| queue.remove(0).message))).flatten()
    }

    /// The message that a new task begins with: this one, unless earlier ones still wait.
    pub fn first_in_line(&self, message: TaskRecord) -> TaskRecord {
        let Some(earlier) = self.pop() else { return message };
        self.push(message);
        earlier
    }

    /// Without a text, it removes the message.
    pub fn edit(&self, id: &str, text: Option<String>) -> Result<()> {
        self.change(|queue| {
            let place = queue.iter().position(|queued| queued.id == id);
            let place = place.ok_or_else(|| Error::new("That message has already been sent."))?;
            match text.filter(|text| !text.trim().is_empty()) {
                Some(text) => queue[place].message.text = text,
                None => drop(queue.remove(place)),
            }
            Ok(())
        })
    }

    /// Brings the status up to date.
    pub(super) fn show(&self) {
        let state = self.0.state();
        let shown = state.get().queue.iter().map(|Queued { id, message }| QueuedMessage {
            id: id.clone(),
            text: message.text.clone(),
            images: message.images.len(),
        });
        self.0.log().transcript.update_status(|status| status.queued = shown.collect());
    }

    /// A queue that cannot be saved still reaches the model.
    fn change<T>(&self, change: impl FnOnce(&mut Vec<Queued>) -> T) -> T {
        let mut result = None;
        if let Err(error) = self.0.update_state(|state| result = Some(change(&mut state.queue))) {
            tracing::warn!(%error, "the queue was not saved");
        }
        result.expect("an update always makes its change")
    }
}
