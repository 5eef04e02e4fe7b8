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
use crate::error::{Error, Result};
use crate::oauth::Login;
use crate::placeholders::{self, Inputs, Secrets};
use crate::session::{Handler, Listed, Session};
use crate::{CallResult, Definition};

/// The stored credentials, a sign-in, and one more for a wider scope.
const MAX_CHALLENGES: usize = 3;
/// A server that took longer to fail is not tried again for every task.
const QUICK_FAILURE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum State {
    Idle,
    Starting(Instant),
    Ready(Arc<Link>, Arc<Session>, Arc<[Listed]>),
    Failed { error: String, worth_retrying: bool },
}

pub(crate) struct Server {
    pub definition: Definition,
    pub asker: Arc<Asker>,
    inputs: Arc<Inputs>,
    state: watch::Sender<State>,
    /// Kept after a failure, so that the user can still sign out.
    link: Mutex<Option<Arc<Link>>>,
    running: Mutex<Option<(CancellationToken, JoinHandle<()>)>>,
}

/// An entry with its placeholders filled in: all that it takes to open a session.
pub(crate) struct Link {
    transport: McpTransport,
    config: McpServerConfig,
    secrets: Secrets,
    handler: Handler,
    pub login: Option<Login>,
}

impl Server {
    pub fn new(definition: Definition, asker: Asker, inputs: Arc<Inputs>) -> Self {
        let (state, asker) = (watch::Sender::new(State::Idle), Arc::new(asker));
        Self { definition, asker, inputs, state, link: Mutex::default(), running: Mutex::default() }
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    fn set(&self, state: State) {
        self.state.send_replace(state);
        self.asker.announce_change();
    }

    /// An earlier process ends first, since the two may want the same port or lock.
    pub fn restart(self: &Arc<Self>, forget_inputs: bool) {
        let (earlier, this, stop) = (self.stop(), self.clone(), CancellationToken::new());
        self.set(State::Starting(Instant::now()));
        let stopped = stop.clone();
        let life = tokio::spawn(async move {
            earlier.await;
            let started = Instant::now();
            let mut session = None;
            let ended = stopped.run_until_cancelled(async {
                if forget_inputs {
                    placeholders::forget_inputs(&this.definition, &this.inputs).await;
                }
                this.live(&mut session).await
            });
            if let Some(Err(error)) = ended.await.filter(|_| !stopped.is_cancelled()) {
                let failed_quickly = started.elapsed() < QUICK_FAILURE && !matches!(error, Error::Declined(_));
                let error = this.describe(&error);
                tracing::warn!("the MCP server {} failed: {error}", this.definition.id);
                this.set(State::Failed { error, worth_retrying: session.is_some() || failed_quickly });
            }
            if let Some(session) = session.and_then(Arc::into_inner) {
                session.close().await;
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
        self.set(State::Idle);
        async {
            if let Some(life) = life {
                let _ = life.await;
            }
        }
    }

    pub async fn sign_out(&self) {
        self.stop().await;
        let link = lock(&self.link).take();
        if let Some(login) = link.as_ref().and_then(|link| link.login.as_ref()) {
            login.sign_out().await;
        }
        placeholders::forget_inputs(&self.definition, &self.inputs).await;
    }

    /// Returns only when the server has failed. `current` is the session to close after that, or after a stop.
    async fn live(&self, current: &mut Option<Arc<Session>>) -> Result<()> {
        let link = Arc::new(self.make_link().await?);
        *lock(&self.link) = Some(link.clone());
        self.connect(&link).await?;
        let mut states = self.state.subscribe();
        loop {
            // A call that had to sign in has put another session in place.
            let State::Ready(_, session, _) = states.borrow_and_update().clone() else { return Ok(()) };
            *current = Some(session.clone());
            let is_replaced = |state: &State| !matches!(state, State::Ready(_, now, _) if Arc::ptr_eq(now, &session));
            tokio::select! {
                error = session.watch() => return Err(error),
                () = self.follow_tool_list(&link, &session) => {}
                _ = states.wait_for(is_replaced) => {}
            }
        }
    }

    async fn follow_tool_list(&self, link: &Arc<Link>, session: &Arc<Session>) {
        loop {
            link.handler.tools_changed.notified().await;
            match self.asker.unless_silent(self.definition.timeout, session.list_tools()).await {
                Ok(tools) => self.set(State::Ready(link.clone(), session.clone(), tools.into())),
                Err(error) => {
                    tracing::warn!("{} did not list its tools: {}", self.definition.id, self.describe(&error))
                }
            }
        }
    }

    async fn make_link(&self) -> Result<Link> {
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
        Ok(Link { transport, config, secrets, handler, login })
    }

    async fn connect(&self, link: &Arc<Link>) -> Result<Arc<Session>> {
        let (handler, config) = (&link.handler, &link.config);
        let open = || async {
            let session = match (link.transport, &link.login) {
                (McpTransport::Sse, Some(login)) => Session::over_sse(handler, config, login).await?,
                (_, Some(login)) => Session::over_http(handler, config, login).await?,
                (_, None) => Session::over_stdio(handler, config, &self.definition.folder).await?,
            };
            Ok((session.list_tools().await?, Arc::new(session)))
        };
        let (tools, session) = self.signing_in(link, |_| open()).await?;
        // A server that was stopped meanwhile stays so.
        if !matches!(self.state(), State::Idle) {
            self.set(State::Ready(link.clone(), session.clone(), tools.into()));
        }
        Ok(session)
    }

    /// Does `work` within the time limit, and again after each sign-in that it takes, which its argument tells it.
    async fn signing_in<T, F>(&self, link: &Link, work: impl Fn(bool) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let has_own_token = link.config.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"));
        let (timeout, mut challenges) = (self.definition.timeout, 0);
        loop {
            match (self.asker.unless_silent(timeout, work(challenges > 0)).await, &link.login) {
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
        let State::Starting(began) = self.state() else { return };
        if wait_for_user {
            let _ = self.asker.unless_silent(patience, async { Ok(self.started().await) }).await;
        } else {
            let _ = tokio::time::timeout(patience.saturating_sub(began.elapsed()), self.started()).await;
        }
    }

    async fn started(&self) -> State {
        let mut states = self.state.subscribe();
        let settled = states.wait_for(|state| !matches!(state, State::Starting(_))).await;
        settled.map_or(State::Idle, |state| state.clone())
    }

    pub async fn call(&self, name: &str, arguments: &Map<String, Value>) -> Result<CallResult> {
        let (link, session) = match self.started().await {
            State::Ready(link, session, _) => (link, session),
            State::Failed { error, .. } => return Err(Error::Failed(error)),
            State::Idle | State::Starting(_) => return Err(Error::Failed("it has been stopped".to_owned())),
        };
        let (link, session) = (&link, &session);
        let call = self.signing_in(link, |has_signed_in| async move {
            let session = if has_signed_in { self.connect(link).await? } else { session.clone() };
            session.call(name, arguments.clone()).await
        });
        let mut states = self.state.subscribe();
        tokio::select! {
            done = call => done.map_err(|error| Error::Failed(self.describe(&error))),
            _ = states.wait_for(|state| matches!(state, State::Idle | State::Starting(_))) => {
                Err(Error::Failed("it was stopped during the call".to_owned()))
            }
        }
    }

    fn describe(&self, error: &Error) -> String {
        let text = error.to_string();
        lock(&self.link).as_ref().map_or_else(|| text.clone(), |link| link.secrets.hide_in(&text))
    }
}
