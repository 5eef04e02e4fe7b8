//! Puts a call that is in another agent's form into ours.
//!
//! The log keeps what the model sent. The card and the pipeline both start from this translation, so the user, the
//! rules and the hooks see the tool that really runs.

use harness_workspace::glob_of_file_type;
use harness_workspace::shell::quote;
use serde_json::{Map, Value, json};

use super::aliases::{aliases_of, is_same_name};
use super::{ToolKind, is_mcp_tool};

/// A `timeout` below this is in seconds, as some agents have it.
const SHORTEST_TIMEOUT_MS: u64 = 1000;

type Fields = Map<String, Value>;

/// The tool's own name and arguments. What is not understood stays as it is, for the tool to refuse.
pub(crate) fn translate(name: &str, arguments: Value) -> (String, Value) {
    let name = bare_name(name);
    let kind = ToolKind::meant_by(name).filter(|_| !is_mcp_tool(name));
    let Value::Object(mut fields) = arguments else {
        return (kind.map_or(name, |kind| kind.name).to_owned(), arguments);
    };
    let Some(tool) = kind.map(|kind| kind.name).or_else(|| text_editor_command(name, &mut fields)) else {
        return (name.to_owned(), fields.into());
    };
    convert_before_renaming(tool, &mut fields);
    let mut fields = rename(tool, fields);
    match tool {
        "read_file" => convert_range(&mut fields),
        "search_text" => {
            convert_case_flag(&mut fields);
            convert_grep_options(&mut fields);
        }
        "replace_in_file" => {
            convert_replace_all(&mut fields);
            convert_edits(&mut fields);
        }
        "background_command" => convert_job_action(name, &mut fields),
        "update_todos" => convert_todos(&mut fields),
        "run_command" => {
            if let Some(patch) = convert_command(&mut fields) {
                return ("apply_patch".to_owned(), patch);
            }
        }
        _ => {}
    }
    (tool.to_owned(), fields.into())
}

/// Whether a tool that does not exist here was meant to change a file.
pub(crate) fn sounds_like_edit(name: &str) -> bool {
    const VERBS: [&str; 8] = ["edit", "editor", "write", "patch", "replace", "insert", "rename", "move"];
    snake_case(name).split('_').any(|word| VERBS.contains(&word))
}

/// Without the spaces, namespace and control tokens that some chat templates leave on a name.
fn bare_name(name: &str) -> &str {
    let name = name.split("<|").next().unwrap_or(name).trim();
    ["functions.", "default_api.", "default_api:"].iter().find_map(|space| name.strip_prefix(space)).unwrap_or(name)
}

/// Anthropic's text editor is one tool, whose `command` says what to do.
fn text_editor_command(name: &str, fields: &mut Fields) -> Option<&'static str> {
    let is_editor = matches!(name, "str_replace_editor" | "str_replace_based_edit_tool");
    let tool = match fields.get("command")?.as_str().filter(|_| is_editor)? {
        "view" => "read_file",
        "create" => "write_file",
        "str_replace" => "replace_in_file",
        _ => return None,
    };
    fields.shift_remove("command").map(|_| tool)
}

/// Where the other name also implies a unit or a syntax.
fn convert_before_renaming(tool: &str, fields: &mut Fields) {
    if tool == "run_command"
        && let Some(seconds) = fields.get("timeout").and_then(number).filter(|&given| given < SHORTEST_TIMEOUT_MS)
    {
        fields["timeout"] = (seconds * 1000).into();
    }
    if tool == "search_text" {
        if fields.get("regex").is_some_and(Value::is_boolean) {
            let is_regex = fields.shift_remove("regex");
            fields.entry("is_regex").or_insert(is_regex.into());
        }
        let says_which = fields.keys().any(|key| snake_case(key).starts_with("is_regex"));
        if !says_which && (fields.contains_key("pattern") || fields.contains_key("regex")) {
            fields.insert("is_regex".to_owned(), true.into());
        }
    }
}

