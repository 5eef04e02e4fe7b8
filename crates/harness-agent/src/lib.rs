//! The agent: its loop, tools, permissions and conversation log.
//!
//! A front end makes one [`Host`], hands it a [`Config`], holds a [`Session`] for each conversation, and draws the events
//! that it gets back. All state lives here, and this crate knows nothing of stdio, JSON-RPC framing or terminals.

mod background;
mod catalog;
mod changes;
mod checkout;
mod config;
mod connection;
mod conversation;
mod editor;
mod effect;
mod error;
mod home;
mod host;
mod jsonc;
mod live_command;
mod log;
mod permissions;
mod project;
mod prompt;
mod runtime;
mod session;
mod task;
mod tools;

pub use config::Config;
pub use editor::{Client, FrontEnd};
pub use error::{Error, FailureKind};
pub use harness_mcp::User as McpUser;
pub use home::Home;
pub use host::Host;
pub use prompt::{Prompt, PromptImage};
pub use session::Session;
