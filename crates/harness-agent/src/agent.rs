//! The one object that front ends talk to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use harness_protocol::{Decision, DiffSides, ModelInfo, Outcome, Snapshot};
use tokio::task::JoinHandle;

use crate::config::Config;
use crate::connection::Connections;
use crate::conversation::{Conversation, Store};
use crate::error::{Error, Result};
use crate::front_end::FrontEnd;
use crate::home::Home;
use crate::runtime::{blocking, lock};
use crate::task;

/// What the user sends to start a task.
#[derive(Debug, Default)]
pub struct Prompt {
    pub text: String,
}

pub struct Agent {
    pub(crate) home: Home,
    pub(crate) front_end: FrontEnd,
    pub(crate) connections: Connections,
    config: Mutex<Arc<Config>>,
    conversations: Mutex<HashMap<String, Arc<Conversation>>>,
}

impl Agent {
    pub fn new(home: Home, front_end: FrontEnd, config: Config) -> Arc<Self> {
        let config = Mutex::new(Arc::new(config));
        Arc::new(Self { home, front_end, connections: Connections::default(), config, conversations: Mutex::default() })
    }

    /// Applies from the next task on.
    pub fn configure(&self, config: Config) {
        *lock(&self.config) = Arc::new(config);
    }

    pub fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    pub async fn models(&self) -> Result<Vec<ModelInfo>> {
        let connection = self.connections.get(&self.config().settings, &self.front_end).await?;
        Ok(connection.client.models().await?)
    }

    /// The conversation that was last written to in this workspace.
    pub fn latest_conversation(&self) -> Result<Option<String>> {
        Ok(self.store()?.latest())
    }

    /// Opens a saved conversation, or begins one. Its events go to the front end from then on.
    pub async fn open(&self, id: Option<String>) -> Result<Snapshot> {
        if let Some(open) = id.as_deref().and_then(|id| self.conversation(id).ok()) {
            return Ok(open.snapshot());
        }
        let (store, events) = (self.store()?, self.front_end.events.clone());
        let conversation = match id {
            Some(id) => blocking(move || Conversation::load(store, id, events)).await?,
            None => Conversation::begin(store, events),
        };
        Ok(lock(&self.conversations).entry(conversation.id.clone()).or_insert(Arc::new(conversation)).snapshot())
    }

    /// Starts a task. It runs whether or not the handle is awaited.
    pub fn send(self: &Arc<Self>, conversation: &str, prompt: Prompt) -> Result<JoinHandle<Outcome>> {
        if prompt.text.trim().is_empty() {
            return Err(Error::new("The message is empty."));
        }
        let turn = self.conversation(conversation)?.take_turn()?;
        Ok(tokio::spawn(task::run(self.clone(), turn, prompt)))
    }

    pub fn stop(&self, conversation: &str) -> Result<()> {
        self.conversation(conversation).map(|conversation| conversation.stop())
    }

    pub fn answer(&self, conversation: &str, approval: &str, decision: Decision) -> Result<()> {
        self.conversation(conversation)?.answer(approval, decision)
    }

    pub async fn diff_sides(&self, conversation: &str, item: String, absolute_path: String) -> Result<DiffSides> {
        let conversation = self.conversation(conversation)?;
        blocking(move || conversation.diff_sides(&item, &absolute_path)).await
    }

    /// Stops every task, and returns once each has recorded its end.
    pub async fn shut_down(&self) {
        let conversations: Vec<_> = lock(&self.conversations).values().cloned().collect();
        conversations.iter().for_each(|conversation| conversation.stop());
        for conversation in conversations {
            conversation.idle().await;
        }
    }

    fn store(&self) -> Result<Store> {
        Ok(Store::new(&self.home, self.config().workspace.as_ref().map_err(Error::clone)?))
    }

    fn conversation(&self, id: &str) -> Result<Arc<Conversation>> {
        let found = lock(&self.conversations).get(id).cloned();
        found.ok_or_else(|| Error::new(format!("The conversation {id} is not open.")))
    }
}
