//! The terminal front end. Like the panel, it only draws events and relays answers.

mod answers;
mod approval;
mod config;
mod decision;
mod endpoint;
mod follow_up;
mod inspect;
mod keyboard;
mod mcp;
mod piped;
mod printer;
mod run;
mod saved;
pub mod screen;
mod session;
mod style;
mod undo;

use harness_protocol::Notice;

pub use self::config::load_config_in;
pub use self::endpoint::ensure_key_has_endpoint;
pub use self::inspect::{context, doctor, trust};
pub use self::run::{compact, run};
pub use self::saved::{export, import, sessions};
pub use self::screen::visible;
use self::style::Style;
pub use self::style::hint;
pub use self::undo::{revert, rewind};

#[derive(Debug, Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    StoppedShort = 3,
    Cancelled = 130,
}

/// A mistake on the command line that the parser could not see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct UsageError(String);

pub fn notice_of(error: &anyhow::Error) -> Notice {
    error.downcast_ref::<harness_agent::Error>().map_or_else(|| Notice::error(format!("{error:#}")), |e| e.0.clone())
}

/// Prints an error that ended a command.
pub fn report(error: &anyhow::Error) -> Exit {
    Style::for_stderr().print_notice(&notice_of(error));
    if error.is::<UsageError>() { Exit::Usage } else { Exit::Failed }
}
