//! The running servers, and their tools under the names that the model sees.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use harness_protocol::{McpStatus, McpTool};
use harness_workspace::lock;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::asker::Asker;
use crate::connection::ListedTool;
use crate::placeholders::Inputs;
use crate::server::{PooledServer, ServerState};
use crate::{Definition, Error, McpResult, User, names};

/// An empty pool costs nothing.
#[derive(Default)]
pub struct Pool {
    servers: Mutex<BTreeMap<String, Arc<PooledServer>>>,
    /// Servers that are no longer wanted, until they have ended.
    leaving: Mutex<JoinSet<()>>,
    inputs: Arc<Inputs>,
    changes: watch::Sender<()>,
}

pub struct ServerTool {
    /// `mcp_SERVER_TOOL`, legal for every provider and distinct in the pool.
    pub name: String,
    server: Arc<PooledServer>,
    list: Arc<[ListedTool]>,
    index: usize,
}

impl ServerTool {
    fn listed(&self) -> &ListedTool {
        &self.list[self.index]
    }

    pub fn server(&self) -> &str {
        &self.server.definition.id
    }

    pub fn description(&self) -> &str {
        &self.listed().description
    }

    pub fn schema(&self) -> &Value {
        &self.listed().schema
    }

    /// Dropping the future cancels the call.
    pub async fn call(&self, arguments: &Map<String, Value>) -> Result<McpResult, Error> {
        self.server.call(&self.listed().name, arguments).await
    }
}

impl Pool {
    /// Wakes whenever [`Self::statuses`] may have changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Makes these the pool's servers. Others are stopped, and new ones are idle.
    pub fn define(&self, definitions: Vec<Definition>, user: &Arc<dyn User>) {
        let mut servers = lock(&self.servers);
        let mut unwanted = std::mem::take(&mut *servers);
        for definition in definitions {
            let id = definition.id.clone();
            let is_same = unwanted.get(&id).is_some_and(|server| server.definition == definition);
            let server = is_same.then(|| unwanted.remove(&id)).flatten().unwrap_or_else(|| {
                let asker = Asker::new(id.clone(), user.clone(), self.changes.clone());
                Arc::new(PooledServer::new(definition, asker, self.inputs.clone()))
            });
            servers.insert(id, server);
        }
        let mut leaving = lock(&self.leaving);
        while leaving.try_join_next().is_some() {}
        for server in unwanted.values() {
            leaving.spawn(server.stop());
        }
        self.changes.send_replace(());
    }

    fn all(&self) -> Vec<Arc<PooledServer>> {
        lock(&self.servers).values().cloned().collect()
    }

    /// Starts those of the chosen servers that are idle, or whose failure may have passed. Says whether any is chosen.
    pub fn start(&self, is_chosen: impl Fn(&str) -> bool) -> bool {
        let chosen: Vec<_> = self.all().into_iter().filter(|server| is_chosen(&server.definition.id)).collect();
        for server in &chosen {
            if matches!(server.state(), ServerState::Idle | ServerState::Failed { worth_retrying: true, .. }) {
                server.restart(false);
            }
        }
        !chosen.is_empty()
    }

    pub fn is_starting(&self) -> bool {
        self.all().iter().any(|server| matches!(server.state(), ServerState::Starting(_)))
    }

    pub fn restart_all(&self) {
        self.all().iter().for_each(|server| server.restart(matches!(server.state(), ServerState::Failed { .. })));
    }

    /// Waits for servers that began to start less than `patience` ago, and optionally for their open questions too.
    pub async fn settle(&self, patience: Duration, wait_for_user: bool) {
        join_all(self.all().iter().map(|server| server.settle(patience, wait_for_user))).await;
    }

    /// The tools of the servers that are ready, by server and then by name.
    pub fn tools(&self) -> Vec<ServerTool> {
        let mut tools = Vec::new();
        for server in self.all() {
            if let ServerState::Ready(_, _, list) = server.state() {
                let tool =
                    |index| ServerTool { name: String::new(), server: server.clone(), list: list.clone(), index };
                tools.extend((0..list.len()).map(tool));
            }
        }
        let pairs: Vec<_> = tools.iter().map(|tool| (tool.server(), tool.listed().name.as_str())).collect();
        names::assign(&pairs).into_iter().zip(tools).map(|(name, tool)| ServerTool { name, ..tool }).collect()
    }

    pub fn statuses(&self) -> BTreeMap<String, McpStatus> {
        let tools = self.tools();
        let shown = |tool: &ServerTool| McpTool {
            name: tool.listed().name.clone(),
            full_name: tool.name.clone(),
            description: tool.description().to_owned(),
        };
        let status = |server: &PooledServer| match server.state() {
            ServerState::Idle => McpStatus::Idle,
            ServerState::Starting(_) if server.asker.is_asking() => McpStatus::WaitingForUser,
            ServerState::Starting(_) => McpStatus::Starting,
            ServerState::Failed { error, .. } => McpStatus::Failed { error },
            ServerState::Ready(entry, connection, _) => McpStatus::Ready {
                transport: connection.transport,
                revision: connection.revision(),
                signed_in: entry.login.as_ref().is_some_and(|login| login.signed_in().is_some()),
                tools: tools.iter().filter(|tool| tool.server() == server.definition.id).map(shown).collect(),
            },
        };
        self.all().iter().map(|server| (server.definition.id.clone(), status(server))).collect()
    }

    pub async fn sign_out(&self, id: &str) {
        let server = lock(&self.servers).get(id).cloned();
        if let Some(server) = server {
            server.sign_out().await;
        }
    }

    /// Returns once every server has ended.
    pub async fn shut_down(&self) {
        let leaving = std::mem::take(&mut *lock(&self.leaving));
        tokio::join!(join_all(self.all().iter().map(|server| server.stop())), leaving.join_all());
    }
}
