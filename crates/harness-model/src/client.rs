//! One request, from the history to a reply: sending it, learning from refusals, and retrying.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use harness_protocol::ModelInfo;
use regex::Regex;

use crate::api::{self, OutgoingRequest, Wire, stream};
use crate::draft::Draft;
use crate::endpoint::client::EndpointClient;
use crate::endpoint::key::ApiKey;
use crate::endpoint::quirks::{Quirk, Quirks};
use crate::endpoint::{Endpoint, discovery};
use crate::error::ModelError;
use crate::message::{Reply, Stop};
use crate::pattern::pattern;
use crate::planner;
use crate::request::{Listener, ModelRequest, Progress};
use crate::transport::failure::Failure;
use crate::transport::proxy::Proxy;
use crate::transport::retry::Retries;

const MAX_LESSONS: u32 = 12;

/// Clones share their connections and what they have learned about the endpoint.
#[derive(Clone)]
pub struct ModelClient {
    endpoint: Endpoint,
    /// `None` for the planner.
    http: Option<Arc<EndpointClient>>,
    findings: Arc<Findings>,
}

/// What requests have shown of the endpoint.
#[derive(Default)]
struct Findings {
    /// By model.
    learned: Mutex<HashMap<String, Learned>>,
    truncates_silently: AtomicBool,
}

struct Learned {
    quirks: Quirks,
    conversation: String,
}

impl Learned {
    /// Another conversation tries images again, since the endpoint may have refused only that one image.
    fn quirks_for(&self, conversation: &str) -> Quirks {
        if conversation == self.conversation { self.quirks } else { self.quirks.without(Quirk::NoImages) }
    }
}

impl ModelClient {
    /// Does no I/O. An empty key counts as none.
    pub fn new(endpoint: Endpoint, key: Option<ApiKey>, proxy: Proxy) -> Self {
        let http = EndpointClient::new(&endpoint, key, proxy).map(Arc::new);
        Self { endpoint, http, findings: Arc::default() }
    }

    /// For the same URL and API, with another temperature, effort or the like.
    #[must_use]
    pub fn with_options(&self, endpoint: Endpoint) -> Self {
        Self { endpoint, ..self.clone() }
    }

    /// Opens new connections, and keeps what was learned.
    #[must_use]
    pub fn with_access(&self, key: Option<ApiKey>, proxy: Proxy) -> Self {
        Self { http: EndpointClient::new(&self.endpoint, key, proxy).map(Arc::new), ..self.clone() }
    }

    /// Asks for the next reply, retrying what is worth it. Dropping the future cancels the request.
    pub async fn complete(
        &self,
        request: &ModelRequest<'_>,
        on: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Result<Reply, ModelError> {
        let endpoint = &self.endpoint;
        let Some((http, wire)) = self.http.as_ref().zip(api::wire(endpoint.api)) else {
            return planner::complete(endpoint.author_for(request.model), request, on).await;
        };
        http.check_key()?;
        if request.model.is_empty() {
            return Err(ModelError::NoModel);
        }
        let learned = self.learned().get(request.model).map(|learned| learned.quirks_for(request.cache_key));
        let quirks = learned.unwrap_or_else(|| endpoint.known_quirks(request.model));
        let mut exchange = Exchange::new(http, wire, OutgoingRequest { endpoint, request: *request, quirks });
        let reply = exchange.run(on).await?;
        // A guess is kept only once the endpoint has accepted it.
        if exchange.outgoing.quirks != quirks {
            let learned = Learned { quirks: exchange.outgoing.quirks, conversation: request.cache_key.to_owned() };
            self.learned().insert(request.model.to_owned(), learned);
        }
        if exchange.outgoing.request.reasoning_from != request.reasoning_from {
            on(Progress::ReasoningStripped);
        }
        Ok(reply)
    }

    /// The endpoint's chat models.
    pub async fn models(&self) -> Result<Vec<ModelInfo>, ModelError> {
        match &self.http {
            Some(http) => discovery::models(http).await,
            None => Ok(vec![planner::describe(planner::MODEL)]),
        }
    }

    /// What the endpoint says about `model`, or else what is known of it. Takes at most five seconds.
    pub async fn describe(&self, model: &str) -> ModelInfo {
        let Some(http) = &self.http else { return planner::describe(model) };
        let description = discovery::describe(http, model, self.endpoint.vendor.is_some()).await;
        self.findings.truncates_silently.fetch_or(description.truncates_silently, Ordering::Relaxed);
        description.info
    }

    /// Whether the server drops old messages instead of refusing a long prompt. Known after [`Self::describe`].
    pub fn truncates_silently(&self) -> bool {
        self.findings.truncates_silently.load(Ordering::Relaxed)
    }

    fn learned(&self) -> MutexGuard<'_, HashMap<String, Learned>> {
        self.findings.learned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The attempts at one request. Its body changes when a refusal shows a quirk of the endpoint.
struct Exchange<'a> {
    http: &'a EndpointClient,
    wire: &'static Wire,
    outgoing: OutgoingRequest<'a>,
    body: Bytes,
    lessons: u32,
    retries: Retries,
}

impl<'a> Exchange<'a> {
    fn new(http: &'a EndpointClient, wire: &'static Wire, outgoing: OutgoingRequest<'a>) -> Self {
        let body = (wire.encode)(&outgoing).into();
        Self { http, wire, outgoing, body, lessons: 0, retries: Retries::default() }
    }

