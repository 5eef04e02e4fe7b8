//! What the sessions of one process share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::checkout::{Checkout, McpServers};
use crate::config::Config;
use crate::connection::Connections;
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::home::Home;
use crate::project::Project;
use crate::runtime::lock;

pub(crate) struct Services {
    pub home: Home,
    pub front_end: FrontEnd,
    pub connections: Arc<Connections>,
    pub mcp: Arc<McpServers>,
    pub task_ended: Notify,
    config: Mutex<Arc<Config>>,
    /// Those that have been used, all of one project. They hold the snapshot caches.
    checkouts: Mutex<Vec<Arc<Checkout>>>,
}

impl Services {
    pub fn new(home: Home, front_end: FrontEnd, config: Config) -> Self {
        Self {
            connections: Arc::new(Connections::new(home.clone(), front_end.clone())),
            mcp: Arc::new(McpServers::new(front_end.clone())),
            task_ended: Notify::new(),
            config: Mutex::new(Arc::new(config)),
            checkouts: Mutex::default(),
            home,
            front_end,
        }
    }

    pub fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    pub fn configure(&self, config: Config) {
        *lock(&self.config) = Arc::new(config);
        self.refresh_mcp_servers();
    }

    pub fn refresh_mcp_servers(&self) {
        self.mcp.refresh(&self.config(), || self.project());
    }

    pub fn project(&self) -> Result<Arc<Project>> {
        Ok(self.checkout(None)?.1.project.clone())
    }

    /// The checkout at `roots`, or the project's own folders, under the present settings.
    pub fn checkout(&self, roots: Option<&[PathBuf]>) -> Result<(Arc<Config>, Arc<Checkout>)> {
        let (own, mut checkouts) = (self.config(), lock(&self.checkouts));
        let config = roots.map_or_else(|| Ok(own.clone()), |roots| own.in_checkout(roots).map(Arc::new))?;
        checkouts.retain(|checkout| checkout.project.is_current(&own));
        let project = match checkouts.first() {
            Some(checkout) => checkout.project.clone(),
            None => Arc::new(Project::open(&self.home, &own, self.connections.keys.clone())?),
        };
        let workspace = config.workspace()?;
        let checkout = match checkouts.extract_if(.., |kept| kept.workspace().roots() == workspace.roots()).next() {
            Some(kept) if kept.workspace() == workspace => kept,
            Some(kept) => Arc::new(kept.with_workspace(workspace.clone())),
            None => Arc::new(Checkout::new(project, workspace.clone(), self.mcp.clone())),
        };
        checkouts.push(checkout.clone());
        Ok((config, checkout))
    }
}
