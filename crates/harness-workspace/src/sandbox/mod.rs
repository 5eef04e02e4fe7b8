//! Confines commands with the operating system's own means. `docs/sandbox.md` says what holds where.

mod blocked;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod git_guard;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", all(target_os = "linux", test)))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "only the profile can be tested here"))]
mod macos;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod places;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod sockets;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod unsupported;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

#[cfg(target_os = "linux")]
use linux::Confinement;
#[cfg(target_os = "macos")]
use macos::Confinement;
use tokio::process::Command;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
use unsupported::Confinement;

use crate::process::Finished;

/// What commands may do. Every path is absolute.
#[derive(Debug, Clone)]
pub struct SandboxPolicy {
    pub roots: Vec<PathBuf>,
    /// More places to write to. One that does not exist is left out.
    pub writable: Vec<PathBuf>,
    /// The host's own state, which is neither readable nor writable wherever it lies. One that does not exist is
    /// created as a private folder, so that no command can supply it.
    pub hidden: Vec<PathBuf>,
    pub network: bool,
    /// Where credentials and package caches are.
    pub home: Option<PathBuf>,
}

/// Why commands cannot be confined.
#[derive(Debug, thiserror::Error)]
pub enum Unavailable {
    #[error("{0}")]
    System(&'static str),
    #[error("The workspace folder {} lies in {}, which the sandbox must hide. Open a folder outside it.", root.display(), hidden.display())]
    HiddenRoot { root: PathBuf, hidden: PathBuf },
    #[error("The sandbox could not use {}: {source}", path.display())]
    Path { path: PathBuf, source: io::Error },
    #[error("The sandbox could not be set up: {0}")]
    Setup(Box<dyn std::error::Error + Send + Sync>),
}

/// A policy, prepared for any number of commands. It goes by the files and folders that exist when it is made.
#[derive(Debug, Clone)]
pub struct Sandbox {
    confinement: Arc<Confinement>,
    network: bool,
}

impl Sandbox {
    /// The name of this system's mechanism. This starts no process.
    pub fn available() -> Result<&'static str, Unavailable> {
        Confinement::available()
    }

    /// Fails rather than enforce less than the policy asks.
    pub fn new(policy: SandboxPolicy) -> Result<Self, Unavailable> {
        Self::available()?;
        Ok(Self { confinement: Arc::new(Confinement::new(&policy)?), network: policy.network })
    }

    /// Whether a command's output looks as if the sandbox kept it from doing its work.
    pub fn seems_to_have_blocked(&self, finished: &Finished) -> bool {
        blocked::seems_blocked(finished, self.network, |path| self.confinement.leaves_alone(path))
            || (self.confinement.search_path().is_some() && blocked::git_was_blocked(finished))
    }

    /// A command that runs `program` inside. The caller adds the arguments.
    pub(crate) fn command(&self, program: &Path, cwd: &Path) -> io::Result<Command> {
        let mut command = self.confinement.command(program, cwd)?;
        command.envs(self.confinement.search_path().map(|path| ("PATH", path)));
        Ok(command)
    }
}
