//! MCP servers: how one is configured, how it is doing, and what it asks of the user.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Notice;

/// An entry as it was written. It is checked when its server starts, so that a wrong one stops no other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct McpEntry(#[cfg_attr(test, schemars(with = "McpServerConfig"))] pub Value);

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", expecting = "an object with a `command` or a `url`")]
pub struct McpServerConfig {
    #[serde(rename = "type")]
    pub transport: Option<McpTransport>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, Value>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub oauth: Option<McpOAuthConfig>,
    pub disabled: bool,
}

/// For an authorization server that does not register clients by itself.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct McpOAuthConfig {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub client_metadata_url: Option<String>,
    pub callback_port: Option<u16>,
}

crate::wire! {
    #[derive(Copy, Eq)]
    #[cfg_attr(test, derive(schemars::JsonSchema))]
    pub enum McpTransport {
        Stdio,
        #[serde(alias = "streamable-http", alias = "streamableHttp")]
        Http,
        Sse,
    }

    pub struct McpState {
        /// The `mcp.enabled` setting.
        pub enabled: bool,
        /// By id. An entry that a later one overrides is left out.
        pub servers: Vec<McpServer>,
        /// Config files that cannot be read.
        pub problems: Vec<Notice>,
    }

    pub struct McpServer {
        pub id: String,
        pub source: McpSource,
        /// Its entry as written, with no placeholder filled in.
        pub entry: Value,
        pub status: McpStatus,
    }

    #[serde(tag = "kind", rename_all_fields = "camelCase")]
    pub enum McpSource {
        File { path: String, absolute_path: String },
        UserSettings,
        WorkspaceSettings,
        /// From `--mcp`, or from the client that began the session.
        Session,
    }

    #[serde(tag = "kind", rename_all_fields = "camelCase")]
    pub enum McpStatus {
        /// It starts with the next task.
        Idle,
        Disabled,
        /// It comes with the project. `hash` names its grant in `PermissionState.unaccepted`.
        Unaccepted { hash: String },
        Starting,
        /// It is starting, and waits for an input or a sign-in.
        WaitingForUser,
        Ready { transport: McpTransport, revision: String, signed_in: bool, tools: Vec<McpTool> },
        Failed { error: String },
    }

    pub struct McpTool {
        /// The server's own name for it.
        pub name: String,
        /// The name that the model, rules and `tools` lists use.
        pub full_name: String,
        pub description: String,
    }

    /// One question of a server's form. All its text is the server's.
    pub struct McpField {
        pub name: String,
        pub title: String,
        pub description: String,
        pub required: bool,
        pub kind: McpFieldKind,
        /// For `one` and `many`.
        pub options: Vec<McpOption>,
        /// Null if it has none. A field that is left out of the answer gets it.
        pub default: Value,
    }

    /// The answer is a string for `text` and `one`, and a list of strings for `many`.
    #[derive(Copy, Eq)]
    pub enum McpFieldKind {
        Text,
        Number,
        Integer,
        Boolean,
        One,
        Many,
    }

    pub struct McpOption {
        pub value: String,
        pub label: String,
    }

    #[serde(tag = "action")]
    pub enum McpFormAnswer {
        Accept { content: BTreeMap<String, Value> },
        Decline,
        /// The user dismissed the form.
        Cancel,
    }
}
