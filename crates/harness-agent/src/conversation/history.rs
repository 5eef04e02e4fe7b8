//! The log as the model sees it.

use std::collections::HashMap;
use std::sync::Arc;

use harness_model::{Content, Message, ToolResult};
use harness_protocol::ToolStatus;
use harness_workspace::checkpoint::Hash;

use super::record::{Entry, Record};

#[derive(Default)]
pub(crate) struct History {
    pub messages: Vec<Message>,
    /// The content that the model last read or wrote, by absolute path.
    pub seen: HashMap<String, Hash>,
}

impl History {
    pub(super) fn apply(&mut self, entry: &Entry) {
        match &entry.record {
            Record::Task(task) => self.messages.push(Message::user(&task.text)),
            Record::Nudge { text } => self.messages.push(Message::user(text)),
            Record::Reply { reply, .. } => self.messages.push(Message::Assistant(reply.clone())),
            Record::Result(result) => {
                self.seen.extend(result.seen.clone().map(|seen| (seen.path, seen.hash)));
                self.messages.push(Message::ToolResult(Arc::new(ToolResult {
                    call_id: result.call.id.clone(),
                    content: Content { text: result.text.clone(), images: Vec::new() },
                    is_error: result.status != ToolStatus::Done,
                })));
            }
            Record::Intent { .. } | Record::Notice(_) | Record::End { .. } => {}
        }
    }
}
