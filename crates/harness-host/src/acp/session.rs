//! A session: one conversation with a host of its own, since the folders and MCP servers are the session's.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol_schema::v1::StopReason;
use anyhow::Context;
use harness_agent::{Config, FrontEnd, Home, Host, Prompt};
use harness_protocol::{Event, Mode, Outcome};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use super::link::SessionLink;
use super::updates::{COMPACT_COMMAND, RelayInput, Updates};
use crate::rpc::Peer;

pub struct AcpSession {
    pub link: Arc<SessionLink>,
    queue: mpsc::UnboundedSender<RelayInput>,
    relay: AbortHandle,
}

/// No editor stores keys for it, so they come from the environment.
pub fn front_end(events: impl Fn(Event) + Send + Sync + 'static) -> FrontEnd {
    FrontEnd { events: Arc::new(events), client: None, editor: None, keeps_sessions: false }
}

impl AcpSession {
    pub async fn open(
        home: Home,
        config: Config,
        mode: Option<Mode>,
        peer: Arc<Peer>,
        cwd: PathBuf,
        id: Option<String>,
        replay: bool,
    ) -> anyhow::Result<(Self, Mode)> {
        let (queue, inputs) = mpsc::unbounded_channel();
        let sender = queue.clone();
        let events = move |event: Event| drop(sender.send(RelayInput::Update(Box::new(event.update))));
        let host = Host::new(home, front_end(events), config);
        let session = host.open(id).await?;
        mode.into_iter().for_each(|mode| session.choices().set_mode_for_run(mode));
        let (mode, snapshot) = (session.choices().permissions()?.mode, session.snapshot());
        let link = Arc::new(SessionLink { id: snapshot.conversation.clone(), cwd, host, session, peer });
        let mut updates = Updates::new(link.clone());
        if replay {
            updates.replay(snapshot).await;
        }
        // The runtime has one thread, so this starts after the response that tells the client of the session.
        let relay = tokio::spawn(updates.relay(inputs)).abort_handle();
        Ok((Self { link, queue, relay }, mode))
    }

    /// Runs a task, and gives its stop reason once the client has been sent all of it.
    pub async fn prompt(&self, prompt: Prompt) -> anyhow::Result<StopReason> {
        let session = &self.link.session;
        let compacts = prompt.text.trim().strip_prefix('/') == Some(COMPACT_COMMAND);
        let outcome = if compacts { session.compact(false) } else { session.send(prompt) }?.await?;
        let (failure, told) = oneshot::channel();
        let _ = self.queue.send(RelayInput::End { outcome, failure });
        let failure = told.await.ok().flatten();
        match outcome {
            Outcome::Done | Outcome::Waiting => Ok(StopReason::EndTurn),
            Outcome::StoppedShort => Ok(StopReason::MaxTurnRequests),
            Outcome::Cancelled => Ok(StopReason::Cancelled),
            Outcome::Failed | Outcome::Interrupted => {
                Err(harness_agent::Error::from(failure.context("The task failed. The agent's log has the details.")?)
                    .into())
            }
        }
    }

    pub fn set_mode(&self, mode: Mode) -> anyhow::Result<()> {
        Ok(self.link.session.choices().set_mode(Some(mode)).map(drop)?)
    }

    pub fn cancel(&self) {
        self.link.session.stop();
    }

    /// Ends its task, its commands and its MCP servers.
    pub async fn close(&self) {
        self.link.host.shut_down().await;
        self.link.host.tidy().await;
    }
}

impl Drop for AcpSession {
    fn drop(&mut self) {
        self.relay.abort();
    }
}
