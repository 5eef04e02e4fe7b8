//! Whether commands are confined. No mode changes that.

use std::path::PathBuf;

use harness_protocol::{Fix, SandboxMode, SandboxState, Settings};
use harness_workspace::sandbox::{Sandbox, SandboxPolicy};

use crate::config::Config;
use crate::error::{Error, Result};

pub(crate) fn state(settings: &Settings) -> SandboxState {
    let network = if settings.sandbox_network { "" } else { ", without network" };
    match (settings.sandbox_mode, Sandbox::available()) {
        (SandboxMode::Off, _) => SandboxState { on: false, detail: "off, because `sandbox.mode` is `off`".to_owned() },
        (_, Ok(mechanism)) => SandboxState { on: true, detail: format!("on ({mechanism}){network}") },
        (_, Err(cause)) => SandboxState { on: false, detail: format!("off, because this system offers none: {cause}") },
    }
}

/// `None` means unconfined. A sandbox that was demanded, or shown as on, is never silently left out.
pub(crate) fn build(config: &Config, host_state: &[PathBuf]) -> Result<Option<Sandbox>> {
    let settings = &config.settings;
    let demanded = settings.sandbox_mode == SandboxMode::Required || !settings.sandbox_network;
    if settings.sandbox_mode == SandboxMode::Off || (!demanded && Sandbox::available().is_err()) {
        return Ok(None);
    }
    let policy = SandboxPolicy {
        roots: config.check()?.roots().to_vec(),
        writable: settings.sandbox_writable_paths.iter().map(|path| config.user_path(path)).collect::<Result<_>>()?,
        hidden: host_state.to_vec(),
        network: settings.sandbox_network,
        home: std::env::home_dir(),
    };
    Sandbox::new(policy).map(Some).map_err(|cause| {
        Error::new(format!("Not run: the settings call for a sandbox, and it cannot be set up: {cause}"))
            .with_fix(Fix::setting("sandbox.mode"))
    })
}
