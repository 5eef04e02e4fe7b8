//! The name, the groups and the wording of each tool.

use harness_protocol::ToolCategory;
use harness_workspace::text::parse_patch;
use serde_json::Value;

use super::ToolKind;
use super::card::Heading;

/// Without the tools for MCP.
pub(crate) static BUILT_IN_KINDS: &[ToolKind] = &[
    READ_FILE,
    LIST_FILES,
    SEARCH_TEXT,
    GET_DIAGNOSTICS,
    OPEN_FILE,
    FIND_SYMBOL,
    CREATE_FILE,
    WRITE_FILE,
    REPLACE_IN_FILE,
    DELETE_FILE,
    APPLY_PATCH,
    RUN_COMMAND,
    BACKGROUND_COMMAND,
    RUN_SKILL_SCRIPT,
    WEB_FETCH,
    DELEGATE_TASK,
    UPDATE_TODOS,
    ASK_USER,
    FINISH_PLAN,
    MEMORY,
    LOAD_SKILL,
    SEARCH_HISTORY,
];

pub(crate) const READ_FILE: ToolKind = ToolKind {
    name: "read_file",
    groups: &["read"],
    category: ToolCategory::Read,
    heading: |arguments| Heading::new("Read", &arguments["path"]),
};

pub(crate) const LIST_FILES: ToolKind = ToolKind {
    name: "list_files",
    groups: &["read", "search"],
    category: ToolCategory::Search,
    heading: list_files_heading,
};

pub(crate) const SEARCH_TEXT: ToolKind = ToolKind {
    name: "search_text",
    groups: &["search"],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("Search", &arguments["query"]),
};

pub(crate) const GET_DIAGNOSTICS: ToolKind = ToolKind {
    name: "get_diagnostics",
    groups: &["read"],
    category: ToolCategory::Read,
    heading: |arguments| Heading::new("Check problems", &arguments["path"]),
};

pub(crate) const OPEN_FILE: ToolKind = ToolKind {
    name: "open_file",
    groups: &["read"],
    category: ToolCategory::Read,
    heading: |arguments| Heading::new("Open", &arguments["path"]),
};

pub(crate) const FIND_SYMBOL: ToolKind = ToolKind {
    name: "find_symbol",
    groups: &["read"],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("Find symbol", &arguments["name"]),
};

pub(crate) const CREATE_FILE: ToolKind = ToolKind {
    name: "create_file",
    groups: &["edit"],
    category: ToolCategory::Edit,
    heading: |arguments| Heading::new("Create", &arguments["path"]),
};

pub(crate) const WRITE_FILE: ToolKind = ToolKind {
    name: "write_file",
    groups: &["edit"],
    category: ToolCategory::Edit,
    heading: |arguments| Heading::new("Write", &arguments["path"]),
};

pub(crate) const REPLACE_IN_FILE: ToolKind = ToolKind {
    name: "replace_in_file",
    groups: &["edit"],
    category: ToolCategory::Edit,
    heading: |arguments| Heading::new("Edit", &arguments["path"]),
};

pub(crate) const DELETE_FILE: ToolKind = ToolKind {
    name: "delete_file",
    groups: &["edit"],
    category: ToolCategory::Edit,
    heading: |arguments| Heading::new("Delete", &arguments["path"]),
};

pub(crate) const APPLY_PATCH: ToolKind =
    ToolKind { name: "apply_patch", groups: &["edit"], category: ToolCategory::Edit, heading: apply_patch_heading };

pub(crate) const RUN_COMMAND: ToolKind = ToolKind {
    name: "run_command",
    groups: &["execute"],
    category: ToolCategory::Execute,
    heading: |arguments| Heading::new("Run", &arguments["command"]),
};

pub(crate) const BACKGROUND_COMMAND: ToolKind = ToolKind {
    name: "background_command",
    groups: &["execute"],
    category: ToolCategory::Other,
    heading: |arguments| Heading::new("Background command", &arguments["action"]),
};

pub(crate) const RUN_SKILL_SCRIPT: ToolKind = ToolKind {
    name: "run_skill_script",
    groups: &["execute"],
    category: ToolCategory::Execute,
    heading: |arguments| Heading::new("Run skill script", &arguments["script"]),
};

