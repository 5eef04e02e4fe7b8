//! The log as the model sees it. Between compactions it only grows at its end.

use std::sync::Arc;

use harness_model::{Block, Content, Image, Message, ToolResult};
use harness_protocol::{Mode, Outcome, Todo, TodoStatus, ToolStatus};
use harness_workspace::checkpoint::{BlobStore, Hash};
use harness_workspace::text::shorten;

use super::known::SeenFiles;
use super::record::{Attached, Entry, Record, Seen, Setup};

const TOKENS_PER_IMAGE: u64 = 800;
/// What an API wraps a message or a call in.
const FRAMING_TOKENS: u64 = 12;
/// A result this short costs little more than the note that would replace it.
const COLLAPSE_ABOVE_BYTES: usize = 400;
const MAX_IMAGES_KEPT_BY_A_SUMMARY: usize = 16;

#[derive(Default, Clone)]
pub(crate) struct History {
    /// Every message as it was first sent.
    pub originals: Vec<Original>,
    /// What is sent now: any summary, then the originals after it, the older results collapsed.
    pub active: Arc<Vec<Message>>,
    pub size: Size,
    /// The active messages before this index lose their signed reasoning, because what it signs has changed.
    pub reasoning_from: usize,
    pub collapsed_before: usize,
    pub summarized_before: usize,
    pub summary: Option<String>,
    /// The user's latest message, among the originals.
    pub request: usize,
    /// The messages that the user added during that task.
    later_requests: Vec<usize>,
    pub todos: Vec<Todo>,
    /// The user stopped the task that had these todos. They bind again once the model writes the list.
    todos_are_set_aside: bool,
    /// The loaded skills, each with the place of the message that brought it.
    skills: Vec<(usize, Attached)>,
    pub setup: Option<Setup>,
    /// The mode that the latest task began in.
    pub mode: Option<Mode>,
    pub known: SeenFiles,
    /// The originals before this one have reached the model. It wrote its latest calls without the rest.
    pub answered: usize,
    /// The nested instruction files that the active messages hold.
    pub attached: Vec<Hash>,
}

#[derive(Clone)]
pub(crate) struct Original {
    pub message: Message,
    /// What stands in for a long tool result once it is old.
    pub collapsed: Option<Message>,
}

/// An estimate in tokens, before calibration.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Size {
    pub text: u64,
    /// The part of `text` that stands for what wraps each message and call.
    pub framing: u64,
    pub images: u64,
}

pub(crate) fn tokens_in(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

impl Size {
    pub fn of<'a>(messages: impl IntoIterator<Item = &'a Message>) -> Self {
        let mut size = Self::default();
        messages.into_iter().for_each(|message| size.add(message));
        size
    }

    pub fn total(self) -> u64 {
        self.text + self.images
    }

    fn add(&mut self, message: &Message) {
        let calls = if let Message::Assistant(reply) = message { reply.calls().count() as u64 } else { 0 };
        let framing = (1 + 2 * calls) * FRAMING_TOKENS;
        (self.text, self.framing) = (self.text + framing, self.framing + framing);
        let content = match message {
            Message::User(content) => &**content,
            Message::ToolResult(result) => &result.content,
            Message::Assistant(reply) => {
                let sizes = reply.blocks.iter().map(|block| match block {
                    Block::Text { text, .. } | Block::Reasoning { text, .. } => tokens_in(text),
                    Block::Call(call) => tokens_in(&call.name) + tokens_in(&call.arguments),
                    Block::Hosted { opaque } => tokens_in(&opaque.to_string()),
                });
                return self.text += sizes.sum::<u64>();
            }
        };
        self.text += tokens_in(&content.text);
        self.images += content.images.len() as u64 * TOKENS_PER_IMAGE;
    }
}

