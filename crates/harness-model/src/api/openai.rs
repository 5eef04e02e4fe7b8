//! Which of OpenAI's two APIs the settings mean, and where it is.

use harness_protocol::{OpenAiApi, Provider, Settings};
use reqwest::Url;

use crate::ModelError;
use crate::endpoint::{base_path, typed_url, vendor_at};

/// The base URL, if the settings come down to `api`.
pub(super) fn locate(settings: &Settings, api: OpenAiApi) -> Result<Option<Url>, ModelError> {
    if settings.provider != Provider::OpenAi {
        return Ok(None);
    }
    let url = typed_url(settings, "https://api.openai.com")?;
    let suggests_responses = vendor_at(&url).is_some_and(|vendor| vendor.prefers_responses)
        || url.path().trim_end_matches('/').ends_with("/responses");
    let chosen = match settings.openai_api {
        OpenAiApi::Auto if suggests_responses => OpenAiApi::Responses,
        OpenAiApi::Auto => OpenAiApi::Chat,
        named => named,
    };
    Ok((chosen == api).then(|| base(url)))
}

fn base(mut url: Url) -> Url {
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
