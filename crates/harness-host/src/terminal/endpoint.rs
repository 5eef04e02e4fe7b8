//! Which endpoint a command talks to, and whether `HARNESS_API_KEY` may go there.
//!
//! That variable says nothing of whose key it is, so it goes only to an endpoint that the user has named for it.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use harness_agent::Config;
use harness_protocol::Notice;
use harness_workspace::checkpoint::Hash;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::{load_config, settings_file};
use super::session::Session;
use super::style::Style;
use crate::cli::Setup;

/// It lies beside the conversation's notes, and not in its log, which a project or an import could supply.
const FILE: &str = "endpoint.json";
const REMEMBERED_SETTINGS: &[&str] = &["provider", "baseUrl", "openai.api", "model"];

type Settings = BTreeMap<String, Value>;

/// The flags with which a conversation last ran.
#[derive(Serialize, Deserialize)]
struct Remembered {
    flags: Settings,
    key: Option<Hash>,
}

pub fn users_key() -> Option<String> {
    std::env::var("HARNESS_API_KEY").ok().filter(|key| !key.trim().is_empty())
}

pub fn is_named_in(settings: &Settings) -> bool {
    ["provider", "baseUrl"].iter().any(|&key| settings.get(key).is_some_and(|value| *value != ""))
}

/// Stops a command that would otherwise ask the default endpoint, and fail there for want of a key.
pub fn ensure_key_has_endpoint(config: &Config) -> anyhow::Result<()> {
    anyhow::ensure!(
        config.api_key.is_some() || users_key().is_none(),
        "HARNESS_API_KEY is set, but no endpoint is named, so nothing was sent. Give --provider or --base-url, or \
         keep one in {}.",
        settings_file()
    );
    Ok(())
}

/// Adds the flags that the conversation last ran with to `setup` and to the agent, unless `setup` names an endpoint.
pub fn recall(Session { agent, conversation, .. }: &Session, setup: &mut Setup) -> anyhow::Result<()> {
    let given = flags_of(setup);
    if is_named_in(&given) {
        return Ok(());
    }
    let saved = std::fs::read(agent.scratch_folder(conversation)?.join(FILE)).ok();
    let Some(Remembered { mut flags, key }) = saved.and_then(|json| serde_json::from_slice(&json).ok()) else {
        return Ok(());
    };
    flags.retain(|setting, _| !given.contains_key(setting));
    setup.settings.extend(flags.clone());
    let config = load_config(setup)?;
    // The rest of a URL may hold a password or a key.
    let origin = Value::from(config.endpoint().origin);
    let describe = |(setting, value)| format!("{setting} {}", if setting == "baseUrl" { &origin } else { value });
    let described = flags.iter().map(describe).collect::<Vec<_>>().join(", ");
    let has_other_key = key_hash().is_some_and(|now| Some(now) != key);
    anyhow::ensure!(
        !(has_other_key && is_named_in(&flags) && config.endpoint().origin.is_some()),
        "This conversation ran with {described}, but not with the key that is now in HARNESS_API_KEY, so nothing \
         was sent. Name the endpoint with --provider or --base-url."
    );
    if !flags.is_empty() {
        Style::for_stderr().print_notice(&Notice::info(format!("As before: {described}.")));
    }
    agent.configure(config);
    Ok(())
}

/// `folder` is the conversation's scratch folder.
pub fn remember(folder: &Path, setup: &Setup) -> io::Result<()> {
    let flags = flags_of(setup);
    if flags.is_empty() {
        return Ok(());
    }
    let json = serde_json::to_vec(&Remembered { flags, key: key_hash() })?;
    harness_workspace::private::replace_file(&folder.join(FILE), &json)
}

fn flags_of(setup: &Setup) -> Settings {
    setup.overrides().filter(|(setting, _)| REMEMBERED_SETTINGS.contains(&setting.as_str())).collect()
}

fn key_hash() -> Option<Hash> {
    users_key().map(|key| Hash::of(key.trim().as_bytes()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_default_endpoint_does_not_count_as_named() {
        let is_named = |settings| is_named_in(&serde_json::from_value(settings).unwrap());
        assert!(!is_named(json!({})) && !is_named(json!({"model": "m", "baseUrl": ""})));
        assert!(is_named(json!({"provider": "openai"})) && is_named(json!({"baseUrl": "localhost:1"})));
    }
}
