//! What the host and its front ends say to each other, and the settings they share.
//!
//! This crate does no I/O. The extension's TypeScript types, its manifest's settings and `docs/settings.md` are
//! generated from it, and a test fails when they drift.

mod agent_file;
mod approval;
mod context;
mod diff;
mod editor;
mod endpoint;
#[cfg(test)]
mod generate;
mod json_shape;
mod mcp;
pub mod rpc;
mod settings;
mod status;
mod transcript;
mod undo;
mod workflow;

pub use agent_file::*;
pub use approval::*;
pub use context::*;
pub use diff::*;
pub use editor::*;
pub use endpoint::*;
pub use json_shape::*;
pub use mcp::*;
pub use settings::*;
pub use status::*;
pub use transcript::*;
pub use undo::*;
pub use workflow::*;

/// Raised whenever a message changes in a way that the other side would misread.
pub const PROTOCOL_REVISION: u32 = 1;

/// The most images that one message may have.
pub const MAX_IMAGES: usize = 8;

/// The release that this host belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Gives each type the derives and the camel-case spelling that everything on the wire shares.
macro_rules! wire {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}
pub(crate) use wire;