impl History {
    pub fn apply(&mut self, entry: &Entry, blobs: &BlobStore) {
        match &entry.record {
            Record::Todos(progress) => (self.todos, self.todos_are_set_aside) = (progress.todos.clone(), false),
            Record::End { outcome: Outcome::Cancelled, .. } => self.todos_are_set_aside = true,
            Record::Mode(mode) => self.mode = Some(*mode),
            Record::Task(task) | Record::Message(task) => {
                if matches!(entry.record, Record::Task(_)) {
                    (self.request, self.later_requests) = (self.originals.len(), Vec::new());
                } else {
                    self.later_requests.push(self.originals.len());
                }
                self.push(Message::User(Arc::new(with_images(&task.text, &task.images, blobs))), None);
            }
            Record::Context { text, attached, seen, images, mode } => {
                self.add_context(with_images(text, images, blobs), attached);
                self.learn(seen, self.originals.len().saturating_sub(1));
                self.mode = *mode;
            }
            Record::Changed(changed) if changed.by_user => {
                changed.note().into_iter().for_each(|note| self.push(Message::user(note), None));
            }
            Record::Setup(setup) => {
                if self.setup.as_ref().is_some_and(|old| old.prefix != setup.prefix) {
                    self.reasoning_from = self.active.len();
                }
                self.setup = Some(setup.clone());
            }
            Record::ReasoningStripped => self.reasoning_from = self.active.len(),
            Record::Nudge { text } => self.push(Message::user(text), None),
            Record::Reply { reply, .. } => {
                self.answered = self.originals.len();
                self.push(Message::Assistant(reply.clone()), None);
            }
            Record::Result(result) => {
                self.learn(result.seen.iter().chain(&result.printed), self.originals.len());
                let attached = self.attach(self.originals.len(), &result.attached);
                let message = |text: &str, images: &[Hash]| {
                    Message::ToolResult(Arc::new(ToolResult {
                        call_id: result.call.id.clone(),
                        content: with_images(&[text, &attached].concat(), images, blobs),
                        is_error: result.status != ToolStatus::Done,
                    }))
                };
                let collapsed = (result.text.len() > COLLAPSE_ABOVE_BYTES || !result.images.is_empty())
                    .then(|| message(&collapse(&result.text), &[]));
                self.push(message(&result.text, &result.images), collapsed);
            }
            Record::Changed(changed) => {
                self.known.follow(changed, self.originals.len());
                self.learn(&changed.seen, self.originals.len());
            }
            // Only a damaged log withdraws a message that a summary already stands for.
            Record::Withdrawn if self.originals.len() == self.summarized_before => {}
            Record::Withdrawn => {
                self.originals.pop();
                self.later_requests.retain(|&place| place < self.originals.len());
                Arc::make_mut(&mut self.active).pop();
                self.size = Size::of(self.active.iter());
            }
            Record::Collapse { before } => self.collapse(*before),
            Record::Summary(summary) => self.summarize(summary.before, &summary.text),
            Record::Rewind { .. }
            | Record::Undo { .. }
            | Record::Title(_)
            | Record::Model(_)
            | Record::Suspended
            | Record::Resumed
            | Record::Intent { .. }
            | Record::Watch { .. }
            | Record::Notice(_)
            | Record::Spent(_)
            | Record::End { .. } => {}
        }
    }

    pub fn open_todos(&self) -> usize {
        self.todos.iter().filter(|todo| todo.status != TodoStatus::Done && !self.todos_are_set_aside).count()
    }

    pub fn is_compacted(&self) -> bool {
        self.collapsed_before > 0 || self.summary.is_some()
    }

    /// An original in the form in which it is sent now.
    pub fn current(&self, place: usize) -> &Message {
        let original = &self.originals[place];
        original.collapsed.as_ref().filter(|_| place < self.collapsed_before).unwrap_or(&original.message)
    }

    pub fn summarize(&mut self, before: usize, text: &str) {
        (self.summarized_before, self.summary) = (before.min(self.originals.len()), Some(text.to_owned()));
        self.attached = self.skills.iter().map(|(_, skill)| skill.hash).collect();
        self.rebuild();
    }

