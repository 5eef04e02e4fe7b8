//! The servers that the files and settings declare, and which of them come with the project. Nothing here starts one.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use harness_mcp::{ConfigFile, Definition};
use harness_protocol::{McpEntry, McpServer, McpSource, McpStatus, Notice, ProjectGrant};
use harness_workspace::Workspace;
use serde_json::{Value, json};

use super::Config;
use super::grant::{grant, scripts_named};
use crate::error::{Error, Result};
use crate::jsonc;

const WORKSPACE_SETTINGS: &str = ".vscode/settings.json";
const MAX_MISSPELLINGS_NAMED: usize = 10;

#[derive(Default)]
pub(crate) struct DeclaredServers {
    /// Later ones override earlier ones.
    layers: Vec<Layer>,
    /// The config files, there or not, and the project's scripts that any entry names.
    pub power_files: Vec<PathBuf>,
    /// The path, the text and the scripts that each grant's hash covers.
    pub granting: Vec<(PathBuf, String, Vec<PathBuf>)>,
    pub problems: Vec<Notice>,
}

struct Layer {
    source: McpSource,
    servers: Vec<Definition>,
    /// `None` for the user's own servers.
    grant: Option<ProjectGrant>,
}

impl DeclaredServers {
    pub fn read(config: &Config, workspace: &Workspace) -> Self {
        let (mut this, settings, first_root) = (Self::default(), &config.settings, &workspace.roots()[0]);
        for (path, root, is_projects) in config_files(config, workspace) {
            if settings.mcp_load_from_files
                && let Err(Error { notice: problem, .. }) = this.add_file(config, workspace, &path, root, is_projects)
            {
                let text = format!("No MCP server is loaded from {}", problem.text);
                this.problems.push(Notice { fixes: problem.fixes, ..Notice::warning(text) });
            }
            this.power_files.extend(dunce::canonicalize(&path).into_iter().chain([path]));
        }
        let layers = [
            (McpSource::UserSettings, &settings.mcp_servers),
            (McpSource::WorkspaceSettings, &config.workspace_mcp_servers),
            (McpSource::Session, &config.session_mcp_servers),
        ];
        for (source, entries) in layers {
            let servers = define(config, &source, first_root, entries.clone(), &[]);
            let is_projects = source == McpSource::WorkspaceSettings;
            let (path, text) = (first_root.join(WORKSPACE_SETTINGS), json!(entries).to_string());
            this.add(workspace, source, servers, is_projects.then_some((&path, &text)));
        }
        if !settings.mcp_enabled {
            this.problems.clear();
            this.layers.iter_mut().for_each(|layer| layer.grant = None);
        }
        this
    }

    fn add_file(
        &mut self,
        config: &Config,
        workspace: &Workspace,
        path: &Path,
        root: &Path,
        is_projects: bool,
    ) -> Result<()> {
        let Some(text) = jsonc::read_text(path)? else { return Ok(()) };
        let file: ConfigFile = jsonc::parse(path, &text)?.unwrap_or_default();
        let source = McpSource::File { path: workspace.display(path), absolute_path: path.to_string_lossy().into() };
        let mut servers = define(config, &source, root, file.servers(), &file.inputs);
        name_lines_of_mistakes(&mut servers, &text);
        if servers.is_empty() {
            ensure_nothing_is_overlooked(path, &text)?;
        }
        self.add(workspace, source, servers, is_projects.then_some((path, &text)));
        Ok(())
    }

    /// `project_file` is the path and the content that the user has to accept.
    fn add(
        &mut self,
        workspace: &Workspace,
        source: McpSource,
        mut servers: Vec<Definition>,
        project_file: Option<(&Path, &str)>,
    ) {
        let enabled: Vec<_> = servers.iter().filter(|server| !server.is_disabled()).collect();
        self.problems.extend(enabled.iter().flat_map(|server| misspellings(server)).take(MAX_MISSPELLINGS_NAMED));
        let scripts: Vec<_> = enabled.iter().flat_map(|server| scripts_of(server)).collect();
        let grant = project_file.filter(|_| !enabled.is_empty()).map(|(path, text)| {
            let lines = enabled.iter().map(|server| format!("Use the MCP server `{}`: {}", server.id, server.entry.0));
            self.granting.push((path.to_owned(), text.to_owned(), scripts.clone()));
            grant(workspace, path, text, &scripts, lines.collect())
        });
        let version = grant.as_ref().filter(|_| !scripts.is_empty()).map(|grant| grant.hash.clone());
        servers.iter_mut().for_each(|server| server.version = version.clone().unwrap_or_default());
        self.power_files.extend(scripts);
        self.layers.push(Layer { source, servers, grant });
    }

    pub fn grants(&self) -> Vec<ProjectGrant> {
        self.layers.iter().filter_map(|layer| layer.grant.clone()).collect()
    }

