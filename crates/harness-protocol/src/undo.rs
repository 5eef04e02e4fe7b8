//! Reverting files, rewinding a conversation, and the saved conversations themselves.

use crate::{ChangeKind, FileSummary};

crate::wire! {
    #[serde(tag = "kind", rename_all_fields = "camelCase")]
    pub enum UndoTarget {
        /// The changes of the latest task that made any.
        LastTask { absolute_path: Option<String> },
        /// The changes of a tool item or of a task's end, or those to one of its files, or one hunk of that file as
        /// `diff/hunks` counts them. For an undo item, everything that it did.
        Item { item: String, absolute_path: Option<String>, hunk: Option<usize> },
        /// Back to just before a user or tool item, or to just after a task's end.
        Rewind { item: String, files: bool, conversation: bool },
        /// What the log entries with these ids changed in these files. An `UndoReport` hands it out.
        Steps { entries: Vec<u64>, absolute_paths: Vec<String>, hunk: Option<usize> },
        /// Another target, with the changes that it leaves out at or under these paths.
        Including { target: Box<UndoTarget>, absolute_paths: Vec<String> },
    }

    pub struct UndoPreview {
        /// What it does, in a few words.
        pub title: String,
        pub files: Vec<UndoFile>,
        /// Whether it also rewinds the conversation.
        pub rewinds: bool,
        /// Names this exact preview. `undo/apply` refuses if things have changed since.
        pub fingerprint: String,
    }

    pub struct UndoFile {
        pub path: String,
        pub absolute_path: String,
        pub outcome: UndoOutcome,
        /// What would happen to it. Null when it is left alone.
        pub change: Option<ChangeKind>,
        /// Why it is left alone.
        pub reason: Option<String>,
        /// It changed during a long or background command, so the change may not be the agent's.
        pub uncertain: bool,
    }

    #[derive(Copy, Eq)]
    pub enum UndoOutcome {
        Restore,
        /// The agent's lines go, and later edits stay.
        Merge,
        Conflict,
        /// Reverting it now would lose something. The reason says what, and any way on.
        HeldBack,
        NotCaptured,
        /// It changed while no step ran, so it may well be the user's work. An `including` target covers it.
        LeftOut,
        Failed,
    }

    /// A revert or rewind that was carried out.
    pub struct UndoReport {
        pub title: String,
        pub changes: Vec<FileSummary>,
        /// The files that it could not revert. They are as they were.
        pub left: Vec<UndoFile>,
        pub rewound: bool,
        /// Reverts the files that were left in conflict or held back, or opens their merge. Null if there are none.
        pub remainder: Option<UndoTarget>,
    }

    /// A file's texts for a preview, or for a merge editor. A side that does not exist is null.
    pub struct UndoSides {
        pub current: Option<String>,
        /// With the changes undone. In a conflict, that is without the later edits.
        pub reverted: Option<String>,
        /// In a conflict, the common ancestor of the other two.
        pub base: Option<String>,
    }

    #[derive(Default)]
    pub struct ConversationSummary {
        pub id: String,
        pub title: String,
        pub model: String,
        pub runs: u32,
        pub tokens: u64,
        pub created_ms: u64,
        pub updated_ms: u64,
        /// When it last changed a file.
        pub changed_files_ms: Option<u64>,
        /// When it was last reverted or rewound.
        #[serde(default)]
        pub reverted_ms: Option<u64>,
        /// It began as an import, whose steps cannot be reverted.
        #[serde(default)]
        pub imported: bool,
        /// In search results, the text around the first match.
        pub excerpt: Option<String>,
    }

    #[derive(Copy, Eq)]
    pub enum ExportFormat {
        Json,
        Markdown,
    }

    pub struct FoundPath {
        pub path: String,
        pub is_folder: bool,
    }
}
