//! Remembers the endpoint flags of a conversation, so that it continues on the same endpoint.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use harness_protocol::Notice;
use harness_workspace::checkpoint::Hash;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::api_key::{self, names_endpoint};
use super::config::load_config;
use super::session::TerminalSession;
use super::style::Style;
use crate::cli::SetupOptions;

/// Kept in the conversation's scratch folder. The log is not trusted with it, since a project or an import can supply a log.
const FILE: &str = "endpoint.json";
const REMEMBERED_SETTINGS: &[&str] = &["provider", "baseUrl", "openai.api", "model"];

type EndpointFlags = BTreeMap<String, Value>;

/// The flags with which a conversation last ran.
#[derive(Serialize, Deserialize)]
struct Remembered {
    flags: EndpointFlags,
    key: Option<Hash>,
}

/// Adds the flags that the conversation last ran with to `setup` and to the host, unless `setup` names an endpoint.
pub fn recall(TerminalSession { host, session, .. }: &TerminalSession, setup: &mut SetupOptions) -> anyhow::Result<()> {
    let given = flags_of(setup);
    if names_endpoint(&given) {
        return Ok(());
    }
    let saved = std::fs::read(session.scratch_folder()?.join(FILE)).ok();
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
        !(has_other_key && names_endpoint(&flags) && config.endpoint().origin.is_some()),
        "This conversation ran with {described}, but not with the key that is now in HARNESS_API_KEY, so nothing \
         was sent. Name the endpoint with --provider or --base-url."
    );
    if !flags.is_empty() {
        Style::for_stderr().print_notice(&Notice::info(format!("As before: {described}.")));
    }
    host.configure(config);
    Ok(())
}

/// `folder` is the conversation's scratch folder.
pub fn remember(folder: &Path, setup: &SetupOptions) -> io::Result<()> {
    let flags = flags_of(setup);
    if flags.is_empty() {
        return Ok(());
    }
    let json = serde_json::to_vec(&Remembered { flags, key: key_hash() })?;
    harness_workspace::private::replace_file(&folder.join(FILE), &json)
}

fn flags_of(setup: &SetupOptions) -> EndpointFlags {
    setup.overrides().filter(|(setting, _)| REMEMBERED_SETTINGS.contains(&setting.as_str())).collect()
}

fn key_hash() -> Option<Hash> {
    api_key::from_environment().map(|key| Hash::of(key.trim().as_bytes()))
}
