//! What is known of the tools without running one. Rules, `tools` lists and the transcript need no more.

mod aliases;
mod allowed;
mod card;
mod kinds;
mod translation;

use harness_protocol::ToolCategory;
use serde_json::Value;

use self::aliases::{ALIASES, is_same_name};
pub(crate) use self::aliases::{add_hook_arguments, other_names};
pub(crate) use self::allowed::AllowedTools;
use self::card::Heading;
pub(crate) use self::card::{MAX_SUBJECT_BYTES, card};
pub(crate) use self::kinds::{
    APPLY_PATCH, ASK_USER, BACKGROUND_COMMAND, BUILT_IN_KINDS, CALL_MCP_TOOL, CREATE_FILE, DELEGATE_TASK, DELETE_FILE,
    FIND_MCP_TOOLS, FIND_SYMBOL, FINISH_PLAN, GET_DIAGNOSTICS, LIST_FILES, LOAD_SKILL, MEMORY, OPEN_FILE, READ_FILE,
    REPLACE_IN_FILE, RUN_COMMAND, RUN_SKILL_SCRIPT, SEARCH_HISTORY, SEARCH_TEXT, UPDATE_TODOS, WEB_FETCH, WRITE_FILE,
};
pub(crate) use self::translation::{flag, sounds_like_edit, translate};

pub(crate) struct ToolKind {
    pub name: &'static str,
    /// The groups by which a rule or a `tools` list can name it.
    pub groups: &'static [&'static str],
    pub category: ToolCategory,
    /// The card's words, from arguments that may be wrong or not yet complete.
    pub heading: fn(&Value) -> Heading,
}

impl ToolKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = if is_mcp_tool(name) { CALL_MCP_TOOL.name } else { name };
        BUILT_IN_KINDS.iter().chain([&CALL_MCP_TOOL, &FIND_MCP_TOOLS]).find(|kind| kind.name == name)
    }

    /// The tool that a model means by this name, which may be another agent's.
    pub fn meant_by(name: &str) -> Option<&'static Self> {
        Self::named(name).or_else(|| {
            let is_meant = |known: &&str| is_same_name(known, name);
            let by_alias = || Self::named(ALIASES.iter().find(|row| row.names.iter().any(is_meant))?.tool);
            BUILT_IN_KINDS.iter().find(|kind| is_meant(&kind.name)).or_else(by_alias)
        })
    }

    /// The tool that a rule or a `tools` list names, unless it names a group.
    pub fn in_entry(entry: &str) -> Option<&'static Self> {
        Self::named(entry).or_else(|| Self::named(ALIASES.iter().find(|row| row.names.contains(&entry))?.tool))
    }

    /// Such calls can run side by side.
    pub fn only_looks(&self) -> bool {
        matches!(self.category, ToolCategory::Read | ToolCategory::Search | ToolCategory::Subagent)
    }
}

pub(crate) fn is_mcp_tool(name: &str) -> bool {
    name.starts_with("mcp_")
}
