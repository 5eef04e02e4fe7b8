//! The folders and settings that a task runs under.

use std::path::PathBuf;

use harness_model::Endpoint;
use harness_protocol::{EndpointInfo, Fix, Level, Mode, Notice, Scope, SettingLayers, Settings};
use harness_workspace::Workspace;

use crate::error::{Error, Result};

pub struct Config {
    pub(crate) settings: Settings,
    pub(crate) workspace: Result<Workspace>,
    /// Settings that are wrong or were ignored.
    pub problems: Vec<Notice>,
    /// The mode that the user chose for this run.
    pub mode: Option<Mode>,
}

impl Config {
    pub fn new(roots: &[PathBuf], layers: &SettingLayers) -> Self {
        let (settings, problems) = merge(layers);
        let workspace = if roots.is_empty() {
            Err(Error::new("Open a folder first: the agent works inside the workspace's folders."))
        } else {
            Workspace::open(roots, settings.allow_outside_workspace).map_err(Error::from)
        };
        Self { settings, workspace, problems, mode: None }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn endpoint(&self) -> EndpointInfo {
        let origin = Endpoint::from_settings(&self.settings).ok().and_then(|endpoint| endpoint.origin());
        EndpointInfo { provider: self.settings.provider, origin, model: self.settings.model.clone() }
    }

    /// A wrong value stops the task: its default may be laxer than what the user meant to write.
    pub fn check(&self) -> Result<&Workspace> {
        match self.problems.iter().find(|problem| problem.level == Level::Error) {
            Some(problem) => Err(Error(problem.clone())),
            None => self.workspace.as_ref().map_err(Error::clone),
        }
    }
}

fn merge(layers: &SettingLayers) -> (Settings, Vec<Notice>) {
    let mut settings = Settings::default();
    let mut problems = Vec::new();
    for (scope, layer) in [(Scope::User, &layers.user), (Scope::Workspace, &layers.workspace)] {
        for (key, value) in layer {
            let problem = if scope == Scope::Workspace && Settings::KEYS.contains(&(key, Scope::User)) {
                Notice::warning(format!("This workspace's `{key}` is ignored: only your user settings can set it."))
            } else if let Err(error) = settings.set(key, value) {
                Notice::error(error.to_string())
            } else {
                continue;
            };
            problems.push(problem.with_fix(Fix::OpenSetting { key: key.clone() }));
        }
    }
    (settings, problems)
}
