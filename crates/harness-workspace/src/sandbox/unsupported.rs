//! Systems that offer no sandbox.

use std::{ffi::OsStr, io, path::Path};

use tokio::process::Command;

use super::{SandboxPolicy, Unavailable};

const REASON: &str = match cfg!(windows) {
    true => "Windows offers no sandbox for commands. Open the folder in WSL or a dev container to get one.",
    false => "This system offers no sandbox for commands.",
};

#[derive(Debug)]
pub(super) enum Confinement {}

impl Confinement {
    pub fn available() -> Result<&'static str, Unavailable> {
        Err(Unavailable::System(REASON))
    }

    pub fn new(_: &SandboxPolicy) -> Result<Self, Unavailable> {
        Err(Unavailable::System(REASON))
    }

    pub fn leaves_alone(&self, _: &Path) -> bool {
        match *self {}
    }

    pub fn search_path(&self) -> Option<&OsStr> {
        match *self {}
    }

    pub fn command(&self, _: &Path, _: &Path) -> io::Result<Command> {
        match *self {}
    }
}
