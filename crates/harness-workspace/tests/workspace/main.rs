//! The crate's public interface, against real folders and real processes.

#![allow(clippy::unwrap_used, clippy::disallowed_methods, reason = "tests set up their own files")]

mod changes;
mod diffs;
mod digests;
mod edits;
mod listing;
mod pages;
mod patches;
mod paths;
mod placeholders;
mod processes;
mod project;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod sandbox;
mod search;
mod secrets;
#[cfg(unix)]
mod shell;
mod undo;
