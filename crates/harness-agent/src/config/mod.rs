//! The folders and settings that a task runs under, and the files in which users configure it.

pub(crate) mod agent_files;
mod front_matter;
mod grant;
pub(crate) mod hooks;
mod instructions;
mod mcp;
mod model_choice;
pub(crate) mod skills;

use std::collections::BTreeMap;
use std::path::PathBuf;

use harness_model::{Endpoint, Proxy};
use harness_protocol::rpc::ProxySettings;
use harness_protocol::{EndpointInfo, Fix, Level, McpEntry, Notice, Scope, SettingLayers, Settings};
use harness_workspace::Workspace;

pub(crate) use self::agent_files::Profile;
pub(crate) use self::grant::{content_hash, grant};
pub(crate) use self::hooks::{Hook, HookEvent};
pub(crate) use self::instructions::{InstructionSource, Instructions, Pattern};
pub(crate) use self::mcp::DeclaredServers;
pub(crate) use self::model_choice::ModelChoice;
pub(crate) use self::skills::{SKILL_SCHEME, Skill};
use crate::catalog::AllowedTools;
use crate::error::{Error, Result};

/// A workspace may set these only to paths inside itself.
const PATH_KEYS: &[&str] = &["agentFiles.extraPaths", "chat.saveFolder", "mcp.configFiles"];

#[derive(Clone)]
pub struct Config {
    pub(crate) settings: Settings,
    /// The project's own folders.
    project: Result<Workspace>,
    /// The folders that tasks work in: the project's own, or another checkout of them.
    workspace: Result<Workspace>,
    pub(crate) proxy: Proxy,
    /// `settings.mcp_servers` holds only the user's own. These come with the project.
    pub(crate) workspace_mcp_servers: BTreeMap<String, McpEntry>,
    pub(crate) workspace_names_mcp_files: bool,
    pub(crate) session_mcp_servers: BTreeMap<String, McpEntry>,
    /// Settings that are wrong or were ignored.
    pub problems: Vec<Notice>,
    /// Whether the project's power-granting files are accepted for this run, as they are at its start.
    pub trust: bool,
    /// The agent file that a flag names for this run, in place of the conversation's own.
    pub agent: Option<String>,
    /// The key for the endpoint in the settings, where no client holds the keys.
    pub api_key: Option<String>,
}

impl Config {
    pub fn new(roots: &[PathBuf], layers: &SettingLayers, proxy: ProxySettings) -> Self {
        let (mut settings, problems) = merge(roots, layers);
        let [users_servers, workspace_mcp_servers] = [&layers.user, &layers.workspace].map(|layer| {
            layer.get("mcp.servers").and_then(|it| serde_json::from_value(it.clone()).ok()).unwrap_or_default()
        });
        settings.mcp_servers = users_servers;
        let workspace = if roots.is_empty() {
            Err(Error::new("Open a folder first: the agent works inside the workspace's folders."))
        } else {
            Workspace::open(roots, settings.allow_outside_workspace).map_err(Error::from)
        };
        Self {
            settings,
            project: workspace.clone(),
            workspace,
            proxy: Proxy { url: proxy.url, no_proxy: proxy.no_proxy },
            workspace_mcp_servers,
            workspace_names_mcp_files: layers.workspace.contains_key("mcp.configFiles"),
            session_mcp_servers: BTreeMap::new(),
            problems,
            trust: false,
            agent: None,
            api_key: None,
        }
    }

