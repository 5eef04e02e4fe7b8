//! Todos, queued messages, skills and agent files.

use crate::{ContextMeter, Mode, Notice, PlanApproval, ReasoningEffort};

crate::wire! {
    pub struct Todo {
        pub text: String,
        pub status: TodoStatus,
    }

    #[derive(Copy, Eq)]
    pub enum TodoStatus {
        Pending,
        InProgress,
        Done,
    }

    /// How far a task has got with its todos.
    pub struct TodoProgress {
        pub todos: Vec<Todo>,
        /// How often the task has gone on by itself, and how often it may.
        pub round: u32,
        pub max_rounds: u32,
        pub mode: Mode,
    }

    /// A message that was sent during a task, and that the model gets at its next step.
    pub struct QueuedMessage {
        pub id: String,
        pub text: String,
        pub images: usize,
    }

    pub struct SkillInfo {
        /// A message that starts with `/name` loads it.
        pub name: String,
        pub description: String,
        pub absolute_path: String,
        /// False when `skills.disabled` names it.
        pub enabled: bool,
    }

    pub struct Agents {
        pub agents: Vec<AgentInfo>,
        /// The name of the one that runs the conversation's tasks. Null for none.
        pub active: Option<String>,
        /// Where a new agent file belongs.
        pub folder: String,
    }

    pub struct AgentInfo {
        pub name: String,
        pub display_name: String,
        pub description: String,
        /// The model that it fixes. Null when it uses the setting.
        pub model: Option<String>,
        pub absolute_path: String,
        /// An agent with a problem cannot be chosen.
        pub problem: Option<Notice>,
    }

    /// What a task would really get under an agent file.
    pub struct AgentOverview {
        pub model: String,
        pub effort: Option<ReasoningEffort>,
        pub tools: Vec<String>,
        /// Those of `tools` that a `tools` list can choose. The others come with any tool.
        pub choosable_tools: Vec<String>,
        pub skills: Vec<String>,
        pub writes_files: bool,
        pub runs_commands: bool,
        pub memory: bool,
        pub todos: bool,
        pub web_search: bool,
        pub mode: Mode,
        pub plan_approval: PlanApproval,
        pub max_rounds: u32,
        /// The meter of an empty conversation.
        pub budget: ContextMeter,
        /// The tokens in use at which the history is summarised. Null when compaction is off.
        pub summarize_at: Option<u64>,
    }
}