/// An argument that is given twice with different values keeps its second name, so neither value wins silently.
fn rename(tool: &str, fields: Fields) -> Fields {
    let known = aliases_of(tool).map_or(&[][..], |row| row.arguments);
    let ours = |key: &str| {
        let key = snake_case(key);
        known.iter().find(|(_, theirs)| theirs.contains(&key.as_str())).map_or(key, |(ours, _)| (*ours).to_owned())
    };
    let (mut renamed, foreign): (Fields, Fields) = fields.into_iter().partition(|(key, _)| ours(key) == *key);
    for (key, value) in foreign {
        let is_free = renamed.get(&ours(&key)).is_none_or(|given| given.is_null() || *given == value);
        renamed.insert(if is_free { ours(&key) } else { key }, value);
    }
    renamed
}

fn snake_case(key: &str) -> String {
    let (mut snake, mut follows_lowercase) = (String::new(), false);
    for character in key.trim().chars() {
        snake.extend((follows_lowercase && character.is_ascii_uppercase()).then_some('_'));
        snake.push(character.to_ascii_lowercase());
        follows_lowercase = character.is_ascii_lowercase();
    }
    snake
}

/// A whole number, also when it is written as `"2"` or `2.0`.
fn number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// A boolean, also when it is written as `"True"`.
pub(crate) fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.trim().to_ascii_lowercase().parse().ok())
}

fn take_flag(fields: &mut Fields, key: &str) -> bool {
    let given = fields.get(key).and_then(flag);
    given.inspect(|_| drop(fields.shift_remove(key))).unwrap_or_default()
}

fn convert_range(fields: &mut Fields) {
    if let Some(Value::Array(range)) = fields.shift_remove("view_range") {
        // An end of -1 stands for the end of the file.
        let bounds = ["start_line", "end_line"].into_iter().zip(range.iter().map(number));
        fields.extend(bounds.map(|(key, line)| (key.to_owned(), line.into())));
    }
    if let Some(limit @ 1..) = fields.get("limit").and_then(number).filter(|_| !fields.contains_key("end_line")) {
        let start = fields.get("start_line").and_then(number).unwrap_or(1).max(1);
        fields.shift_remove("limit");
        fields.insert("end_line".to_owned(), start.saturating_add(limit - 1).into());
    }
}

fn convert_case_flag(fields: &mut Fields) {
    let heeds_case = fields.shift_remove("case_sensitive").as_ref().and_then(flag);
    let flags = ["-i", "ignore_case", "case_insensitive"].map(|key| take_flag(fields, key));
    if (flags.contains(&true) || heeds_case == Some(false))
        && let Some(query) = fields.get("query").and_then(Value::as_str)
    {
        let is_regex = fields.get("is_regex").and_then(flag).unwrap_or_default();
        fields["query"] = format!("(?i){}", if is_regex { query.to_owned() } else { regex::escape(query) }).into();
        fields.insert("is_regex".to_owned(), true.into());
    }
}

fn convert_grep_options(fields: &mut Fields) {
    // Lines are always numbered, and context is the same on both sides.
    fields.shift_remove("-n");
    let sides = ["-a", "-b"].iter().filter_map(|key| number(&fields.shift_remove(*key)?)).max();
    if let Some(lines) = sides.max(fields.get("context_lines").and_then(number)) {
        fields.insert("context_lines".to_owned(), lines.into());
    }
    if fields.get("glob").is_none_or(|glob| glob.is_null() || glob == "")
        && let Some(glob) = fields.get("type").and_then(Value::as_str).and_then(glob_of_file_type)
    {
        fields.shift_remove("type");
        fields.insert("glob".to_owned(), glob.into());
    }
    match fields.get("output_mode").and_then(Value::as_str) {
        Some("files_with_matches" | "count") => drop(fields.insert("files_only".to_owned(), true.into())),
        Some("content") => {}
        _ => return,
    }
    fields.shift_remove("output_mode");
}

