//! The terminal front end. Like the panel, it only draws events and relays answers.

mod answers;
mod api_key;
mod approval;
mod config;
mod decision;
mod endpoint;
mod exit;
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

pub use self::api_key::ensure_key_has_endpoint;
pub use self::config::load_config_in;
pub use self::exit::ExitReason;
use self::exit::UsageError;
pub use self::inspect::{context, doctor, trust};
pub use self::run::{compact, run};
pub use self::saved::{export, import, sessions};
pub use self::screen::visible;
use self::style::Style;
pub use self::style::hint;
pub use self::undo::{revert, rewind};

pub fn notice_of(error: &anyhow::Error) -> Notice {
    error
        .downcast_ref::<harness_agent::Error>()
        .map_or_else(|| Notice::error(format!("{error:#}")), |e| e.notice.clone())
}

/// Prints an error that ended a command.
pub fn report(error: &anyhow::Error) -> ExitReason {
    Style::for_stderr().print_notice(&notice_of(error));
    if error.is::<UsageError>() { ExitReason::Usage } else { ExitReason::Failed }
}
