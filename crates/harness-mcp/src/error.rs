//! Why a server did not start or a call did not finish.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::streamable_http_client::{HttpStatusError, StreamableHttpError};

use crate::transport::AnyError;

/// Each completes "The server failed: …".
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Failed(String),
    /// It answered, but not as this transport or revision expects. Another may do.
    #[error("{0}")]
    Rejected(String),
    #[error("it refused the credentials (HTTP 401 or 403)")]
    Unauthorized { challenge: Option<String> },
    #[error("it did not answer within {} ms (the setting `mcp.timeoutMs`)", .0.as_millis())]
    Silent(Duration),
    #[error("the connection closed")]
    Closed,
    #[error("it sent a message over the limit of 16 MiB")]
    TooLarge,
    /// The user said no, so trying again unasked would only repeat the question.
    #[error("{0}")]
    Declined(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// The outer layers of a network error say only that a request failed, and may repeat a URL that holds a secret.
    pub(crate) fn from_cause(error: &(dyn std::error::Error + 'static)) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        Self::Failed(causes.last().map(ToString::to_string).unwrap_or_default())
    }

    fn from_transport(error: &(dyn std::error::Error + 'static)) -> Self {
        let error = error.downcast_ref::<AnyError>().map_or(error, |AnyError(inner)| &**inner);
        match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::Client(error)) => Self::from_cause(error),
            Some(StreamableHttpError::HttpStatus(HttpStatusError { status, .. })) => {
                Self::Failed(format!("it answered HTTP {status}"))
            }
            Some(StreamableHttpError::ResponseBodyTooLarge { .. }) => Self::TooLarge,
            Some(other) => Self::Rejected(other.to_string()),
            None if error.is::<std::io::Error>() => Self::Closed,
            None => Self::from_cause(error),
        }
    }
}

impl From<ClientInitializeError> for Error {
    fn from(error: ClientInitializeError) -> Self {
        if error.auth_challenge().is_some() || error.is_authorization_required() {
            return Self::Unauthorized { challenge: error.auth_challenge().map(str::to_owned) };
        }
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::TransportError { error, .. } => Self::from_transport(&*error.error),
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            ClientInitializeError::JsonRpcError(error) => Self::Rejected(error.message.into_owned()),
            other => Self::Rejected(other.to_string()),
        }
    }
}

impl From<ServiceError> for Error {
    fn from(error: ServiceError) -> Self {
        if error.auth_challenge().is_some() || error.is_authorization_required() {
            return Self::Unauthorized { challenge: error.auth_challenge().map(str::to_owned) };
        }
        match error {
            ServiceError::TransportSend(error) => Self::from_transport(&*error.error),
            ServiceError::TransportClosed => Self::Closed,
            ServiceError::ResponseTooLarge { .. } => Self::TooLarge,
            ServiceError::McpError(error) => Self::Failed(format!("{} (error {})", error.message, error.code.0)),
            other => Self::Failed(other.to_string()),
        }
    }
}
