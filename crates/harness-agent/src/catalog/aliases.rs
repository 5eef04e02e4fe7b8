//! What other agents call our tools and their arguments. Calls, rules, `tools` lists and hooks all read this table.

use serde_json::Value;

pub(super) struct Aliases {
    pub tool: &'static str,
    pub names: &'static [&'static str],
    /// Each of our arguments, then its other names in snake case. Hooks also get it under Claude Code's.
    pub arguments: &'static [(&'static str, &'static [&'static str])],
}

const PATH: (&str, &[&str]) = ("path", &["file_path", "filepath", "file", "filename", "target_file", "absolute_path"]);
const FOLDER: (&str, &[&str]) = ("path", &["file_path", "dir", "directory", "dir_path", "target_directory", "folder"]);
const CONTENT: (&str, &[&str]) = ("content", &["file_text", "contents", "text"]);

/// A name that is in two rows covers both tools, and a call by that name goes to the first.
pub(super) static ALIASES: &[Aliases] = &[
    Aliases {
        tool: "read_file",
        names: &["Read", "view", "view_file", "view_image"],
        arguments: &[PATH, ("start_line", &["offset", "line_start"]), ("end_line", &["line_end"])],
    },
    Aliases {
        tool: "list_files",
        names: &["Glob", "LS", "list", "list_dir", "list_directory", "find_files"],
        arguments: &[FOLDER, ("glob", &["pattern", "glob_pattern"])],
    },
    Aliases {
        tool: "search_text",
        names: &["Grep", "grep_search", "grep_files", "search_files", "search_file_content"],
        arguments: &[
            FOLDER,
            ("query", &["pattern", "regex"]),
            ("glob", &["include", "include_pattern", "file_pattern"]),
            ("is_regex", &["is_regexp"]),
            ("context_lines", &["context", "-c"]),
        ],
    },
    Aliases { tool: "get_diagnostics", names: &[], arguments: &[PATH] },
    Aliases { tool: "open_file", names: &[], arguments: &[PATH] },
    Aliases { tool: "find_symbol", names: &[], arguments: &[PATH, ("name", &["symbol", "query"])] },
    Aliases { tool: "write_file", names: &["Write", "write_to_file"], arguments: &[PATH, CONTENT] },
    Aliases { tool: "create_file", names: &["Write", "create"], arguments: &[PATH, CONTENT] },
    Aliases {
        tool: "replace_in_file",
        names: &[
            "Edit",
            "MultiEdit",
            "edit_file",
            "replace",
            "str_replace",
            "search_replace",
            "replace_string_in_file",
        ],
        arguments: &[
            PATH,
            ("old_text", &["old_string", "old_str", "old", "search"]),
            ("new_text", &["new_string", "new_str", "new", "replace"]),
        ],
    },
    Aliases { tool: "delete_file", names: &["Delete", "remove_file"], arguments: &[PATH] },
    Aliases { tool: "apply_patch", names: &["patch"], arguments: &[("input", &["patch", "patch_text"])] },
    Aliases {
        tool: "run_command",
        names: &[
            "Bash",
            "Shell",
            "shell_command",
            "exec_command",
            "execute_command",
            "execute_bash",
            "run_shell_command",
            "run_terminal_cmd",
            "run_in_terminal",
        ],
        arguments: &[
            ("command", &["cmd"]),
            ("cwd", &["workdir", "working_directory", "directory", "dir_path"]),
            ("timeout_ms", &["timeout"]),
            ("background", &["run_in_background", "is_background"]),
        ],
    },
    Aliases {
        tool: "background_command",
        names: &["BashOutput", "TaskOutput", "KillShell", "KillBash", "TaskStop"],
        arguments: &[("id", &["bash_id", "shell_id", "task_id"]), ("wait_ms", &["timeout"])],
    },
    Aliases { tool: "web_fetch", names: &["WebFetch", "fetch", "fetch_url"], arguments: &[("url", &["uri"])] },
    Aliases { tool: "delegate_task", names: &["Task", "Agent"], arguments: &[("task", &["prompt"])] },
    Aliases { tool: "update_todos", names: &["TodoWrite", "update_plan"], arguments: &[("todos", &["plan"])] },
    Aliases { tool: "ask_user", names: &["ask_followup_question"], arguments: &[] },
    Aliases { tool: "finish_plan", names: &["ExitPlanMode"], arguments: &[] },
    Aliases { tool: "load_skill", names: &["Skill"], arguments: &[("name", &["skill"])] },
];

pub(super) fn aliases_of(tool: &str) -> Option<&'static Aliases> {
    ALIASES.iter().find(|row| row.tool == tool)
}

/// The names that other agents give this tool.
pub(crate) fn other_names(tool: &str) -> &'static [&'static str] {
    aliases_of(tool).map_or(&[], |row| row.names)
}

/// Repeats a call's arguments under the names by which other agents' hooks know them.
pub(crate) fn add_hook_arguments(tool: &str, arguments: &mut Value) {
    const IN_HOOKS: [&str; 4] = ["old_string", "new_string", "pattern", "run_in_background"];
    let edits = arguments.get_mut("edits").and_then(Value::as_array_mut).filter(|_| tool == "replace_in_file");
    if let Some(edits) = edits {
        edits.iter_mut().for_each(|edit| add_hook_arguments(tool, edit));
        // A hook that knows only single edits must still see all the text.
        let joined = |key: &str| edits.iter().filter_map(|edit| edit[key].as_str()).collect::<Vec<_>>().join("\n");
        for (key, text) in ["old_text", "new_text"].map(|key| (key, joined(key))) {
            arguments[key] = text.into();
        }
    }
    for (ours, theirs) in aliases_of(tool).into_iter().flat_map(|row| row.arguments) {
        if let Some(name) = theirs.iter().find(|name| IN_HOOKS.contains(name))
            && let Some(value) = arguments.get(ours).cloned()
        {
            arguments[name] = value;
        }
    }
}

/// Whether two names differ only in letter case and in how their words are joined.
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}
