//! The one way to start a process: [`Launch`] describes it, and [`Process`] runs it and ends its descendants.

mod answer;
mod capture;
mod clean;
mod digest;
mod launch;
mod off_path;
mod run;
mod server;
mod shell;
mod tree;
#[cfg(unix)]
mod watchdog;

pub(crate) use answer::answer_of;
pub use capture::SPOOL_LIMIT;
pub use digest::{FOLD_ABOVE_BYTES, digest};
pub use launch::{KEY_VARIABLES, Launch};
pub use off_path::folder_off_path;
pub use run::{Exit, Finished, Process};
pub use server::{ServerGuard, ServerProcess};
pub use shell::Shell;
