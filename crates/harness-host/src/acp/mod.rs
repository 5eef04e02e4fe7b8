//! `harness-host acp`: the Agent Client Protocol, version 1. It translates events and relays answers, and decides nothing.

mod link;
mod mcp_servers;
mod modes;
mod permission;
mod prompt;
mod session;
mod text;
mod tool_call;
mod updates;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use agent_client_protocol_schema::{ProtocolVersion, v1 as schema};
use harness_agent::{Config, Home, Host};
use harness_protocol::VERSION;
use harness_workspace::lock;
use serde_json::Value;

use self::mcp_servers::with_empty_lists;
use self::session::AcpSession;
use crate::cli::AcpOptions;
use crate::rpc::{self, INTERNAL_ERROR, INVALID_PARAMS, Peer, RpcError, RpcResult, Service, encode, parse};
use crate::terminal;

const RESOURCE_NOT_FOUND: i32 = -32002;

pub async fn serve(options: AcpOptions) -> anyhow::Result<()> {
    let home = Home::locate()?;
    rpc::listen(|peer| AcpServer { options, home, peer, sessions: Mutex::default() }).await
}

struct AcpServer {
    options: AcpOptions,
    home: Home,
    peer: Arc<Peer>,
    sessions: Mutex<HashMap<String, Arc<AcpSession>>>,
}

impl Service for AcpServer {
    async fn call(&self, method: &str, params: Value) -> RpcResult {
        match method {
            "initialize" => encode(&capabilities()),
            "session/new" => {
                let schema::NewSessionRequest { cwd, additional_directories, mcp_servers, .. } =
                    parse(with_empty_lists(params))?;
                let (id, modes) =
                    self.open(None, cwd, additional_directories, mcp_servers, false).await.map_err(failed)?;
                encode(&schema::NewSessionResponse::new(id).modes(modes))
            }
            // The two have the same parameters and response.
            "session/load" | "session/resume" => {
                let schema::LoadSessionRequest { session_id, cwd, additional_directories, mcp_servers, .. } =
                    parse(with_empty_lists(params))?;
                let (id, replay) = (Some(session_id.to_string()), method == "session/load");
                let (_, modes) =
                    self.open(id, cwd, additional_directories, mcp_servers, replay).await.map_err(failed)?;
                encode(&schema::LoadSessionResponse::new().modes(modes))
            }
            "session/list" => {
                let cwd = parse::<Option<schema::ListSessionsRequest>>(params)?.and_then(|request| request.cwd);
                encode(&schema::ListSessionsResponse::new(self.list(cwd).await.map_err(failed)?))
            }
            "session/prompt" => {
                let schema::PromptRequest { session_id, prompt, .. } = parse(params)?;
                let prompt = prompt::read(prompt).map_err(|cause| RpcError::new(INVALID_PARAMS, cause))?;
                encode(&schema::PromptResponse::new(self.session(&session_id.0)?.prompt(prompt).await.map_err(failed)?))
            }
            "session/set_mode" => {
                let schema::SetSessionModeRequest { session_id, mode_id, .. } = parse(params)?;
                let mode = parse(mode_id.to_string().into())?;
                self.session(&session_id.0)?.set_mode(mode).map_err(failed)?;
                encode(&schema::SetSessionModeResponse::new())
            }
            "session/cancel" => {
                self.session(&parse::<schema::CancelNotification>(params)?.session_id.0)?.cancel();
                encode(&serde_json::Map::new())
            }
            "session/close" => {
                self.close(&parse::<schema::CloseSessionRequest>(params)?.session_id.0).await;
                encode(&schema::CloseSessionResponse::new())
            }
            _ => Err(RpcError::no_method(method)),
        }
    }

    /// Stops the tasks first. Otherwise a waiting approval would count as rejected, and its task would go on.
    fn hang_up(&self) {
        self.sessions().values().for_each(|session| session.cancel());
    }

    async fn shut_down(&self) {
        let sessions = std::mem::take(&mut *self.sessions());
        futures_util::future::join_all(sessions.values().map(|session| session.close())).await;
    }
}

