//! What one process shares: the settings, the open sessions, and the connections to endpoints.

mod chats;
mod files;
mod mcp;
mod sessions;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use harness_protocol::ModelInfo;

use self::chats::Chats;
use self::files::ProjectFiles;
use self::mcp::McpControl;
use self::sessions::Sessions;
use crate::config::{Config, ModelChoice};
use crate::conversation::SessionState;
use crate::editor::FrontEnd;
use crate::error::{Error, FailureKind, Result};
use crate::home::Home;
use crate::project::{Project, collect};
use crate::runtime::{blocking, lock};
use crate::session::{Services, Session, opening};

pub struct Host {
    services: Arc<Services>,
    sessions: Mutex<Sessions>,
}

impl Host {
    pub fn new(home: Home, front_end: FrontEnd, config: Config) -> Arc<Self> {
        Arc::new(Self { services: Arc::new(Services::new(home, front_end, config)), sessions: Mutex::default() })
    }

    pub fn config(&self) -> Arc<Config> {
        self.services.config()
    }

    /// Applies from the next task on. A conversation that has a model keeps it.
    pub fn configure(&self, config: Config) {
        let model = ModelChoice::of(&config.settings);
        let has_changed = self.services.front_end.keeps_sessions && model != ModelChoice::of(&self.config().settings);
        self.services.configure(config);
        self.in_memory().iter().for_each(|session| session.choices().follow_settings());
        let remember = |project: Arc<Project>| project.choices.update(|choices| choices.last_mut().model = Some(model));
        if has_changed && let Err(error) = self.services.project().and_then(remember) {
            tracing::warn!(%error, "the choice of a model was not saved");
        }
    }

    /// Like [`Self::configure`], but a changed model goes to the conversation that was opened last.
    pub fn configure_with_model(&self, config: Config) {
        let has_changed = ModelChoice::of(&config.settings) != ModelChoice::of(&self.config().settings);
        self.configure(config);
        let shown = self.last_opened().filter(|_| has_changed);
        if let Some(Err(error)) = shown.map(|session| session.choices().set_model(None)) {
            tracing::warn!(%error, "a conversation's model was not saved");
        }
    }

    /// The saved conversations.
    pub fn chats(&self) -> Chats<'_> {
        Chats(self)
    }

    /// The project's instruction files, skills and paths.
    pub fn files(&self) -> ProjectFiles<'_> {
        ProjectFiles(&self.services)
    }

    pub fn mcp(&self) -> McpControl<'_> {
        McpControl(&self.services)
    }

    /// The models of the endpoint that the settings name.
    pub async fn models(&self) -> Result<Vec<ModelInfo>> {
        let config = self.config();
        Ok(self.services.connections.get(&config.settings, &config).await?.client.models().await?)
    }

    /// Opens a saved conversation, or begins one. Its events go to the front end from then on.
    pub async fn open(&self, id: Option<String>) -> Result<Session> {
        let session = match id {
            Some(id) => self.load(id).await?,
            None => self.adopt(opening::begin(&self.services, None)?),
        };
        lock(&self.sessions).last_opened = Some(session.id().to_owned());
        session.resume_if_suspended();
        Ok(session)
    }

    /// Begins a conversation that works in `roots`, one for each of the project's own folders, under the project's rules.
    pub fn begin_in_checkout(&self, roots: Vec<PathBuf>) -> Result<Session> {
        Ok(self.adopt(opening::begin(&self.services, Some(roots))?))
    }

    /// A conversation that has been opened.
    pub async fn session(&self, id: &str) -> Result<Session> {
        let (found, is_unloaded) = {
            let mut sessions = lock(&self.sessions);
            (sessions.get(id), sessions.unloaded(id).is_some())
        };
        match found {
            Some(session) => Ok(session),
            None if is_unloaded => self.load(id.to_owned()).await,
            None => Err(Error::new(format!("The conversation {id} is not open.")).of_kind(FailureKind::NotFound)),
        }
    }

    /// Without an id: the one that was opened last, or else a new one.
    pub async fn session_or_last(&self, id: Option<String>) -> Result<Session> {
        match (id, self.last_opened()) {
            (Some(id), _) => self.session(&id).await,
            (None, Some(last)) => Ok(last),
            (None, None) => self.open(None).await,
        }
    }

    /// Keeps the checkpoint store bounded. It costs one `stat` unless a collection is due.
    pub async fn tidy(&self) {
        let Some(project) = self.services.project().ok().filter(|it| it.blobs.is_collection_due()) else { return };
        let open: Vec<_> = self.in_memory().iter().map(|session| session.conversation.log().all().to_vec()).collect();
        if let Err(error) = blocking(move || collect(&project, &open, SessionState::queued_images(&project))).await {
            tracing::warn!(%error, "the checkpoint store was not collected");
        }
    }

    /// For a host that outlives its tasks. It never ends.
    pub async fn tidy_after_each_task(self: Arc<Self>) {
        loop {
            self.services.task_ended.notified().await;
            self.tidy().await;
        }
    }

    /// Stops every task, background command and MCP server, and returns once each has recorded its end.
    pub async fn shut_down(&self) {
        let conversations: Vec<_> = self.in_memory().into_iter().map(|session| session.conversation).collect();
        if self.services.front_end.keeps_sessions {
            conversations.iter().for_each(|conversation| conversation.mark_front_end_closed());
        }
        futures_util::future::join_all(conversations.iter().map(|conversation| conversation.end())).await;
        // With saving off, notes and the outputs of commands must not outlast the conversation either.
        for unsaved in conversations.iter().filter(|conversation| !conversation.log().has_had_file()) {
            unsaved.project().remove_scratch(&unsaved.id);
        }
        self.services.mcp.pool.shut_down().await;
    }

    /// Reads a conversation, or brings the one in memory up to date.
    async fn load(&self, id: String) -> Result<Session> {
        let services = self.services.clone();
        let (found, retained) = {
            let mut sessions = lock(&self.sessions);
            (sessions.get(&id), sessions.unloaded(&id))
        };
        let loaded = blocking(move || match found {
            Some(session) => {
                session.conversation.refresh();
                Ok(session)
            }
            None => opening::load(&services, id, retained),
        });
        Ok(self.adopt(loaded.await?))
    }

    fn adopt(&self, session: Session) -> Session {
        lock(&self.sessions).adopt(session)
    }

    fn in_memory(&self) -> Vec<Session> {
        lock(&self.sessions).all()
    }

    fn last_opened(&self) -> Option<Session> {
        let mut sessions = lock(&self.sessions);
        let id = sessions.last_opened.clone()?;
        sessions.get(&id)
    }
}
