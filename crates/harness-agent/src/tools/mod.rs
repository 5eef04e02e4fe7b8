//! The built-in tools. A tool only prepares its call; `task::pipeline` decides whether it runs.
//!
//! To add one, write its file and put its name in the list below.

mod allowed;
pub(crate) mod arguments;
mod call;
mod card;
mod editing;
mod masks;
mod running;
pub(crate) mod showing;

use futures_util::future::BoxFuture;
use harness_model::ToolSpec;
use harness_protocol::ToolCategory;
use serde_json::Value;

pub(crate) use self::allowed::AllowedTools;
pub(crate) use self::call::{Call, Command, Effect, Output, Prepared, key_of};
pub(crate) use self::card::{Heading, card};
use crate::error::Result;
use crate::task::Task;

/// Declares each tool's module, and lists its `TOOL`.
macro_rules! built_in {
    ($($module:ident,)*) => {
        $(mod $module;)*
        pub(crate) static BUILT_IN: &[Tool] = &[$($module::TOOL),*];
    };
}

// In the order in which they are offered.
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
    run_skill_script,
    delegate_task,
    update_todos,
    ask_user,
    finish_plan,
    memory,
    load_skill,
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
    /// The card's words, from arguments that may be wrong or not yet complete.
    pub heading: fn(&Value) -> Heading,
    /// Whether the tool can work here. One that cannot is not offered.
    pub available: fn(&Task) -> bool,
    pub prepare: for<'a> fn(&'a Call<'a>) -> BoxFuture<'a, Result<Prepared<'a>>>,
}

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|tool| tool.name == name).or_else(|| crate::mcp::tool_named(name))
    }

    pub fn spec(&self) -> ToolSpec {
        let parameters = serde_json::value::to_raw_value(&(self.schema)()).expect("a JSON value serialises");
        ToolSpec { name: self.name.to_owned(), description: self.description.to_owned(), parameters }
    }

    /// Such calls can run side by side.
    pub fn only_looks(&self) -> bool {
        matches!(self.category, ToolCategory::Read | ToolCategory::Search | ToolCategory::Subagent)
    }
}

fn always(_: &Task) -> bool {
    true
}

fn in_an_editor(task: &Task) -> bool {
    task.front_end().editor.is_some()
}
