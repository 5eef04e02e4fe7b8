//! The records of the conversation log. Their JSON is a stored format: see `docs/storage.md` before changing it.

use std::ops::Range;
use std::sync::Arc;

use harness_model::Reply;
use harness_protocol::{ContextMeter, FileSummary, Mode, Notice, Outcome, TodoProgress, ToolStatus, UndoReport, Usage};
use harness_workspace::checkpoint::{Change, Hash};
use serde::{Deserialize, Serialize};

use super::step::{Changed, Watch};

pub(crate) const FORMAT: u32 = 2;

/// The first line of a log.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub format: u32,
}

/// Every later line.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Unique in its log. Transcript item ids are made from it.
    pub id: u64,
    /// Milliseconds since the Unix epoch.
    pub at: u64,
    pub record: Record,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    /// The user's message, which begins a task.
    Task(TaskRecord),
    /// A further message of the user's, during the task.
    Message(TaskRecord),
    Todos(TodoProgress),
    /// A finished plan has left plan mode for this one.
    Mode(Mode),
    /// Another model answers from here on.
    Model(String),
    /// What goes before the user's message.
    Context {
        text: String,
        attached: Vec<Attached>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        seen: Vec<Seen>,
        /// Those of the files that the message names with `@`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Hash>,
        mode: Option<Mode>,
    },
    Setup(Setup),
    /// The endpoint refused the signed reasoning so far.
    ReasoningStripped,
    /// From here on, the long tool results among the first `before` messages are sent as short notes.
    Collapse {
        before: usize,
    },
    Summary(Summary),
    /// What a request cost that added no reply.
    Spent(Usage),
    Reply {
        reply: Arc<Reply>,
        reasoning_ms: u64,
    },
    /// Written before a file tool, or without a call a revert, touches the disk, so that a crash cannot lose the before-image.
    Intent {
        call: Option<CallRef>,
        changes: Vec<Change>,
    },
    /// Written before a process runs, so that what it changed can be found after a crash.
    Watch(Watch),
    /// What became of the last intent or watch, or what a background command did.
    Changed(Changed),
    /// Sets aside every entry from the one with this id up to here.
    Rewind {
        before: u64,
    },
    /// A revert or rewind that is done. Its own entries begin with `first`.
    Undo {
        first: u64,
        report: UndoReport,
    },
    Title(String),
    /// The front end closed while a call waited for approval. The next to open the conversation asks again.
    Suspended,
    Resumed,
    /// A hook refused the user's message, or its task could not be set up. The model is never sent it.
    Withdrawn,
    Result(CallResult),
    /// What the loop itself tells the model. It is not shown as chat.
    Nudge {
        text: String,
    },
    /// What the loop tells the user. The model never sees it.
    Notice(Notice),
    End {
        outcome: Outcome,
        files: Vec<FileSummary>,
        /// Kept so that a reopened conversation can show how full it is.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<ContextMeter>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskRecord {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Hash>,
    /// It came with an import, so someone else may have written it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub imported: bool,
}

/// Written whenever the start of the request changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    /// The stable facts of the system message, and what they were gathered under.
    pub facts: String,
    pub facts_key: Hash,
    /// The hash of the system message and the tools.
    pub prefix: Hash,
}

/// From here on, `text` stands for the first `before` messages.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub before: usize,
    pub text: String,
    pub local: bool,
    pub tokens_before: u64,
    pub tokens_after: u64,
}

/// A nested instruction file or a skill, sent with the first message that it bears on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Attached {
    pub path: String,
    pub hash: Hash,
    pub text: String,
    /// A loaded skill, which no path would bring back after a summary.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lasting: bool,
}

impl Attached {
    pub fn render(files: &[Self]) -> String {
        let texts: String = files.iter().map(|file| file.text.as_str()).collect();
        if texts.is_empty() { texts } else { format!("\n\n# Instructions\n{texts}") }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallRef {
    /// The model's id for the call.
    pub id: String,
    /// Its card in the transcript.
    pub item: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CallResult {
    pub call: CallRef,
    pub status: ToolStatus,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allowed_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub irreversible: Option<String>,
    /// The call's changes with line counts, kept so that drawing a conversation reads no blobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileSummary>,
    /// The content that the model now knows a file to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    /// The same for the files that a command printed, or that a patch wrote.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub printed: Vec<Seen>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attached: Vec<Attached>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Hash>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Seen {
    pub path: String,
    pub hash: Hash,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shown: Option<Shown>,
}

/// How much of a file's content the model has been given.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shown {
    /// These bytes of a text with this length.
    Part { bytes: Range<usize>, length: usize },
    /// It wrote the file, or edited one that it had seen whole.
    Written,
}

impl Seen {
    /// The hash is of the text, so that what was read unsaved is still known once the editor has saved it.
    pub fn of(path: String, bytes: &[u8]) -> Self {
        let text = if bytes.is_ascii() && !bytes.contains(&b'\r') {
            None
        } else {
            Some(harness_workspace::text::display(bytes).replace("\r\n", "\n"))
        };
        Self { path, hash: Hash::of(text.as_ref().map_or(bytes, String::as_bytes)), shown: None }
    }

    pub fn showing(self, bytes: Range<usize>, length: usize) -> Self {
        Self { shown: Some(Shown::Part { bytes, length }), ..self }
    }
}

impl CallRef {
    pub fn item_id(reply: u64, index: usize) -> String {
        format!("{reply}.{index}")
    }

    pub fn all(entry: u64, reply: &Reply) -> impl Iterator<Item = Self> {
        reply
            .calls()
            .enumerate()
            .map(move |(index, call)| Self { id: call.id.clone(), item: Self::item_id(entry, index) })
    }
}

impl Record {
    /// The blobs that are part of the conversation itself.
    pub fn images(&self) -> &[Hash] {
        match self {
            Self::Task(task) | Self::Message(task) => &task.images,
            Self::Context { images, .. } => images,
            Self::Result(result) => &result.images,
            _ => &[],
        }
    }
}

impl CallResult {
    pub fn new(call: CallRef, status: ToolStatus, text: impl Into<String>) -> Self {
        Self {
            call,
            status,
            text: text.into(),
            duration_ms: None,
            allowed_by: None,
            irreversible: None,
            files: Vec::new(),
            seen: None,
            printed: Vec::new(),
            attached: Vec::new(),
            images: Vec::new(),
        }
    }
}
