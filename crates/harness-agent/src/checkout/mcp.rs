//! MCP servers as the agent keeps them. They outlive a task, and each task takes a fixed set of their tools.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use harness_mcp::{Pool, User};
use harness_protocol::{McpState, McpStatus, ProjectGrant};
use tokio::sync::watch;

use crate::config::{Config, Declared};
use crate::error::Result;
use crate::host::Agent;
use crate::runtime::lock;

#[derive(Default)]
pub(crate) struct Servers {
    pub pool: Pool,
    /// What was declared when last read, without the live state.
    listing: Mutex<Option<McpState>>,
    /// Once servers have been wanted, a change to the settings connects at once.
    pub are_wanted: AtomicBool,
    /// A terminal's own prompts. Without them, questions go to the client.
    pub prompts: OnceLock<Arc<dyn User>>,
}

impl Agent {
    /// Has `user` answer the servers' questions. A task then waits for the answers, since it gets no second chance.
    pub fn prompt_for_mcp_with(&self, user: Arc<dyn User>) {
        self.mcp.prompts.get_or_init(|| user);
    }

    /// Wakes whenever [`Self::mcp_state`] may have changed.
    pub fn mcp_changes(&self) -> watch::Receiver<()> {
        self.mcp.pool.changes()
    }

    /// The servers as they were last read, each with its live state.
    pub fn mcp_state(&self) -> McpState {
        let nothing = || McpState { enabled: true, servers: Vec::new(), problems: Vec::new() };
        let (mut state, mut statuses) =
            (lock(&self.mcp.listing).clone().unwrap_or_else(nothing), self.mcp.pool.statuses());
        for server in &mut state.servers {
            if let Some(status) = statuses.remove(&server.id) {
                server.status = status;
            }
        }
        state
    }

    /// Reads the files and settings again. Servers that are gone or changed are stopped.
    pub fn list_mcp_servers(&self, start: bool) -> Result<McpState> {
        let config = self.config();
        let declared = Declared::read(&config, config.workspace()?);
        let accepted = self.store()?.choices.read()?.accepted;
        self.define_servers(&config, &declared, |grant| config.trust || accepted.values().any(|it| *it == grant.hash));
        if start {
            self.mcp.are_wanted.store(true, Ordering::Relaxed);
            self.mcp.pool.start(|_| true);
        }
        Ok(self.mcp_state())
    }

    pub fn reload_mcp_servers(&self) -> Result<McpState> {
        self.list_mcp_servers(false)?;
        self.mcp.are_wanted.store(true, Ordering::Relaxed);
        self.mcp.pool.restart_all();
        Ok(self.mcp_state())
    }

    pub async fn sign_out_of_mcp_server(&self, id: &str) {
        self.mcp.pool.sign_out(id).await;
    }

    /// Follows new settings or an accepted file, if anyone has looked at the servers or used them.
    pub(crate) fn refresh_mcp_servers(&self) {
        let were_read = lock(&self.mcp.listing).is_some();
        if were_read && self.list_mcp_servers(self.mcp.are_wanted.load(Ordering::Relaxed)).is_err() {
            self.define_servers(&self.config(), &Declared::default(), |_| false);
        }
    }

    pub(crate) fn define_servers(
        &self,
        config: &Config,
        declared: &Declared,
        is_accepted: impl Fn(&ProjectGrant) -> bool,
    ) {
        let enabled = config.settings.mcp_enabled;
        let resolved = declared.resolve(enabled, is_accepted);
        let servers = resolved.iter().map(|(server, _)| server.clone()).collect();
        *lock(&self.mcp.listing) = Some(McpState { enabled, servers, problems: declared.problems.clone() });
        let startable = resolved.into_iter().filter(|(server, _)| server.status == McpStatus::Idle);
        let user = self.mcp.prompts.get().cloned().unwrap_or_else(|| Arc::new(self.front_end.clone()));
        self.mcp.pool.define(startable.map(|(_, definition)| definition).collect(), &user);
    }
}
