//! The MCP servers. They outlive a task, and each task takes a fixed set of their tools.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use harness_mcp::{Pool, User};
use harness_protocol::{McpState, McpStatus, ProjectGrant};

use crate::config::{Config, DeclaredServers};
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::project::Project;
use crate::runtime::lock;

pub(crate) struct McpServers {
    pub pool: Pool,
    front_end: FrontEnd,
    /// What was declared when last read, without the live state.
    listing: Mutex<Option<McpState>>,
    /// Once servers have been wanted, a change to the settings connects at once.
    are_wanted: AtomicBool,
    /// A terminal's own prompts. Without them, questions go to the client.
    prompts: OnceLock<Arc<dyn User>>,
}

impl McpServers {
    pub fn new(front_end: FrontEnd) -> Self {
        let (pool, listing, are_wanted, prompts) = Default::default();
        Self { pool, front_end, listing, are_wanted, prompts }
    }

    pub fn prompt_with(&self, user: Arc<dyn User>) {
        self.prompts.get_or_init(|| user);
    }

    /// The servers as they were last read, each with its live state.
    pub fn state(&self) -> McpState {
        let nothing = || McpState { enabled: true, servers: Vec::new(), problems: Vec::new() };
        let (mut state, mut statuses) = (lock(&self.listing).clone().unwrap_or_else(nothing), self.pool.statuses());
        for server in &mut state.servers {
            if let Some(status) = statuses.remove(&server.id) {
                server.status = status;
            }
        }
        state
    }

    /// Reads the files and settings again. Servers that are gone or changed are stopped.
    pub fn read(&self, config: &Config, project: &Project) -> Result<()> {
        let (declared, accepted) = (DeclaredServers::read(config, config.project()?), project.choices.read()?.accepted);
        self.define(config, &declared, |grant| config.trust || accepted.values().any(|it| *it == grant.hash));
        Ok(())
    }

    /// Follows new settings or an accepted file, if anyone has looked at the servers or used them.
    pub fn refresh(&self, config: &Config, project: impl FnOnce() -> Result<Arc<Project>>) {
        if lock(&self.listing).is_none() {
            return;
        }
        if project().and_then(|project| self.read(config, &project)).is_err() {
            self.define(config, &DeclaredServers::default(), |_| false);
        } else if self.are_wanted.load(Ordering::Relaxed) {
            self.pool.start(|_| true);
        }
    }

    pub fn define(&self, config: &Config, declared: &DeclaredServers, is_accepted: impl Fn(&ProjectGrant) -> bool) {
        let enabled = config.settings.mcp_enabled;
        let resolved = declared.resolve(enabled, is_accepted);
        let servers = resolved.iter().map(|(server, _)| server.clone()).collect();
        *lock(&self.listing) = Some(McpState { enabled, servers, problems: declared.problems.clone() });
        let startable = resolved.into_iter().filter(|(server, _)| server.status == McpStatus::Idle);
        let user = self.prompts.get().cloned().unwrap_or_else(|| Arc::new(self.front_end.clone()));
        self.pool.define(startable.map(|(_, definition)| definition).collect(), &user);
    }

    pub fn mark_wanted(&self) {
        self.are_wanted.store(true, Ordering::Relaxed);
    }

    /// Waits for those that are starting. With a terminal's prompts it also waits for the user's answers.
    pub async fn settle(&self, patience: Duration) {
        self.pool.settle(patience, self.prompts.get().is_some()).await;
    }
}
