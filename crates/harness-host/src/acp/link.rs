//! What the parts of an ACP session share: its conversation, and the client that shows it.

use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol_schema::v1::{SessionNotification, SessionUpdate};
use harness_agent::{Host, Session};

use crate::rpc::Peer;

pub struct SessionLink {
    /// The conversation's id, which is also the session's.
    pub id: String,
    pub cwd: PathBuf,
    pub host: Arc<Host>,
    pub session: Session,
    pub peer: Arc<Peer>,
}

impl SessionLink {
    pub fn update(&self, update: SessionUpdate) {
        self.peer.notify("session/update", &SessionNotification::new(self.id.clone(), update));
    }
}
