//! Turns a conversation's events into `session/update` notifications.
//!
//! Events replace and remove items, while a client can only add to a message. So this tracks what was sent.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol_schema::v1::{self as schema, ContentBlock, ContentChunk, SessionUpdate};
use harness_protocol::{
    Item, ItemBody, Level, Notice, Outcome, Snapshot, Status, Todo, TodoStatus, ToolCard, ToolStatus, Update,
};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::link::SessionLink;
use super::{modes, permission, text, tool_call};

pub const COMPACT_COMMAND: &str = "compact";

/// Each update carries a call's whole output, so a noisy command is sent only this often.
const OUTPUT_INTERVAL: Duration = Duration::from_millis(200);

pub enum RelayInput {
    Update(Box<Update>),
    /// Follows a task's last event. `failure` gets the error that ended it, which goes in the prompt's response.
    End {
        outcome: Outcome,
        failure: oneshot::Sender<Option<Notice>>,
    },
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ChunkKind {
    #[default]
    Message,
    Thought,
    User,
}

pub struct Updates {
    link: Arc<SessionLink>,
    /// The kind of update and the text so far, by item.
    said: HashMap<String, (ChunkKind, String)>,
    /// The kind and item of the last chunk, unless something has been drawn since.
    last_chunk: Option<(ChunkKind, String)>,
    announced_calls: HashSet<String>,
    open_calls: HashMap<String, ToolCard>,
    unsent_output: HashSet<String>,
    /// The last error, held back: if the task then fails, it goes in the prompt's response and not in the chat.
    error: Option<(String, Notice)>,
    status: Status,
    todos: Vec<Todo>,
    commands: Vec<schema::AvailableCommand>,
}

impl Updates {
    pub fn new(link: Arc<SessionLink>) -> Self {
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
                self.say(ChunkKind::User, &item.id, text);
                for url in images.iter().filter_map(|image| self.link.session.inspect().image(image).ok()) {
                    if let Some((media_type, data)) = url.trim_start_matches("data:").split_once(";base64,") {
                        self.send_content(
                            ChunkKind::User,
                            ContentBlock::Image(schema::ImageContent::new(data, media_type)),
                        );
                    }
                }
            }
            self.show(item).await;
        }
        self.show_error();
        self.show_status(snapshot.status);
        self.last_chunk = None;
    }

    pub async fn relay(mut self, mut inputs: mpsc::UnboundedReceiver<RelayInput>) {
        self.offer_commands();
        let mut output_due = Instant::now();
        loop {
            tokio::select! {
                input = inputs.recv() => match input {
                    Some(RelayInput::Update(update)) => self.apply(*update).await,
                    Some(RelayInput::End { outcome, failure }) => drop(failure.send(self.end_task(outcome))),
                    None => return,
                },
                () = tokio::time::sleep_until(output_due), if !self.unsent_output.is_empty() => {
                    for id in std::mem::take(&mut self.unsent_output) {
                        let Some(card) = self.open_calls.get(&id) else { continue };
                        self.link.update(SessionUpdate::ToolCallUpdate(tool_call::describe(&self.link, &id, card).await));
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
                    let failed = schema::ToolCallUpdateFields::new().status(schema::ToolCallStatus::Failed);
                    self.link.update(SessionUpdate::ToolCallUpdate(schema::ToolCallUpdate::new(id, failed)));
                }
            }
            Update::Status { status } => self.show_status(status),
        }
    }

    async fn show(&mut self, Item { id, body }: Item) {
        match body {
            ItemBody::Answer { text, .. } => self.say(ChunkKind::Message, &id, &text),
            ItemBody::Reasoning { text, .. } => self.say(ChunkKind::Thought, &id, &text),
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
            // The client already shows the user's own message.
            ItemBody::User { .. } => {}
        }
    }

    async fn show_call(&mut self, id: String, card: ToolCard) {
        if let Some(prose) = &card.prose {
            self.say(ChunkKind::Message, &format!("{id}.prose"), prose);
        }
        let call = tool_call::describe(&self.link, &id, &card).await;
        self.unsent_output.remove(&id);
        let is_new = self.announced_calls.insert(id.clone());
        self.last_chunk.take_if(|_| is_new);
        let announcement = is_new.then(|| call.clone().try_into().ok()).flatten();
        self.link
            .update(announcement.map_or_else(|| SessionUpdate::ToolCallUpdate(call.clone()), SessionUpdate::ToolCall));
        let asked_before = self.open_calls.remove(&id).and_then(|before| before.approval);
        if let Some(approval) = card.approval.clone().filter(|now| asked_before.is_none_or(|it| it.id != now.id)) {
            tokio::spawn(permission::ask(self.link.clone(), call, approval));
        }
        if matches!(card.status, ToolStatus::Pending | ToolStatus::AwaitingApproval | ToolStatus::Running) {
            self.open_calls.insert(id, card);
        }
    }

    /// Sends the part of an item's text that has not been sent yet.
    fn say(&mut self, kind: ChunkKind, id: &str, text: &str) {
        self.show_error();
        // A saved reply keeps its leading whitespace, which the stream leaves out.
        let text = text.trim_start();
        let (_, said) = self.said.insert(id.to_owned(), (kind, text.to_owned())).unwrap_or_default();
        let shared: usize = text.chars().zip(said.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
        if shared < text.len() {
            self.send_chunk(kind, id, &text[shared..]);
        }
    }

    /// Sends the host's own message as a quotation, to tell it from the model's.
    fn remark(&mut self, id: &str, text: &str) {
        self.say(ChunkKind::Message, id, &format!("> {}", text.replace('\n', "\n> ")));
    }

    /// A client joins neighbouring chunks of one kind, so a blank line separates two items.
    fn send_chunk(&mut self, kind: ChunkKind, id: &str, text: &str) {
        let last = self.last_chunk.replace((kind, id.to_owned()));
        let gap = if last.is_some_and(|last| last.0 == kind && last.1 != id) { "\n\n" } else { "" };
        self.send_content(kind, format!("{gap}{text}").into());
    }

    fn send_content(&self, kind: ChunkKind, content: ContentBlock) {
        let update = match kind {
            ChunkKind::Message => SessionUpdate::AgentMessageChunk,
            ChunkKind::Thought => SessionUpdate::AgentThoughtChunk,
            ChunkKind::User => SessionUpdate::UserMessageChunk,
        };
        self.link.update(update(ContentChunk::new(content)));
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
            self.link.update(SessionUpdate::CurrentModeUpdate(schema::CurrentModeUpdate::new(modes::id(mode))));
        }
        let usage = |status: &Status| status.context.as_ref().map(|it| (it.used, it.window, status.usage.cost_usd));
        if let Some((used, size, cost)) = usage(&status).filter(|&now| Some(now) != usage(&self.status)) {
            let cost = cost.map(|amount| schema::Cost::new(amount, "USD"));
            self.link.update(SessionUpdate::UsageUpdate(schema::UsageUpdate::new(used, size).cost(cost)));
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
                TodoStatus::Pending => schema::PlanEntryStatus::Pending,
                TodoStatus::InProgress => schema::PlanEntryStatus::InProgress,
                TodoStatus::Done => schema::PlanEntryStatus::Completed,
            };
            schema::PlanEntry::new(&todo.text, schema::PlanEntryPriority::Medium, status)
        });
        self.link.update(SessionUpdate::Plan(schema::Plan::new(entries.collect())));
    }

    fn offer_commands(&mut self) {
        let skills = self.link.host.files().skills().unwrap_or_default().into_iter();
        let input = schema::AvailableCommandInput::Unstructured(schema::UnstructuredCommandInput::new("what to do"));
        let skills = skills
            .filter(|skill| skill.enabled && skill.name != COMPACT_COMMAND)
            .map(|skill| schema::AvailableCommand::new(skill.name, skill.description).input(input.clone()));
        let compact = schema::AvailableCommand::new(COMPACT_COMMAND, "Summarise the conversation to free room.");
        let commands: Vec<_> = skills.chain([compact]).collect();
        if commands != self.commands {
            self.commands.clone_from(&commands);
            self.link.update(SessionUpdate::AvailableCommandsUpdate(schema::AvailableCommandsUpdate::new(commands)));
        }
    }
}
