//! `kind: Harness` agents: YAML files that narrow and tune a task, and can never widen what it may do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{
    AgentFile, AgentInfo, AgentOverview, Agents, Fix, InitialMode, MAX_ROUNDS, PlanApproval, Settings, ToolCategory,
};
use harness_workspace::Workspace;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::conversation::Conversation;
use crate::conversation::history::Size;
use crate::error::{Error, Result};
use crate::task::Task;
use crate::tools::{AllowedTools, Tool};
use crate::{front_matter, jsonc, skills};

const FOLDER: &str = ".harness/agents";

/// An agent file that has been checked. The default is no agent, which changes nothing.
#[derive(Default, Clone)]
pub(crate) struct Profile(Option<AgentFile>);

impl Profile {
    fn parse(path: &Path, text: &str, workspace: &Workspace) -> Result<Self> {
        let file: AgentFile = front_matter::parse_yaml(text).map_err(|error| {
            let cause = error.without_snippet().to_string();
            Error::in_file(path, error.location().map(|place| place.line() as usize), cause)
        })?;
        let wrong = |word: &str, cause: String| {
            Error::in_file(path, text.lines().position(|line| line.contains(word)).map(|index| index + 1), cause)
        };
        for entry in file.tools.iter().flatten() {
            match entry.strip_prefix("skill:") {
                Some(name) if skills::discover(workspace).0.iter().any(|skill| skill.name == name) => {}
                Some(name) => return Err(wrong(entry, format!("there is no skill `{name}`."))),
                None => AllowedTools::check_entry(entry.trim_start_matches("function:"))
                    .map_err(|cause| wrong(entry, cause))?,
            }
        }
        let compaction = file.compaction.clone().unwrap_or_default();
        let (window, output) = (compaction.max_context_window_tokens, compaction.max_output_tokens);
        let rounds = file.rounds.as_ref().and_then(|rounds| rounds.max_iterations);
        let flaws = [
            (file.name.trim().is_empty(), "name", "must not be empty"),
            (rounds.is_some_and(|rounds| !(1..=MAX_ROUNDS).contains(&rounds)), "maxIterations", "must be from 1 to 10"),
            (window.is_some_and(|window| window < 4096), "maxContextWindowTokens", "must be at least 4096"),
            (
                output.is_some_and(|output| output < 256 || output > window.unwrap_or(u64::MAX) / 2),
                "maxOutputTokens",
                "must be from 256 to half the window",
            ),
        ];
        match flaws.iter().find(|(found, ..)| *found) {
            Some((_, key, rule)) => Err(wrong(key, format!("`{key}` {rule}."))),
            None => Ok(Self(Some(file))),
        }
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub fn apply_to(&self, settings: &mut Settings) {
        let Some(file) = &self.0 else { return };
        let (model, compaction) = (file.model.clone().unwrap_or_default(), file.compaction.clone().unwrap_or_default());
        settings.model = model.id.unwrap_or_else(|| settings.model.clone());
        settings.reasoning_effort = model.options.and_then(|options| options.effort).or(settings.reasoning_effort);
        // A search sends the model's words to a further service, so a file can only switch it off.
        settings.web_search &= file.web_search != Some(false);
        settings.compaction_enabled = compaction.disabled.map_or(settings.compaction_enabled, |disabled| !disabled);
        settings.max_output_tokens = compaction.max_output_tokens.or(settings.max_output_tokens);
    }

    pub fn window_cap(&self) -> u64 {
        self.0.as_ref().and_then(|file| file.compaction.as_ref()?.max_context_window_tokens).unwrap_or(u64::MAX)
    }

    pub fn narrow(&self, allowed: &mut AllowedTools) {
        let Some(file) = &self.0 else { return };
        let tools = file.tools.iter().flatten().filter(|entry| !entry.starts_with("skill:"));
        let tools: Vec<_> = tools.map(|entry| entry.trim_start_matches("function:").to_owned()).collect();
        if !tools.is_empty() || file.tools.as_ref().is_some_and(Vec::is_empty) {
            allowed.narrow(&tools);
        }
        let switches = [(file.file_write, "edit"), (file.memory, "memory"), (file.todos, "update_todos")];
        switches.into_iter().filter(|(switch, _)| *switch == Some(false)).for_each(|(_, entry)| allowed.exclude(entry));
    }

    pub fn has_skill(&self, name: &str) -> bool {
        let entries = self.0.iter().flat_map(|file| file.tools.iter().flatten());
        let named: Vec<_> = entries.filter_map(|entry| entry.strip_prefix("skill:")).collect();
        named.is_empty() || named.contains(&name)
    }

    pub fn is_read_only(&self) -> bool {
        self.0.as_ref().is_some_and(|file| file.file_write == Some(false))
    }

    pub fn plans_first(&self) -> bool {
        self.0.as_ref().and_then(|file| file.mode.as_ref()?.initial) == Some(InitialMode::Plan)
    }

    pub fn plan_approval(&self) -> Option<PlanApproval> {
        self.0.as_ref()?.mode.as_ref()?.plan_approval
    }

    pub fn max_rounds(&self) -> u32 {
        self.0.as_ref().and_then(|file| file.rounds.as_ref()?.max_iterations).unwrap_or(MAX_ROUNDS)
    }

    /// Its part of the system message.
    pub fn render(&self) -> String {
        let text = self.0.as_ref().and_then(|file| Some((&file.name, file.instructions.as_ref()?.agent.as_ref()?)));
        text.map(|(name, text)| format!("# Instructions for the agent {name}\n{}\n", text.trim())).unwrap_or_default()
    }
}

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
