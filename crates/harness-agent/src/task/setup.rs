//! Gathers what a task works with. Setting up records nothing, so a preview can use it too.

use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

use harness_protocol::EditorState;
use harness_protocol::rpc::GetEditorState;
use tokio_util::sync::CancellationToken;

use super::agent_loop::Handover;
use super::guidance::Guidance;
use super::model::ModelInUse;
use super::{Task, TaskInputs, context, prefix};
use crate::config::{Config, Instructions, Profile, agent_files};
use crate::conversation::{Conversation, ModeDefaults};
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::permissions::Permissions;
use crate::project::Project;

pub(crate) async fn set_up(
    inputs: TaskInputs,
    conversation: Arc<Conversation>,
    cancel: CancellationToken,
) -> Result<Task> {
    let profile = agent_files::find(inputs.config.check()?, inputs.agent.as_deref())?;
    set_up_as(profile, inputs, conversation, cancel).await
}

pub(crate) async fn set_up_as(
    profile: Profile,
    mut inputs: TaskInputs,
    conversation: Arc<Conversation>,
    cancel: CancellationToken,
) -> Result<Task> {
    let (instructions, editor) = load_instructions(&inputs.config, &inputs.checkout.project, &inputs.front_end).await?;
    let instruction_files = instructions.paths();
    let guidance = Guidance::new(profile, instructions, &inputs.config)?;
    let settings = &mut Arc::make_mut(&mut inputs.config).settings;
    guidance.profile.apply_to(settings);
    settings.web_search &= guidance.offered_tools.has("web", &[]);
    let secrets = conversation.secrets();
    secrets.expire_walk();
    secrets.refresh([]);
    let choice = conversation.state().get().model.clone();
    let model = ModelInUse::connect(&inputs, &guidance.profile, choice).await?;
    let (config, project) = (inputs.config.clone(), inputs.checkout.project.clone());
    let permissions = Permissions::load(config, project, conversation.rules.clone(), instruction_files)?;
    let task = Task {
        mode_defaults: ModeDefaults {
            of_rules: permissions.policy().default_mode,
            agent_plans_first: guidance.profile.plans_first(),
        },
        model: Mutex::new(model),
        asking: tokio::sync::Mutex::default(),
        handover: Handover::default(),
        is_subagent: false,
        subagent_requests: AtomicU32::new(0),
        sandbox: OnceLock::new(),
        mcp: OnceLock::new(),
        prefix: Mutex::default(),
        inputs,
        conversation,
        cancel,
        guidance,
        permissions,
        editor,
        secrets,
    };
    let key = context::facts_key(task.workspace(), task.settings());
    let kept = task.conversation.log().history().setup.clone().filter(|setup| setup.facts_key == key);
    prefix::build(&task, kept.map(|setup| setup.facts));
    Ok(task)
}

/// The same model, instructions and rules as `parent`, with at most `tools`.
pub(super) fn set_up_subagent(parent: &Task, conversation: Arc<Conversation>, tools: &[&str]) -> Task {
    let child = Task {
        inputs: parent.inputs.clone(),
        cancel: parent.cancel.clone(),
        guidance: parent.guidance.for_subagent(tools),
        permissions: parent.permissions.for_subagent(),
        editor: EditorState::default(),
        mode_defaults: ModeDefaults::default(),
        secrets: parent.secrets.clone(),
        model: Mutex::new(ModelInUse { choice: None, connection: parent.connection() }),
        asking: tokio::sync::Mutex::default(),
        handover: Handover::default(),
        is_subagent: true,
        subagent_requests: AtomicU32::new(0),
        sandbox: OnceLock::new(),
        mcp: OnceLock::new(),
        prefix: Mutex::default(),
        conversation,
    };
    prefix::build(&child, Some(parent.prefix().facts.clone()));
    child
}

/// The instruction files, with those above the editor's open files.
pub(crate) async fn load_instructions(
    config: &Arc<Config>,
    project: &Project,
    front_end: &FrontEnd,
) -> Result<(Instructions, EditorState)> {
    let pinned = project.choices.read()?.pinned_instructions;
    let pinned = pinned.map(|pins| pins.into_iter().map(|pin| config.path_in_checkout(pin)).collect()).transpose()?;
    let mut instructions = Instructions::load(config.clone(), pinned)?;
    let editor = front_end.ask_editor(GetEditorState {}).await?;
    for path in &editor.open_files {
        instructions.reach(Path::new(path))?;
    }
    Ok((instructions, editor))
}