impl AcpServer {
    /// Opens the conversation `id`, or a new one, and returns its id and modes.
    async fn open(
        &self,
        id: Option<String>,
        cwd: PathBuf,
        other_folders: Vec<PathBuf>,
        servers: Vec<schema::McpServer>,
        replay: bool,
    ) -> anyhow::Result<(String, schema::SessionModeState)> {
        let mut config = self.config(std::iter::once(cwd.clone()).chain(other_folders).collect())?;
        terminal::ensure_key_has_endpoint(&config)?;
        config.add_mcp_servers(servers.into_iter().map(mcp_servers::config_entry));
        if let Some(id) = &id {
            self.close(id).await;
        }
        let (session, mode) =
            AcpSession::open(self.home.clone(), config, self.options.mode, self.peer.clone(), cwd, id, replay).await?;
        let id = session.link.id.clone();
        self.sessions().insert(id.clone(), Arc::new(session));
        Ok((id, modes::state(mode)))
    }

    /// Conversations are stored by folder. Without `cwd`, this lists the current folder's and the open sessions'.
    async fn list(&self, cwd: Option<PathBuf>) -> anyhow::Result<Vec<schema::SessionInfo>> {
        let mut folders: BTreeSet<_> = cwd.into_iter().collect();
        if folders.is_empty() {
            folders.insert(std::env::current_dir()?);
            folders.extend(self.sessions().values().map(|session| session.link.cwd.clone()));
        }
        let mut rows = Vec::new();
        for cwd in &folders {
            let host = Host::new(self.home.clone(), session::front_end(drop), self.config(vec![cwd.clone()])?);
            rows.extend(host.chats().list(None).await?.into_iter().map(|row| (row, cwd.to_string_lossy())));
        }
        rows.sort_by_key(|(row, _)| std::cmp::Reverse((row.updated_ms, row.id.clone())));
        // A symbolic link can make two paths name the same folder.
        rows.dedup_by(|(one, _), (other, _)| one.id == other.id);
        let sessions = rows.into_iter().map(|(row, cwd)| {
            let updated = jiff::Timestamp::from_millisecond(row.updated_ms as i64).ok().map(|time| time.to_string());
            schema::SessionInfo::new(row.id, &*cwd).title(row.title).updated_at(updated)
        });
        Ok(sessions.collect())
    }

    async fn close(&self, id: &str) {
        let session = self.sessions().remove(id);
        if let Some(session) = session {
            session.close().await;
        }
    }

    fn config(&self, roots: Vec<PathBuf>) -> anyhow::Result<Config> {
        if let Some(wrong) = roots.iter().find(|root| !(root.is_absolute() && root.is_dir())) {
            anyhow::bail!("{} is not the absolute path of a folder.", wrong.display());
        }
        terminal::load_config_in(roots, &self.options.setup)
    }

    fn session(&self, id: &str) -> Result<Arc<AcpSession>, RpcError> {
        let unknown = || format!("The session {id} is not open. Load it, or begin a new one.");
        self.sessions().get(id).cloned().ok_or_else(|| RpcError::new(RESOURCE_NOT_FOUND, unknown()))
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<String, Arc<AcpSession>>> {
        lock(&self.sessions)
    }
}

fn failed(error: anyhow::Error) -> RpcError {
    RpcError::new(INTERNAL_ERROR, text::explain(&terminal::notice_of(&error), None))
}

/// A client that wants another version is told this one, and chooses whether to go on.
fn capabilities() -> schema::InitializeResponse {
    let sessions = schema::SessionCapabilities::new()
        .list(schema::SessionListCapabilities::new())
        .resume(schema::SessionResumeCapabilities::new())
        .close(schema::SessionCloseCapabilities::new())
        .additional_directories(schema::SessionAdditionalDirectoriesCapabilities::new());
    let capabilities = schema::AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(schema::PromptCapabilities::new().image(true).embedded_context(true))
        .mcp_capabilities(schema::McpCapabilities::new().http(true).sse(true))
        .session_capabilities(sessions);
    schema::InitializeResponse::new(ProtocolVersion::V1)
        .agent_info(schema::Implementation::new("coding-harness", VERSION).title("Coding Harness"))
        .agent_capabilities(capabilities)
}
