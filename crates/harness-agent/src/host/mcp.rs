//! What the user can see and do about the MCP servers, outside any task.

use std::sync::Arc;

use harness_mcp::User;
use harness_protocol::McpState;
use tokio::sync::watch;

use crate::error::Result;
use crate::session::Services;

pub struct McpControl<'a>(pub(super) &'a Services);

impl McpControl<'_> {
    /// Has `user` answer the servers' questions. A task then waits for the answers, since it gets no second chance.
    pub fn prompt_with(&self, user: Arc<dyn User>) {
        self.0.mcp.prompt_with(user);
    }

    /// Wakes whenever [`Self::state`] may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.0.mcp.pool.changes()
    }

    pub fn state(&self) -> McpState {
        self.0.mcp.state()
    }

    /// Reads the files and settings again, and with `start` starts the servers that are idle.
    pub fn list(&self, start: bool) -> Result<McpState> {
        self.0.mcp.read(&self.0.config(), &*self.0.project()?)?;
        if start {
            self.0.mcp.mark_wanted();
            self.0.mcp.pool.start(|_| true);
        }
        Ok(self.state())
    }

    pub fn reload(&self) -> Result<McpState> {
        self.list(false)?;
        self.0.mcp.mark_wanted();
        self.0.mcp.pool.restart_all();
        Ok(self.state())
    }

    pub async fn sign_out(&self, id: &str) {
        self.0.mcp.pool.sign_out(id).await;
    }
}
