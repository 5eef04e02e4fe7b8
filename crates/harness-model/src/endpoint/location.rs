//! Which API the settings choose, and its base URL.

use harness_protocol::{OpenAiApi, Provider, Settings};
use reqwest::Url;

use super::vendors::{self, Vendor};
use crate::error::ModelError;
use crate::message::Api;
use crate::transport::loopback::is_loopback;

/// The planner has no URL.
pub(super) fn locate(settings: &Settings) -> Result<(Api, Option<Url>), ModelError> {
    Ok(match settings.provider {
        Provider::OpenAi => {
            let url = typed_url(settings, "https://api.openai.com")?;
            (openai_api(settings.openai_api, &url), Some(openai_base(url)))
        }
        Provider::Anthropic => (Api::Messages, Some(anthropic_base(typed_url(settings, "https://api.anthropic.com")?))),
        Provider::Mock => (Api::Planner, None),
    })
}

fn openai_api(chosen: OpenAiApi, url: &Url) -> Api {
    let suggests_responses = vendor_at(url).is_some_and(|vendor| vendor.prefers_responses)
        || url.path().trim_end_matches('/').ends_with("/responses");
    match chosen {
        OpenAiApi::Responses => Api::Responses,
        OpenAiApi::Auto if suggests_responses => Api::Responses,
        OpenAiApi::Auto | OpenAiApi::Chat => Api::Chat,
    }
}

fn openai_base(mut url: Url) -> Url {
    let (path, was_complete) = base_path(&url);
    match vendor_at(&url) {
        // Azure's portal shows per-deployment URLs with an `api-version`, which its current API does without.
        Some(vendor) if vendor.path.starts_with(&path) || path.starts_with("/openai/deployments/") => {
            url.set_path(vendor.path);
            url.set_query(None);
        }
        None if path.is_empty() && !was_complete => url.set_path("/v1"),
        _ => url.set_path(&path),
    }
    url
}

fn anthropic_base(mut url: Url) -> Url {
    let (path, was_complete) = base_path(&url);
    url.set_path(&if was_complete || path.ends_with("/v1") { path } else { format!("{path}/v1") });
    url
}

pub(super) fn vendor_at(url: &Url) -> Option<&'static Vendor> {
    vendors::by_host(url.host_str()?)
}

fn typed_url(settings: &Settings, default: &str) -> Result<Url, ModelError> {
    let typed = Some(settings.base_url.trim()).filter(|url| !url.is_empty()).unwrap_or(default);
    let bad = |cause: String| ModelError::BadUrl { cause };
    let has_scheme = typed.contains("://");
    let mut url = Url::parse(&if has_scheme { typed.to_owned() } else { format!("https://{typed}") })
        .map_err(|error| bad(error.to_string()))?;
    // Only a server on this machine is assumed to speak plain HTTP: elsewhere that would expose the key.
    if !has_scheme && is_loopback(&url) {
        url = Url::parse(&format!("http://{typed}")).map_err(|error| bad(error.to_string()))?;
    }
    if !matches!(url.scheme(), "http" | "https") {
        return Err(bad("it must start with http:// or https://".to_owned()));
    }
    url.set_fragment(None);
    Ok(url)
}

/// The path without its trailing slash or a pasted operation, and whether it had such an operation.
fn base_path(url: &Url) -> (String, bool) {
    let path = url.path().trim_end_matches('/');
    let operations = ["/chat/completions", "/responses", "/messages", "/models"];
    let base = operations.iter().find_map(|operation| path.strip_suffix(operation));
    (base.unwrap_or(path).to_owned(), base.is_some())
}
