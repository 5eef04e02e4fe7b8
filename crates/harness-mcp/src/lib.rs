//! The MCP client, on the official SDK, none of whose types leave this crate.
//!
//! A [`Pool`] keeps a server running for each [`Definition`] that it is given, and offers their [`ServerTool`]s. This crate
//! decides nothing about trust: it starts what it is handed, and calls what it is asked to.

mod asker;
mod connection;
mod definition;
mod elicitation;
mod error;
mod names;
mod oauth;
mod placeholders;
mod pool;
mod redirect;
mod result;
mod schema;
mod server;
mod sse;
mod stdio;
mod transport;

pub use asker::User;
pub use definition::{ConfigFile, Definition};
pub use error::Error;
pub use pool::{Pool, ServerTool};
pub use result::McpResult;
