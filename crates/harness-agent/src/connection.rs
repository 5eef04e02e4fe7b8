//! The links to model endpoints. They outlast tasks and settings, so that sockets and what was learned do too.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use harness_model::{ApiKey, Endpoint, ModelClient, Proxy};
use harness_protocol::rpc::GetApiKey;
use harness_protocol::{ModelInfo, Settings};
use tokio::sync::watch;

use crate::config::{Config, ModelChoice};
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::home::{self, Home};
use crate::jsonc;
use crate::log::Keys;
use crate::runtime::lock;

const SHORTEST_REAL_KEY: usize = 12;
/// No server is set up with less.
pub(crate) const SMALLEST_WINDOW: u64 = 4096;
const ASSUMED_WINDOW: u64 = 128_000;
const MAX_OUTPUT_TOKENS: u64 = 32_768;

#[derive(Clone)]
pub(crate) struct Connection {
    pub client: ModelClient,
    pub endpoint: Endpoint,
    identity: ModelIdentity,
    key: Option<String>,
    proxy: Proxy,
    known: Arc<watch::Sender<ModelKnowledge>>,
    /// Keeps the model's description for the next process.
    cache: PathBuf,
}

/// What has been learned holds for as long as these stay the same.
#[derive(Clone, PartialEq)]
struct ModelIdentity {
    choice: ModelChoice,
    /// A user who changes this has a larger window than the one that was refused.
    stated_window: Option<u64>,
}

/// What the endpoint has shown of its model.
#[derive(Clone)]
pub(crate) struct ModelKnowledge {
    pub model: ModelInfo,
    /// What it last said, to this process or an earlier one. It may be stale, so it only sizes the reply.
    last_heard: ModelInfo,
    /// Whether a description is on its way.
    asking: bool,
    /// The window that an overflow revealed.
    refused_above: Option<u64>,
    /// The endpoint's tokens for each that we estimate.
    pub scale: f64,
}

impl ModelKnowledge {
    /// The setting overrides what is advertised, but not a refusal, nor a server that would truncate.
    pub fn window(&self, settings: &Settings) -> u64 {
        self.window_of(&self.model, settings)
    }

    fn window_of(&self, model: &ModelInfo, settings: &Settings) -> u64 {
        let stated = settings.context_window_tokens.or(model.context_window).unwrap_or(ASSUMED_WINDOW);
        stated.min(self.refused_above.unwrap_or(u64::MAX))
    }

    /// The most tokens to ask for in a reply. The first request does not wait to hear the model's limits.
    pub fn output(&self, settings: &Settings, window_cap: u64) -> u64 {
        let window = self.window_of(&self.last_heard, settings).min(window_cap);
        let wanted = settings.max_output_tokens.map_or(MAX_OUTPUT_TOKENS.min(window / 8), |set| set.min(window / 2));
        wanted.min(self.last_heard.max_output_tokens.unwrap_or(u64::MAX)).max(1)
    }
}

/// One for each model that this process has used.
pub(crate) struct Connections {
    home: Home,
    front_end: FrontEnd,
    open: Mutex<Vec<Connection>>,
    pub keys: Keys,
}

impl Connections {
    pub fn new(home: Home, front_end: FrontEnd) -> Self {
        Self { home, front_end, open: Mutex::default(), keys: Keys::default() }
    }

