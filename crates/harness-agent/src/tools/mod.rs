//! The built-in tools. A tool only prepares its call; `task::pipeline` decides whether it runs.
//!
//! To add one, write its file and put its name in the list below.

mod allowed;
mod arguments;
mod call;
mod editing;
mod running;

use futures_util::future::BoxFuture;
use harness_model::ToolSpec;
use harness_protocol::{ToolCard, ToolCategory, ToolStatus};
use serde_json::Value;

pub(crate) use self::allowed::AllowedTools;
pub(crate) use self::call::{Call, Command, Effect, Output, Prepared, key_of};
use crate::error::Result;
use crate::task::Task;

macro_rules! built_in {
    ($($tool:ident,)*) => {
        $(mod $tool;)*
        pub(crate) static BUILT_IN: &[Tool] = &[$($tool::TOOL),*];
    };
}

built_in! {
    read_file,
    list_files,
    search_text,
    get_diagnostics,
    open_file,
    find_symbol,
    create_file,
    write_file,
    replace_in_file,
    delete_file,
    run_command,
    background_command,
    search_history,
}

pub(crate) struct Tool {
    pub name: &'static str,
    /// Every word is paid for on every request.
    pub description: &'static str,
    pub schema: fn() -> Value,
    /// The groups by which a `tools` list can name it.
    pub groups: &'static [&'static str],
    pub category: ToolCategory,
    /// The card's words, and the arguments that may complete them: "Read", then the path.
    pub title: &'static str,
    pub subject: &'static [&'static str],
    /// Whether the tool can work here. One that cannot is not offered.
    pub available: fn(&Task) -> bool,
    pub prepare: for<'a> fn(&'a Call<'a>) -> BoxFuture<'a, Result<Prepared<'a>>>,
}

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|tool| tool.name == name)
    }

    pub fn spec(&self) -> ToolSpec {
        let parameters = serde_json::value::to_raw_value(&(self.schema)()).expect("a JSON value serialises");
        ToolSpec { name: self.name.to_owned(), description: self.description.to_owned(), parameters }
    }

    /// Such calls can run side by side.
    pub fn only_looks(&self) -> bool {
        matches!(self.category, ToolCategory::Read | ToolCategory::Search)
    }
}

fn always(_: &Task) -> bool {
    true
}

fn in_an_editor(task: &Task) -> bool {
    task.front_end().editor.is_some()
}

/// The card of a call that has not run yet.
pub(crate) fn card(name: &str, arguments: &str) -> ToolCard {
    let tool = Tool::named(name);
    let parsed: Value = serde_json::from_str(arguments).unwrap_or_default();
    let subject = tool.and_then(|tool| tool.subject.iter().find_map(|key| parsed[key].as_str()));
    ToolCard {
        name: name.to_owned(),
        category: tool.map_or(ToolCategory::Other, |tool| tool.category),
        title: tool.map_or(name, |tool| tool.title).to_owned(),
        subject: shorten(subject.unwrap_or_default(), 300),
        arguments: shorten(arguments, 4000),
        status: ToolStatus::Pending,
        output: String::new(),
        duration_ms: None,
        approval: None,
        allowed_by: None,
        irreversible: None,
        changes: Vec::new(),
    }
}

pub(crate) fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
    }
}

pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