    async fn run(&mut self, on: &mut Listener<'_>) -> Result<Reply, ModelError> {
        let url = self.http.url(self.wire.path);
        loop {
            let failure = match self.attempt(&url, on).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let cause = self.http.detail(&failure);
            tracing::debug!(cause, "a model request failed");
            if self.learn(&failure, on) {
                continue;
            }
            match self.retries.wait_after(&failure, &url, &cause, on) {
                Some(wait) => tokio::time::sleep(wait).await,
                None => return Err(self.http.explain(failure, &url, self.outgoing.request.model)),
            }
        }
    }

    async fn attempt(&self, url: &reqwest::Url, on: &mut Listener<'_>) -> Result<Reply, Failure> {
        let (model, path) = (self.outgoing.request.model, self.wire.path);
        tracing::debug!(model, path, bytes = self.body.len(), "a model request is sent");
        let response = self.http.send(url, Some(self.body.clone())).await?;
        let mut decoder = (self.wire.decoder)();
        let mut draft = Draft::new(on);
        stream::read_reply(response, &mut *decoder, &mut draft).await?;
        decoder.finish(&mut draft)?;
        // llama.cpp's Responses API calls a reply complete even when the limit ended it.
        if draft.stop == Some(Stop::Finished) && draft.usage.output_tokens == self.outgoing.output_limit() {
            draft.stop = Some(Stop::Length);
        }
        tracing::debug!(stop = ?draft.stop, output_tokens = draft.usage.output_tokens, "its reply ended");
        Ok(draft.finish(self.outgoing.author(), self.outgoing.request.messages))
    }

    /// Adopts the first change that the refusal suggests and that makes the request different.
    fn learn(&mut self, failure: &Failure, on: &mut Listener<'_>) -> bool {
        static STALE_SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"bound to a different conversation|(invalid|corrupt).*signature|signature.*(invalid|not valid)|encrypted.content.*(verified|decrypted)|invalid_encrypted_content|blocks.*cannot be modified|item\b.*\brs_|web_search_tool_result|redacted_thinking",
            )
        });
        let Failure::Refused(refusal) = failure else { return false };
        let Some(complaint) = refusal.complaint().filter(|_| self.lessons < MAX_LESSONS) else { return false };
        let before @ OutgoingRequest { request, quirks, .. } = self.outgoing;
        let stripped = STALE_SIGNATURE.is_match(&complaint).then_some(OutgoingRequest {
            request: ModelRequest { reasoning_from: request.messages.len(), ..request },
            ..before
        });
        let stricter =
            quirks.guesses(&complaint, request.max_output_tokens).map(|quirks| OutgoingRequest { quirks, ..before });
        let mut encoded = stripped.into_iter().chain(stricter).map(|guess| ((self.wire.encode)(&guess), guess));
        let Some((body, guess)) = encoded.find(|(body, _)| *body != self.body) else { return false };
        (self.outgoing, self.body) = (guess, body.into());
        self.lessons += 1;
        on(match guess.quirks.loss_since(quirks) {
            Some(cause) => Progress::Retry { attempt: self.retries.count() + 1, wait: Duration::ZERO, cause },
            None => Progress::Discard,
        });
        true
    }
}
