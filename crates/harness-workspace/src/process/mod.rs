//! The one way to start a process: [`Launch`] describes it, and [`Process`] sees it and its descendants to their end.

mod answer;
mod capture;
mod clean;
mod launch;
mod run;
mod server;
mod shell;
mod tree;
#[cfg(unix)]
mod watchdog;

pub(crate) use answer::answer_of;
pub use capture::SPOOL_LIMIT;
pub use launch::{KEY_VARIABLES, Launch};
pub use run::{Exit, Finished, Process};
pub use server::{Server, ServerGuard};
pub use shell::Shell;
