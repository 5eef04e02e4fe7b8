//! Lets the user see what a task would be given, and whether it could run at all.

use std::path::Path;
use std::sync::Arc;

use harness_model::Image;
use harness_protocol::{
    AgentOverview, CompactionRequest, ContextMeter, Level, ModelInfo, Notice, SandboxMode, ToolCategory,
};
use tokio_util::sync::CancellationToken;

use super::{Session, doctor};
use crate::catalog::ToolKind;
use crate::checkout::sandbox;
use crate::config::Profile;
use crate::conversation::{Conversation, ModeChoice};
use crate::error::{Error, Result};
use crate::log::{Attached, Size, wrap_context};
use crate::runtime::lock;
use crate::task::{Task, attaching, context, mcp_tools, planning, prefix, set_up, set_up_as};

pub struct Inspection<'a>(pub(super) &'a Session);

impl Inspection<'_> {
    /// Exactly what the next task in this conversation would send ahead of the user's words.
    pub async fn context(&self) -> Result<String> {
        let task = self.dry_run().await?;
        prefix::add_mcp_tools(&task).await;
        let (prefix, attached) = (task.prefix(), attaching::nested_instructions(&task, &[])?);
        let context = context::describe_now(&task, &task.editor).await;
        let tools =
            prefix.tools.iter().map(|tool| format!("{}: {}\n{}\n", tool.name, tool.description, tool.parameters));
        Ok(format!(
            "===== System message =====\n{}\n===== Before your next message =====\n{}\n===== Tools =====\n{}",
            prefix.system,
            wrap_context(&context, &Attached::render(&attached)),
            tools.collect::<Vec<_>>().join("\n"),
        ))
    }

    /// What the next task would warn of: files that are not loaded or accepted, and servers that are missing.
    pub async fn warnings(&self) -> Result<Vec<Notice>> {
        let task = self.dry_run().await?;
        let mut notices =
            [task.guidance.notices(), task.permissions.policy().notices(), mcp_tools::mcp_notices(&task)].concat();
        notices.retain(|notice| notice.level != Level::Info);
        Ok(notices)
    }

    pub async fn meter(&self) -> Result<ContextMeter> {
        let task = self.dry_run().await?;
        prefix::add_connected_mcp_tools(&task).await;
        let size = task.conversation.log().history().size;
        Ok(task.budget().meter(size))
    }

    /// What its endpoint says of the conversation's model.
    pub async fn model(&self) -> Result<ModelInfo> {
        let (services, settings) = (&self.0.services, self.0.choices().settings());
        Ok(services.connections.get(&settings, &services.config()).await?.client.describe(&settings.model).await)
    }

    /// The models of the conversation's endpoint.
    pub async fn models(&self) -> Result<Vec<ModelInfo>> {
        let (services, settings) = (&self.0.services, self.0.choices().settings());
        Ok(services.connections.get(&settings, &services.config()).await?.client.models().await?)
    }

    /// Checks the set-up step by step. It sends the model one tiny request, the only proof of key and model.
    pub async fn doctor(&self) -> Vec<Notice> {
        let (mut findings, services, config) = (Vec::new(), &self.0.services, self.0.services.config());
        let checked = async { doctor::check_model(&self.dry_run().await?, &mut findings).await }.await;
        findings.extend(checked.err().map(|error| error.notice));
        if services.project().and_then(|project| services.mcp.read(&config, &project)).is_ok() {
            findings.extend(services.mcp.state().problems);
        }
        let sandbox = sandbox::state(&config.settings);
        let level = match (sandbox.on, config.settings.sandbox_mode) {
            (true, _) => Level::Info,
            (false, SandboxMode::Required) => Level::Error,
            (false, _) => Level::Warning,
        };
        findings.push(Notice { level, ..Notice::info(format!("Sandbox: {}", sandbox.detail)) });
        findings
    }

    pub fn compaction_trace(&self, clear: bool) -> Vec<CompactionRequest> {
        let mut trace = lock(&self.0.conversation.trace);
        if clear {
            trace.clear();
        }
        trace.requests()
    }

    /// An attached image as a `data:` URL.
    pub fn image(&self, id: &str) -> Result<String> {
        let bytes = self.0.conversation.project().blobs.get(&id.parse()?)?;
        let image = Image::from_bytes(&bytes).map_err(|cause| Error::new(cause.to_string()))?;
        Ok(format!("data:{};base64,{}", image.media_type, image.base64))
    }

    /// What a new conversation would get if `text` were its agent's file.
    pub async fn agent_file(&self, path: &Path, text: &str) -> Result<AgentOverview> {
        let inputs = self.0.task_inputs()?;
        let profile = Profile::parse(path, text, inputs.config.check()?)?;
        let mode = ModeChoice::new(inputs.checkout.project.choices.read()?.last().mode);
        let blank = Arc::new(Conversation::unsaved(inputs.checkout.clone(), mode, Arc::new(drop)));
        let task = set_up_as(profile, inputs, blank, CancellationToken::new()).await?;
        task.connection().discover();
        task.connection().discovered().await;
        prefix::add_connected_mcp_tools(&task).await;
        let (settings, budget) = (task.settings(), task.budget());
        let tools: Vec<_> = task.prefix().tools.iter().map(|spec| spec.name.clone()).collect();
        let offered = || tools.iter().filter_map(|name| ToolKind::named(name));
        let is_choosable = |name: &&String| ToolKind::named(name).is_some_and(|tool| !tool.groups.is_empty());
        Ok(AgentOverview {
            model: task.connection().model().to_owned(),
            effort: settings.reasoning_effort,
            choosable_tools: tools.iter().filter(is_choosable).cloned().collect(),
            writes_files: offered().any(|tool| tool.category == ToolCategory::Edit),
            runs_commands: offered().any(|tool| tool.category == ToolCategory::Execute),
            memory: task.prefix().offers("memory"),
            todos: task.prefix().offers("update_todos"),
            tools,
            skills: task.guidance.skills.iter().map(|skill| skill.name.clone()).collect(),
            web_search: settings.web_search,
            mode: task.mode(),
            plan_approval: planning::plan_approval(&task),
            max_rounds: task.guidance.profile.max_rounds(),
            budget: budget.meter(Size::default()),
            summarize_at: settings.compaction_enabled.then(|| budget.share(settings.compaction_threshold.0)),
        })
    }

    async fn dry_run(&self) -> Result<Task> {
        set_up(self.0.task_inputs()?, self.0.conversation.clone(), CancellationToken::new()).await
    }
}
