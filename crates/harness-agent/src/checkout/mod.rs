//! The folders that a session works in, with their change tracker, sandbox and MCP servers.

mod mcp;
mod path_search;
pub(crate) mod sandbox;

use std::sync::Arc;

use harness_workspace::Workspace;
use harness_workspace::checkpoint::Tracker;

pub(crate) use self::mcp::McpServers;
use self::path_search::PathSearch;
use crate::changes::{Changes, Tracking};
use crate::home::short_hash;
use crate::project::Project;

pub(crate) struct Checkout {
    pub project: Arc<Project>,
    pub changes: Arc<Changes>,
    /// They run in the project's own folders, whose files the user has accepted.
    pub mcp: Arc<McpServers>,
    pub path_search: PathSearch,
}

impl Checkout {
    pub fn new(project: Arc<Project>, workspace: Workspace, mcp: Arc<McpServers>) -> Self {
        let (state, blobs) = (&project.state.path, project.blobs.clone());
        let snapshots = match workspace.roots() == project.roots {
            true => state.join("snapshots"),
            false => state.join("checkouts").join(short_hash(workspace.roots()[0].as_os_str().as_encoded_bytes())),
        };
        let tracker = Tracker::new(workspace.clone(), blobs.clone(), snapshots, project.private.clone());
        let tracking = Arc::new(Tracking::new(tracker, blobs.clone()));
        Self {
            project,
            changes: Arc::new(Changes { workspace, blobs, tracking }),
            mcp,
            path_search: PathSearch::default(),
        }
    }

    /// The same roots under other settings. It keeps the tracker, which running tasks are using.
    pub fn with_workspace(&self, workspace: Workspace) -> Self {
        let changes = Changes { workspace, blobs: self.changes.blobs.clone(), tracking: self.changes.tracking.clone() };
        let (project, mcp) = (self.project.clone(), self.mcp.clone());
        Self { project, changes: Arc::new(changes), mcp, path_search: PathSearch::default() }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.changes.workspace
    }
}
