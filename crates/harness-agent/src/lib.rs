//! The agent: its loop, tools, permissions and conversation log.
//!
//! A front end makes one [`Agent`], hands it a [`Config`], and draws the events that it gets back. All state lives
//! here, and this crate knows nothing of stdio, JSON-RPC framing or terminals.

mod agent;
mod agent_files;
mod background;
mod choices;
mod compaction;
mod config;
mod connection;
mod context;
mod conversation;
mod diagnostics;
mod editor_saves;
mod error;
mod front_end;
mod front_matter;
mod home;
mod hooks;
mod inspect;
mod instructions;
mod jsonc;
mod mcp;
mod path_search;
mod permissions;
mod project;
mod prompt;
mod runtime;
mod saved;
mod skills;
mod task;
mod tools;
mod tracking;
mod undo;

pub use agent::Agent;
pub use config::Config;
pub use error::Error;
pub use front_end::{Client, FrontEnd};
pub use harness_mcp::User as McpUser;
pub use home::Home;
pub use prompt::{Attachment, Prompt};
