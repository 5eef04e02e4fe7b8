//! The one object that front ends talk to.

mod chats;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use harness_protocol::{CompactionRequest, Decision, Diff, DiffSides, ModelInfo, Outcome, Phase, Snapshot};
use harness_workspace::diff;
use tokio::task::JoinHandle;

use crate::checkout::{PathSearch, Servers, Store};
use crate::config::Config;
use crate::connection::{Connection, Connections};
use crate::conversation::Conversation;
use crate::editor::FrontEnd;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::prompt::Prompt;
use crate::runtime::{blocking, lock};
use crate::task::{self, Task, compaction};

pub struct Agent {
    pub(crate) home: Home,
    pub(crate) front_end: FrontEnd,
    pub(crate) connections: Connections,
    config: Mutex<Arc<Config>>,
    /// Kept, with its `chat.saveFolder`, while the settings allow, because it holds the snapshot cache.
    store: Mutex<Option<(String, Arc<Store>)>>,
    pub(crate) path_search: PathSearch,
    pub(crate) mcp: Servers,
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
            path_search: PathSearch::default(),
            mcp: Servers::default(),
            conversations: Mutex::default(),
        })
    }

    /// Applies from the next task on.
    pub fn configure(&self, config: Config) {
        *lock(&self.config) = Arc::new(config);
        self.refresh_mcp_servers();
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

    /// Opens a saved conversation, or begins one. Its events go to the front end from then on.
    pub async fn open(self: &Arc<Self>, id: Option<String>) -> Result<Snapshot> {
        let conversation = match id {
            Some(id) => self.load(&id).await?,
            None => self.adopt(Conversation::begin(self.store()?, self.front_end.events.clone())),
        };
        if self.front_end.editor.is_some() && conversation.state().is_suspended() {
            // The turn is refused if another window got there first.
            if let Ok(turn) = conversation.clone().take_turn_as_it_is(self.store()?) {
                conversation.set_activity(Phase::Waiting, "Starting");
                tokio::spawn(task::resume(self.clone(), turn));
            }
        }
        Ok(conversation.snapshot())
    }

    pub(crate) async fn load(&self, id: &str) -> Result<Arc<Conversation>> {
        if let Ok(open) = self.conversation(id) {
            return Ok(blocking(move || {
                open.state().refresh();
                open
            })
            .await);
        }
        let (store, events, id) = (self.store()?, self.front_end.events.clone(), id.to_owned());
        Ok(self.adopt(blocking(move || Conversation::load(store, id, events)).await?))
    }

    pub(crate) fn adopt(&self, conversation: Conversation) -> Arc<Conversation> {
        lock(&self.conversations).entry(conversation.id.clone()).or_insert(Arc::new(conversation)).clone()
    }

    pub(crate) fn forget(&self, id: &str) {
        lock(&self.conversations).remove(id);
    }

    /// Starts a task. It runs whether or not the handle is awaited.
    pub fn send(self: &Arc<Self>, conversation: &str, prompt: Prompt) -> Result<JoinHandle<Outcome>> {
        let store = self.store()?;
        let message = prompt.store(&store.blobs)?;
        let turn = self.conversation(conversation)?.take_turn(store)?;
        let message = turn.conversation.first_in_line(message);
        Ok(tokio::spawn(task::run(self.clone(), turn, message)))
    }

    /// Starts a compaction, which holds the conversation as a task does.
    pub fn compact(self: &Arc<Self>, conversation: &str, locally: bool) -> Result<JoinHandle<Outcome>> {
        let conversation = self.conversation(conversation)?;
        if conversation.state().history.originals.is_empty() {
            return Err(Error::new("There is nothing to compact yet."));
        }
        let turn = conversation.clone().take_turn(self.store()?)?;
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
        let bytes = self.conversation(conversation)?.store().blobs.get(&id.parse()?)?;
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
        let path = absolute_path.clone();
        let [before, after] = blocking(move || conversation.sides(&item, &path)).await?;
        let shown = |side| self.front_end.display(&absolute_path, side);
        Ok(DiffSides { before: shown(before).await?, after: shown(after).await? })
    }

    pub async fn diff_hunks(&self, conversation: &str, item: String, absolute_path: String) -> Result<Diff> {
        let conversation = self.conversation(conversation)?;
        blocking(move || {
            conversation
                .sides(&item, &absolute_path)
                .map(|[before, after]| diff::between(before.as_deref(), after.as_deref()))
        })
        .await
    }

    /// Stops every task, background command and MCP server, and returns once each has recorded its end.
    pub async fn shut_down(&self) {
        let conversations = self.open_conversations();
        if self.front_end.editor.is_some() {
            conversations.iter().for_each(|conversation| conversation.lose_window());
        }
        futures_util::future::join_all(conversations.iter().map(|conversation| conversation.end())).await;
        for conversation in &conversations {
            // A terminal prints them instead.
            if self.front_end.editor.is_some() {
                conversation.keep_unsent_messages();
            }
            conversation.remove_scratch_if_unsaved();
        }
        self.mcp.pool.shut_down().await;
    }

    pub(crate) async fn connection(&self) -> Result<Arc<Connection>> {
        self.connections.get(&self.config(), &self.front_end, &self.home).await
    }

    pub(crate) fn store(&self) -> Result<Arc<Store>> {
        let (config, mut cached) = (self.config(), lock(&self.store));
        let (roots, settings) = (config.workspace()?.roots(), &config.settings);
        let is_current = |(folder, store): &&(String, Arc<Store>)| {
            store.workspace.roots() == roots
                && (store.project.is_in_place() || !roots[0].exists())
                && store.saves == settings.chat_save_enabled
                && *folder == settings.chat_save_folder
        };
        if let Some((_, store)) = cached.as_ref().filter(is_current) {
            return Ok(store.clone());
        }
        let store = Arc::new(Store::new(&self.home, &config, self.connections.keys.clone())?);
        if !settings.chat_save_folder.is_empty() {
            store.choices.update(|choices| choices.save_folders.extend([store.conversations.clone()]))?;
        }
        Ok(cached.insert((settings.chat_save_folder.clone(), store)).1.clone())
    }

    pub(crate) fn open_conversations(&self) -> Vec<Arc<Conversation>> {
        lock(&self.conversations).values().cloned().collect()
    }

    pub(crate) fn conversation(&self, id: &str) -> Result<Arc<Conversation>> {
        let found = lock(&self.conversations).get(id).cloned();
        found.ok_or_else(|| Error::new(format!("The conversation {id} is not open.")))
    }
}
