//! The sessions that are open. One that is idle and saved leaves memory, and is read again when it is next named.

use std::collections::HashMap;
use std::sync::Arc;

use crate::conversation::Retained;
use crate::session::Session;

/// So many stay however idle they are, since a user goes back and forth between a few.
const KEPT_IN_MEMORY: usize = 4;

#[derive(Default)]
pub(super) struct Sessions {
    /// The last used is last.
    in_memory: Vec<Session>,
    /// A client may still be following these.
    unloaded: HashMap<String, Retained>,
    /// The one that a request means if it names none.
    pub last_opened: Option<String>,
}

impl Sessions {
    pub fn all(&self) -> Vec<Session> {
        self.in_memory.clone()
    }

    pub fn get(&mut self, id: &str) -> Option<Session> {
        let place = self.in_memory.iter().position(|session| session.id() == id)?;
        self.in_memory[place..].rotate_left(1);
        self.in_memory.last().cloned()
    }

    pub fn unloaded(&self, id: &str) -> Option<Retained> {
        self.unloaded.get(id).cloned()
    }

    /// If two requests have read the same conversation, the first to get here wins.
    pub fn adopt(&mut self, session: Session) -> Session {
        self.get(session.id()).unwrap_or_else(|| {
            self.unloaded.remove(session.id());
            self.in_memory.push(session.clone());
            self.unload_idle();
            session
        })
    }

    pub fn forget(&mut self, id: &str) {
        self.in_memory.retain(|session| session.id() != id);
        self.unloaded.remove(id);
        self.last_opened.take_if(|last| last == id);
    }

    fn unload_idle(&mut self) {
        // A task, a background command, a request and a front end's handle each hold a reference.
        let is_idle = |session: &mut Session| {
            Arc::strong_count(&session.conversation) == 1
                && self.last_opened.as_deref() != Some(session.id())
                && session.conversation.can_be_unloaded()
        };
        let older = ..self.in_memory.len().saturating_sub(KEPT_IN_MEMORY);
        for session in self.in_memory.extract_if(older, is_idle) {
            self.unloaded.insert(session.id().to_owned(), session.conversation.retained());
        }
    }
}
