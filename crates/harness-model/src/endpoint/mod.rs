//! Where requests go, and the settings that shape them.

mod catalogue;
pub(crate) mod client;
pub(crate) mod discovery;
mod headers;
pub(crate) mod key;
mod location;
pub(crate) mod quirks;
mod vendors;

use harness_protocol::{ReasoningEffort, Settings};
use reqwest::Url;

use self::location::{locate, vendor_at};
use self::quirks::{Quirk, Quirks};
use self::vendors::Vendor;
use crate::error::ModelError;
use crate::message::{Api, Author};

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
        let (api, base) = locate(settings)?;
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

    /// Gives this endpoint the quirks of the hosted service at `host`. Requests still go only to its own origin.
    #[must_use]
    pub fn standing_in_for(self, host: &str) -> Self {
        Self { vendor: vendors::by_host(host), ..self }
    }

    /// The origin that an API key belongs to. `None` for the planner.
    pub fn origin(&self) -> Option<String> {
        self.base.as_ref().map(|base| base.origin().ascii_serialization())
    }

    /// The machine that it is on. `None` for the planner.
    pub fn host(&self) -> Option<String> {
        self.base.as_ref()?.host_str().map(str::to_owned)
    }

    /// The environment variable that holds this vendor's key, on the vendor's own origin only.
    pub fn key_variable(&self) -> Option<&'static str> {
        let base = self.base.as_ref().filter(|base| base.scheme() == "https" && base.port().is_none())?;
        vendor_at(base)?.key_variable
    }

    /// Whether its model is so small that a long list of tools confuses it.
    pub fn has_small_model(&self) -> bool {
        catalogue::is_small(&self.model)
    }

    /// Whether its model was trained on `apply_patch`.
    pub fn writes_patches(&self) -> bool {
        self.known_quirks(&self.model).has(Quirk::WritesPatches)
    }

    pub fn author(&self) -> Author {
        self.author_for(&self.model)
    }

    pub(crate) fn author_for(&self, model: &str) -> Author {
        Author { api: self.api, origin: self.origin().unwrap_or_default(), model: model.to_owned() }
    }

    pub(crate) fn known_quirks(&self, model: &str) -> Quirks {
        let of_vendor = self.vendor.iter().flat_map(|vendor| vendor.quirks.iter().copied());
        of_vendor.chain(catalogue::family_quirks(model)).fold(Quirks::default(), Quirks::with)
    }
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
