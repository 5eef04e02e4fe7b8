//! Text for clients, which draw it as Markdown.

use harness_protocol::{Fix, Notice};
use serde_json::{Value, json};

use crate::terminal::hint;

pub fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// A code block that nothing in the text can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches(['\r', '\n']))
}

/// The notice and what to do about it. Flags and settings are the terminal's, but there is no `--trust`.
pub fn explain(notice: &Notice) -> String {
    let hints = notice.fixes.iter().filter_map(|fix| match fix {
        Fix::ReviewProject => Some("Review it with `harness-host trust`.".to_owned()),
        fix => hint(fix),
    });
    hints.fold(notice.text.clone(), |text, hint| format!("{text} {hint}"))
}
