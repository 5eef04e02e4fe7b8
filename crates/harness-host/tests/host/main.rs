//! The real `harness-host` binary, used as a person or an editor uses it, against scripted models on loopback.
#![expect(clippy::disallowed_methods, reason = "tests start the binary and lay out their own scratch files")]
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod kit;

mod acp;
mod approvals;
mod compaction;
#[cfg(windows)]
mod console;
mod context;
mod context_windows;
mod endurance;
#[cfg(unix)]
mod escapes;
#[cfg(unix)]
mod hangup;
mod images;
mod instruction_tools;
mod instructions;
mod keys;
mod layering;
mod limits;
mod llama;
mod main_job;
mod mcp;
mod media;
mod mentions;
mod oversized;
#[cfg(unix)]
mod piped;
#[cfg(windows)]
mod powershell;
mod safety;
mod saved;
mod saved_log;
mod serve;
mod sessions;
mod summaries;
mod terminal;
mod typed_files;
mod undo;
mod web;
mod workflow;
