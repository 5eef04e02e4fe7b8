//! Begins, loads and copies conversations, each with the state that it starts from.

use std::path::PathBuf;
use std::sync::Arc;

use harness_protocol::Mode;

use super::Session;
use super::services::Services;
use crate::config::ModelChoice;
use crate::conversation::{Closing, Conversation, ModeChoice, Retained, SessionState, StateKeeper};
use crate::editor::FrontEnd;
use crate::error::{FailureKind, Result};
use crate::log::{Entry, Log, Record, new_conversation_id, title_of};
use crate::project::{LastChoices, Project, is_conversation_id};

/// A new conversation starts from the user's last choices. Nothing is written until it has a message or a choice.
pub(crate) fn begin(services: &Arc<Services>, roots: Option<Vec<PathBuf>>) -> Result<Session> {
    let (id, project) = (new_conversation_id(), services.project()?);
    let retained = unsaved(services, &id, SessionState { checkout: roots, ..from_last_choices(services, &project)? });
    assemble(services, project.new_log(project.log_file(&id)), id, retained)
}

/// Reads the disk. A conversation that has only a draft or a choice is found too. `kept` is from unloading it.
pub(crate) fn load(services: &Arc<Services>, id: String, kept: Option<Retained>) -> Result<Session> {
    let FrontEnd { events, keeps_sessions, .. } = &services.front_end;
    let saved_in = kept.as_ref().and_then(|kept| Some(kept.checkout.as_ref()?.project.clone()));
    let project = saved_in.map_or_else(|| services.project(), Ok)?;
    let stored = || is_conversation_id(&id).then(|| SessionState::read(&project, &id)).flatten();
    let is_first_load = kept.is_none();
    let retained =
        kept.or_else(|| Some(Retained::new(StateKeeper::new(&id, stored()?, *keeps_sessions), events.clone())));
    let is_empty = *keeps_sessions && retained.as_ref().is_some_and(|retained| !retained.state.get().has_log);
    let log = match project.read_log(&id) {
        Err(error) if error.kind == FailureKind::NotFound && is_empty => project.new_log(project.log_file(&id)),
        read => read?,
    };
    let retained = match retained {
        Some(retained) => retained,
        None => unsaved(services, &id, from_log(services, &project, &log)?),
    };
    let session = assemble(services, log, id, retained)?;
    if is_first_load {
        session.choices().follow_moved_model(project.choices.read()?.last().model);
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
        None => from_last_choices(services, &project)?,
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

fn from_last_choices(services: &Services, project: &Project) -> Result<SessionState> {
    Ok(state_with(services, project.choices.read()?.last()))
}

/// For a conversation that has no stored state.
fn from_log(services: &Services, project: &Project, log: &Log) -> Result<SessionState> {
    let choices = project.choices.read()?;
    let mut state = state_with(services, choices.of_workspace());
    if choices.mode == Some(Mode::Plan) {
        state.mode.choose(choices.mode);
    }
    Ok(SessionState { mode: state.mode.limited_by_log(log.history().mode), has_log: true, ..state })
}

fn state_with(services: &Services, LastChoices { mode, agent, .. }: LastChoices) -> SessionState {
    let mut state = SessionState { mode: ModeChoice::new(mode), ..SessionState::default() };
    // A terminal's script names its own model and agent.
    if services.front_end.keeps_sessions {
        state.model = ModelChoice::chosen_in(&services.config().settings);
        (state.task_agent, state.agent) = (agent.clone(), agent);
    }
    state
}

fn unsaved(services: &Services, id: &str, state: SessionState) -> Retained {
    let FrontEnd { events, keeps_sessions, .. } = &services.front_end;
    Retained::new(StateKeeper::new(id, state, *keeps_sessions), events.clone())
}

fn assemble(services: &Arc<Services>, log: Log, id: String, retained: Retained) -> Result<Session> {
    let checkout = match retained.checkout.clone() {
        Some(checkout) => checkout,
        None => services.checkout(retained.state.get().checkout.as_deref())?.1,
    };
    Ok(Session { services: services.clone(), conversation: Arc::new(Conversation::new(id, checkout, log, retained)) })
}
