//! Confined files, exact text edits, search, checkpoints and processes.
//!
//! This crate knows nothing of models or of the agent, and decides no permissions. It holds the one way to write a
//! workspace file ([`PlannedChange`]) and the one way to start a process ([`process::Launch`]). Everything blocks,
//! except [`process::Process::run`].

mod change;
pub mod checkpoint;
pub mod diff;
mod error;
mod find;
pub mod git;
mod home_folder;
mod ignore_files;
mod lock;
mod outside;
mod path;
pub mod private;
pub mod process;
mod protected;
mod read;
pub mod sandbox;
mod secret;
pub mod shell;
pub mod text;
mod workspace;
mod write;

pub use change::PlannedChange;
pub use error::Error;
pub use find::{Found, ListQuery, Listing, NearMatches, PathIndex, SearchQuery, Withhold, glob_of_file_type};
pub use ignore_files::guarded_walk;
pub use lock::lock;
pub use path::{WorkspacePath, path_text};
pub use protected::is_protected_folder;
pub use secret::{Masker, Secrets, is_secret, masks_in};
pub use text::{PageRequest, Replaced, TextFile};
pub use workspace::Workspace;
