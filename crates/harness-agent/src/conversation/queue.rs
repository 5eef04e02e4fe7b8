//! Messages that the user sends while a task runs. They wait here for its next step.

use harness_protocol::{Decision, QueuedMessage};

use super::Conversation;
use super::record::TaskRecord;
use crate::error::{Error, Result};
use crate::runtime::lock;

impl Conversation {
    /// If the model has asked a question, the message is its answer.
    pub fn enqueue(&self, message: TaskRecord) {
        if let Some(question) =
            lock(&self.question).take_if(|question| question.takes_words && message.images.is_empty())
        {
            let _ = question.answer.send(Decision::Reject { note: Some(message.text) });
            return;
        }
        self.change_queue(|queue| queue.push((format!("{:08x}", fastrand::u32(..)), message)));
    }

    /// Without a text, it removes the message.
    pub fn edit_queued(&self, id: &str, text: Option<String>) -> Result<()> {
        self.change_queue(|queue| {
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

    pub fn has_queued(&self) -> bool {
        !lock(&self.queue).is_empty()
    }

    pub fn dequeue(&self) -> Option<TaskRecord> {
        self.change_queue(|queue| (!queue.is_empty()).then(|| queue.remove(0).1))
    }

    fn change_queue<T>(&self, change: impl FnOnce(&mut Vec<(String, TaskRecord)>) -> T) -> T {
        let mut queue = lock(&self.queue);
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
