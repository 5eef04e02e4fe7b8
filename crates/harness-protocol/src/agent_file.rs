//! A `kind: Harness` YAML file. It has no place for an endpoint, a key or a permission. Its JSON schema is generated.

use serde::Deserialize;

use crate::{PlanApproval, ReasoningEffort};

/// The most rounds in which a task goes on by itself.
pub const MAX_ROUNDS: u32 = 10;

macro_rules! sections {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, Default, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )*};
}

sections! {
    /// A Coding Harness agent. A key that is left out inherits its setting.
    pub struct AgentFile {
        #[serde(rename = "kind")]
        _kind: Kind,
        /// What `--agent` and the picker know it by.
        pub name: String,
        pub display_name: Option<String>,
        pub description: Option<String>,
        pub model: Option<AgentModel>,
        pub instructions: Option<AgentInstructions>,
        /// The tools that it may use: groups, `function:NAME` and `mcp:SERVER`. `skill:NAME` narrows its skills.
        pub tools: Option<Vec<String>>,
        /// False makes it read-only.
        pub file_write: Option<bool>,
        /// False switches off the provider's hosted web search. Only your user settings can switch it on.
        pub web_search: Option<bool>,
        /// The `memory` tool.
        pub memory: Option<bool>,
        /// The todo list, and going on by itself while todos are open.
        pub todos: Option<bool>,
        pub mode: Option<AgentMode>,
        #[serde(rename = "loop")]
        pub rounds: Option<AgentLoop>,
        pub compaction: Option<AgentCompaction>,
    }

    enum Kind {
        #[default]
        #[serde(rename = "Harness")]
        Harness,
    }

    pub struct AgentModel {
        /// A model of the endpoint in your settings.
        pub id: Option<String>,
        pub options: Option<AgentModelOptions>,
    }

    pub struct AgentModelOptions {
        pub effort: Option<ReasoningEffort>,
    }

    pub struct AgentInstructions {
        /// Sent after the instruction files.
        pub agent: Option<String>,
    }

    pub struct AgentMode {
        /// How a conversation begins. `execute` is your own mode.
        pub initial: Option<InitialMode>,
        pub plan_approval: Option<PlanApproval>,
    }

    #[derive(Copy, PartialEq)]
    pub enum InitialMode {
        Plan,
        #[default]
        Execute,
    }

    pub struct AgentLoop {
        /// How often a task may go on by itself while todos are open. Each round has 40 model calls.
        #[cfg_attr(test, schemars(range(min = 1, max = 10)))]
        pub max_iterations: Option<u32>,
    }

    pub struct AgentCompaction {
        pub disabled: Option<bool>,
        /// Narrows the model's context window.
        #[cfg_attr(test, schemars(range(min = 4096)))]
        pub max_context_window_tokens: Option<u64>,
        #[cfg_attr(test, schemars(range(min = 256)))]
        pub max_output_tokens: Option<u64>,
    }
}
