//! Decides whether a prepared call runs, asks or is refused.

use std::path::Path;
use std::sync::Arc;

use harness_protocol::{CommandPolicy, EditPolicy, Mode};
use harness_workspace::{WorkspacePath, is_secret};

use crate::config::Config;
use crate::tools::Effect;

pub(crate) enum Verdict {
    Run,
    Ask { reason: Option<String> },
    Refuse { reason: String },
}

pub(crate) struct Permissions {
    mode: Mode,
    edits: EditPolicy,
    commands: CommandPolicy,
}

impl Permissions {
    pub fn new(config: &Config) -> Self {
        let (edits, commands) = (config.settings.edit_policy, config.settings.command_policy);
        Self { mode: config.mode.unwrap_or(Mode::Ask), edits, commands }
    }

    pub fn decide(&self, effect: &Effect) -> Verdict {
        let refuse = |reason: &str| Verdict::Refuse { reason: reason.to_owned() };
        let (path, unasked) = match effect {
            Effect::None => return Verdict::Run,
            Effect::Command { .. } if self.commands == CommandPolicy::DenyAll => {
                return refuse("commands are turned off.");
            }
            Effect::Write(_) | Effect::Command { .. } if self.mode == Mode::Plan => {
                return refuse("plan mode is read-only.");
            }
            Effect::Read(path) => (Some(path), true),
            Effect::Write(change) => {
                let automatic = self.mode == Mode::AcceptEdits || self.edits == EditPolicy::Auto;
                (Some(change.path()), automatic && change.after().is_some())
            }
            Effect::Command { .. } => (None, self.commands == CommandPolicy::AutoAll),
        };
        let secret = path.is_some_and(|path| is_secret(path.absolute()) || is_secret(path.requested()));
        match self.mode {
            Mode::Bypass => Verdict::Run,
            _ if unasked && !secret => Verdict::Run,
            Mode::NoAsk => refuse("it needs approval, and this mode never asks."),
            _ => Verdict::Ask { reason: secret.then(|| "This file may hold secrets.".to_owned()) },
        }
    }

    /// The policy in force, for the model.
    pub fn describe(&self) -> String {
        format!("mode {}", self.mode.as_str())
    }

    /// The files that a search or a summary must leave out. `named` has been decided on by itself.
    pub fn withheld_except(&self, named: Option<&WorkspacePath>) -> Arc<dyn Fn(&Path) -> bool + Send + Sync> {
        let (named, guarded) = (named.map(|path| path.absolute().to_owned()), self.mode != Mode::Bypass);
        Arc::new(move |path| guarded && is_secret(path) && named.as_deref() != Some(path))
    }
}
