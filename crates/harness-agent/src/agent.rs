//! The one object that front ends talk to.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use harness_protocol::{CompactionRequest, Decision, DiffSides, ModelInfo, Outcome, Snapshot};
use tokio::task::JoinHandle;

use crate::compaction;
use crate::config::Config;
use crate::connection::{Connection, Connections};
use crate::conversation::{Conversation, Store};
use crate::error::{Error, Result};
use crate::front_end::FrontEnd;
use crate::home::Home;
use crate::prompt::Prompt;
use crate::runtime::{blocking, lock};
use crate::task::{self, Task};

pub struct Agent {
    pub(crate) home: Home,
    pub(crate) front_end: FrontEnd,
    pub(crate) connections: Connections,
    config: Mutex<Arc<Config>>,
    /// Kept while the folders stay the same, because it holds the snapshot cache.
    store: Mutex<Option<Store>>,
    conversations: Mutex<HashMap<String, Arc<Conversation>>>,
}

impl Agent {
    pub fn new(home: Home, front_end: FrontEnd, config: Config) -> Arc<Self> {
        let config = Mutex::new(Arc::new(config));
        Arc::new(Self {
            home,
            front_end,
            connections: Connections::default(),
            config,
            store: Mutex::default(),
            conversations: Mutex::default(),
        })
    }

    /// Applies from the next task on.
    pub fn configure(&self, config: Config) {
        *lock(&self.config) = Arc::new(config);
    }

    pub fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    pub async fn models(&self) -> Result<Vec<ModelInfo>> {
        Ok(self.connection().await?.client.models().await?)
    }

    pub async fn describe_model(&self) -> Result<ModelInfo> {
        Ok(self.connection().await?.client.describe(&self.config().settings.model).await)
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
        let conversation = self.conversation(conversation)?;
        let message = prompt.store(&conversation.store.blobs)?;
        Ok(tokio::spawn(task::run(self.clone(), conversation.take_turn()?, message)))
    }

    /// Starts a compaction, which holds the conversation as a task does.
    pub fn compact(self: &Arc<Self>, conversation: &str, locally: bool) -> Result<JoinHandle<Outcome>> {
        let conversation = self.conversation(conversation)?;
        if conversation.state().history.originals.is_empty() {
            return Err(Error::new("There is nothing to compact yet."));
        }
        let turn = conversation.clone().take_turn()?;
        let set_up = Task::set_up(self.clone(), conversation, turn.cancel.clone());
        Ok(tokio::spawn(task::supervise(turn, async move {
            let task = set_up.await?;
            compaction::compact_now(&task, locally).await?;
            Ok(if task.cancel.is_cancelled() { Outcome::Cancelled } else { Outcome::Done })
        })))
    }

    pub fn compaction_trace(&self, conversation: &str, clear: bool) -> Result<Vec<CompactionRequest>> {
        let conversation = self.conversation(conversation)?;
        let mut trace = lock(&conversation.trace);
        if clear {
            trace.clear();
        }
        Ok(trace.requests())
    }

    /// An attached image as a `data:` URL.
    pub fn image(&self, conversation: &str, id: &str) -> Result<String> {
        let bytes = self.conversation(conversation)?.store.blobs.get(&id.parse()?)?;
        let image = harness_model::Image::from_bytes(&bytes).map_err(|cause| Error::new(cause.to_string()))?;
        Ok(format!("data:{};base64,{}", image.media_type, image.base64))
    }

    pub fn stop(&self, conversation: &str) -> Result<()> {
        self.conversation(conversation).map(|conversation| conversation.stop())
    }

    pub fn stop_background_command(&self, conversation: &str, id: &str) -> Result<()> {
        self.conversation(conversation)?.background.get(id).map(|job| job.stop.cancel())
    }

    pub fn answer(&self, conversation: &str, approval: &str, decision: Decision) -> Result<()> {
        self.conversation(conversation)?.answer(approval, decision)
    }

    pub async fn diff_sides(&self, conversation: &str, item: String, absolute_path: String) -> Result<DiffSides> {
        let conversation = self.conversation(conversation)?;
        blocking(move || conversation.diff_sides(&item, &absolute_path)).await
    }

    /// Stops every task and background command, and returns once each has recorded its end.
    pub async fn shut_down(&self) {
        let conversations = self.open_conversations();
        conversations.iter().for_each(|conversation| conversation.stop());
        for conversation in conversations {
            conversation.idle().await;
            conversation.background.stop_all().await;
        }
    }

    async fn connection(&self) -> Result<Arc<Connection>> {
        let config = self.config();
        self.connections.get(&config.settings, &config.proxy, &self.front_end).await
    }

    pub(crate) fn store(&self) -> Result<Store> {
        let (config, mut store) = (self.config(), lock(&self.store));
        let workspace = config.workspace.as_ref().map_err(Error::clone)?;
        store.take_if(|store| store.workspace.roots() != workspace.roots());
        Ok(store.get_or_insert_with(|| Store::new(&self.home, workspace)).clone())
    }

    pub(crate) fn open_conversations(&self) -> Vec<Arc<Conversation>> {
        lock(&self.conversations).values().cloned().collect()
    }

    pub(crate) fn conversation(&self, id: &str) -> Result<Arc<Conversation>> {
        let found = lock(&self.conversations).get(id).cloned();
        found.ok_or_else(|| Error::new(format!("The conversation {id} is not open.")))
    }
}
