//! Every setting, defined once: its key, type, default, who may set it, and its description.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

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
    /// How much runs without asking.
    Mode { Ask = "ask", AcceptEdits = "accept_edits", Plan = "plan", NoAsk = "no_ask", Bypass = "bypass" }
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
    /// Let the model use its provider's hosted web search, where it has one.
    Workspace "webSearch" web_search: bool = false;
    /// `ask` shows each change to a file for approval. `auto` applies creates and edits at once.
    User "editPolicy" edit_policy: EditPolicy = EditPolicy::Ask;
    /// Which commands run without asking: those proved read-only (`auto-safe`), none (`ask`) or all (`auto-all`).
    /// `deny-all` refuses every command.
    User "commandPolicy" command_policy: CommandPolicy = CommandPolicy::AutoSafe;
    /// Let the file tools reach paths outside the workspace folders.
    User "allowOutsideWorkspace" allow_outside_workspace: bool = false;
    /// How long a command may run, in milliseconds, unless the model asks for another limit.
    Workspace "commandTimeoutMs" command_timeout_ms: u64 = 120_000;
    /// The largest file that the tools read, search or edit, in bytes.
    Workspace "maxFileBytes" max_file_bytes: u64 = 16 << 20;
    /// `auto` keeps each file's line endings. Any other value converts the whole of every file that is written.
    Workspace "lineEndings" line_endings: LineEndings = LineEndings::Auto;
    /// The `harness-host` binary to run. Empty means the bundled one, and then the one on `PATH`.
    User "hostPath" host_path: String = String::new();
}
