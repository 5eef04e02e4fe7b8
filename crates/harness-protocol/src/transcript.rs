//! The items of a conversation, and the events that keep a front end's copy of them current.

use crate::{Approval, FileSummary, Status, TodoProgress, UndoReport, Usage};

crate::wire! {
    /// Everything needed to draw a conversation. Events with a higher `seq` follow it.
    pub struct Snapshot {
        pub conversation: String,
        pub seq: u64,
        pub items: Vec<Item>,
        pub status: Status,
        /// What `conversation/setDraft` last stored.
        pub draft: String,
    }

    pub struct Event {
        pub conversation: String,
        /// Rises by one with each event of a conversation.
        pub seq: u64,
        #[serde(flatten)]
        pub update: Update,
    }

    #[serde(tag = "type")]
    pub enum Update {
        /// Replaces the item with this id, or adds it at the end.
        Item { item: Item },
        /// Appends to the `text` of an answer or reasoning item, or to the `output` of a tool item.
        Delta { id: String, text: String },
        /// Takes an item away, such as the partial reply of a request that is being retried.
        Remove { id: String },
        Status { status: Status },
    }

    pub struct Item {
        /// Stable for the life of the conversation, also across restarts.
        pub id: String,
        #[serde(flatten)]
        pub body: ItemBody,
    }

    #[serde(tag = "kind", rename_all_fields = "camelCase")]
    pub enum ItemBody {
        /// `image/get` gives the picture for each id in `images`.
        User { text: String, images: Vec<String> },
        /// `durationMs` is null while it streams.
        Reasoning { text: String, duration_ms: Option<u64> },
        Answer { text: String, streaming: bool },
        Tool(Box<ToolCard>),
        Notice(Notice),
        /// A summary has replaced the earlier messages in what the model is sent. `local` marks the lossy extract.
        Compaction { summary: String, local: bool, tokens_before: u64, tokens_after: u64 },
        /// `conversation/fork` at this item brings back what a rewind set aside.
        Undo(UndoReport),
        TaskEnd(TaskEnd),
    }

    pub struct ToolCard {
        pub name: String,
        pub category: ToolCategory,
        /// What the call does in plain words, such as "Read" or "Run".
        pub title: String,
        /// What it acts on: a path, a query or a command.
        pub subject: String,
        /// Markdown to show in full under the row: a question or a plan.
        pub prose: Option<String>,
        /// The arguments as JSON text, shortened when long.
        pub arguments: String,
        pub status: ToolStatus,
        /// Live output while the call runs, then the result that the model reads.
        pub output: String,
        pub duration_ms: Option<u64>,
        /// The question that the call is waiting on.
        pub approval: Option<Approval>,
        /// The rule that let the call run unasked.
        pub allowed_by: Option<String>,
        /// What a revert cannot take back of this call.
        pub irreversible: Option<String>,
        /// Says that the model got masks in place of secrets.
        pub masked: Option<String>,
        /// The files that the call changed. `diff/sides` opens each.
        pub changes: Vec<FileSummary>,
    }

    #[derive(Copy, Eq)]
    pub enum ToolCategory {
        Read,
        Search,
        Edit,
        Execute,
        Fetch,
        Subagent,
        Other,
    }

    #[derive(Copy, Eq)]
    pub enum ToolStatus {
        /// The model is still writing the call, or it is queued behind others.
        Pending,
        AwaitingApproval,
        Running,
        Done,
        Failed,
        /// The user or a policy said no.
        Refused,
        Cancelled,
    }

    pub struct Notice {
        pub level: Level,
        pub text: String,
        /// What the user can do about it, best first.
        pub fixes: Vec<Fix>,
    }

    #[derive(Copy, Eq)]
    pub enum Level {
        Info,
        Warning,
        Error,
    }

    #[serde(tag = "kind")]
    pub enum Fix {
        SetApiKey,
        ChooseModel,
        UseOfflinePlanner,
        ChooseInstructions,
        /// Show `PermissionState.unaccepted`.
        ReviewProject,
        ChooseAgent,
        RevertLastTask,
        /// `key` is the setting without its `codingHarness.` prefix.
        OpenSetting { key: String },
        OpenFile { path: String, line: Option<u32> },
    }

    pub struct TaskEnd {
        pub outcome: Outcome,
        /// Requests made to the model.
        pub steps: u32,
        pub usage: Usage,
        pub duration_ms: u64,
        /// The todos as the task left them, if it worked on any.
        pub todos: Option<TodoProgress>,
        /// The task's net changes. `diff/sides` opens each.
        pub changes: Vec<FileSummary>,
    }

    #[derive(Copy, Eq)]
    pub enum Outcome {
        Done,
        Failed,
        /// The next word is the user's: a question, a plan or a rejected call is open.
        Waiting,
        /// A limit, or a call that kept failing, ended the task early.
        StoppedShort,
        Cancelled,
        /// The host died, or its window closed, during the task.
        Interrupted,
    }
}

impl Fix {
    pub fn setting(key: &str) -> Self {
        Self::OpenSetting { key: key.to_owned() }
    }
}

impl Notice {
    pub fn info(text: impl Into<String>) -> Self {
        Self { level: Level::Info, text: text.into(), fixes: Vec::new() }
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::info(text) }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { level: Level::Error, ..Self::info(text) }
    }

    #[must_use]
    pub fn with_fix(mut self, fix: Fix) -> Self {
        self.fixes.push(fix);
        self
    }
}
