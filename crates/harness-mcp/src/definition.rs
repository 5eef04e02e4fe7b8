//! Server entries, and the two shapes of file that hold them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use harness_model::Proxy;
use harness_protocol::{McpEntry, McpServerConfig, McpTransport};
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};

const ENTRY_KEYS: &[&str] =
    &["type", "command", "args", "env", "cwd", "url", "headers", "oauth", "disabled", "enabled"];
const OAUTH_KEYS: &[&str] = &["clientId", "clientSecret", "clientMetadataUrl", "callbackPort"];

/// `{"servers": …, "inputs": […]}` as VS Code writes it, or `{"mcpServers": …}`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object with `servers` or `mcpServers`")]
pub struct ConfigFile {
    mcp_servers: BTreeMap<String, McpEntry>,
    servers: BTreeMap<String, McpEntry>,
    pub inputs: Vec<Value>,
}

impl ConfigFile {
    pub fn servers(&self) -> BTreeMap<String, McpEntry> {
        self.mcp_servers.clone().into_iter().chain(self.servers.clone()).collect()
    }
}

/// All that a server is started from. When any of it changes, the server is replaced.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub id: String,
    pub entry: McpEntry,
    /// What `${workspaceFolder}` stands for, and where a relative path begins.
    pub folder: PathBuf,
    /// The file or setting that holds the entry, as a message names it.
    pub place: String,
    /// Where the entry was written. The value of an input is shared only by the entries of one origin.
    pub origin: String,
    /// The `inputs` of that origin.
    pub inputs: Arc<[Value]>,
    /// Changes with the scripts that the entry names.
    pub version: String,
    pub timeout: Duration,
    pub proxy: Proxy,
}

impl Definition {
    pub fn is_disabled(&self) -> bool {
        self.entry.0["disabled"] == true || self.entry.0["enabled"] == false
    }

    /// Each unknown key that looks like a typo, with the key that was probably meant. Other programs' keys are left alone.
    pub fn misspelled_keys(&self) -> impl Iterator<Item = (&str, &'static str)> {
        near_misses(&self.entry.0, ENTRY_KEYS).chain(near_misses(&self.entry.0["oauth"], OAUTH_KEYS))
    }

    pub fn has_mistake(&self) -> bool {
        self.parse().is_err() || self.misspelled_keys().next().is_some()
    }

    pub(crate) fn parse(&self) -> Result<(McpTransport, McpServerConfig)> {
        let wrong =
            |cause: &dyn std::fmt::Display| Error::Failed(format!("its entry in {} is wrong: {cause}", self.place));
        let config: McpServerConfig = serde_path_to_error::deserialize(&self.entry.0).map_err(|error| wrong(&error))?;
        if self.entry.0.get("envFile").is_some() {
            return Err(wrong(&"`envFile` is not supported. Put `${env:NAME}` or `${input:ID}` in `env` instead"));
        }
        let has = |value: &Option<String>| value.as_ref().is_some_and(|value| !value.trim().is_empty());
        let transport = match (config.transport, has(&config.command), has(&config.url)) {
            (None | Some(McpTransport::Stdio), true, _) => McpTransport::Stdio,
            (None | Some(McpTransport::Http), _, true) => McpTransport::Http,
            (Some(McpTransport::Sse), _, true) => McpTransport::Sse,
            (None, ..) => return Err(wrong(&"it needs a `command` or a `url`")),
            (Some(McpTransport::Stdio), ..) => return Err(wrong(&"a stdio server needs a `command`")),
            (Some(_), ..) => return Err(wrong(&"an http or sse server needs a `url`")),
        };
        Ok((transport, config))
    }
}

fn near_misses<'a>(object: &'a Value, known: &'static [&'static str]) -> impl Iterator<Item = (&'a str, &'static str)> {
    let keys = object.as_object().into_iter().flat_map(|object| object.keys()).map(String::as_str);
    keys.filter(move |key| !known.contains(key)).filter_map(move |key| {
        // By its letters alone, `cmd` would be taken for `cwd`.
        let written = if key == "cmd" { "command".to_owned() } else { key.to_lowercase() };
        let is_near = |name: &&str| {
            name.len().abs_diff(written.len()) <= 1 && strsim::osa_distance(&written, &name.to_lowercase()) <= 1
        };
        Some((key, known.iter().copied().find(is_near)?))
    })
}
