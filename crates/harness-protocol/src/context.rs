//! What fills the model's context window, and what is done when it is full.

use crate::{Notice, Usage};

crate::wire! {
    /// An estimate, in tokens, of the next request. The parts add up to `used`. Saved conversations hold it too.
    #[derive(Copy)]
    pub struct ContextMeter {
        pub window: u64,
        pub used: u64,
        pub system: u64,
        pub tools: u64,
        pub conversation: u64,
        /// Not a part of its own: how much of `conversation` stands for what wraps each message and call.
        #[serde(default)]
        pub framing: u64,
        pub images: u64,
        /// What the endpoint's own count adds to, or takes from, the estimates above.
        pub calibration: i64,
        /// Kept free for the reply.
        pub reserved_output: u64,
    }

    pub struct InstructionFiles {
        pub files: Vec<InstructionFile>,
        /// Whether the user chose the files, instead of using all that are found.
        pub pinned: bool,
        /// What would stop a task, such as a wrong `tools` list.
        pub problem: Option<Notice>,
    }

    pub struct InstructionFile {
        pub path: String,
        pub absolute_path: String,
        /// Where it applies, in words.
        pub scope: String,
        pub bytes: u64,
        pub state: InstructionState,
    }

    #[derive(Copy, Eq)]
    pub enum InstructionState {
        Sent,
        /// Only its start is sent, because of `agentFiles.maxBytes`.
        Cut,
        /// It does not fit in `agentFiles.maxTotalBytes`.
        Skipped,
        /// An earlier file has the same content.
        Duplicate,
        NotPinned,
    }

    /// One request for a summary. These are held in memory only.
    pub struct CompactionRequest {
        pub number: u32,
        pub model: String,
        pub request: String,
        pub response: String,
        pub reasoning: String,
        /// How it ended, in words. Null while it runs.
        pub finish: Option<String>,
        pub usage: Usage,
    }
}
