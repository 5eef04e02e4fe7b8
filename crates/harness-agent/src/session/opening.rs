//! Begins, loads and copies conversations, each with the state that it starts from.

use std::path::PathBuf;
use std::sync::Arc;

use harness_protocol::Mode;

use super::Session;
use super::services::Services;
use crate::connection::ModelChoice;
use crate::conversation::{Closing, Conversation, Memento, ModeChoice, SessionState, StateKeeper};
use crate::editor::FrontEnd;
use crate::error::{FailureKind, Result};
use crate::log::{Entry, Log, Record, new_conversation_id, title_of};
use crate::project::{Project, is_conversation_id};

/// A new conversation starts from the user's last choices. Nothing is written until it has a message or a choice.
pub(crate) fn begin(services: &Arc<Services>, roots: Option<Vec<PathBuf>>) -> Result<Session> {
    let (id, project) = (new_conversation_id(), services.project()?);
    let memento = unsaved(services, &id, SessionState { checkout: roots, ..last_choices(services, &project, None)? });
    assemble(services, project.new_log(project.log_file(&id)), id, memento)
}

/// Reads the disk. A conversation that has only a draft or a choice is found too. `kept` is from unloading it.
pub(crate) fn load(services: &Arc<Services>, id: String, kept: Option<Memento>) -> Result<Session> {
    let (project, FrontEnd { events, keeps_sessions, .. }) = (services.project()?, &services.front_end);
    let stored = || is_conversation_id(&id).then(|| SessionState::read(&project, &id)).flatten();
    let is_first_load = kept.is_none();
    let memento =
        kept.or_else(|| Some(Memento::new(StateKeeper::restored(&id, stored()?, *keeps_sessions), events.clone())));
    let is_empty = *keeps_sessions && memento.as_ref().is_some_and(|memento| !memento.state.get().has_log);
    let log = match project.read_log(&id) {
        Err(error) if error.kind == FailureKind::NotFound && is_empty => project.new_log(project.log_file(&id)),
        read => read?,
    };
    let memento = match memento {
        Some(memento) => memento,
        None => unsaved(
            services,
            &id,
            SessionState { has_log: true, ..last_choices(services, &project, log.history().mode)? },
        ),
    };
    let session = assemble(services, log, id, memento)?;
    if is_first_load {
        session.choices().follow_moved_model();
    } else {
        session.conversation.refresh();
        session.choices().follow_settings();
    }
    Ok(session)
}

/// A new conversation with these entries, saved at once. A fork has the choices of its `original`.
pub(crate) fn copy(
    services: &Arc<Services>,
    entries: Vec<Entry>,
    title: &str,
    original: Option<&Conversation>,
) -> Result<Session> {
    let (id, project) = (new_conversation_id(), services.project()?);
    let state = match original {
        Some(original) => original.state().for_fork(),
        None => last_choices(services, &project, None)?,
    };
    let (_, checkout) = services.checkout(state.checkout.as_deref())?;
    let mut log = project.new_log(project.log_file(&id));
    log.claim()?;
    entries.into_iter().for_each(|entry| log.push(entry));
    Closing::new(&mut log, &checkout.changes).end_cut_task();
    log.record(Record::Title(title_of(title)))?;
    log.unlock();
    let session = assemble(services, log, id.clone(), unsaved(services, &id, state))?;
    session.conversation.update_state(|state| state.has_log = true)?;
    original.map(|original| original.notes().copy_to(&session.conversation.notes())).transpose()?;
    Ok(session)
}

/// `logged` is the last mode in the log of a conversation that has no stored state.
fn last_choices(services: &Services, project: &Project, logged: Option<Mode>) -> Result<SessionState> {
    let choices = project.choices.read()?;
    let mut state = SessionState { mode: ModeChoice::from_log(logged, choices.mode()), ..SessionState::default() };
    // A terminal's script names its own model and agent.
    if services.front_end.keeps_sessions {
        state.model = ModelChoice::chosen_in(&services.config().settings);
        (state.task_agent, state.agent) = (choices.agent.clone(), choices.agent);
    }
    Ok(state)
}

fn unsaved(services: &Services, id: &str, state: SessionState) -> Memento {
    let FrontEnd { events, keeps_sessions, .. } = &services.front_end;
    Memento::new(StateKeeper::new(id, state, *keeps_sessions), events.clone())
}

fn assemble(services: &Arc<Services>, log: Log, id: String, memento: Memento) -> Result<Session> {
    let (_, checkout) = services.checkout(memento.state.get().checkout.as_deref())?;
    Ok(Session { services: services.clone(), conversation: Arc::new(Conversation::new(id, checkout, log, memento)) })
}
