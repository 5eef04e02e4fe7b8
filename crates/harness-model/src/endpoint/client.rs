//! Requests to one endpoint: their URLs, their key, and errors that never repeat the key.

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Response, Url};

use super::Endpoint;
use super::headers::headers;
use super::key::ApiKey;
use crate::error::ModelError;
use crate::transport::failure::{FailedRequest, Failure};
use crate::transport::http::Http;
use crate::transport::proxy::Proxy;

pub(crate) struct EndpointClient {
    base: Url,
    key: Option<ApiKey>,
    needs_key: bool,
    /// `None` if the key cannot be put in a header.
    headers: Option<HeaderMap>,
    http: Http,
}

impl EndpointClient {
    /// `None` for the planner.
    pub fn new(endpoint: &Endpoint, key: Option<ApiKey>, proxy: Proxy) -> Option<Self> {
        let key = key.filter(|key| !key.expose().is_empty());
        Some(Self {
            base: endpoint.base.clone()?,
            needs_key: endpoint.vendor.is_some(),
            headers: headers(endpoint.api, endpoint.known_quirks(""), key.as_ref()),
            key,
            http: Http::new(proxy),
        })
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

    pub fn check_key(&self) -> Result<(), ModelError> {
        if self.needs_key && self.key.is_none() { Err(ModelError::NoKey { origin: self.origin() }) } else { Ok(()) }
    }

    /// Posts `body`, or gets the URL when there is none. Any status but success is a failure.
    pub async fn send(&self, url: &Url, body: Option<Bytes>) -> Result<Response, Failure> {
        self.check_key()?;
        let headers = self.headers.clone().ok_or_else(|| ModelError::BadKey {
            origin: self.origin(),
            detail: "it holds a line break or another character that no key has".to_owned(),
        })?;
        self.http.send(url, headers, body).await
    }

    /// One short line about a failure.
    pub fn detail(&self, failure: &Failure) -> String {
        failure.detail(self.key.as_ref().map(ApiKey::expose))
    }

    pub fn explain(&self, failure: Failure, url: &Url, model: &str) -> ModelError {
        failure.into_error(&FailedRequest { url, model, key: self.key.as_ref().map(ApiKey::expose) })
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}
