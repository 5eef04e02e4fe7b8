//! Messages, model providers and the offline planner.
//!
//! [`Client::complete`] is the way in. It adapts the history to the endpoint, sends it in one of three APIs, and
//! builds a [`Reply`] from the answer. This crate knows nothing of the workspace or of the agent loop.

mod api;
mod arguments;
mod client;
mod discovery;
mod draft;
mod endpoint;
mod error;
mod event_parser;
mod events;
mod failure;
mod history;
mod http;
mod image;
mod key;
mod message;
mod planner;
mod proxy;
mod quirks;
mod request;
mod schema;
mod stream;
mod surrogates;
mod text;
mod think;
mod vendors;

pub use api::Api;
pub use client::Client;
pub use endpoint::Endpoint;
pub use error::ModelError;
pub use event_parser::{EventFault, server_events};
pub use image::ImageError;
pub use key::ApiKey;
pub use message::*;
pub use proxy::Proxy;
pub use request::{Progress, Request};
pub use text::Text;
