//! Sending requests to one origin. Every HTTP client is built here.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, NoProxy, Response, Url, redirect};
use tokio::sync::OnceCell;

use super::body::read_whole;
use super::failure::{Failure, root_cause};
use super::proxy::{Proxy, ProxyRoute};
use crate::error::ModelError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 3;
const MAX_ERROR_BYTES: usize = 64 << 10;

/// Connects at its first request, and keeps the connection for the next.
pub(crate) struct Http {
    proxy: Proxy,
    client: OnceCell<reqwest::Client>,
    /// The last request was answered, so the next may go out on its connection.
    is_warm: AtomicBool,
}

impl Http {
    pub fn new(proxy: Proxy) -> Self {
        Self { proxy, client: OnceCell::new(), is_warm: AtomicBool::new(false) }
    }

    /// Posts `body` as JSON, or gets the URL when there is none. Any status but success is a failure.
    /// Every `url` must have the origin of the first.
    pub async fn send(&self, url: &Url, headers: HeaderMap, body: Option<Bytes>) -> Result<Response, Failure> {
        let client = self.client.get_or_try_init(|| self.proxy.client_for(url)).await?;
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let mut request = client.request(method, url.clone()).headers(headers);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        // A server may close a kept connection just as it is reused. Then the request is sent again at once, silently.
        let spare = request.try_clone().filter(|_| self.is_warm.swap(false, Ordering::Relaxed));
        let mut response = match (request.send().await, spare) {
            (Err(error), Some(spare)) if !error.is_connect() => spare.send().await?,
            (sent, _) => sent?,
        };
        self.is_warm.store(true, Ordering::Relaxed);
        if response.status().is_success() {
            return Ok(response);
        }
        // If the body is too long or breaks off, the status alone is reported.
        let body = read_whole(&mut response, Vec::new(), MAX_ERROR_BYTES).await.unwrap_or_default();
        Err(Failure::from_response(response.status().as_u16(), response.headers(), &body))
    }
}

impl Proxy {
    /// An HTTP client for one origin, which follows no redirect to another.
    pub async fn client_for(&self, target: &Url) -> Result<reqwest::Client, ModelError> {
        build(target, self.route(target)?).await
    }
}

/// There is no read timeout, because a local model may think for an hour. TCP keep-alive finds a dead peer.
async fn build(base: &Url, route: ProxyRoute) -> Result<reqwest::Client, ModelError> {
    // This fails only when a provider is already installed, which serves as well.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but cross-builds for every platform")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let origin = base.origin();
    let redirects = redirect::Policy::custom(move |attempt| {
        let keeps_request = matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_request && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let builder = reqwest::Client::builder()
        .user_agent(concat!("coding-harness/", env!("CARGO_PKG_VERSION")))
        .redirect(redirects)
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_keepalive(Duration::from_secs(30))
        .tcp_nodelay(true);
    let (builder, proxy_uses_tls) = match route {
        ProxyRoute::Direct => (builder.no_proxy(), false),
        ProxyRoute::System => {
            let variables = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map(std::env::var);
            (builder, variables.iter().flatten().any(|url| url.starts_with("https:")))
        }
        ProxyRoute::Via(url) => {
            let uses_tls = url.scheme() == "https";
            let proxy = reqwest::Proxy::all(url)
                .map_err(|error| ModelError::BadProxy { cause: root_cause(&error.without_url()) })?;
            (builder.proxy(proxy.no_proxy(NoProxy::from_env())), uses_tls)
        }
    };
    let built = if base.scheme() == "https" || proxy_uses_tls {
        // Reading the trust store takes tens of milliseconds.
        let building = tokio::task::spawn_blocking(|| builder.build().map_err(|error| root_cause(&error)));
        building.await.unwrap_or_else(|error| Err(error.to_string()))
    } else {
        builder.tls_certs_only([]).build().map_err(|error| root_cause(&error))
    };
    built.map_err(|detail| ModelError::Certificate { origin: base.origin().ascii_serialization(), detail })
}

#[cfg(test)]
mod tests {
    use harness_testkit::{Server, script};

    use super::*;

    /// Loopback is never routed through a proxy, so this test chooses the route itself.
    #[tokio::test]
    async fn a_proxy_gets_the_request_and_its_own_password() {
        let (server, proxy) = (Server::start(script![]), Server::start(script![]));
        let base = Url::parse(&server.url()).unwrap();
        let via = Url::parse(&proxy.url().replace("//", "//user:secret@")).unwrap();
        build(&base, ProxyRoute::Via(via)).await.unwrap().get(base.clone()).send().await.unwrap();
        let request = &proxy.other_requests()[0];
        assert_eq!((&*request.target, server.connections()), (base.as_str(), 0));
        assert_eq!(request.header("proxy-authorization"), Some("Basic dXNlcjpzZWNyZXQ="));
    }
}
