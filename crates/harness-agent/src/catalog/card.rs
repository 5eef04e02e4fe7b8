//! The card on which the user sees a call.

use harness_protocol::{ToolCard, ToolCategory, ToolStatus};
use harness_workspace::text::shorten;
use serde_json::Value;

use super::{ToolKind, sounds_like_edit, translate};

pub(crate) const MAX_SUBJECT_BYTES: usize = 300;
const MAX_ARGUMENT_BYTES: usize = 4000;

/// A call in plain words: "Read", then the path.
#[derive(Default)]
pub(crate) struct Heading {
    pub title: &'static str,
    pub subject: String,
    /// Markdown that is shown in full under the heading.
    pub prose: Option<String>,
}

impl Heading {
    /// `subject` is one of the call's arguments, and so may be missing or of the wrong type.
    pub fn new(title: &'static str, subject: &Value) -> Self {
        Self { title, subject: subject.as_str().unwrap_or_default().to_owned(), prose: None }
    }

    pub fn first_line(title: &'static str, text: &Value) -> Self {
        let mut lines = text.as_str().unwrap_or_default().lines().map(|line| line.trim_start_matches('#').trim());
        Self { title, subject: lines.find(|line| !line.is_empty()).unwrap_or_default().to_owned(), prose: None }
    }

    /// For words that the model addresses to the user.
    pub fn with_prose(title: &'static str, text: &Value) -> Self {
        Self { prose: text.as_str().map(str::to_owned), ..Self::first_line(title, text) }
    }
}

/// The card of a call that has not run yet.
pub(crate) fn card(name: &str, arguments: &str) -> ToolCard {
    let sent: Value = serde_json::from_str(arguments).unwrap_or_default();
    let (name, parsed) = translate(name, sent.clone());
    let translated = (parsed != sent).then(|| parsed.to_string());
    let (name, arguments) = (name.as_str(), translated.as_deref().unwrap_or(arguments));
    let tool = ToolKind::named(name);
    let Heading { title, subject, prose } = tool.map(|tool| (tool.heading)(&parsed)).unwrap_or_default();
    // One tool stands for every MCP tool, and its card says which was called.
    let is_stand_in = tool.is_some_and(|tool| tool.name != name);
    let if_unknown = if sounds_like_edit(name) { ToolCategory::Edit } else { ToolCategory::Other };
    ToolCard {
        name: name.to_owned(),
        category: tool.map_or(if_unknown, |tool| tool.category),
        title: tool.map_or(name, |_| title).to_owned(),
        subject: shorten(if is_stand_in { name } else { &subject }, MAX_SUBJECT_BYTES),
        prose,
        arguments: shorten(arguments, MAX_ARGUMENT_BYTES),
        status: ToolStatus::Pending,
        output: String::new(),
        duration_ms: None,
        approval: None,
        allowed_by: None,
        irreversible: None,
        masked: None,
        changes: Vec::new(),
    }
}
