//! Commands that are suggested to the user, written so that they reach the same conversation when pasted.

use std::collections::BTreeMap;

use harness_agent::Config;
use harness_workspace::shell::quote;
use serde_json::Value;

use crate::cli::SetupOptions;

/// These decide where a conversation is found, and which of its files may be touched.
const CARRIED_SETTINGS: &[&str] = &["chat.saveFolder", "chat.saveEnabled", "allowOutsideWorkspace"];

/// The flags that lead back to a workspace and its conversations.
pub struct FollowUp(String);

impl FollowUp {
    pub fn new(setup: &SetupOptions, config: &Config) -> anyhow::Result<Self> {
        // The paths are absolute, because a script may have changed folder before it started the host.
        let roots = if setup.dirs.is_empty() { &[] } else { config.check()?.roots() };
        let dirs = roots.iter().map(|root| format!(" --dir {}", quote(&root.to_string_lossy())));
        let carried: BTreeMap<_, _> = setup.overrides().filter(|(key, _)| CARRIED_SETTINGS.contains(&&**key)).collect();
        let settings = carried.iter().map(|(key, value)| format!(" --set {key}={}", quote(&as_typed(value))));
        Ok(Self(dirs.chain(settings).collect()))
    }

    /// The id makes the command fail where it would otherwise find some other conversation.
    pub fn command(&self, words: &str, conversation: &str) -> String {
        format!("`harness-host {words} --resume {conversation}{}`", self.0)
    }
}

fn as_typed(value: &Value) -> String {
    let bare = value.as_str().filter(|text| serde_json::from_str::<Value>(text).is_err());
    bare.map_or_else(|| value.to_string(), str::to_owned)
}
