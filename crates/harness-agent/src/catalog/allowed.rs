//! Which tools the instruction files permit.

use harness_protocol::TOOL_GROUPS as GROUPS;

use super::kinds::BUILT_IN_KINDS;
use super::{ToolKind, other_names};

/// Lists of tools and groups. A tool is allowed only if every list has it.
#[derive(Debug, Clone, Default)]
pub(crate) struct AllowedTools {
    lists: Vec<Vec<String>>,
    /// Tools and groups that are switched off, whatever the lists say.
    excluded: Vec<&'static str>,
}

impl AllowedTools {
    /// Says what is wrong with `entry`, unless it names a tool or a group.
    pub fn check_entry(entry: &str) -> Result<(), String> {
        if GROUPS.contains(&entry)
            || ToolKind::in_entry(entry).is_some()
            || entry.strip_prefix("mcp:").is_some_and(|id| !id.is_empty())
        {
            return Ok(());
        }
        let tools: Vec<_> = BUILT_IN_KINDS.iter().map(|tool| tool.name).collect();
        Err(format!(
            "`{entry}` is not a tool or a group. The groups are {}; the tools are {}.",
            GROUPS.join(", "),
            tools.join(", ")
        ))
    }

    pub fn entry_covers(entry: &str, name: &str, groups: &[&str]) -> bool {
        entry == name || groups.contains(&entry) || other_names(name).contains(&entry)
    }

    pub fn narrow(&mut self, list: &[String]) {
        if !self.lists.iter().any(|known| known == list) {
            self.lists.push(list.to_vec());
        }
    }

    pub fn exclude(&mut self, entry: &'static str) {
        self.excluded.push(entry);
    }

    fn excludes(&self, name: &str, groups: &[&str]) -> bool {
        self.excluded.iter().any(|entry| Self::entry_covers(entry, name, groups))
    }

    /// Whether a list has this very tool, and not only its group.
    pub fn names(&self, name: &str) -> bool {
        self.lists.iter().flatten().any(|entry| Self::entry_covers(entry, name, &[]))
    }

    pub fn is_undeclared(&self) -> bool {
        self.lists.is_empty()
    }

    pub fn has(&self, name: &str, groups: &[&str]) -> bool {
        !self.excludes(name, groups)
            && self.lists.iter().all(|list| list.iter().any(|entry| Self::entry_covers(entry, name, groups)))
    }

    /// Whether a tool of this server, or of any, could be permitted. Their names are known only once it has started.
    pub fn may_reach_mcp_server(&self, id: Option<&str>) -> bool {
        let may_cover = |entry: &String| match entry.strip_prefix("mcp:") {
            Some(named) => id.is_none_or(|id| id == named),
            None => entry == "mcp" || entry.starts_with("mcp_"),
        };
        self.lists.iter().all(|list| list.iter().any(may_cover))
    }

    /// The MCP servers that any list names.
    pub fn mcp_servers(&self) -> impl Iterator<Item = &str> {
        self.lists.iter().flatten().filter_map(|entry| entry.strip_prefix("mcp:"))
    }

    /// A tool in no group only helps the others, and comes with any of them.
    pub fn permits(&self, tool: &ToolKind) -> bool {
        match tool.groups {
            [] if self.excludes(tool.name, &[]) => false,
            [] => {
                self.may_reach_mcp_server(None)
                    || BUILT_IN_KINDS.iter().any(|other| !other.groups.is_empty() && self.permits(other))
            }
            groups => self.has(tool.name, groups),
        }
    }
}
