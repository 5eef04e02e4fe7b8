//! The only code that touches the network. Everything that it sends goes to one origin.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, NoProxy, Response, Url, redirect};
use tokio::sync::OnceCell;

use crate::api::stream;
use crate::api::{Scheme, Wire};
use crate::transport::failure::{Circumstances, Failure, root_cause};
use crate::transport::proxy::Route;
use crate::{ApiKey, Endpoint, ModelError, Proxy};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 3;
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(crate) struct Http {
    pub base: Url,
    pub wire: &'static Wire,
    pub key: Option<ApiKey>,
    needs_key: bool,
    scheme: Scheme,
    proxy: Proxy,
    client: OnceCell<reqwest::Client>,
    /// The last request was answered, so the next may go out on its connection.
    is_warm: AtomicBool,
}

impl Http {
    pub fn new(base: Url, wire: &'static Wire, endpoint: &Endpoint, key: Option<ApiKey>, proxy: Proxy) -> Self {
        Self {
            base,
            wire,
            key: key.filter(|key| !key.expose().is_empty()),
            needs_key: endpoint.vendor.is_some(),
            scheme: (wire.scheme)(endpoint.known_quirks("")),
            proxy,
            client: OnceCell::new(),
            is_warm: AtomicBool::new(false),
        }
    }

    /// The URL of an operation of the API.
    pub fn url(&self, operation: &str) -> Url {
        self.beneath(self.base.path(), operation)
    }

    /// The URL of one of a server's own operations, which sit beside `/v1`.
    pub fn native_url(&self, operation: &str) -> Url {
        self.beneath(self.base.path().trim_end_matches("/v1"), operation)
    }

    fn beneath(&self, parent: &str, operation: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{operation}", parent.trim_end_matches('/')));
        url
    }

    pub fn explain(&self, failure: Failure, url: &Url, model: &str) -> ModelError {
        failure.into_error(&Circumstances { url, model, key: self.key.as_ref() })
    }

    pub fn check_key(&self) -> Result<(), ModelError> {
        if self.needs_key && self.key.is_none() { Err(ModelError::NoKey { origin: self.origin() }) } else { Ok(()) }
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Posts `body`, or gets the URL when there is none. Any status but success is a failure.
    pub async fn send(&self, url: &Url, body: Option<Bytes>) -> Result<Response, Failure> {
        self.check_key()?;
        let client = self.client.get_or_try_init(|| async { build(&self.base, self.proxy.route(&self.base)?).await });
        let method = if body.is_some() { Method::POST } else { Method::GET };
        let mut request = client.await?.request(method, url.clone()).headers(self.headers()?);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        // A server may close a kept connection just as it is reused. That deserves neither a wait nor a notice.
        let spare = request.try_clone().filter(|_| self.is_warm.swap(false, Ordering::Relaxed));
        let mut response = match (request.send().await, spare) {
            (Err(error), Some(spare)) if !error.is_connect() => spare.send().await?,
            (sent, _) => sent?,
        };
        self.is_warm.store(true, Ordering::Relaxed);
        if response.status().is_success() {
            return Ok(response);
        }
        // The status says enough when the explanation is endless or breaks off.
        let body = stream::read_whole(&mut response, Vec::new(), MAX_ERROR_BYTES).await.unwrap_or_default();
        Err(Failure::from_response(response.status().as_u16(), response.headers(), &body))
    }

    fn headers(&self) -> Result<HeaderMap, ModelError> {
        let mut headers = HeaderMap::new();
        let scheme = &self.scheme;
        if let Some((name, value)) = scheme.version {
            headers.insert(name, HeaderValue::from_static(value));
        }
        let Some(key) = &self.key else { return Ok(headers) };
        let secret = |text: &str| {
            let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii()).ok_or_else(|| {
                let detail = "it holds a line break or another character that no key has".to_owned();
                ModelError::BadKey { origin: self.origin(), detail }
            })?;
            value.set_sensitive(true);
            Ok::<_, ModelError>(value)
        };
        if scheme.bearer {
            headers.insert(AUTHORIZATION, secret(&format!("Bearer {}", key.expose()))?);
        }
        if let Some(name) = scheme.key_header {
            headers.insert(name, secret(key.expose())?);
        }
        Ok(headers)
    }
}

/// There is no read timeout, because a local model may think for an hour. TCP keep-alive finds a dead peer.
pub(crate) async fn build(base: &Url, route: Route) -> Result<reqwest::Client, ModelError> {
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
        Route::Direct => (builder.no_proxy(), false),
        Route::System => {
            let variables = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map(std::env::var);
            (builder, variables.iter().flatten().any(|url| url.starts_with("https:")))
        }
        Route::Via(url) => {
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
        build(&base, Route::Via(via)).await.unwrap().get(base.clone()).send().await.unwrap();
        let request = &proxy.other_requests()[0];
        assert_eq!((&*request.target, server.connections()), (base.as_str(), 0));
        assert_eq!(request.header("proxy-authorization"), Some("Basic dXNlcjpzZWNyZXQ="));
    }
}
