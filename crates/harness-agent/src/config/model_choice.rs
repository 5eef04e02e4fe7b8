//! The part of the settings that a conversation keeps as its own.

use harness_model::Endpoint;
use harness_protocol::{OpenAiApi, Provider, Settings};
use serde::{Deserialize, Serialize};

/// A model and its endpoint. Its JSON is a stored format: see `docs/storage.md`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModelChoice {
    provider: Provider,
    base_url: String,
    openai_api: OpenAiApi,
    pub model: String,
}

impl ModelChoice {
    pub fn of(settings: &Settings) -> Self {
        let Settings { provider, base_url, openai_api, model, .. } = settings;
        Self { provider: *provider, base_url: base_url.clone(), openai_api: *openai_api, model: model.clone() }
    }

    /// `None` until the user has chosen one.
    pub fn chosen_in(settings: &Settings) -> Option<Self> {
        (settings.provider == Provider::Mock || !settings.model.is_empty()).then(|| Self::of(settings))
    }

    pub fn applied_to(&self, settings: &Settings) -> Settings {
        let Self { provider, base_url, openai_api, model } = self.clone();
        Settings { provider, base_url, openai_api, model, ..settings.clone() }
    }

    /// Whether the settings name this model on the same machine, as when a local server has come back on another port.
    pub fn is_served_as_in(&self, settings: &Settings) -> bool {
        let host = |settings| Endpoint::from_settings(settings).ok().and_then(|endpoint| endpoint.host());
        self.model == settings.model && host(&self.applied_to(settings)) == host(settings)
    }
}