    /// `settings` name the model, and may differ from those of `config`.
    pub async fn get(&self, settings: &Settings, config: &Config) -> Result<Arc<Connection>> {
        let endpoint = Endpoint::from_settings(settings)?;
        let (key, proxy) = (find_key(&endpoint, config, &self.front_end).await?, config.proxy.clone());
        // A local server's placeholder, such as `ollama`, is an ordinary word.
        let secret =
            key.as_deref().map(str::trim).filter(|key| key.len() >= SHORTEST_REAL_KEY && !key.contains(['"', '\\']));
        if let Some(secret) = secret.filter(|secret| !lock(&self.keys).iter().any(|known| known == secret)) {
            lock(&self.keys).push(secret.to_owned());
        }
        let identity =
            ModelIdentity { choice: ModelChoice::of(settings), stated_window: settings.context_window_tokens };
        let (mut open, api_key) = (lock(&self.open), key.as_deref().map(ApiKey::new));
        if let Some(kept) = open.iter_mut().find(|kept| kept.identity == identity) {
            if (&kept.key, &kept.proxy) != (&key, &proxy) {
                (kept.client, kept.key, kept.proxy) = (kept.client.with_access(api_key, proxy.clone()), key, proxy);
            }
            let client = kept.client.with_options(endpoint.clone());
            return Ok(Arc::new(Connection { client, endpoint, ..kept.clone() }));
        }
        let cache = self.home.model_file(settings);
        let is_usable = |model: &ModelInfo| model.context_window.is_none_or(|window| window >= SMALLEST_WINDOW);
        let last_heard = jsonc::read(&cache).ok().flatten().filter(is_usable).unwrap_or_default();
        let known =
            ModelKnowledge { model: ModelInfo::default(), last_heard, asking: false, refused_above: None, scale: 1.0 };
        let (client, known) =
            (ModelClient::new(endpoint.clone(), api_key, proxy.clone()), Arc::new(watch::Sender::new(known)));
        let connection = Connection { client, endpoint, identity, key, proxy, known, cache };
        open.push(connection.clone());
        Ok(Arc::new(connection))
    }
}

impl Connection {
    pub fn model(&self) -> &str {
        &self.identity.choice.model
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn known(&self) -> ModelKnowledge {
        self.known.borrow().clone()
    }

    /// Asks the endpoint about its model in the background. A local server may have been restarted with another
    /// window, so each task asks again unless the endpoint is a remote one that has answered.
    pub fn discover(self: &Arc<Self>) {
        let is_remote = self.endpoint.origin().is_some_and(|origin| origin.starts_with("https:"));
        let begin_asking = |known: &mut ModelKnowledge| {
            let should_ask = !known.asking && (!is_remote || known.model.id.is_empty());
            known.asking |= should_ask;
            should_ask
        };
        if self.model().is_empty() || !self.known.send_if_modified(begin_asking) {
            return;
        }
        let this = self.clone();
        tokio::spawn(async move {
            let model = this.client.describe(this.model()).await;
            let limits = |model: &ModelInfo| (model.context_window, model.max_output_tokens);
            if limits(&model) != limits(&this.known().last_heard) {
                // An answer without limits replaces the cached one too. A stale limit would cut every reply short.
                let _ = home::write_private(&this.cache, serde_json::json!(model).to_string().as_bytes());
            }
            this.known.send_modify(|known| {
                let was_restarted = !known.model.id.is_empty() && model.context_window != known.model.context_window;
                if this.client.truncates_silently() {
                    // It never refuses, so the window that it reports has to count as a refusal.
                    known.refused_above = model.context_window;
                } else if was_restarted {
                    known.refused_above = None;
                }
                (known.last_heard, known.model, known.asking) = (model.clone(), model, false);
            });
        });
    }

    pub async fn discovered(&self) {
        let _ = self.known.subscribe().wait_for(|known| !known.asking).await;
    }

    /// A count far below the estimate leaves out cached or dropped input, and says nothing about the tokenizer.
    pub fn calibrate(&self, estimated: u64, counted: u64) {
        let scale = counted as f64 / estimated.max(1) as f64;
        if scale >= 0.5 {
            self.known.send_modify(|known| known.scale = scale.min(4.0));
        }
    }

    pub fn learn_window(&self, tokens: u64) {
        self.known.send_modify(|known| known.refused_above = Some(tokens.min(known.refused_above.unwrap_or(u64::MAX))));
    }
}

async fn find_key(endpoint: &Endpoint, config: &Config, front_end: &FrontEnd) -> Result<Option<String>> {
    let Some(origin) = endpoint.origin() else { return Ok(None) };
    let own = match front_end.client {
        Some(_) => front_end.ask(GetApiKey { origin }).await?,
        None => config.api_key.clone(),
    };
    let vendors = endpoint.key_variable().and_then(|name| std::env::var(name).ok());
    Ok(own.into_iter().chain(vendors).find(|key| !key.trim().is_empty()))
}
