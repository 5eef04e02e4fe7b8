//! Messages that the user sends while the conversation is busy. They wait for a task's next step, or begin the next.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use harness_protocol::{Notice, Outcome, QueuedMessage};
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use super::Conversation;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::log::{Record, TaskRecord};
use crate::prompt::Prompt;
use crate::runtime::lock;
use crate::task;

#[derive(Default)]
pub(super) struct Queue {
    messages: Mutex<Vec<(String, TaskRecord)>>,
    is_parked: AtomicBool,
    pub turn_ended: Notify,
}

impl Agent {
    /// Starts a task if it can. Otherwise the message answers the model's question, or waits for its turn.
    pub fn send_or_queue(self: &Arc<Self>, conversation: &str, prompt: Prompt) -> Result<()> {
        let open = self.conversation(conversation)?;
        if !open.is_busy() {
            return self.send(conversation, prompt).map(drop);
        }
        let message = prompt.store(&self.store()?.blobs)?;
        let is_answer = message.images.is_empty() && open.answer_in_words(&message.text);
        if !is_answer {
            open.enqueue(message);
            tokio::spawn(self.clone().start_when_free(open));
        }
        Ok(())
    }

    /// Only queues. What no task has taken is left to [`Self::start_queued`].
    pub fn queue(&self, conversation: &str, prompt: Prompt) -> Result<()> {
        self.conversation(conversation)?.enqueue(prompt.store(&self.store()?.blobs)?);
        Ok(())
    }

    /// Begins a task with the first queued message, unless the queue is empty or parked.
    pub fn start_queued(self: &Arc<Self>, conversation: &str) -> Result<Option<JoinHandle<Outcome>>> {
        let open = self.conversation(conversation)?;
        if !open.has_queued() || open.queue.is_parked.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let turn = open.clone().take_turn(self.store()?)?;
        Ok(open.dequeue().map(|message| tokio::spawn(task::run(self.clone(), turn, message))))
    }

    /// Without a text, it removes the message.
    pub fn edit_queued(&self, conversation: &str, id: &str, text: Option<String>) -> Result<()> {
        self.conversation(conversation)?.change_queue(|queue| {
            let place = queue
                .iter()
                .position(|(queued, _)| queued == id)
                .ok_or_else(|| Error::new("That message has already been sent."))?;
            match text.filter(|text| !text.trim().is_empty()) {
                Some(text) => queue[place].1.text = text,
                None => drop(queue.remove(place)),
            }
            Ok(())
        })
    }

    /// A compaction or a revert takes no messages, and a task may be past its last step.
    async fn start_when_free(self: Arc<Self>, open: Arc<Conversation>) {
        loop {
            let turn_ended = open.queue.turn_ended.notified();
            // A refusal is final only if nothing else took the turn first.
            if !open.is_busy() && (self.start_queued(&open.id).is_ok() || !open.is_busy()) {
                return;
            }
            turn_ended.await;
        }
    }
}

impl Conversation {
    pub fn has_queued(&self) -> bool {
        !lock(&self.queue.messages).is_empty()
    }

    pub fn dequeue(&self) -> Option<TaskRecord> {
        self.change_queue(|queue| (!queue.is_empty()).then(|| queue.remove(0).1))
    }

    /// The message that a new task begins with: this one, unless earlier ones still wait.
    pub fn first_in_line(&self, message: TaskRecord) -> TaskRecord {
        let Some(earlier) = self.dequeue() else { return message };
        self.enqueue(message);
        earlier
    }

    /// After Stop or a failure, nothing starts by itself until the user sends again.
    pub fn park_queue(&self) {
        self.queue.is_parked.store(true, Ordering::Relaxed);
    }

    /// The queue ends with the host, so its messages stay in the transcript, from where they can be sent again.
    pub fn keep_unsent_messages(&self) {
        while let Some(message) = self.dequeue() {
            let notice = Notice::warning(format!("Not sent, because the window closed: {}", message.text));
            if let Err(error) = self.record_aside(Record::Notice(notice)) {
                tracing::warn!(%error, "a queued message was not kept");
            }
        }
    }

    fn enqueue(&self, message: TaskRecord) {
        self.queue.is_parked.store(false, Ordering::Relaxed);
        self.change_queue(|queue| queue.push((format!("{:08x}", fastrand::u32(..)), message)));
    }

    fn change_queue<T>(&self, change: impl FnOnce(&mut Vec<(String, TaskRecord)>) -> T) -> T {
        let mut queue = lock(&self.queue.messages);
        let result = change(&mut queue);
        let shown = queue.iter().map(|(id, message)| QueuedMessage {
            id: id.clone(),
            text: message.text.clone(),
            images: message.images.len(),
        });
        self.state().transcript.update_status(|status| status.queued = shown.collect());
        result
    }
}
