//! The key in `HARNESS_API_KEY`.
//!
//! The variable does not say which provider the key is for, so it is sent only to an endpoint that the user has named.

use std::collections::BTreeMap;

use harness_agent::Config;
use serde_json::Value;

use super::style::settings_file;

pub fn from_environment() -> Option<String> {
    std::env::var("HARNESS_API_KEY").ok().filter(|key| !key.trim().is_empty())
}

pub fn names_endpoint(settings: &BTreeMap<String, Value>) -> bool {
    ["provider", "baseUrl"].iter().any(|&key| settings.get(key).is_some_and(|value| *value != ""))
}

/// Stops a command that would otherwise ask the default endpoint, and fail there for want of a key.
pub fn ensure_key_has_endpoint(config: &Config) -> anyhow::Result<()> {
    anyhow::ensure!(
        config.api_key.is_some() || from_environment().is_none(),
        "HARNESS_API_KEY is set, but no endpoint is named, so nothing was sent. Give --provider or --base-url, or \
         keep one in {}.",
        settings_file()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_default_endpoint_does_not_count_as_named() {
        let is_named = |settings| names_endpoint(&serde_json::from_value(settings).unwrap());
        assert!(!is_named(json!({})) && !is_named(json!({"model": "m", "baseUrl": ""})));
        assert!(is_named(json!({"provider": "openai"})) && is_named(json!({"baseUrl": "localhost:1"})));
    }
}
