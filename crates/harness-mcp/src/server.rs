//! One server's life: starting, signing in, serving calls, and ending.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harness_protocol::{McpServerConfig, McpTransport};
use harness_workspace::lock;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::asker::{Asker, web_url};
use crate::connection::{Handler, ListedTool, McpConnection};
use crate::error::{Error, Result};
use crate::oauth::Login;
use crate::placeholders::{self, HiddenValues, Inputs};
use crate::{Definition, McpResult};

/// One try with the stored credentials, one after a sign-in, and one after a sign-in for a wider scope.
const MAX_CHALLENGES: usize = 3;
/// A server that took longer to fail is not tried again for every task.
const QUICK_FAILURE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum ServerState {
    Idle,
    Starting(Instant),
    Ready(Arc<ResolvedEntry>, Arc<McpConnection>, Arc<[ListedTool]>),
    Failed { error: String, worth_retrying: bool },
}

pub(crate) struct PooledServer {
    pub definition: Definition,
    pub asker: Arc<Asker>,
    inputs: Arc<Inputs>,
    state: watch::Sender<ServerState>,
    /// Kept after a failure, so that the user can still sign out.
    entry: Mutex<Option<Arc<ResolvedEntry>>>,
    running: Mutex<Option<(CancellationToken, JoinHandle<()>)>>,
}

/// An entry with its placeholders filled in: all that it takes to open a connection.
pub(crate) struct ResolvedEntry {
    transport: McpTransport,
    config: McpServerConfig,
    secrets: HiddenValues,
    handler: Handler,
    pub login: Option<Login>,
}

impl PooledServer {
    pub fn new(definition: Definition, asker: Asker, inputs: Arc<Inputs>) -> Self {
        let (state, asker) = (watch::Sender::new(ServerState::Idle), Arc::new(asker));
        Self { definition, asker, inputs, state, entry: Mutex::default(), running: Mutex::default() }
    }

    pub fn state(&self) -> ServerState {
        self.state.borrow().clone()
    }

    fn set(&self, state: ServerState) {
        self.state.send_replace(state);
        self.asker.announce_change();
    }

    /// An earlier process ends first, since the two may want the same port or lock.
    pub fn restart(self: &Arc<Self>, forget_inputs: bool) {
        let (earlier, this, stop) = (self.stop(), self.clone(), CancellationToken::new());
        self.set(ServerState::Starting(Instant::now()));
        let stopped = stop.clone();
        let life = tokio::spawn(async move {
            earlier.await;
            let started = Instant::now();
            let mut connection = None;
            let ended = stopped.run_until_cancelled(async {
                if forget_inputs {
                    placeholders::forget_inputs(&this.definition, &this.inputs).await;
                }
                this.live(&mut connection).await
            });
            if let Some(Err(error)) = ended.await.filter(|_| !stopped.is_cancelled()) {
                let failed_quickly = started.elapsed() < QUICK_FAILURE && !matches!(error, Error::Declined(_));
                let error = this.describe(&error);
                tracing::warn!("the MCP server {} failed: {error}", this.definition.id);
                this.set(ServerState::Failed { error, worth_retrying: connection.is_some() || failed_quickly });
            }
            if let Some(connection) = connection.and_then(Arc::into_inner) {
                connection.close().await;
            }
        });
        *lock(&self.running) = Some((stop, life));
    }

    /// Takes effect at once. The future says when the process or connection has gone.
    pub fn stop(&self) -> impl Future<Output = ()> + use<> {
        let life = lock(&self.running).take().map(|(stop, life)| {
            stop.cancel();
            life
        });
        self.set(ServerState::Idle);
        async {
            if let Some(life) = life {
                let _ = life.await;
            }
        }
    }

    pub async fn sign_out(&self) {
        self.stop().await;
        let entry = lock(&self.entry).take();
        if let Some(login) = entry.as_ref().and_then(|entry| entry.login.as_ref()) {
            login.sign_out().await;
        }
        placeholders::forget_inputs(&self.definition, &self.inputs).await;
    }

    /// Returns only when the server has failed. `current` is the connection to close after that, or after a stop.
    async fn live(&self, current: &mut Option<Arc<McpConnection>>) -> Result<()> {
        let entry = Arc::new(self.make_entry().await?);
        *lock(&self.entry) = Some(entry.clone());
        self.connect(&entry).await?;
        let mut states = self.state.subscribe();
        loop {
            // A call that had to sign in has put another connection in place.
            let ServerState::Ready(_, connection, _) = states.borrow_and_update().clone() else { return Ok(()) };
            *current = Some(connection.clone());
            let is_replaced =
                |state: &ServerState| !matches!(state, ServerState::Ready(_, now, _) if Arc::ptr_eq(now, &connection));
            tokio::select! {
                error = connection.watch() => return Err(error),
                () = self.follow_tool_list(&entry, &connection) => {}
                _ = states.wait_for(is_replaced) => {}
            }
        }
    }

