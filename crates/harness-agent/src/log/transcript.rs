//! The log as the user sees it, plus what is still streaming. Every change to it is also an event.

use std::collections::HashMap;
use std::sync::Arc;

use harness_model::Stop;
use harness_protocol::{
    ContextMeter, Event, Item, ItemBody, Notice, Snapshot, Status, TaskEnd, ToolCard, Update, Usage,
};
use harness_workspace::masks_in;
use harness_workspace::text::last_bytes;

use super::record::{CallRef, Entry, Record, Summary};
use super::tally::{Tally, TaskTotals};
use crate::catalog::card;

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
    /// An answer that the output limit cut off, and its text. The next reply goes on in the same item.
    unfinished_answer: Option<(String, String)>,
}

pub(crate) fn model_notice(model: &str) -> Notice {
    let name = if model.is_empty() { "the offline planner".to_owned() } else { format!("`{model}`") };
    Notice::info(format!("Model: {name}, from here on."))
}

pub(crate) fn reasoning_id(reply: u64) -> String {
    format!("{reply}.reasoning")
}

impl Transcript {
    pub fn connect(&mut self, conversation: &str, events: Events, seq: u64) {
        (self.conversation, self.events, self.seq) = (conversation.to_owned(), Some(events), seq);
    }

    /// Where its events go, and the number of the last.
    pub fn connection(&self) -> (Option<Events>, u64) {
        (self.events.clone(), self.seq)
    }

    pub fn items_of(entries: impl Iterator<Item = Entry>) -> Vec<Item> {
        let (mut transcript, mut tally) = (Self::default(), Tally::default());
        for entry in entries {
            tally.apply(&entry);
            transcript.apply(&entry, &tally);
        }
        transcript.items
    }

    pub fn snapshot(&self, draft: String) -> Snapshot {
        let (items, status) = (self.items.clone(), self.status.clone());
        Snapshot { conversation: self.conversation.clone(), seq: self.seq, items, status, draft }
    }

    /// Takes on the content of a transcript that was rebuilt from the log, sending only what differs.
    pub fn adopt(&mut self, rebuilt: Self) {
        let shared = self.items.iter().zip(&rebuilt.items).take_while(|(old, new)| old.id == new.id).count();
        while let Some(id) = self.items[shared..].last().map(|item| item.id.clone()) {
            self.remove(&id);
        }
        for (position, item) in rebuilt.items.into_iter().enumerate() {
            if self.items.get(position) != Some(&item) {
                self.put(item.id, item.body);
            }
        }
        self.unfinished_answer = rebuilt.unfinished_answer;
        self.update_status(|status| {
            let Status { usage, todos, context, .. } = rebuilt.status;
            (status.usage, status.todos, status.context) = (usage, todos, context);
        });
    }

    pub fn apply(&mut self, entry: &Entry, tally: &Tally) {
        let id = entry.id.to_string();
        match &entry.record {
            Record::Todos(progress) => self.update_status(|status| status.todos = Some(progress.clone())),
            Record::Mode(mode) => {
                self.update_status(|status| status.todos.iter_mut().for_each(|progress| progress.mode = *mode))
            }
            Record::Task(task) | Record::Message(task) => {
                self.unfinished_answer = None;
                let images = task.images.iter().map(ToString::to_string).collect();
                self.put(id, ItemBody::User { text: task.text.clone(), images });
            }
            Record::Reply { reply, reasoning_ms } => {
                let (answer_id, earlier) = self.answer_item(entry.id);
                let (reasoning, answer) = (reply.reasoning(), earlier + &reply.text());
                let is_cut = reply.stop == Stop::Length && reply.calls().next().is_none();
                self.unfinished_answer = is_cut.then(|| (answer_id.clone(), answer.clone()));
                let shown = !reasoning.trim().is_empty();
                let body = ItemBody::Reasoning { text: reasoning, duration_ms: Some(*reasoning_ms) };
                self.put_or_remove(reasoning_id(entry.id), shown.then_some(body));
                let shown = !answer.trim().is_empty();
                self.put_or_remove(answer_id, shown.then_some(ItemBody::Answer { text: answer, streaming: false }));
                for (index, call) in reply.calls().enumerate() {
                    let card = card(&call.name, &call.arguments);
                    self.put(CallRef::item_id(entry.id, index), ItemBody::Tool(Box::new(card)));
                }
                self.spend(reply.usage);
            }
            Record::Result(result) => self.update_card(&result.call.item, |card| {
                card.status = result.status;
                card.output = result.text[..result.text.floor_char_boundary(CARD_OUTPUT_BYTES)].to_owned();
                card.duration_ms = result.duration_ms;
                card.approval = None;
                (card.allowed_by, card.irreversible) = (result.allowed_by.clone(), result.irreversible.clone());
                card.masked = masks_in(&result.text).next().map(|_| "Secrets in the result were masked.".to_owned());
                card.changes.clone_from(&result.files);
            }),
            Record::Notice(notice) => self.put(id, ItemBody::Notice(notice.clone())),
            Record::Model(model) => self.put(id, ItemBody::Notice(model_notice(model))),
            Record::Summary(summary) => {
                self.update_status(|status| status.context = None);
                let Summary { text, local, tokens_before, tokens_after, .. } = summary.clone();
                self.put(id, ItemBody::Compaction { summary: text, local, tokens_before, tokens_after });
            }
            Record::Undo { report, .. } => self.put(id, ItemBody::Undo(report.clone())),
            Record::Spent(usage) => self.spend(*usage),
            Record::End { outcome, files, context } => {
                let TaskTotals { started_at, steps, usage } = tally.task;
                let duration_ms = entry.at.saturating_sub(started_at);
                let end = TaskEnd {
                    outcome: *outcome,
                    steps,
                    usage,
                    duration_ms,
                    todos: self.status.todos.clone(),
                    changes: files.clone(),
                };
                self.update_status(|status| (status.todos, status.context) = (None, *context));
                self.put(id, ItemBody::TaskEnd(end));
            }
            Record::Context { .. }
            | Record::Setup(_)
            | Record::ReasoningStripped
            | Record::Collapse { .. }
            | Record::Rewind { .. }
            | Record::Title(_)
            | Record::Suspended
            | Record::Resumed
            | Record::Intent { .. }
            | Record::Watch { .. }
            | Record::Changed(_)
            | Record::Withdrawn
            | Record::Nudge { .. } => {}
        }
    }

    /// The item that a reply's answer goes in, and the text that the item has from earlier replies.
    pub fn answer_item(&self, reply: u64) -> (String, String) {
        self.unfinished_answer.clone().unwrap_or_else(|| (format!("{reply}.answer"), String::new()))
    }

    pub fn meter(&self) -> Option<ContextMeter> {
        self.status.context
    }

    fn spend(&mut self, usage: Usage) {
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

    pub fn put_or_remove(&mut self, id: String, body: Option<ItemBody>) {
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
            Some(ItemBody::Tool(_)) => {
                self.update_card(id, |card| card.output = last_bytes(&card.output, CARD_OUTPUT_BYTES / 4).to_owned());
                return self.append(id, last_bytes(more, CARD_OUTPUT_BYTES / 2));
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