    /// The entry that counts for each id. Only those that are `Idle` may start. One that is not accepted hides no other.
    pub fn resolve(
        &self,
        is_enabled: bool,
        is_accepted: impl Fn(&ProjectGrant) -> bool,
    ) -> Vec<(McpServer, Definition)> {
        let mut by_id = BTreeMap::new();
        for Layer { source, servers, grant } in &self.layers {
            let waiting = grant.as_ref().filter(|grant| !is_accepted(grant));
            for definition in servers {
                let status = match waiting {
                    _ if !is_enabled || definition.is_disabled() => McpStatus::Disabled,
                    Some(_) if by_id.contains_key(&definition.id) => continue,
                    Some(grant) => McpStatus::Unaccepted { hash: grant.hash.clone() },
                    None => McpStatus::Idle,
                };
                let (id, entry) = (definition.id.clone(), definition.entry.0.clone());
                by_id.insert(id.clone(), (McpServer { id, source: source.clone(), entry, status }, definition.clone()));
            }
        }
        by_id.into_values().collect()
    }
}

/// A file without servers may be meant so, or may have them under a wrong key.
fn ensure_nothing_is_overlooked(path: &Path, text: &str) -> Result<()> {
    let keys = jsonc::lines_of_keys(text, None);
    let has_list = keys.contains_key("servers") || keys.contains_key("mcpServers");
    match keys.iter().find(|(key, _)| !has_list && !["inputs", "$schema"].contains(&key.as_str())) {
        Some((key, line)) => {
            Err(Error::in_file(path, Some(*line), format!("it has `{key}`, but neither `servers` nor `mcpServers`.")))
        }
        None => Ok(()),
    }
}

/// A sound entry gets no line, since moving it in its file would then restart its server.
fn name_lines_of_mistakes(servers: &mut [Definition], text: &str) {
    let lines = LazyCell::new(|| {
        BTreeMap::from_iter(
            ["mcpServers", "servers"].into_iter().flat_map(|list| jsonc::lines_of_keys(text, Some(list))),
        )
    });
    for server in servers.iter_mut().filter(|server| server.has_mistake()) {
        server.place.extend(lines.get(&server.id).map(|line| format!(":{line}")));
    }
}

fn misspellings(server: &Definition) -> impl Iterator<Item = Notice> {
    let Definition { id, place, .. } = server;
    server.misspelled_keys().map(move |(written, meant)| {
        Notice::warning(format!(
            "The MCP server `{id}` in {place} has `{written}`, which is ignored. Did you mean `{meant}`?"
        ))
    })
}

/// Each file with its workspace folder, and whether it is the project's. A relative path is, wherever it leads.
fn config_files<'a>(config: &Config, workspace: &'a Workspace) -> Vec<(PathBuf, &'a Path, bool)> {
    let (mut files, roots) = (Vec::new(), workspace.roots());
    for written in &config.settings.mcp_config_files {
        if !written.starts_with('~') && Path::new(written).is_relative() {
            // The first folder has the last word.
            files.extend(roots.iter().rev().map(|root| (root.join(written), root.as_path(), true)));
        } else if let Ok(path) = config.user_path(written) {
            let root = roots.iter().find(|root| path.starts_with(root) || Path::new(written).starts_with(root));
            files.push((path, root.unwrap_or(&roots[0]), root.is_some() || config.workspace_names_mcp_files));
        }
    }
    files
}

fn define(
    config: &Config,
    source: &McpSource,
    folder: &Path,
    entries: BTreeMap<String, McpEntry>,
    inputs: &[Value],
) -> Vec<Definition> {
    let inputs = Arc::<[Value]>::from(inputs);
    let place = match source {
        McpSource::File { path, .. } => path.as_str(),
        McpSource::UserSettings => "your `mcp.servers` setting",
        McpSource::WorkspaceSettings => "the workspace's `mcp.servers` setting",
        McpSource::Session => "this session's servers",
    };
    let definitions = entries.into_iter().map(|(id, entry)| Definition {
        id,
        entry,
        folder: folder.to_owned(),
        place: place.to_owned(),
        origin: json!(source).to_string(),
        inputs: inputs.clone(),
        version: String::new(),
        timeout: Duration::from_millis(config.settings.mcp_timeout_ms),
        proxy: config.proxy.clone(),
    });
    definitions.collect()
}

/// The project's files that the command, its arguments or its environment name, from the folder or from `cwd`.
fn scripts_of(server: &Definition) -> Vec<PathBuf> {
    let entry = &server.entry.0;
    let arguments = entry["args"].as_array().into_iter().flatten();
    let variables = entry["env"].as_object().into_iter().flat_map(|env| env.values());
    let words = [&entry["command"]].into_iter().chain(arguments).chain(variables).filter_map(Value::as_str);
    let cwd = entry["cwd"].as_str().unwrap_or(".");
    let named = words.flat_map(|word| {
        let line = format!("\"{word}\" \"{cwd}/{word}\"");
        let line = line.replace("${workspaceFolder}", ".").replace("${/}", "/").replace("${pathSeparator}", "/");
        scripts_named(&line, &server.folder)
    });
    Vec::from_iter(named.collect::<BTreeSet<_>>())
}
