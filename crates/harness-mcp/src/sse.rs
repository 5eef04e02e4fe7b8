//! The HTTP+SSE transport of 2024-11-05, which the SDK no longer has: one long GET to listen, and a POST to speak.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use eventsource_stream::Event;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, future};
use harness_model::{EventFault, server_events};
use reqwest::header::{ACCEPT, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::AuthRequiredError;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::error::{Error, Result};

/// The SDK's limit for the other transports.
const MAX_EVENT_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SendError {
    /// The SDK finds a challenge by this type.
    #[error("a sign-in is needed")]
    Unauthorized(#[source] AuthRequiredError),
    #[error("it answered HTTP {0}")]
    Status(StatusCode),
    #[error("the request failed")]
    Network(#[from] reqwest::Error),
}

#[derive(Clone)]
pub(crate) struct SseSender {
    pub client: Client,
    pub headers: HeaderMap,
    pub signed_in: Option<AuthClient<Client>>,
}

/// Tells the connection when and why its stream has ended.
#[derive(Clone, Default)]
pub(crate) struct StreamEnd {
    ended: CancellationToken,
    is_too_large: Arc<AtomicBool>,
}

impl StreamEnd {
    pub async fn wait(&self) -> Error {
        self.ended.cancelled().await;
        self.cause()
    }

    pub fn cause(&self) -> Error {
        if self.is_too_large.load(Ordering::Relaxed) { Error::TooLarge } else { Error::Closed }
    }
}

pub(crate) struct Sse {
    sender: SseSender,
    endpoint: Url,
    events: BoxStream<'static, Event>,
    /// The SDK drops a transport whose stream has ended.
    _ended: DropGuard,
}

impl SseSender {
    async fn send(&self, request: RequestBuilder) -> Result<Response, SendError> {
        let mut request = request.headers(self.headers.clone());
        if let Some(signed_in) = &self.signed_in
            && let Ok(token) = signed_in.get_access_token().await
        {
            request = request.bearer_auth(token);
        }
        let response = request.send().await?;
        let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
        match (response.status(), challenge) {
            (status, _) if status.is_success() => Ok(response),
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(challenge)) => {
                Err(SendError::Unauthorized(AuthRequiredError::new(challenge.to_owned())))
            }
            (status, _) => Err(SendError::Status(status)),
        }
    }
}

impl Sse {
    pub async fn open(sender: SseSender, url: &Url, ending: &StreamEnd) -> Result<Self> {
        let listen = sender.client.get(url.clone()).header(ACCEPT, "text/event-stream");
        let mut events = events_of(
            ending.clone(),
            sender.send(listen).await.map_err(|error| match error {
                SendError::Unauthorized(cause) => {
                    Error::Unauthorized { challenge: Some(cause.www_authenticate_header) }
                }
                other => Error::from_cause(&other),
            })?,
        );
        let named = events.by_ref().filter(|event| future::ready(event.event == "endpoint")).next().await;
        let endpoint = named.and_then(|event| url.join(event.data.trim()).ok());
        // The headers and the token are meant for one origin.
        let endpoint = endpoint.filter(|endpoint| endpoint.origin() == url.origin());
        let endpoint =
            endpoint.ok_or_else(|| Error::Failed("its stream named no endpoint on its own origin".into()))?;
        Ok(Self { sender, endpoint, events, _ended: ending.ended.clone().drop_guard() })
    }
}

/// The stream ends at its first fault, or at an event that outgrows the limit.
fn events_of(ending: StreamEnd, response: Response) -> BoxStream<'static, Event> {
    let events = server_events(response.bytes_stream().boxed(), MAX_EVENT_BYTES).scan(ending, |ending, event| {
        ending.is_too_large.store(matches!(event, Err(EventFault::TooLarge)), Ordering::Relaxed);
        future::ready(event.ok())
    });
    events.boxed()
}

impl Transport<RoleClient> for Sse {
    type Error = SendError;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), SendError>> + Send + 'static {
        let (sender, request) = (self.sender.clone(), self.sender.client.post(self.endpoint.clone()).json(&message));
        async move { sender.send(request).await.map(drop) }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Ok(message) = serde_json::from_str(&self.events.next().await?.data) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), SendError> {
        Ok(())
    }
}
