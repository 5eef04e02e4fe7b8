//! The permission modes, as ACP names and lists them.

use agent_client_protocol_schema::v1::{SessionMode, SessionModeId, SessionModeState};
use harness_protocol::Mode;
use serde_json::json;

const MODES: [(Mode, &str, &str); 5] = [
    (Mode::Ask, "Ask", "You approve each change and command."),
    (Mode::AcceptEdits, "Accept edits", "Edits apply at once. You approve deletes and commands."),
    (Mode::Plan, "Plan", "The agent looks, changes nothing, and proposes a plan."),
    (Mode::NoAsk, "Never ask", "Whatever would need your approval is refused."),
    (Mode::Bypass, "Bypass", "Changes and commands run without approval."),
];

pub fn id(mode: Mode) -> SessionModeId {
    SessionModeId::new(json!(mode).as_str().unwrap_or_default())
}

pub fn state(current: Mode) -> SessionModeState {
    let modes = MODES.map(|(mode, name, description)| SessionMode::new(id(mode), name).description(description));
    SessionModeState::new(id(current), modes.into())
}
