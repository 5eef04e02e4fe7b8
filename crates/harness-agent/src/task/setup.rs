//! Gathers what a task works with. Setting up records nothing, so a preview can use it too.

use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

use harness_protocol::rpc::GetEditorState;
use harness_protocol::{EditorState, Notice, SandboxMode, Settings};
use harness_workspace::sandbox::Sandbox;
use harness_workspace::{Secrets, Workspace};
use tokio_util::sync::CancellationToken;

use super::agent_loop::Handover;
use super::context;
use super::masking::secrets_of;
use super::prefix::Offer;
use crate::catalog::AllowedTools;
use crate::checkout::sandbox;
use crate::config::{Config, Instructions, Profile, Skill, skills};
use crate::connection::Connection;
use crate::conversation::Conversation;
use crate::editor::FrontEnd;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::log::Record;
use crate::permissions::Permissions;
use crate::runtime::lock;
use crate::tools::{BUILT_IN, Toolset};

pub(crate) struct Task {
    agent: Arc<Agent>,
    config: Arc<Config>,
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    pub workspace: Workspace,
    pub permissions: Permissions,
    pub(super) secrets: Arc<Secrets>,
    pub connection: Arc<Connection>,
    /// Calls that run side by side take turns to ask the user.
    pub asking: tokio::sync::Mutex<()>,
    pub handover: Handover,
    pub profile: Profile,
    pub skills: Vec<Skill>,
    pub(super) skill_warnings: Vec<Notice>,
    pub is_subagent: bool,
    pub subagent_requests: AtomicU32,
    pub editor: EditorState,
    sandbox: OnceLock<Result<Option<Sandbox>>>,
    pub(super) instructions: Mutex<Instructions>,
    /// As they stood at the start. Files that are reached later narrow what may run, but not what is offered.
    pub offered_tools: AllowedTools,
    pub(super) mcp: OnceLock<Toolset>,
    pub(super) offer: Mutex<Arc<Offer>>,
}

impl Task {
    pub async fn set_up(agent: Arc<Agent>, conversation: Arc<Conversation>, cancel: CancellationToken) -> Result<Self> {
        Self::set_up_as(agent.active_profile()?, agent, conversation, cancel).await
    }

    pub async fn set_up_as(
        profile: Profile,
        agent: Arc<Agent>,
        conversation: Arc<Conversation>,
        cancel: CancellationToken,
    ) -> Result<Self> {
        let (instructions, editor) = load_instructions(&agent).await?;
        let mut offered_tools = instructions.allowed_tools()?;
        let mut config = Config::clone(&agent.config());
        profile.narrow(&mut offered_tools);
        profile.apply_to(&mut config.settings);
        config.settings.web_search &= offered_tools.has("web", &[]);
        let (workspace, config) = (config.check()?.clone(), Arc::new(config));
        let (mut skills, skill_warnings) = skills::discover(&workspace);
        skills.retain(|skill| profile.has_skill(&skill.name) && !config.settings.disabled_skills.contains(&skill.name));
        let secrets = secrets_of(&conversation);
        secrets.expire_walk();
        secrets.refresh([]);
        let task = Self {
            secrets,
            connection: agent.connections.get(&config, &agent.front_end, &agent.home).await?,
            permissions: Permissions::load(
                config.clone(),
                agent.store()?,
                conversation.standing.clone(),
                instructions.paths(),
            )?,
            sandbox: OnceLock::new(),
            asking: tokio::sync::Mutex::default(),
            handover: Handover::default(),
            is_subagent: false,
            subagent_requests: AtomicU32::new(0),
            instructions: Mutex::new(instructions),
            mcp: OnceLock::new(),
            offer: Mutex::default(),
            workspace,
            profile,
            skills,
            skill_warnings,
            conversation,
            cancel,
            editor,
            offered_tools,
            config,
            agent,
        };
        let key = context::facts_key(&task.workspace, task.settings());
        let kept = task.conversation.state().history.setup.clone().filter(|setup| setup.facts_key == key);
        task.make_offer(kept.map(|setup| setup.facts));
        Ok(task)
    }

    /// The same model, instructions and rules, with at most `tools`.
    pub(super) fn for_subagent(&self, conversation: Arc<Conversation>, tools: &[&str]) -> Self {
        let mut offered_tools = self.offered_tools.clone();
        offered_tools.narrow(&tools.iter().map(|&tool| tool.to_owned()).collect::<Vec<_>>());
        for helper in BUILT_IN.iter().filter(|tool| tool.groups.is_empty() && !tool.only_looks()) {
            offered_tools.exclude(helper.name);
        }
        let child = Self {
            agent: self.agent.clone(),
            config: self.config.clone(),
            cancel: self.cancel.clone(),
            workspace: self.workspace.clone(),
            permissions: self.permissions.unattended(),
            secrets: self.secrets.clone(),
            connection: self.connection.clone(),
            profile: self.profile.clone(),
            instructions: Mutex::new(lock(&self.instructions).clone()),
            is_subagent: true,
            subagent_requests: AtomicU32::new(0),
            skills: Vec::new(),
            skill_warnings: Vec::new(),
            asking: tokio::sync::Mutex::default(),
            handover: Handover::default(),
            editor: EditorState::default(),
            sandbox: OnceLock::new(),
            mcp: OnceLock::new(),
            offer: Mutex::default(),
            conversation,
            offered_tools,
        };
        child.make_offer(Some(self.offer().facts.clone()));
        child
    }

    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn settings(&self) -> &Settings {
        &self.config.settings
    }

    pub fn front_end(&self) -> &FrontEnd {
        &self.agent.front_end
    }

    /// Built for the first command, so that the first request does not wait for it.
    pub fn sandbox(&self) -> Result<Option<&Sandbox>> {
        let built = self
            .sandbox
            .get_or_init(|| sandbox::build(&self.config, &self.conversation.store().private))
            .as_ref()
            .map_err(Error::clone)?;
        if built.is_none() && self.settings().sandbox_mode != SandboxMode::Off {
            self.notify_once(Notice::warning(format!("The sandbox is {}", sandbox::state(self.settings()).detail)))?;
        }
        Ok(built.as_ref())
    }

    pub fn refresh_permissions(&self) -> Result<()> {
        self.permissions.refresh()?;
        self.permissions.policy().notices().into_iter().try_for_each(|notice| self.notify_once(notice))
    }

    pub fn record(&self, mut record: Record) -> Result<()> {
        self.mask_record(&mut record);
        self.conversation.state().record(record)
    }

    pub fn notify(&self, notice: Notice) -> Result<()> {
        self.record(Record::Notice(notice))
    }

    /// For what stays true from task to task, and needs saying once in a conversation.
    pub fn notify_once(&self, notice: Notice) -> Result<()> {
        let said = self.conversation.state().transcript.has_said(&notice);
        if said { Ok(()) } else { self.notify(notice) }
    }
}

/// The instruction files, with those above the editor's open files.
pub(crate) async fn load_instructions(agent: &Agent) -> Result<(Instructions, EditorState)> {
    let mut instructions = Instructions::load(agent.config(), agent.store()?.choices.read()?.pinned_instructions)?;
    let editor = agent.front_end.ask_editor(GetEditorState {}).await?;
    for path in &editor.open_files {
        instructions.reach(Path::new(path))?;
    }
    Ok((instructions, editor))
}