    async fn follow_tool_list(&self, entry: &Arc<ResolvedEntry>, connection: &Arc<McpConnection>) {
        loop {
            entry.handler.tools_changed.notified().await;
            match self.asker.unless_silent(self.definition.timeout, connection.list_tools()).await {
                Ok(tools) => self.set(ServerState::Ready(entry.clone(), connection.clone(), tools.into())),
                Err(error) => {
                    tracing::warn!("{} did not list its tools: {}", self.definition.id, self.describe(&error))
                }
            }
        }
    }

    async fn make_entry(&self) -> Result<ResolvedEntry> {
        let (transport, mut config) = self.definition.parse()?;
        let secrets = placeholders::fill(&mut config, &self.definition, &self.asker, &self.inputs).await?;
        let mut login = None;
        if transport != McpTransport::Stdio {
            let url = config.url.as_deref().and_then(web_url);
            let url = url.ok_or_else(|| Error::Failed("its `url` is not an http:// or https:// URL".to_owned()))?;
            let proxy = &self.definition.proxy;
            let client = proxy.client_for(&url).await.map_err(|error| Error::Failed(error.to_string()))?;
            let is_proxied = !proxy.url.is_empty() && url.scheme() == "https";
            let oauth = config.oauth.clone().unwrap_or_default();
            login = Some(Login::new(url, client, is_proxied, oauth, self.asker.clone()));
        }
        let handler = Handler { asker: self.asker.clone(), tools_changed: Arc::default() };
        Ok(ResolvedEntry { transport, config, secrets, handler, login })
    }

    async fn connect(&self, entry: &Arc<ResolvedEntry>) -> Result<Arc<McpConnection>> {
        let (handler, config) = (&entry.handler, &entry.config);
        let open = || async {
            let connection = match (entry.transport, &entry.login) {
                (McpTransport::Sse, Some(login)) => McpConnection::over_sse(handler, config, login).await?,
                (_, Some(login)) => McpConnection::over_http(handler, config, login).await?,
                (_, None) => McpConnection::over_stdio(handler, config, &self.definition.folder).await?,
            };
            Ok((connection.list_tools().await?, Arc::new(connection)))
        };
        let (tools, connection) = self.signing_in(entry, |_| open()).await?;
        // A server that was stopped meanwhile stays stopped.
        if !matches!(self.state(), ServerState::Idle) {
            self.set(ServerState::Ready(entry.clone(), connection.clone(), tools.into()));
        }
        Ok(connection)
    }

    /// Runs `work` within the time limit, and again after each sign-in that it needs. Its argument is true on a rerun.
    async fn signing_in<T, F>(&self, entry: &ResolvedEntry, work: impl Fn(bool) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let has_own_token = entry.config.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        let (timeout, mut challenges) = (self.definition.timeout, 0);
        loop {
            match (self.asker.unless_silent(timeout, work(challenges > 0)).await, &entry.login) {
                (Err(Error::Unauthorized { challenge }), Some(login))
                    if !has_own_token && challenges < MAX_CHALLENGES =>
                {
                    challenges += 1;
                    self.asker.unless_silent(timeout, login.answer(challenge.as_deref())).await?;
                }
                (done, _) => return done,
            }
        }
    }

    /// Waits until it has started or failed, but no longer than `patience` after it began.
    pub async fn settle(&self, patience: Duration, wait_for_user: bool) {
        let ServerState::Starting(began) = self.state() else { return };
        if wait_for_user {
            let _ = self.asker.unless_silent(patience, async { Ok(self.started().await) }).await;
        } else {
            let _ = tokio::time::timeout(patience.saturating_sub(began.elapsed()), self.started()).await;
        }
    }

    async fn started(&self) -> ServerState {
        let mut states = self.state.subscribe();
        let settled = states.wait_for(|state| !matches!(state, ServerState::Starting(_))).await;
        settled.map_or(ServerState::Idle, |state| state.clone())
    }

    pub async fn call(&self, name: &str, arguments: &Map<String, Value>) -> Result<McpResult> {
        let (entry, connection) = match self.started().await {
            ServerState::Ready(entry, connection, _) => (entry, connection),
            ServerState::Failed { error, .. } => return Err(Error::Failed(error)),
            ServerState::Idle | ServerState::Starting(_) => {
                return Err(Error::Failed("it has been stopped".to_owned()));
            }
        };
        let (entry, connection) = (&entry, &connection);
        let call = self.signing_in(entry, |has_signed_in| async move {
            let connection = if has_signed_in { self.connect(entry).await? } else { connection.clone() };
            connection.call(name, arguments.clone()).await
        });
        let mut states = self.state.subscribe();
        tokio::select! {
            done = call => done.map_err(|error| Error::Failed(self.describe(&error))),
            _ = states.wait_for(|state| matches!(state, ServerState::Idle | ServerState::Starting(_))) => {
                Err(Error::Failed("it was stopped during the call".to_owned()))
            }
        }
    }

    fn describe(&self, error: &Error) -> String {
        let text = error.to_string();
        lock(&self.entry).as_ref().map_or_else(|| text.clone(), |entry| entry.secrets.hide_in(&text))
    }
}
