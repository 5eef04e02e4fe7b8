//! Gathers what stays fixed for the length of a task.

use std::sync::Arc;

use harness_model::ToolSpec;
use harness_protocol::Settings;
use harness_workspace::Workspace;
use harness_workspace::process::Shell;
use tokio_util::sync::CancellationToken;

use crate::agent::Agent;
use crate::config::Config;
use crate::connection::Connection;
use crate::conversation::{Conversation, Turn};
use crate::error::Result;
use crate::front_end::FrontEnd;
use crate::permissions::Permissions;
use crate::tools::{BUILT_IN, Tool};

pub(crate) struct Task {
    agent: Arc<Agent>,
    config: Arc<Config>,
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    pub workspace: Workspace,
    pub permissions: Permissions,
    pub connection: Arc<Connection>,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Calls that run side by side take turns to ask the user.
    pub asking: tokio::sync::Mutex<()>,
}

impl Task {
    pub(super) async fn set_up(agent: Arc<Agent>, turn: &Turn) -> Result<Self> {
        let config = agent.config();
        let workspace = config.check()?.clone();
        let mut task = Self {
            connection: agent.connections.get(&config.settings, &agent.front_end).await?,
            permissions: Permissions::new(&config),
            conversation: turn.conversation.clone(),
            cancel: turn.cancel.clone(),
            system: system_message(&workspace, &config.settings)?,
            tools: Vec::new(),
            asking: tokio::sync::Mutex::default(),
            workspace,
            config,
            agent,
        };
        task.tools = BUILT_IN.iter().filter(|tool| (tool.available)(&task)).map(Tool::spec).collect();
        Ok(task)
    }

    pub fn settings(&self) -> &Settings {
        &self.config.settings
    }

    pub fn front_end(&self) -> &FrontEnd {
        &self.agent.front_end
    }

    /// The most bytes in one tool result.
    pub fn result_budget(&self) -> usize {
        48 << 10
    }
}

fn system_message(workspace: &Workspace, settings: &Settings) -> Result<String> {
    let (os, shell, root) = (std::env::consts::OS, Shell::system(), workspace.roots()[0].display());
    let mut text = format!("OS: {os}\nShell: {}\nWorkspace: {root}\n", shell.name());
    let instructions = workspace.resolve("AGENTS.md")?;
    if instructions.absolute().is_file() {
        text += &format!("\n# AGENTS.md\n{}", workspace.read_text(&instructions, settings.max_file_bytes)?.text());
    }
    Ok(text)
}
