//! `kind: Harness` agents: YAML files that narrow and tune a task, and can never widen what it may do.

mod profile;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{AgentInfo, AgentOverview, Agents, Fix, ToolCategory};
use harness_workspace::Workspace;
use tokio_util::sync::CancellationToken;

pub(crate) use self::profile::Profile;
use super::skills;
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::jsonc;
use crate::log::Size;
use crate::task::Task;
use crate::tools::Tool;

const FOLDER: &str = ".harness/agents";

/// Every agent file, the wrong ones too.
fn discover(workspace: &Workspace) -> Vec<(AgentInfo, Profile)> {
    let entries =
        workspace.roots().iter().filter_map(|root| std::fs::read_dir(root.join(FOLDER)).ok()).flatten().flatten();
    let mut paths: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "yaml" || it == "yml"))
        .collect();
    paths.sort();
    let mut found: Vec<(AgentInfo, Profile)> = Vec::new();
    for path in paths {
        let text = read_inside(&path, workspace);
        let mut profile = text.clone().and_then(|text| Profile::parse(&path, &text, workspace));
        let file = profile.as_ref().ok().and_then(|profile| profile.0.clone()).unwrap_or_default();
        // A wrong file keeps its name where that can be read, so that choosing it gives its error.
        let typed = text.ok().and_then(|text| {
            Some(text.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']).to_owned())
        });
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = [Some(file.name), typed].into_iter().flatten().find(|name| !name.is_empty()).unwrap_or(stem);
        if let Some((other, _)) = found.iter().find(|(other, _)| other.name == name) {
            profile =
                Err(Error::in_file(&path, None, format!("{} already has the name `{name}`.", other.absolute_path)));
        }
        let info = AgentInfo {
            display_name: file.display_name.unwrap_or_else(|| name.clone()),
            description: file.description.unwrap_or_default(),
            model: file.model.and_then(|model| model.id),
            absolute_path: path.to_string_lossy().into_owned(),
            problem: profile.as_ref().err().map(|error| error.0.clone()),
            name,
        };
        found.push((info, profile.unwrap_or_default()));
    }
    found
}

/// An error would quote the file, so a link to a secret or to the outside is not followed.
fn read_inside(path: &Path, workspace: &Workspace) -> Result<String> {
    skills::ensure_project_file(path, workspace)?;
    Ok(jsonc::read_text(path)?.unwrap_or_default())
}

fn find(workspace: &Workspace, name: &str) -> Result<Profile> {
    let found = discover(workspace);
    let names: Vec<_> = found.iter().map(|(info, _)| info.name.as_str()).collect();
    let others = if names.is_empty() { "It has none.".to_owned() } else { format!("It has: {}.", names.join(", ")) };
    let missing = || Error::new(format!("There is no agent `{name}` in {FOLDER}. {others}")).with_fix(Fix::ChooseAgent);
    let (info, profile) = found.iter().find(|(info, _)| info.name == name).ok_or_else(missing)?;
    info.problem.clone().map_or_else(|| Ok(profile.clone()), |problem| Err(Error(problem)))
}

impl Agent {
    pub fn agents(&self) -> Result<Agents> {
        let workspace = self.config().check()?.clone();
        let folder = workspace.roots()[0].join(FOLDER).to_string_lossy().into_owned();
        Ok(Agents {
            agents: discover(&workspace).into_iter().map(|(info, _)| info).collect(),
            active: self.active_agent()?,
            folder,
        })
    }

    pub fn choose_agent(&self, name: Option<String>) -> Result<Agents> {
        name.as_deref().map(|name| find(self.config().check()?, name)).transpose()?;
        self.store()?.choices.update(|choices| choices.agent = name)?;
        self.agents()
    }

    /// What a new conversation would get if `text` were the active agent's file.
    pub async fn inspect_agent(self: &Arc<Self>, path: PathBuf, text: &str) -> Result<AgentOverview> {
        let profile = Profile::parse(&path, text, self.config().check()?)?;
        let blank = Arc::new(Conversation::unsaved(self.store()?, Arc::new(drop)));
        let task = Task::set_up_as(profile, self.clone(), blank, CancellationToken::new()).await?;
        task.connection.discover();
        task.connection.discovered().await;
        task.offer_connected_mcp_tools().await;
        let (settings, budget) = (task.settings(), task.budget());
        let tools: Vec<_> = task.offer().tools.iter().map(|spec| spec.name.clone()).collect();
        let offered = || tools.iter().filter_map(|name| Tool::named(name));
        let is_choosable = |name: &&String| Tool::named(name).is_some_and(|tool| !tool.groups.is_empty());
        Ok(AgentOverview {
            model: settings.model.clone(),
            effort: settings.reasoning_effort,
            choosable_tools: tools.iter().filter(is_choosable).cloned().collect(),
            writes_files: offered().any(|tool| tool.category == ToolCategory::Edit),
            runs_commands: offered().any(|tool| tool.category == ToolCategory::Execute),
            memory: task.offers("memory"),
            todos: task.offers("update_todos"),
            tools,
            skills: task.skills.iter().map(|skill| skill.name.clone()).collect(),
            web_search: settings.web_search,
            mode: task.starting_mode()?.0,
            plan_approval: task.plan_approval()?,
            max_rounds: task.profile.max_rounds(),
            budget: budget.meter(Size::default()),
            summarize_at: settings.compaction_enabled.then(|| budget.share(settings.compaction_threshold.0)),
        })
    }

    /// The editor's choice does not reach the terminal, where a script names its own.
    fn active_agent(&self) -> Result<Option<String>> {
        let chosen = if self.front_end.editor.is_some() { self.store()?.choices.read()?.agent } else { None };
        Ok(self.config().agent.clone().or(chosen))
    }

    pub(crate) fn active_profile(&self) -> Result<Profile> {
        self.active_agent()?.map_or_else(|| Ok(Profile::default()), |name| find(self.config().check()?, &name))
    }
}