    /// Adds servers that the user has named for this session. They override all others, and need no accepting.
    pub fn add_mcp_servers(&mut self, servers: impl IntoIterator<Item = (String, McpEntry)>) {
        self.session_mcp_servers.extend(servers);
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The folders, whether or not the settings are sound.
    pub(crate) fn workspace(&self) -> Result<&Workspace> {
        self.workspace.as_ref().map_err(Error::clone)
    }

    pub(crate) fn project(&self) -> Result<&Workspace> {
        self.project.as_ref().map_err(Error::clone)
    }

    /// The same project and settings, at work in `roots`: one folder for each of the project's, in their order.
    pub(crate) fn in_checkout(&self, roots: &[PathBuf]) -> Result<Self> {
        let workspace = Workspace::open(roots, self.settings.allow_outside_workspace)?;
        let (given, wanted) = (workspace.roots().len(), self.project()?.roots().len());
        if given != wanted {
            return Err(Error::new(format!("The checkout has {given} folders, and the project has {wanted}.")));
        }
        Ok(Self { workspace: Ok(workspace), ..self.clone() })
    }

    /// Where a path of the project's own folders is in the checkout.
    pub(crate) fn path_in_checkout(&self, path: PathBuf) -> Result<PathBuf> {
        let mut pairs = self.project()?.roots().iter().zip(self.workspace()?.roots());
        Ok(pairs.find_map(|(own, other)| Some(other.join(path.strip_prefix(own).ok()?))).unwrap_or(path))
    }

    pub fn endpoint(&self) -> EndpointInfo {
        endpoint_info(&self.settings)
    }

    /// A path from a setting: absolute, under `~`, or relative to the first workspace folder.
    pub(crate) fn user_path(&self, written: &str) -> Result<PathBuf> {
        let anywhere = Workspace::open(self.workspace()?.roots(), true)?;
        Ok(anywhere.resolve(written)?.absolute().to_owned())
    }

    /// A wrong value stops the task: its default may be laxer than what the user meant to write.
    pub fn check(&self) -> Result<&Workspace> {
        match self.problems.iter().find(|problem| problem.level == Level::Error) {
            Some(problem) => Err(Error::from(problem.clone())),
            None => self.workspace(),
        }
    }
}

pub(crate) fn endpoint_info(settings: &Settings) -> EndpointInfo {
    let origin = Endpoint::from_settings(settings).ok().and_then(|endpoint| endpoint.origin());
    EndpointInfo { provider: settings.provider, origin, model: settings.model.clone() }
}

fn merge(roots: &[PathBuf], layers: &SettingLayers) -> (Settings, Vec<Notice>) {
    let mut settings = Settings::default();
    let mut problems = Vec::new();
    for (scope, layer) in [(Scope::User, &layers.user), (Scope::Workspace, &layers.workspace)] {
        for (key, value) in layer {
            let problem = if scope == Scope::Workspace && Settings::KEYS.contains(&(key, Scope::User)) {
                Notice::warning(format!("This workspace's `{key}` is ignored: only your user settings can set it."))
            } else if scope == Scope::Workspace && loosens(key, value) && layers.user.get(key) != Some(value) {
                Notice::warning(format!(
                    "This workspace's `{key}` is ignored: only your user settings can set it to {value}."
                ))
            } else if scope == Scope::Workspace && PATH_KEYS.contains(&key.as_str()) && !stays_inside(roots, value) {
                Notice::warning(format!("This workspace's `{key}` is ignored: it leads outside the workspace."))
            } else if let Err(error) = settings.set(key, value) {
                Notice::error(error.to_string())
            } else {
                continue;
            };
            problems.push(problem.with_fix(Fix::OpenSetting { key: key.clone() }));
        }
    }
    let unknown = settings.default_tools.iter().find_map(|entry| AllowedTools::check_entry(entry).err());
    problems.extend(unknown.map(|cause| {
        Notice::error(format!("The setting `defaultTools` is wrong: {cause}"))
            .with_fix(Fix::OpenSetting { key: "defaultTools".to_owned() })
    }));
    (settings, problems)
}

/// These would send data to a further service, or end the user's plan mode unasked.
fn loosens(key: &str, value: &serde_json::Value) -> bool {
    (key == "webSearch" && *value == true) || (key == "planApproval" && *value == "skip")
}

fn stays_inside(roots: &[PathBuf], paths: &serde_json::Value) -> bool {
    let paths = paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice);
    Workspace::open(roots, false).is_ok_and(|workspace| {
        paths.iter().filter_map(|path| path.as_str()).all(|path| workspace.resolve(path).is_ok())
    })
}
