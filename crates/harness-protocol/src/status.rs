//! The state of a conversation that is not part of its transcript.

use crate::{ContextMeter, EndpointInfo, Mode, QueuedMessage, TodoProgress, Usage};

crate::wire! {
    #[derive(Default)]
    pub struct Status {
        /// Null while no task runs.
        pub activity: Option<Activity>,
        /// The total of the whole conversation.
        pub usage: Usage,
        /// Null until a task has run.
        pub context: Option<ContextMeter>,
        /// The mode that the conversation is in, which a plan or an agent file can change. Null until a task has run.
        pub mode: Option<Mode>,
        /// Where its next request goes, unless its agent file fixes the model.
        pub endpoint: Option<EndpointInfo>,
        /// Null unless the running task works through todos.
        pub todos: Option<TodoProgress>,
        pub queued: Vec<QueuedMessage>,
        /// The background commands that are running.
        pub background: Vec<BackgroundCommand>,
    }

    pub struct BackgroundCommand {
        pub id: String,
        pub command: String,
        pub since_ms: u64,
    }

    pub struct Activity {
        pub phase: Phase,
        /// The phase in plain words, such as "Waiting for the model" or "Run cargo test".
        pub label: String,
        /// When the phase began, in milliseconds since the Unix epoch.
        pub since_ms: u64,
    }

    #[derive(Copy, Eq)]
    pub enum Phase {
        Waiting,
        Thinking,
        Answering,
        Tool,
        Approval,
        Compacting,
    }
}
