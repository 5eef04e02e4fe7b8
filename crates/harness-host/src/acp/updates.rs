//! Turns a conversation's events into `session/update` notifications.
//!
//! Events replace and remove items, while a client can only add to a message. So this keeps what the client has.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use harness_protocol::{
    Item, ItemBody, Level, Notice, Outcome, Snapshot, Status, Todo, TodoStatus, ToolCard, ToolStatus, Update,
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::session::{COMPACT_COMMAND, Link};
use super::{permission, text, tool_call};

const MESSAGE: &str = "agent_message_chunk";
const THOUGHT: &str = "agent_thought_chunk";
const USER: &str = "user_message_chunk";

/// Each update carries a call's whole output, so a noisy command is sent only this often.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(200);

pub enum Input {
    Update(Box<Update>),
    /// Follows a task's last event. `failure` gets the error that ended it, which goes in the prompt's response.
    End {
        outcome: Outcome,
        failure: oneshot::Sender<Option<Notice>>,
    },
}

pub struct Updates {
    link: Arc<Link>,
    /// The kind of update and the text so far, by item.
    said: HashMap<String, (&'static str, String)>,
    /// The kind and item of the last chunk, unless something has been drawn since.
    last_chunk: Option<(&'static str, String)>,
    announced_calls: HashSet<String>,
    open_calls: HashMap<String, ToolCard>,
    unsent_output: HashSet<String>,
    /// An error waits for what comes next: if it ends the task, the client shows it as the prompt's failure.
    error: Option<(String, Notice)>,
    status: Status,
    todos: Vec<Todo>,
    commands: Vec<Value>,
}

impl Updates {
    pub fn new(link: Arc<Link>) -> Self {
        Self {
            link,
            said: HashMap::new(),
            last_chunk: None,
            announced_calls: HashSet::new(),
            open_calls: HashMap::new(),
            unsent_output: HashSet::new(),
            error: None,
            status: Status::default(),
            todos: Vec::new(),
            commands: Vec::new(),
        }
    }

    pub async fn replay(&mut self, snapshot: Snapshot) {
        for item in snapshot.items {
            if let ItemBody::User { text, images } = &item.body {
                self.say(USER, &item.id, text);
                for url in images.iter().filter_map(|image| self.link.agent.image(&self.link.id, image).ok()) {
                    if let Some((media_type, data)) = url.trim_start_matches("data:").split_once(";base64,") {
                        self.link
                            .update(USER, json!({"content": {"type": "image", "mimeType": media_type, "data": data}}));
                    }
                }
            }
            self.show(item).await;
        }
        self.show_error();
        self.show_status(snapshot.status);
        self.last_chunk = None;
    }

    pub async fn relay(mut self, mut inputs: mpsc::UnboundedReceiver<Input>) {
        self.offer_commands();
        let mut output_due = Instant::now();
        loop {
            tokio::select! {
                input = inputs.recv() => match input {
                    Some(Input::Update(update)) => self.apply(*update).await,
                    Some(Input::End { outcome, failure }) => drop(failure.send(self.end_task(outcome))),
                    None => return,
                },
                () = tokio::time::sleep_until(output_due), if !self.unsent_output.is_empty() => {
                    for id in std::mem::take(&mut self.unsent_output) {
                        let Some(card) = self.open_calls.get(&id) else { continue };
                        self.link.update("tool_call_update", tool_call::describe(&self.link, &id, card).await);
                    }
                    output_due = Instant::now() + OUTPUT_INTERVAL;
                }
            }
        }
    }

    async fn apply(&mut self, update: Update) {
        match update {
            Update::Item { item } => self.show(item).await,
            Update::Delta { id, text } => {
                if let Some(card) = self.open_calls.get_mut(&id) {
                    card.output += &text;
                    self.unsent_output.insert(id);
                } else if let Some((kind, said)) = self.said.get_mut(&id) {
                    said.push_str(&text);
                    let kind = *kind;
                    self.send_chunk(kind, &id, &text);
                }
            }
            Update::Remove { id } => {
                self.said.remove(&id);
                if self.open_calls.remove(&id).is_some() {
                    self.link.update("tool_call_update", json!({"toolCallId": id, "status": "failed"}));
                }
            }
            Update::Status { status } => self.show_status(status),
        }
    }

    async fn show(&mut self, Item { id, body }: Item) {
        match body {
            ItemBody::Answer { text, .. } => self.say(MESSAGE, &id, &text),
            ItemBody::Reasoning { text, .. } => self.say(THOUGHT, &id, &text),
            ItemBody::Tool(card) => self.show_call(id, *card).await,
            ItemBody::Notice(notice) if notice.level == Level::Error => {
                self.show_error();
                self.error = Some((id, notice));
            }
            ItemBody::Notice(notice) => self.remark(&id, &text::explain(&notice, Some(&self.link.id))),
            ItemBody::Compaction { tokens_before, tokens_after, .. } => {
                self.remark(&id, &format!("Compacted the conversation from {tokens_before} to {tokens_after} tokens."));
            }
            ItemBody::Undo(_) => self.remark(&id, "Earlier work was reverted, rewound or restored here."),
            ItemBody::TaskEnd(end) => end.todos.into_iter().for_each(|progress| self.show_todos(&progress.todos)),
            // The client has drawn what it sent.
            ItemBody::User { .. } => {}
        }
    }

    async fn show_call(&mut self, id: String, card: ToolCard) {
        if let Some(prose) = &card.prose {
            self.say(MESSAGE, &format!("{id}.prose"), prose);
        }
        let call = tool_call::describe(&self.link, &id, &card).await;
        self.unsent_output.remove(&id);
        let is_new = self.announced_calls.insert(id.clone());
        self.last_chunk.take_if(|_| is_new);
        self.link.update(if is_new { "tool_call" } else { "tool_call_update" }, call.clone());
        let asked_before = self.open_calls.remove(&id).and_then(|before| before.approval);
        if let Some(approval) = card.approval.clone().filter(|now| asked_before.is_none_or(|it| it.id != now.id)) {
            tokio::spawn(permission::ask(self.link.clone(), call, approval));
        }
        if matches!(card.status, ToolStatus::Pending | ToolStatus::AwaitingApproval | ToolStatus::Running) {
            self.open_calls.insert(id, card);
        }
    }

    /// Sends what the client lacks of an item's whole text.
    fn say(&mut self, kind: &'static str, id: &str, text: &str) {
        self.show_error();
        // Blank space ahead of a reply is in its record, but is not streamed.
        let text = text.trim_start();
        let (_, said) = self.said.insert(id.to_owned(), (kind, text.to_owned())).unwrap_or_default();
        let shared: usize = text.chars().zip(said.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        if shared < text.len() {
            self.send_chunk(kind, id, &text[shared..]);
        }
    }

    /// The host's own words, set apart from the model's.
    fn remark(&mut self, id: &str, text: &str) {
        self.say(MESSAGE, id, &format!("> {}", text.replace('\n', "\n> ")));
    }

    /// A client joins neighbouring chunks of one kind, so another item begins a paragraph.
    fn send_chunk(&mut self, kind: &'static str, id: &str, text: &str) {
        let last = self.last_chunk.replace((kind, id.to_owned()));
        let gap = if last.is_some_and(|last| last.0 == kind && last.1 != id) { "\n\n" } else { "" };
        self.link.update(kind, json!({"content": text::block(&format!("{gap}{text}"))}));
    }

    fn show_error(&mut self) {
        if let Some((id, notice)) = self.error.take() {
            self.remark(&id, &text::explain(&notice, Some(&self.link.id)));
        }
    }

    fn end_task(&mut self, outcome: Outcome) -> Option<Notice> {
        let failure = self.error.take_if(|_| outcome == Outcome::Failed);
        self.show_error();
        self.last_chunk = None;
        self.offer_commands();
        failure.map(|(_, notice)| notice)
    }

    fn show_status(&mut self, status: Status) {
        if let Some(mode) = status.mode.filter(|_| status.mode != self.status.mode) {
            self.link.update("current_mode_update", json!({"currentModeId": mode}));
        }
        let usage = |status: &Status| status.context.as_ref().map(|it| (it.used, it.window, status.usage.cost_usd));
        if let Some((used, size, cost)) = usage(&status).filter(|&now| Some(now) != usage(&self.status)) {
            let cost = cost.map(|amount| json!({"amount": amount, "currency": "USD"}));
            self.link.update("usage_update", json!({"used": used, "size": size, "cost": cost}));
        }
        if let Some(progress) = &status.todos {
            self.show_todos(&progress.todos);
        }
        self.status = status;
    }

    fn show_todos(&mut self, todos: &[Todo]) {
        if todos == self.todos {
            return;
        }
        self.todos = todos.to_vec();
        let entries = todos.iter().map(|todo| {
            let status = match todo.status {
                TodoStatus::Pending => "pending",
                TodoStatus::InProgress => "in_progress",
                TodoStatus::Done => "completed",
            };
            json!({"content": todo.text, "priority": "medium", "status": status})
        });
        self.link.update("plan", json!({"entries": entries.collect::<Vec<_>>()}));
    }

    fn offer_commands(&mut self) {
        let skills = self.link.agent.skills().unwrap_or_default().into_iter();
        let skills = skills.filter(|skill| skill.enabled && skill.name != COMPACT_COMMAND).map(
            |skill| json!({"name": skill.name, "description": skill.description, "input": {"hint": "what to do"}}),
        );
        let compact = json!({"name": COMPACT_COMMAND, "description": "Summarise the conversation to free room."});
        let commands: Vec<_> = skills.chain([compact]).collect();
        if commands != self.commands {
            self.link.update("available_commands_update", json!({"availableCommands": commands}));
            self.commands = commands;
        }
    }
}
