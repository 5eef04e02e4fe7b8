//! The headers that carry the key and the API's version.

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

use super::key::ApiKey;
use super::quirks::{Quirk, Quirks};
use crate::message::Api;

/// `None` if the key has a character that a header cannot hold.
pub(super) fn headers(api: Api, quirks: Quirks, key: Option<&ApiKey>) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    // Servers that imitate Anthropic know only the first version, and disagree on which header holds the key.
    let is_anthropic_itself = api == Api::Messages && quirks.has(Quirk::CurrentAnthropicVersion);
    if api == Api::Messages {
        let version = if is_anthropic_itself { "2026-10-21" } else { "2023-06-01" };
        headers.insert("anthropic-version", HeaderValue::from_static(version));
    }
    if let Some(key) = key {
        if !is_anthropic_itself {
            headers.insert(AUTHORIZATION, secret(&format!("Bearer {}", key.expose()))?);
        }
        if api == Api::Messages {
            headers.insert("x-api-key", secret(key.expose())?);
        }
    }
    Some(headers)
}

fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}