/// Other agents have a tool for each action.
fn convert_job_action(name: &str, fields: &mut Fields) {
    let is = |other| is_same_name(name, other);
    let action = if is("BashOutput") || is("TaskOutput") {
        let waits = fields.shift_remove("block").as_ref().and_then(flag).unwrap_or(is("TaskOutput"));
        if !waits {
            fields.shift_remove("wait_ms");
        }
        if waits { "wait" } else { "read" }
    } else if is("KillShell") || is("KillBash") || is("TaskStop") {
        "stop"
    } else {
        return;
    };
    fields.entry("action").or_insert(action.into());
}

fn convert_edits(fields: &mut Fields) {
    let Some(edits) = fields.get_mut("edits") else { return };
    if let Some(unquoted) = edits.as_str().and_then(|text| serde_json::from_str(text).ok()) {
        *edits = unquoted;
    }
    for edit in edits.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        *edit = rename("replace_in_file", std::mem::take(edit));
        convert_replace_all(edit);
        edit.retain(|_, value| !value.is_null());
    }
}

fn convert_replace_all(fields: &mut Fields) {
    if fields.get("count").is_none_or(|count| count.is_null() || *count == -1) && take_flag(fields, "replace_all") {
        fields.insert("count".to_owned(), (-1).into());
    }
}

fn convert_todos(fields: &mut Fields) {
    let todos = fields.get_mut("todos").and_then(Value::as_array_mut).into_iter().flatten();
    for todo in todos.filter_map(Value::as_object_mut).filter(|todo| !todo.contains_key("text")) {
        let text = ["content", "step", "title", "description"].iter().find_map(|key| todo.shift_remove(*key));
        todo.extend(text.map(|text| ("text".to_owned(), text)));
    }
}

/// Makes a list of words into a line. Returns the arguments for `apply_patch` if the command does nothing else.
fn convert_command(fields: &mut Fields) -> Option<Value> {
    if let Value::Array(words) = fields.get("command")? {
        let line = match words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?[..] {
            [line] => line.to_owned(),
            ["apply_patch", patch] => return Some(patch_arguments(patch, fields, None)),
            ["bash" | "sh" | "/bin/bash" | "/bin/sh", "-c" | "-lc", line] if cfg!(unix) => line.to_owned(),
            ref words => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
        };
        fields["command"] = line.into();
    }
    let (folder, patch) = here_document(fields["command"].as_str()?)?;
    Some(patch_arguments(patch, fields, folder))
}

fn patch_arguments(patch: &str, fields: &Fields, folder: Option<&str>) -> Value {
    let cwd = fields.get("cwd").and_then(Value::as_str).into_iter().chain(folder);
    match cwd.collect::<std::path::PathBuf>().to_string_lossy().as_ref() {
        "" | "." => json!({ "input": patch }),
        cwd => json!({ "input": patch, "cwd": cwd }),
    }
}

/// The folder and the patch of `[cd FOLDER &&] apply_patch <<'END' … END`, when that is the whole line.
fn here_document(line: &str) -> Option<(Option<&str>, &str)> {
    fn unquoted(word: &str) -> Option<&str> {
        let word = word.trim();
        let inner = ['\'', '"'].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote));
        let is_literal = |c: char| c.is_alphanumeric() || "_-./:".contains(c) || (c == ' ' && inner.is_some());
        Some(inner.unwrap_or(word)).filter(|word| !word.is_empty() && word.chars().all(is_literal))
    }
    let (first, rest) = line.trim().split_once('\n')?;
    let (folder, command) = match first.strip_prefix("cd ").and_then(|both| both.split_once("&&")) {
        Some((folder, command)) => (Some(unquoted(folder)?), command),
        None => (None, first),
    };
    let (program, marker) = command.split_once("<<")?;
    let (marker, (patch, last)) = (unquoted(marker)?, rest.rsplit_once('\n')?);
    let ends_there = last.trim() == marker && !patch.lines().any(|line| line == marker);
    (matches!(program.trim(), "apply_patch" | "applypatch") && ends_there).then_some((folder, patch))
}

#[cfg(test)]
mod tests {
    use super::super::aliases::ALIASES;
    use super::*;

