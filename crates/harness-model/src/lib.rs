//! Messages, model providers and the offline planner.
//!
//! [`ModelClient::complete`] is the way in. It adapts the history to the endpoint, sends it in one of three APIs, and
//! builds a [`Reply`] from the answer. This crate knows nothing of the workspace or of the agent loop.
//!
//! Modules depend downwards: `client`, then `api` and `planner`, then `endpoint` and `draft`, then `transport`.

mod api;
mod client;
mod draft;
mod endpoint;
mod error;
mod image;
mod message;
mod pattern;
mod planner;
mod request;
mod transport;

pub use client::ModelClient;
pub use endpoint::Endpoint;
pub use endpoint::key::ApiKey;
pub use error::ModelError;
pub use image::ImageError;
pub use message::*;
pub use request::{ModelRequest, Progress};
pub use transport::download::{Download, DownloadError};
pub use transport::events::{EventFault, server_events};
pub use transport::proxy::Proxy;
