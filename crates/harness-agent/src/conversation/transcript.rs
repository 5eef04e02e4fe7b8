//! The log as the user sees it, plus what is still streaming. Every change to it is also an event.

use std::collections::HashMap;
use std::sync::Arc;

use harness_protocol::{Event, Item, ItemBody, Snapshot, Status, TaskEnd, ToolCard, Update, Usage};

use super::record::{CallRef, Entry, Record};
use crate::tools;

/// The most output that a card holds.
const CARD_OUTPUT_BYTES: usize = 64 << 10;

pub(crate) type Events = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Transcript {
    conversation: String,
    /// Absent while a log is being replayed.
    events: Option<Events>,
    seq: u64,
    items: Vec<Item>,
    positions: HashMap<String, usize>,
    status: Status,
    pub task: TaskTotals,
}

/// What the latest task has used so far.
#[derive(Default, Clone, Copy)]
pub(crate) struct TaskTotals {
    started_at: u64,
    pub steps: u32,
    pub usage: Usage,
}

pub(crate) fn reasoning_id(reply: u64) -> String {
    format!("{reply}.reasoning")
}

pub(crate) fn answer_id(reply: u64) -> String {
    format!("{reply}.answer")
}

impl Transcript {
    pub(super) fn connect(&mut self, conversation: &str, events: Events) {
        (self.conversation, self.events) = (conversation.to_owned(), Some(events));
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let (items, status) = (self.items.clone(), self.status.clone());
        Snapshot { conversation: self.conversation.clone(), seq: self.seq, items, status }
    }

    /// Takes on the content of a transcript that was rebuilt from the log, sending only what differs.
    pub(super) fn adopt(&mut self, rebuilt: Self) {
        let shared = self.items.iter().zip(&rebuilt.items).take_while(|(old, new)| old.id == new.id).count();
        while let Some(id) = self.items[shared..].last().map(|item| item.id.clone()) {
            self.remove(&id);
        }
        for (position, item) in rebuilt.items.into_iter().enumerate() {
            if self.items.get(position) != Some(&item) {
                self.put(item.id, item.body);
            }
        }
        self.task = rebuilt.task;
        self.update_status(|status| status.usage = rebuilt.status.usage);
    }

    pub(super) fn apply(&mut self, entry: &Entry) {
        let id = entry.id.to_string();
        match &entry.record {
            Record::Task(task) => {
                self.task = TaskTotals { started_at: entry.at, ..TaskTotals::default() };
                self.put(id, ItemBody::User { text: task.text.clone() });
            }
            Record::Reply { reply, reasoning_ms } => {
                let (reasoning, answer) = (reply.reasoning(), reply.text());
                let shown = !reasoning.trim().is_empty();
                let body = ItemBody::Reasoning { text: reasoning, duration_ms: Some(*reasoning_ms) };
                self.put_or_remove(reasoning_id(entry.id), shown.then_some(body));
                let shown = !answer.trim().is_empty();
                self.put_or_remove(
                    answer_id(entry.id),
                    shown.then_some(ItemBody::Answer { text: answer, streaming: false }),
                );
                for (index, call) in reply.calls().enumerate() {
                    let card = tools::card(&call.name, &call.arguments);
                    self.put(CallRef::item_id(entry.id, index), ItemBody::Tool(Box::new(card)));
                }
                self.task.steps += 1;
                self.spend(reply.usage);
            }
            Record::Result(result) => self.update_card(&result.call.item, |card| {
                card.status = result.status;
                card.output = result.text[..result.text.floor_char_boundary(CARD_OUTPUT_BYTES)].to_owned();
                card.duration_ms = result.duration_ms;
                card.approval = None;
                card.changes.clone_from(&result.files);
            }),
            Record::Notice(notice) => self.put(id, ItemBody::Notice(notice.clone())),
            Record::End { outcome, files } => {
                let TaskTotals { started_at, steps, usage } = self.task;
                let duration_ms = entry.at.saturating_sub(started_at);
                let end = TaskEnd { outcome: *outcome, steps, usage, duration_ms, changes: files.clone() };
                self.put(id, ItemBody::TaskEnd(end));
            }
            Record::Intent { .. } | Record::Nudge { .. } => {}
        }
    }

    fn spend(&mut self, usage: Usage) {
        self.task.usage += usage;
        self.update_status(|status| status.usage += usage);
    }

    pub fn put(&mut self, id: String, body: ItemBody) {
        let item = Item { id, body };
        self.emit(|| Update::Item { item: item.clone() });
        match self.positions.get(&item.id) {
            Some(&position) => self.items[position] = item,
            None => {
                self.positions.insert(item.id.clone(), self.items.len());
                self.items.push(item);
            }
        }
    }

    fn put_or_remove(&mut self, id: String, body: Option<ItemBody>) {
        match body {
            Some(body) => self.put(id, body),
            None => self.remove(&id),
        }
    }

    pub fn remove(&mut self, id: &str) {
        let Some(position) = self.positions.remove(id) else { return };
        self.items.remove(position);
        for (position, item) in self.items.iter().enumerate().skip(position) {
            self.positions.insert(item.id.clone(), position);
        }
        self.emit(|| Update::Remove { id: id.to_owned() });
    }

    pub fn body(&self, id: &str) -> Option<&ItemBody> {
        self.positions.get(id).map(|&position| &self.items[position].body)
    }

    pub fn append(&mut self, id: &str, more: &str) {
        match self.positions.get(id).map(|&position| &mut self.items[position].body) {
            Some(ItemBody::Answer { text, .. } | ItemBody::Reasoning { text, .. }) => text.push_str(more),
            Some(ItemBody::Tool(card)) if card.output.len() + more.len() <= CARD_OUTPUT_BYTES => {
                card.output.push_str(more)
            }
            Some(ItemBody::Tool(card)) => {
                let kept = card.output.ceil_char_boundary(card.output.len().saturating_sub(CARD_OUTPUT_BYTES / 4));
                let tail = card.output.split_off(kept);
                self.update_card(id, |card| card.output = tail);
                return self
                    .append(id, &more[more.ceil_char_boundary(more.len().saturating_sub(CARD_OUTPUT_BYTES / 2))..]);
            }
            _ => return,
        }
        self.emit(|| Update::Delta { id: id.to_owned(), text: more.to_owned() });
    }

    pub fn update_card(&mut self, id: &str, change: impl FnOnce(&mut ToolCard)) {
        if let Some(ItemBody::Tool(card)) = self.body(id) {
            let mut card = card.clone();
            change(&mut card);
            self.put(id.to_owned(), ItemBody::Tool(card));
        }
    }

    pub fn update_status(&mut self, change: impl FnOnce(&mut Status)) {
        let before = self.status.clone();
        change(&mut self.status);
        if self.status != before {
            let status = self.status.clone();
            self.emit(|| Update::Status { status });
        }
    }

    fn emit(&mut self, update: impl FnOnce() -> Update) {
        if let Some(events) = &self.events {
            self.seq += 1;
            events(Event { conversation: self.conversation.clone(), seq: self.seq, update: update() });
        }
    }
}