    fn learn<'a>(&mut self, seen: impl IntoIterator<Item = &'a Seen>, place: usize) {
        seen.into_iter().for_each(|seen| self.known.learn(seen, place));
    }

    fn collapse(&mut self, before: usize) {
        self.collapsed_before = before;
        self.rebuild();
    }

    fn push(&mut self, message: Message, collapsed: Option<Message>) {
        self.size.add(&message);
        Arc::make_mut(&mut self.active).push(message.clone());
        self.originals.push(Original { message, collapsed });
    }

    /// Completes the user's message, which has not been sent yet.
    fn add_context(&mut self, context: Content, attached: &[Attached]) {
        let attached = self.attach(self.originals.len().saturating_sub(1), attached);
        let Some(Original { message: Message::User(content), .. }) = self.originals.last_mut() else { return };
        let before = tokens_in(&content.text);
        Arc::make_mut(content).text = (wrap_context(&context.text, &attached) + &content.text).into();
        self.size.text += tokens_in(&content.text) - before;
        self.size.images += context.images.len() as u64 * TOKENS_PER_IMAGE;
        // The context comes before the user's words, and so do its images.
        Arc::make_mut(content).images.splice(..0, context.images);
        if let Some(last) = Arc::make_mut(&mut self.active).last_mut() {
            *last = Message::User(content.clone());
        }
    }

    fn attach(&mut self, place: usize, files: &[Attached]) -> String {
        for skill in files.iter().filter(|file| file.lasting) {
            self.skills.retain(|(_, loaded)| loaded.path != skill.path);
            self.skills.push((place, skill.clone()));
        }
        self.attached.extend(files.iter().map(|file| file.hash));
        Attached::render(files)
    }

    fn rebuild(&mut self) {
        let tail = (self.summarized_before..self.originals.len()).map(|place| self.current(place).clone());
        let active: Vec<_> = self.summary.iter().map(|summary| self.opening(summary)).chain(tail).collect();
        (self.size, self.reasoning_from) = (Size::of(&active), active.len());
        self.active = Arc::new(active);
    }

    /// The summary, with what a summary must not blur: skills, todos, and the user's request and images.
    fn opening(&self, summary: &str) -> Message {
        let user_content = |original: &Original| {
            if let Message::User(content) = &original.message { Some(content.clone()) } else { None }
        };
        let summarized = &self.originals[..self.summarized_before];
        let mut images: Vec<_> =
            summarized.iter().filter_map(user_content).flat_map(|content| content.images.clone()).collect();
        images.drain(..images.len().saturating_sub(MAX_IMAGES_KEPT_BY_A_SUMMARY));
        let mut text =
            format!("[The earlier messages were summarised. search_history finds their exact text.]\n{summary}");
        let skills: Vec<_> = self
            .skills
            .iter()
            .filter(|(place, _)| *place < self.summarized_before && *place != self.request)
            .map(|(_, skill)| skill.clone())
            .collect();
        text += &Attached::render(&skills);
        if !self.todos.is_empty() && !self.todos_are_set_aside {
            text += "\n\n[The todo list.]";
            text.extend(self.todos.iter().map(|todo| format!("\n- {:?}: {}", todo.status, todo.text)));
        }
        for request in
            [self.request].iter().chain(&self.later_requests).filter_map(|&place| user_content(summarized.get(place)?))
        {
            text += &format!(
                "\n\n[The user's request, word for word. Go on with it from where the summary ends.]\n{}",
                request.text
            );
        }
        Message::User(Arc::new(Content { text: text.into(), images }))
    }
}

pub(crate) fn wrap_context(context: &str, attached: &str) -> String {
    let inner = [context, attached].concat().replace("</context>", "<\\/context>");
    if inner.is_empty() { inner } else { format!("<context>\n{}\n</context>\n", inner.trim()) }
}

fn collapse(text: &str) -> String {
    let (first, last) = (text.lines().next().unwrap_or_default(), text.lines().next_back().unwrap_or_default());
    format!(
        "{}\n[… {} bytes collapsed; repeat the call or use search_history …]\n{}",
        shorten(first, 80),
        text.len(),
        shorten(last, 80)
    )
}

fn with_images(text: &str, hashes: &[Hash], blobs: &BlobStore) -> Content {
    let images: Vec<_> = hashes.iter().filter_map(|hash| Image::from_bytes(&blobs.get(hash).ok()?).ok()).collect();
    let lost = if images.len() < hashes.len() { "\n[An attached image is no longer available.]" } else { "" };
    Content { text: [text, lost].concat().into(), images }
}

/// A message as plain text.
pub(crate) fn transcribe(message: &Message) -> String {
    match message {
        Message::User(content) if content.images.is_empty() => format!("USER: {}\n", content.text),
        Message::User(content) => format!("USER (with {} images): {}\n", content.images.len(), content.text),
        Message::ToolResult(result) => {
            format!("{}: {}\n", if result.is_error { "ERROR" } else { "RESULT" }, result.content.text)
        }
        Message::Assistant(reply) => {
            let lines = reply.blocks.iter().filter_map(|block| match block {
                Block::Text { text, .. } if tokens_in(text.trim()) > 0 => Some(format!("ASSISTANT: {text}\n")),
                Block::Call(call) => Some(format!("CALL: {} {}\n", call.name, call.arguments)),
                _ => None,
            });
            lines.collect()
        }
    }
}