pub(crate) const WEB_FETCH: ToolKind = ToolKind {
    name: "web_fetch",
    groups: &["web"],
    category: ToolCategory::Fetch,
    heading: |arguments| Heading::new("Fetch", &arguments["url"]),
};

pub(crate) const DELEGATE_TASK: ToolKind = ToolKind {
    name: "delegate_task",
    groups: &["subagent"],
    category: ToolCategory::Subagent,
    heading: |arguments| Heading::first_line("Subagent", &arguments["task"]),
};

pub(crate) const UPDATE_TODOS: ToolKind =
    ToolKind { name: "update_todos", groups: &[], category: ToolCategory::Other, heading: update_todos_heading };

pub(crate) const ASK_USER: ToolKind = ToolKind {
    name: "ask_user",
    groups: &[],
    category: ToolCategory::Other,
    heading: |arguments| Heading::with_prose("Ask", &arguments["question"]),
};

pub(crate) const FINISH_PLAN: ToolKind = ToolKind {
    name: "finish_plan",
    groups: &[],
    category: ToolCategory::Other,
    heading: |arguments| Heading::with_prose("Plan", &arguments["plan"]),
};

pub(crate) const MEMORY: ToolKind =
    ToolKind { name: "memory", groups: &[], category: ToolCategory::Other, heading: memory_heading };

pub(crate) const LOAD_SKILL: ToolKind = ToolKind {
    name: "load_skill",
    groups: &[],
    category: ToolCategory::Read,
    heading: |arguments| Heading::new("Load skill", &arguments["name"]),
};

pub(crate) const SEARCH_HISTORY: ToolKind = ToolKind {
    name: "search_history",
    groups: &[],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("Search history", &arguments["query"]),
};

/// It also stands for every `mcp_SERVER_TOOL`.
pub(crate) const CALL_MCP_TOOL: ToolKind = ToolKind {
    name: "call_mcp_tool",
    groups: &["mcp"],
    category: ToolCategory::Other,
    heading: |arguments| Heading::new("MCP:", &arguments["name"]),
};

pub(crate) const FIND_MCP_TOOLS: ToolKind = ToolKind {
    name: "find_mcp_tools",
    groups: &[],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("Find MCP tools", &arguments["query"]),
};

fn apply_patch_heading(arguments: &Value) -> Heading {
    let files = parse_patch(arguments["input"].as_str().unwrap_or_default()).unwrap_or_default();
    let paths: Vec<_> = files.into_iter().map(|file| file.path).collect();
    Heading { title: "Patch", subject: paths.join(", "), prose: None }
}

fn list_files_heading(arguments: &Value) -> Heading {
    let given = ["glob", "path"].into_iter().filter_map(|key| arguments[key].as_str()).find(|text| !text.is_empty());
    Heading { title: "List", subject: given.unwrap_or("the workspace").to_owned(), prose: None }
}

fn update_todos_heading(arguments: &Value) -> Heading {
    let subject = arguments["todos"].as_array().map(|todos| todo_progress(todos)).unwrap_or_default();
    Heading { title: "Todos", subject, prose: None }
}

fn todo_progress(todos: &[Value]) -> String {
    if todos.is_empty() {
        return "cleared".to_owned();
    }
    let done = todos.iter().filter(|todo| todo["status"] == "done" || todo["status"] == "completed").count();
    let current = todos.iter().find(|todo| todo["status"] == "in_progress").and_then(|todo| todo["text"].as_str());
    format!("{done} of {} done{}", todos.len(), current.map(|text| format!(", now: {text}")).unwrap_or_default())
}

fn memory_heading(arguments: &Value) -> Heading {
    let title = match (arguments["name"].as_str(), arguments["content"].as_str()) {
        _ if !arguments.is_object() => "Memory",
        (None | Some(""), None) => "List notes",
        (_, None) => "Read note",
        (_, Some("")) => "Delete note",
        (_, Some(_)) => "Save note",
    };
    Heading::first_line(title, &arguments["name"])
}
