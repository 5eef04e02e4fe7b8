//! `harness-host acp`: the Agent Client Protocol, version 1. It translates events and relays answers, and decides nothing.

mod permission;
mod prompt;
mod requests;
mod session;
mod text;
mod tool_call;
mod updates;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use harness_agent::{Agent, Config, Home};
use harness_protocol::{Mode, VERSION};
use harness_workspace::lock;
use serde_json::{Value, json};

use self::requests::{InSession, ListSessions, McpServer, OpenSession, SendPrompt, SetMode};
use self::session::Session;
use crate::cli::AcpOptions;
use crate::rpc::{self, INTERNAL_ERROR, INVALID_PARAMS, Peer, Response, RpcError, Service, parse};
use crate::terminal;

const PROTOCOL_VERSION: u16 = 1;
const RESOURCE_NOT_FOUND: i32 = -32002;

const MODES: [(Mode, &str, &str); 5] = [
    (Mode::Ask, "Ask", "You approve each change and command."),
    (Mode::AcceptEdits, "Accept edits", "Edits apply at once. You approve deletes and commands."),
    (Mode::Plan, "Plan", "The agent looks, changes nothing, and proposes a plan."),
    (Mode::NoAsk, "Never ask", "Whatever would need your approval is refused."),
    (Mode::Bypass, "Bypass", "Changes and commands run without approval."),
];

pub async fn serve(options: AcpOptions) -> anyhow::Result<()> {
    let home = Home::locate()?;
    rpc::listen(|peer| Server { options, home, peer, sessions: Mutex::default() }).await
}

struct Server {
    options: AcpOptions,
    home: Home,
    peer: Arc<Peer>,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
}

impl Service for Server {
    async fn call(&self, method: &str, params: Value) -> Response {
        let result = match method {
            "initialize" => Ok(capabilities()),
            "session/new" => self.open(None, parse(params)?, false).await,
            "session/load" | "session/resume" => {
                let InSession { session_id } = parse(params.clone())?;
                self.open(Some(session_id), parse(params)?, method == "session/load").await
            }
            "session/list" => self.list(parse::<Option<_>>(params)?.unwrap_or_default()).await,
            "session/prompt" => {
                let SendPrompt { session_id, prompt } = parse(params)?;
                let prompt = prompt::read(prompt).map_err(|cause| RpcError::new(INVALID_PARAMS, cause))?;
                self.session(&session_id)?.prompt(prompt).await.map(|reason| json!({"stopReason": reason}))
            }
            "session/set_mode" => {
                let SetMode { session_id, mode_id } = parse(params)?;
                self.session(&session_id)?.set_mode(mode_id).map(|()| json!({}))
            }
            "session/cancel" => {
                self.session(&parse::<InSession>(params)?.session_id)?.cancel();
                Ok(json!({}))
            }
            "session/close" => {
                self.close(&parse::<InSession>(params)?.session_id).await;
                Ok(json!({}))
            }
            _ => return Err(RpcError::no_method(method)),
        };
        let failed = |error| RpcError::new(INTERNAL_ERROR, text::explain(&terminal::notice_of(&error), None));
        rpc::encode(&result.map_err(failed)?)
    }

    /// A task whose question is never answered would otherwise go back to the model.
    fn hang_up(&self) {
        self.sessions().values().for_each(|session| session.cancel());
    }

    async fn shut_down(&self) {
        let sessions = std::mem::take(&mut *self.sessions());
        futures_util::future::join_all(sessions.values().map(|session| session.close())).await;
    }
}

impl Server {
    async fn open(&self, id: Option<String>, request: OpenSession, replay: bool) -> anyhow::Result<Value> {
        let OpenSession { cwd, additional_directories, mcp_servers } = request;
        let mut config = self.config(std::iter::once(cwd.clone()).chain(additional_directories).collect())?;
        terminal::ensure_key_has_endpoint(&config)?;
        config.add_mcp_servers(mcp_servers.into_iter().map(McpServer::into_entry));
        let is_new = id.is_none();
        if let Some(id) = &id {
            self.close(id).await;
        }
        let (session, mode) = Session::open(self.home.clone(), config, self.peer.clone(), cwd, id, replay).await?;
        let modes = MODES.map(|(id, name, description)| json!({"id": id, "name": name, "description": description}));
        let mut opened = json!({"modes": {"currentModeId": mode, "availableModes": modes}});
        if is_new {
            opened["sessionId"] = session.link.id.as_str().into();
        }
        self.sessions().insert(session.link.id.clone(), Arc::new(session));
        Ok(opened)
    }

    /// Conversations are kept by workspace, so with no folder named it lists those that this process knows of.
    async fn list(&self, ListSessions { cwd }: ListSessions) -> anyhow::Result<Value> {
        let mut folders: BTreeSet<_> = cwd.into_iter().collect();
        if folders.is_empty() {
            folders.insert(std::env::current_dir()?);
            folders.extend(self.sessions().values().map(|session| session.link.cwd.clone()));
        }
        let mut rows = Vec::new();
        for cwd in &folders {
            let agent = Agent::new(self.home.clone(), session::front_end(drop), self.config(vec![cwd.clone()])?);
            rows.extend(agent.conversations(None).await?.into_iter().map(|row| (row, cwd.to_string_lossy())));
        }
        rows.sort_by_key(|(row, _)| std::cmp::Reverse((row.updated_ms, row.id.clone())));
        // Two of the folders may be one, through a link.
        rows.dedup_by(|(one, _), (other, _)| one.id == other.id);
        let sessions = rows.into_iter().map(|(row, cwd)| {
            let updated = jiff::Timestamp::from_millisecond(row.updated_ms as i64).ok().map(|time| time.to_string());
            json!({"sessionId": row.id, "cwd": cwd, "title": row.title, "updatedAt": updated})
        });
        Ok(json!({"sessions": sessions.collect::<Vec<_>>()}))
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
        let mut config = terminal::load_config_in(roots, &self.options.setup)?;
        config.mode = self.options.mode;
        Ok(config)
    }

    fn session(&self, id: &str) -> Result<Arc<Session>, RpcError> {
        let unknown = || format!("The session {id} is not open. Load it, or begin a new one.");
        self.sessions().get(id).cloned().ok_or_else(|| RpcError::new(RESOURCE_NOT_FOUND, unknown()))
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<String, Arc<Session>>> {
        lock(&self.sessions)
    }
}

/// A client that wants another version is told this one, and chooses whether to go on.
fn capabilities() -> Value {
    json!({
        "protocolVersion": PROTOCOL_VERSION,
        "agentInfo": {"name": "coding-harness", "title": "Coding Harness", "version": VERSION},
        "authMethods": [],
        "agentCapabilities": {
            "loadSession": true,
            "promptCapabilities": {"image": true, "embeddedContext": true},
            "mcpCapabilities": {"http": true, "sse": true},
            "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "additionalDirectories": {}},
        },
    })
}
