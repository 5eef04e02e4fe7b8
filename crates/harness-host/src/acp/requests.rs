//! The parameters of the client's requests, as far as they are used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harness_protocol::{McpEntry, Mode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::prompt::Block;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InSession {
    pub session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenSession {
    pub cwd: PathBuf,
    #[serde(default)]
    pub additional_directories: Vec<PathBuf>,
    #[serde(default)]
    pub mcp_servers: Vec<McpServer>,
}

#[derive(Deserialize, Default)]
pub struct ListSessions {
    pub cwd: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SendPrompt {
    pub session_id: String,
    pub prompt: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetMode {
    pub session_id: String,
    pub mode_id: Mode,
}

/// A config file's entry, but for its name and its lists of pairs.
#[derive(Deserialize)]
pub struct McpServer {
    name: String,
    #[serde(default)]
    env: Vec<Pair>,
    #[serde(default)]
    headers: Vec<Pair>,
    #[serde(flatten)]
    entry: Map<String, Value>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

impl McpServer {
    pub fn into_entry(mut self) -> (String, McpEntry) {
        for (key, pairs) in [("env", self.env), ("headers", self.headers)] {
            let by_name: BTreeMap<_, _> = pairs.into_iter().map(|pair| (pair.name, pair.value)).collect();
            self.entry.insert(key.to_owned(), json!(by_name));
        }
        (self.name, McpEntry(self.entry.into()))
    }
}
