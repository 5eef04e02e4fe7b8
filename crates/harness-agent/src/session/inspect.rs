//! Lets the user see what a task would be given, and whether it could run at all.

use std::path::PathBuf;
use std::sync::Arc;

use harness_model::{Message, Request};
use harness_protocol::{ContextMeter, Fix, InstructionFiles, Level, Notice, SandboxMode};
use tokio_util::sync::CancellationToken;

use crate::checkout::sandbox;
use crate::config::Instructions;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::log::{Attached, Size, wrap_context};
use crate::task::{Task, context, load_instructions, too_small};

/// Below this, a task spends much of its time compacting.
const COMFORTABLE_WINDOW: u64 = 16_000;

impl Agent {
    pub async fn instruction_files(&self) -> Result<InstructionFiles> {
        Ok(load_instructions(self).await?.0.list())
    }

    /// Chooses the instruction files of this workspace, by absolute path. `None` means all that are found.
    pub fn pin_instructions(&self, paths: Option<Vec<PathBuf>>) -> Result<()> {
        if paths.is_some()
            && let Some(stray) = Instructions::load(self.config(), paths.clone())?.unfound_pin()
        {
            let text = format!("{} is not an instruction file, so nothing was pinned.", stray.display());
            return Err(Error::new(text).with_fix(Fix::setting("agentFiles.extraPaths")));
        }
        self.store()?.choices.update(|choices| choices.pinned_instructions = paths)
    }

    /// Exactly what the next task in this conversation would send ahead of the user's words.
    pub async fn preview_context(self: &Arc<Self>, conversation: &str) -> Result<String> {
        let task = self.rehearse(conversation).await?;
        if !task.conversation.is_busy() {
            task.enter_mode(task.starting_mode()?.0);
        }
        task.offer_mcp_tools().await;
        let (offer, attached) = (task.offer(), task.nested_instructions(&[])?);
        let context = context::describe_now(&task, &task.editor).await;
        let tools =
            offer.tools.iter().map(|tool| format!("{}: {}\n{}\n", tool.name, tool.description, tool.parameters));
        Ok(format!(
            "===== System message =====\n{}\n===== Before your next message =====\n{}\n===== Tools =====\n{}",
            offer.system,
            wrap_context(&context, &Attached::render(&attached)),
            tools.collect::<Vec<_>>().join("\n"),
        ))
    }

    /// What the next task would warn of: files that are not loaded or accepted, and servers that are missing.
    pub async fn context_warnings(self: &Arc<Self>, conversation: &str) -> Result<Vec<Notice>> {
        let task = self.rehearse(conversation).await?;
        let mut notices =
            [task.instruction_notices(), task.permissions.policy().notices(), task.mcp_notices()].concat();
        notices.retain(|notice| notice.level != Level::Info);
        Ok(notices)
    }

    pub async fn context_meter(self: &Arc<Self>, conversation: &str) -> Result<ContextMeter> {
        let task = self.rehearse(conversation).await?;
        task.offer_connected_mcp_tools().await;
        let size = task.conversation.state().history.size;
        Ok(task.budget().meter(size))
    }

    /// Checks the set-up step by step. It sends the model one tiny request, the only proof of key and model.
    pub async fn doctor(self: &Arc<Self>, conversation: &str) -> Vec<Notice> {
        let mut findings = Vec::new();
        let checked = async { check_model(&self.rehearse(conversation).await?, &mut findings).await }.await;
        findings.extend(checked.err().map(|error| error.0));
        findings.extend(self.list_mcp_servers(false).into_iter().flat_map(|state| state.problems));
        let settings = &self.config().settings;
        let sandbox = sandbox::state(settings);
        let level = match (sandbox.on, settings.sandbox_mode) {
            (true, _) => Level::Info,
            (false, SandboxMode::Required) => Level::Error,
            (false, _) => Level::Warning,
        };
        findings.push(Notice { level, ..Notice::info(format!("Sandbox: {}", sandbox.detail)) });
        findings
    }

    async fn rehearse(self: &Arc<Self>, conversation: &str) -> Result<Task> {
        Task::set_up(self.clone(), self.conversation(conversation)?, CancellationToken::new()).await
    }
}

async fn check_model(task: &Task, findings: &mut Vec<Notice>) -> Result<()> {
    let (connection, model) = (&task.connection, &task.settings().model);
    let Some(origin) = connection.endpoint.origin() else {
        findings.push(Notice::info("Endpoint: the offline planner, which needs no key and is not a model"));
        return Ok(());
    };
    let endpoint = format!("Endpoint: {origin} ({:?} API)", connection.endpoint.author().api);
    if let Err(Error(notice)) = greet_model(task).await {
        return Err(Error(Notice { text: format!("{endpoint}. {}", notice.text), ..notice }));
    }
    findings.push(Notice::info(endpoint));
    findings.push(Notice::info(if connection.has_key { "Key: accepted" } else { "Key: none, and none is needed" }));
    findings.push(Notice::info(format!("Model: {model} answers")));

    connection.discover();
    connection.discovered().await;
    let (described, budget) = (connection.known().model, task.budget());
    let source = match (task.settings().context_window_tokens, described.context_window) {
        (Some(_), _) => "set by `compaction.contextWindowTokens`",
        (None, Some(_)) => "as the endpoint reports",
        (None, None) => "assumed, since the endpoint reports none; an overflow corrects it",
    };
    let fixed = budget.used(Size::default());
    let window =
        format!("Window: {} tokens, {source}. Instructions, tools and the reply take about {fixed}", budget.window);
    findings.push(if budget.window < COMFORTABLE_WINDOW {
        Notice::warning(window + ", so tasks will compact often")
    } else {
        Notice::info(window)
    });
    if fixed > budget.share(0.9) {
        return Err(too_small(task, "The instructions and tools alone fill it."));
    }
    if described.supports_tools == Some(false) {
        return Err(Error::new(
            "The model cannot call tools as this server runs it. Choose one whose chat template supports them.",
        )
        .with_fix(Fix::ChooseModel));
    }
    Ok(())
}

async fn greet_model(task: &Task) -> Result<()> {
    let (connection, model) = (&task.connection, &task.settings().model);
    if model.is_empty() {
        let listed: Vec<_> = connection.client.models().await?.into_iter().map(|model| model.id).collect();
        return Err(Error::new(format!("No model is chosen. The endpoint has: {}", listed.join(", ")))
            .with_fix(Fix::ChooseModel));
    }
    let messages = [Message::user("Say OK.")];
    let request = Request {
        model,
        system: "",
        tools: &[],
        messages: &messages,
        max_output_tokens: 16,
        reasoning_from: 0,
        cache_key: Request::SUMMARY,
    };
    connection.client.complete(&request, &mut |_| {}).await?;
    Ok(())
}
