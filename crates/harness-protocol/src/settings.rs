//! Every setting, defined once: its key, type, default, who may set it, and its description.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{McpEntry, Usage};

crate::wire! {
    /// The values that were set explicitly, by key without the `codingHarness.` prefix.
    #[derive(Default)]
    pub struct SettingLayers {
        pub user: BTreeMap<String, Value>,
        /// These come with the project, so the host honours only those that grant no power.
        pub workspace: BTreeMap<String, Value>,
    }
}

/// Who may give a setting its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The user alone, because a cloned project could abuse it.
    User,
    Workspace,
}

#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    #[error("There is no setting `{0}`.")]
    Unknown(String),
    #[error("The setting `{key}` has a wrong value: {cause}.")]
    Invalid { key: String, cause: serde_json::Error },
}

macro_rules! choices {
    ($($(#[$meta:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
        pub enum $name { $(#[serde(rename = $text)] $variant),* }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    )*};
}

choices! {
    Provider { OpenAi = "openai", Anthropic = "anthropic", Mock = "mock" }
    OpenAiApi { Auto = "auto", Chat = "chat", Responses = "responses" }
    ReasoningEffort {
        None = "none", Minimal = "minimal", Low = "low", Medium = "medium", High = "high", XHigh = "xhigh", Max = "max",
    }
    EditPolicy { Ask = "ask", Auto = "auto" }
    CommandPolicy { AutoSafe = "auto-safe", Ask = "ask", AutoAll = "auto-all", DenyAll = "deny-all" }
    LineEndings { Auto = "auto", Lf = "lf", Crlf = "crlf", Cr = "cr", Native = "native" }
    SandboxMode { Auto = "auto", Required = "required", Off = "off" }
    PlanApproval { Ask = "ask", Skip = "skip" }
    /// How much runs without asking.
    Mode { Ask = "ask", AcceptEdits = "accept_edits", Plan = "plan", NoAsk = "no_ask", Bypass = "bypass" }
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Price {
    pub fn of(&self, usage: &Usage) -> f64 {
        let uncached =
            usage.input_tokens.saturating_sub(usage.cache_read_tokens).saturating_sub(usage.cache_write_tokens);
        let parts = [
            (uncached, self.input),
            (usage.cache_read_tokens, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write_tokens, self.cache_write.unwrap_or(self.input)),
            (usage.output_tokens, self.output),
        ];
        parts.iter().map(|&(tokens, price)| tokens as f64 * price / 1e6).sum()
    }
}

/// A share of the context window.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("minimum" = 0.1, "maximum" = 1)))]
#[serde(try_from = "f64")]
pub struct Share(pub f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        if (0.1..=1.0).contains(&share) { Ok(Self(share)) } else { Err("it must be between 0.1 and 1") }
    }
}

/// The names that a `tools` list may use for several tools at once.
pub const TOOL_GROUPS: &[&str] = &["read", "search", "edit", "execute", "mcp", "subagent", "web"];

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $scope:ident $key:literal $field:ident: $type:ty = $default:expr;)*) => {
        #[derive(Debug, Clone, PartialEq)]
        pub struct Settings { $($(#[doc = $doc])+ pub $field: $type),* }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }

        impl Settings {
            pub const KEYS: &[(&str, Scope)] = &[$(($key, Scope::$scope)),*];

            pub fn set(&mut self, key: &str, value: &Value) -> Result<(), SettingError> {
                let invalid = |cause| SettingError::Invalid { key: key.to_owned(), cause };
                match key {
                    $($key => self.$field = Deserialize::deserialize(value).map_err(invalid)?,)*
                    _ => return Err(SettingError::Unknown(key.to_owned())),
                }
                Ok(())
            }

            #[cfg(test)]
            pub(crate) fn describe() -> Vec<crate::generate::Setting> {
                let defaults = Self::default();
                vec![$(crate::generate::Setting::new($key, Scope::$scope, concat!($($doc),+), &defaults.$field)),*]
            }
        }
    };
}

settings! {
    /// The kind of endpoint: `openai` for any OpenAI-compatible server, `anthropic`, or `mock` for the offline planner.
    User "provider" provider: Provider = Provider::OpenAi;
    /// The endpoint's URL, such as `http://localhost:11434/v1`. Empty means the provider's own.
    User "baseUrl" base_url: String = String::new();
    /// The model's id. **Choose Model** lists the endpoint's models.
    Workspace "model" model: String = String::new();
    /// Which OpenAI API to speak. `auto` is Responses on OpenAI and Azure, and Chat Completions elsewhere.
    Workspace "openai.api" openai_api: OpenAiApi = OpenAiApi::Auto;
    /// The sampling temperature. Not sent unless set.
    Workspace "temperature" temperature: Option<f64> = None;
    /// How hard a reasoning model thinks. Not sent unless set.
    Workspace "reasoningEffort" reasoning_effort: Option<ReasoningEffort> = None;
    /// The most tokens in one reply. Unset, it is the least of the model's limit, 32,768 and an eighth of the window.
    Workspace "maxOutputTokens" max_output_tokens: Option<u64> = None;
    /// Show replies as they are written.
    Workspace "stream" stream: bool = true;
    /// Show the model's reasoning in its own lane.
    Workspace "showThinking" show_thinking: bool = true;
    /// Let the model use its provider's hosted web search, where it has one. A workspace can only switch it off.
    Workspace "webSearch" web_search: bool = false;
    /// `ask` shows each change to a file for approval. `auto` applies creates and edits at once.
    User "editPolicy" edit_policy: EditPolicy = EditPolicy::Ask;
    /// Which commands run without asking: those proved read-only (`auto-safe`), none (`ask`) or all (`auto-all`).
    /// `deny-all` refuses every command.
    User "commandPolicy" command_policy: CommandPolicy = CommandPolicy::AutoSafe;
    /// Let the file tools write outside the workspace folders, and read there without asking.
    User "allowOutsideWorkspace" allow_outside_workspace: bool = false;
    /// Ask about commands on the hard deny-list, in every mode, instead of refusing them.
    User "allowDangerousCommands" allow_dangerous_commands: bool = false;
    /// Apply the rules in `.harness/permissions.json`, and your own for the workspace.
    User "permissions.enabled" permissions_enabled: bool = true;
    /// `auto` confines commands where the OS offers a sandbox. `required` runs none without one.
    User "sandbox.mode" sandbox_mode: SandboxMode = SandboxMode::Auto;
    /// Let sandboxed commands use the network.
    User "sandbox.network" sandbox_network: bool = true;
    /// Hosts that `web_fetch` reaches without asking, such as `docs.rs`, `*.example.com` or `localhost:3000`.
    User "sandbox.allowedHosts" sandbox_allowed_hosts: Vec<String> = Vec::new();
    /// Further folders that sandboxed commands may write to.
    User "sandbox.writablePaths" sandbox_writable_paths: Vec<String> = Vec::new();
    /// End a command after this many milliseconds, unless the model asks for another limit.
    Workspace "commandTimeoutMs" command_timeout_ms: Option<u64> = None;
    /// A command that has no limit moves to the background after this many milliseconds.
    Workspace "commandForegroundMs" command_foreground_ms: u64 = 120_000;
    /// The largest file that the tools read, search or edit, in bytes.
    Workspace "maxFileBytes" max_file_bytes: u64 = 16 << 20;
    /// `auto` keeps each file's line endings. Any other value converts the whole of every file that is written.
    Workspace "lineEndings" line_endings: LineEndings = LineEndings::Auto;
    /// The tools and groups that are offered when no instruction file declares `tools`.
    Workspace "defaultTools" default_tools: Vec<String> = strings(TOOL_GROUPS);
    /// Let the model hand questions to read-only subagents, which cost further requests.
    Workspace "subagents.enabled" subagents_enabled: bool = false;
    /// Whether a finished plan waits for your approval, or is carried out at once in your own mode.
    /// A workspace's settings cannot choose `skip`.
    Workspace "planApproval" plan_approval: PlanApproval = PlanApproval::Ask;
    /// The names of skills to switch off.
    Workspace "skills.disabled" disabled_skills: Vec<String> = Vec::new();
    /// The most requests to the model in one task.
    User "limits.maxSteps" max_steps: Option<u32> = None;
    /// The most tokens, in and out, in one task.
    User "limits.maxTokens" max_tokens: Option<u64> = None;
    /// The most that one task may cost, in US dollars. The request that crosses it is the last.
    User "limits.maxCostUsd" max_cost_usd: Option<f64> = None;
    /// Dollars for a million tokens, for endpoints that report no cost:
    /// `{"MODEL": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}}`.
    User "pricing" pricing: BTreeMap<String, Price> = BTreeMap::new();
    /// Save conversations as they happen. Turning it off deletes none.
    Workspace "chat.saveEnabled" chat_save_enabled: bool = true;
    /// Where to save conversations: absolute, under `~`, or relative to the first workspace folder. Empty means
    /// `~/.coding-harness`. Only user settings can name a folder outside the workspace.
    Workspace "chat.saveFolder" chat_save_folder: String = String::new();
    /// Send instruction files such as `AGENTS.md`.
    Workspace "agentFiles.enabled" agent_files_enabled: bool = true;
    /// Also load `.cursor/rules/` and `.cursorrules`.
    Workspace "agentFiles.cursorRules" cursor_rules: bool = true;
    /// The names of instruction files, in any letter case.
    Workspace "agentFiles.names" agent_file_names: Vec<String> = strings(&["AGENTS.md", "agent.md", "CLAUDE.md", "copilot-instructions.md"]);
    /// Globs, from each workspace folder, of further instruction files.
    Workspace "agentFiles.patterns" agent_file_patterns: Vec<String> = strings(&["*.instructions.md"]);
    /// Further instruction files by path. Only user settings can name one outside the workspace.
    Workspace "agentFiles.extraPaths" extra_agent_files: Vec<String> = Vec::new();
    /// Send the file at `agentFiles.userPath` in every workspace.
    Workspace "agentFiles.includeUser" include_user_agent_file: bool = false;
    /// Your own instruction file. With `HARNESS_HOME` set, `~/.coding-harness` means that folder.
    User "agentFiles.userPath" agent_file_user_path: String = "~/.coding-harness/agent.md".to_owned();
    /// Send the instruction files of subfolders from the start, instead of when the agent first goes there.
    Workspace "agentFiles.scanNested" scan_nested_agent_files: bool = false;
    /// How deep `agentFiles.scanNested` looks.
    Workspace "agentFiles.maxDepth" agent_file_max_depth: usize = 2;
    /// A longer instruction file is cut at the end of a line.
    Workspace "agentFiles.maxBytes" agent_file_max_bytes: u64 = 65_536;
    /// An instruction file that would take the total past this is skipped.
    Workspace "agentFiles.maxTotalBytes" agent_files_max_total_bytes: u64 = 131_072;
    /// Tell the model the OS, shell, editor, time, git state and permissions.
    Workspace "context.environment" context_environment: bool = true;
    /// Tell the model the workspace's top-level layout and manifest facts.
    Workspace "context.workspace" context_workspace: bool = true;
    /// Tell the model the active file, the selection, and the open and unsaved files.
    Workspace "context.files" context_files: bool = true;
    /// Tell the model the editor's errors.
    Workspace "context.diagnostics" context_diagnostics: bool = true;
    /// List the tools in the system message too. It repeats their schemas, which helps only some small models.
    Workspace "context.tools" context_tools: bool = false;
    /// Offer the tools of MCP servers.
    Workspace "mcp.enabled" mcp_enabled: bool = true;
    /// MCP servers by id, each with a `command` or a `url`. They override the config files. A workspace's servers start
    /// once you have accepted them.
    Workspace "mcp.servers" mcp_servers: BTreeMap<String, McpEntry> = BTreeMap::new();
    /// Also read servers from `mcp.configFiles`.
    Workspace "mcp.loadFromFiles" mcp_load_from_files: bool = true;
    /// The MCP config files, from each workspace folder. Later ones override earlier ones. Only user settings can name
    /// one outside the workspace.
    Workspace "mcp.configFiles" mcp_config_files: Vec<String> = strings(&[".vscode/mcp.json", ".mcp.json", "mcp.json"]);
    /// How long an MCP server may stay silent while it starts or runs a call, in milliseconds.
    Workspace "mcp.timeoutMs" mcp_timeout_ms: u64 = 60_000;
    /// How long a task waits for MCP servers that are starting, before it goes without them.
    Workspace "mcp.startWaitMs" mcp_start_wait_ms: u64 = 10_000;
    /// Allow the history to be compacted.
    Workspace "compaction.enabled" compaction_enabled: bool = true;
    /// Compact by itself as the window fills.
    Workspace "compaction.autoCompact" auto_compact: bool = true;
    /// The share of the window at which the history is summarised.
    Workspace "compaction.threshold" compaction_threshold: Share = Share(0.75);
    /// How many of the latest messages stay word for word, as far as they fit.
    Workspace "compaction.keepLastMessages" keep_last_messages: usize = 10;
    /// When a summary fails, use a lossy extract that needs no model.
    Workspace "compaction.localFallback" local_fallback: bool = false;
    /// The model that writes summaries, on the same endpoint. Empty means the task's own.
    Workspace "compaction.summaryModel" summary_model: String = String::new();
    /// The model's context window in tokens. Unset, it is what the endpoint reports, or else 128,000.
    Workspace "compaction.contextWindowTokens" context_window_tokens: Option<u64> = None;
    /// The `harness-host` binary to run. Empty means the bundled one, and then the one on `PATH`.
    User "hostPath" host_path: String = String::new();
}
