//! Text for clients, which draw it as Markdown.

use harness_protocol::{Fix, Notice};

use crate::terminal::hint;

/// The notice and what to do about it. The hints are the terminal's, except those that name a flag which `acp` lacks.
pub fn explain(notice: &Notice, session: Option<&str>) -> String {
    let hints = notice.fixes.iter().filter_map(|fix| match fix {
        Fix::ReviewProject => Some("Review it with `harness-host trust`.".to_owned()),
        Fix::RevertLastTask => session.map(|id| format!("`harness-host revert --resume {id}` undoes the task.")),
        fix => hint(fix),
    });
    hints.fold(notice.text.clone(), |text, hint| format!("{text} {hint}"))
}