    #[test]
    fn other_forms_become_ours() {
        let cases = json!([
            [" functions.readFile<|channel|>x", {"filePath": "a", "offset": "3", "limit": 2.0},
                "read_file", {"path": "a", "start_line": "3", "end_line": 4}],
            ["str_replace_editor", {"command": "view", "path": "a", "view_range": [2, -1]},
                "read_file", {"path": "a", "start_line": 2, "end_line": null}],
            ["edit", {"path": "a", "oldString": "x", "newText": "y", "replaceAll": "True"},
                "replace_in_file", {"path": "a", "old_text": "x", "new_text": "y", "count": -1}],
            ["Write", {"file_path": "b", "path": "a"}, "write_file", {"path": "a", "file_path": "b"}],
            ["Grep", {"pattern": "a|b", "-i": true, "-C": 2},
                "search_text", {"query": "(?i)a|b", "is_regex": true, "context_lines": 2}],
            ["search_text", {"query": "a.b", "ignore_case": true}, "search_text", {"query": "(?i)a\\.b", "is_regex": true}],
            ["search_text", {"query": "a.b", "regex": false}, "search_text", {"query": "a.b", "is_regex": false}],
            ["shell", {"cmd": ["echo", "a; b"], "timeout": 30}, "run_command", {"command": "echo 'a; b'", "timeout_ms": 30000}],
            ["Bash", {"command": "ls", "timeout": 5000}, "run_command", {"command": "ls", "timeout_ms": 5000}],
            ["shell", {"command": ["apply_patch", "P"], "workdir": "w"}, "apply_patch", {"input": "P", "cwd": "w"}],
            ["bash", {"command": "cd 'a b' && apply_patch <<\"E\"\nP\nE\n"}, "apply_patch", {"input": "P", "cwd": "a b"}],
            ["Grep", {"query": "a", "-A": 1, "-B": "3", "-C": 2, "-n": true, "type": "rust", "output_mode": "content"},
                "search_text", {"query": "a", "context_lines": 3, "glob": "{*.rs}"}],
            ["Grep", {"query": "a", "type": "odd", "output_mode": "count"},
                "search_text", {"query": "a", "type": "odd", "files_only": true}],
            ["BashOutput", {"bash_id": "1"}, "background_command", {"id": "1", "action": "read"}],
            ["TaskOutput", {"task_id": "1", "timeout": 9}, "background_command", {"id": "1", "action": "wait", "wait_ms": 9}],
            ["kill_bash", {"shell_id": "1"}, "background_command", {"id": "1", "action": "stop"}],
            ["view_image", {"path": "a"}, "read_file", {"path": "a"}],
            ["update_plan", {"plan": [{"step": "s"}]}, "update_todos", {"todos": [{"text": "s"}]}],
            ["mcp_a_read", {"filePath": "a"}, "mcp_a_read", {"filePath": "a"}],
            ["teleport", {"filePath": "a"}, "teleport", {"filePath": "a"}],
        ]);
        for case in cases.as_array().unwrap() {
            let (name, arguments) = translate(case[0].as_str().unwrap(), case[1].clone());
            assert_eq!((&json!(name), &arguments), (&case[2], &case[3]), "{case}");
        }
    }

    #[test]
    fn a_line_that_does_more_than_patch_stays_a_command() {
        for line in [
            "apply_patch <<E\nP\nE\ntouch a",
            "apply_patch <<E\nP\nE\ntouch a\nE",
            "apply_patch <<E && touch a\nP\nE",
            "touch a; apply_patch <<E\nP\nE",
            "cd $(pwd) && apply_patch <<E\nP\nE",
            "cat <<E\nP\nE",
        ] {
            assert_eq!(translate("run_command", json!({"command": line})).0, "run_command", "{line}");
        }
    }

    #[test]
    fn no_alias_hides_a_tool() {
        for (tool, name) in ALIASES.iter().flat_map(|row| row.names.iter().map(|name| (row.tool, name))) {
            let hidden =
                super::super::BUILT_IN_KINDS.iter().find(|kind| kind.name != tool && is_same_name(kind.name, name));
            assert!(ToolKind::named(tool).is_some() && hidden.is_none(), "{name}");
        }
    }
}
