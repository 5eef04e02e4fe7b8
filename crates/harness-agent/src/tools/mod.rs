//! The built-in tools. A tool only prepares its call; `task::pipeline` decides whether it runs.
//!
//! To add one, describe it in `catalog/kinds.rs`, write its file, and put its name in the list below.

mod apply_patch;
mod arguments;
mod ask_user;
mod background_command;
mod call;
mod context;
mod create_file;
mod delegate_task;
mod delete_file;
pub(crate) mod diagnostics;
mod editing;
mod find_symbol;
mod finish_plan;
mod fitting;
mod get_diagnostics;
mod kept_output;
mod list_files;
mod load_skill;
mod masks;
mod mcp;
mod media;
mod memory;
mod open_file;
mod read_file;
mod replace_in_file;
mod run_command;
mod run_skill_script;
mod running;
mod search_history;
mod search_text;
pub(crate) mod showing;
mod toolset;
mod update_todos;
mod web_fetch;
mod write_file;

use futures_util::future::BoxFuture;
use harness_model::ToolSpec;
use serde_json::Value;

pub(crate) use self::call::{Call, Output, Prepared, SubCall};
pub(crate) use self::context::{Dialogue, Processes, Recall, Screening, ToolContext};
pub(crate) use self::diagnostics::KnownErrors;
pub(crate) use self::fitting::FittedCall;
pub(crate) use self::media::Viewer;
pub(crate) use self::toolset::Toolset;
use crate::catalog::ToolKind;
use crate::error::Result;

/// In the order in which they are offered.
pub(crate) static BUILT_IN: &[Tool] = &[
    read_file::TOOL,
    list_files::TOOL,
    search_text::TOOL,
    get_diagnostics::TOOL,
    open_file::TOOL,
    find_symbol::TOOL,
    create_file::TOOL,
    write_file::TOOL,
    replace_in_file::TOOL,
    delete_file::TOOL,
    apply_patch::TOOL,
    run_command::TOOL,
    background_command::TOOL,
    run_skill_script::TOOL,
    web_fetch::TOOL,
    delegate_task::TOOL,
    update_todos::TOOL,
    ask_user::TOOL,
    finish_plan::TOOL,
    memory::TOOL,
    load_skill::TOOL,
    search_history::TOOL,
];

pub(crate) struct Tool {
    pub kind: &'static ToolKind,
    /// Every word is paid for on every request.
    pub description: &'static str,
    pub schema: fn() -> Value,
    /// Whether the tool can work here. One that cannot is not offered.
    pub available: fn(&ToolContext<'_>) -> bool,
    pub prepare: for<'a> fn(&'a Call<'a>) -> BoxFuture<'a, Result<Prepared<'a>>>,
}

impl Tool {
    pub fn named(name: &str) -> Option<&'static Self> {
        BUILT_IN.iter().find(|tool| tool.kind.name == name).or_else(|| mcp::tool_named(name))
    }

    pub fn spec(&self) -> ToolSpec {
        let parameters = serde_json::value::to_raw_value(&(self.schema)()).expect("a JSON value serialises");
        let grammar = self.is_patch().then_some(apply_patch::GRAMMAR);
        ToolSpec { name: self.kind.name.to_owned(), description: self.description.to_owned(), parameters, grammar }
    }

    pub fn is_patch(&self) -> bool {
        self.kind.name == apply_patch::TOOL.kind.name
    }
}

fn always(_: &ToolContext<'_>) -> bool {
    true
}

fn in_an_editor(context: &ToolContext<'_>) -> bool {
    context.front_end.editor.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::BUILT_IN_KINDS;

    #[test]
    fn the_catalog_lists_every_tool() {
        let names = BUILT_IN.iter().map(|tool| tool.kind.name);
        assert_eq!(Vec::from_iter(names), Vec::from_iter(BUILT_IN_KINDS.iter().map(|kind| kind.name)));
    }
}
