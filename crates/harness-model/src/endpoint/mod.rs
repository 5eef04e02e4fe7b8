//! Where requests go, and the settings that shape them.

pub(crate) mod discovery;
pub(crate) mod key;
pub(crate) mod quirks;
pub(crate) mod vendors;

use std::net::IpAddr;

use harness_protocol::{ReasoningEffort, Settings};
use reqwest::Url;

use crate::api::WIRES;
use crate::endpoint::quirks::Quirks;
use crate::endpoint::vendors::Vendor;
use crate::{Api, Author, ModelError};

#[derive(Debug, Clone)]
pub struct Endpoint {
    pub(crate) api: Api,
    /// The URL that paths such as `models` are added to. The planner has none.
    pub(crate) base: Option<Url>,
    pub(crate) vendor: Option<&'static Vendor>,
    model: String,
    pub(crate) temperature: Option<f64>,
    pub(crate) effort: Option<ReasoningEffort>,
    pub(crate) stream: bool,
    pub(crate) web_search: bool,
}

impl Endpoint {
    /// An empty model is accepted, so that the endpoint can be asked for its list.
    pub fn from_settings(settings: &Settings) -> Result<Self, ModelError> {
        let located = WIRES.iter().find_map(|(api, wire)| Some((*api, (wire.locate)(settings).transpose()?)));
        let (api, base) = match located {
            Some((api, base)) => (api, Some(base?)),
            None => (Api::Planner, None),
        };
        Ok(Self {
            api,
            vendor: base.as_ref().and_then(vendor_at),
            base,
            model: settings.model.trim().to_owned(),
            temperature: settings.temperature,
            effort: settings.reasoning_effort,
            stream: settings.stream,
            web_search: settings.web_search,
        })
    }

    /// Speaks to this endpoint as to the hosted service at `host`. Requests still go to its own origin alone.
    #[must_use]
    pub fn standing_in_for(self, host: &str) -> Self {
        Self { vendor: vendors::by_host(host), ..self }
    }

    /// The origin that an API key belongs to. `None` for the planner.
    pub fn origin(&self) -> Option<String> {
        self.base.as_ref().map(|base| base.origin().ascii_serialization())
    }

    /// The environment variable that holds this vendor's key, on the vendor's own origin only.
    pub fn key_variable(&self) -> Option<&'static str> {
        let base = self.base.as_ref().filter(|base| base.scheme() == "https" && base.port().is_none())?;
        vendor_at(base)?.key_variable
    }

    pub fn author(&self) -> Author {
        self.author_for(&self.model)
    }

    pub(crate) fn author_for(&self, model: &str) -> Author {
        Author { api: self.api, origin: self.origin().unwrap_or_default(), model: model.to_owned() }
    }

    pub(crate) fn known_quirks(&self, model: &str) -> Quirks {
        let of_vendor = self.vendor.iter().flat_map(|vendor| vendor.quirks.iter().copied());
        of_vendor.chain(vendors::family_quirks(model)).fold(Quirks::default(), Quirks::with)
    }
}

pub(crate) fn vendor_at(url: &Url) -> Option<&'static Vendor> {
    vendors::by_host(url.host_str()?)
}

pub(crate) fn typed_url(settings: &Settings, default: &str) -> Result<Url, ModelError> {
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

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).trim_end_matches('.');
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

/// The path without its trailing slash or a pasted operation, and whether it had such an operation.
pub(crate) fn base_path(url: &Url) -> (String, bool) {
    let path = url.path().trim_end_matches('/');
    let operations = ["/chat/completions", "/responses", "/messages", "/models"];
    let base = operations.iter().find_map(|operation| path.strip_suffix(operation));
    (base.unwrap_or(path).to_owned(), base.is_some())
}

#[cfg(test)]
mod tests {
    use harness_protocol::Provider;

    use super::*;

    fn endpoint(provider: Provider, base_url: &str) -> Result<Endpoint, ModelError> {
        Endpoint::from_settings(&Settings { provider, base_url: base_url.to_owned(), ..Settings::default() })
    }

    #[test]
    fn urls_are_understood_as_people_type_them() {
        use {Api::*, Provider::*};
        for (provider, typed, base, api) in [
            (OpenAi, "", "https://api.openai.com/v1", Responses),
            (OpenAi, " localhost:11434 ", "http://localhost:11434/v1", Chat),
            (OpenAi, "http://[::1]:9931/v1/", "http://[::1]:9931/v1", Chat),
            (OpenAi, "http://127.0.0.1:1/v1/chat/completions", "http://127.0.0.1:1/v1", Chat),
            (OpenAi, "http://127.0.0.1:1/chat/completions", "http://127.0.0.1:1/", Chat),
            (OpenAi, "http://127.0.0.1:1/v1/responses", "http://127.0.0.1:1/v1", Responses),
            (OpenAi, "gateway.example/llm?team=a", "https://gateway.example/llm?team=a", Chat),
            (OpenAi, "https://openrouter.ai/api", "https://openrouter.ai/api/v1", Chat),
            (OpenAi, "api.groq.com", "https://api.groq.com/openai/v1", Chat),
            (
                OpenAi,
                "https://a.openai.azure.com/openai/deployments/d/chat/completions?api-version=1",
                "https://a.openai.azure.com/openai/v1",
                Responses,
            ),
            (Anthropic, "", "https://api.anthropic.com/v1", Messages),
            (Anthropic, "http://127.0.0.1:1/v1/messages", "http://127.0.0.1:1/v1", Messages),
            (Anthropic, "https://api.deepseek.com/anthropic/", "https://api.deepseek.com/anthropic/v1", Messages),
        ] {
            let endpoint = endpoint(provider, typed).unwrap();
            assert_eq!((endpoint.base.unwrap().as_str(), endpoint.api), (base, api), "{typed}");
        }
        for typed in ["ftp://example.com", "http://", "two words"] {
            assert!(matches!(endpoint(OpenAi, typed), Err(ModelError::BadUrl { .. })), "{typed}");
        }
    }

    #[test]
    fn a_vendors_key_variable_is_for_its_own_origin_only() {
        let variable = |url| endpoint(Provider::OpenAi, url).unwrap().standing_in_for("api.openai.com").key_variable();
        assert_eq!(variable(""), Some("OPENAI_API_KEY"));
        assert_eq!(variable("https://API.anthropic.com:443/v1"), Some("ANTHROPIC_API_KEY"));
        for other in [
            "http://api.openai.com",
            "https://api.openai.com:8443",
            "https://api.openai.com.example",
            "https://api.openai.com@example.com",
            "http://127.0.0.1:1",
        ] {
            assert_eq!(variable(other), None, "{other}");
        }
    }
}
