//! The words on the cards of calls that one title and one argument do not describe.

use serde_json::Value;

/// The card's title and subject.
pub(super) fn of(tool: &str, arguments: &Value) -> Option<(&'static str, String)> {
    let first_line = |key: &str| {
        let mut lines = arguments[key].as_str()?.lines().map(|line| line.trim_start_matches('#').trim());
        lines.find(|line| !line.is_empty()).map(str::to_owned)
    };
    Some(match tool {
        "update_todos" => ("Todos", progress(arguments["todos"].as_array()?)),
        "finish_plan" => ("Plan", first_line("plan")?),
        "ask_user" => ("Ask", first_line("question")?),
        "delegate_task" => ("Subagent", first_line("task")?),
        "memory" if arguments.is_object() => match (first_line("name"), arguments["content"].as_str()) {
            (None, None) => ("List notes", String::new()),
            (Some(name), None) => ("Read note", name),
            (name, Some("")) => ("Delete note", name?),
            (name, Some(_)) => ("Save note", name?),
        },
        _ => return None,
    })
}

fn progress(todos: &[Value]) -> String {
    if todos.is_empty() {
        return "cleared".to_owned();
    }
    let done = todos.iter().filter(|todo| todo["status"] == "done" || todo["status"] == "completed").count();
    let current = todos.iter().find(|todo| todo["status"] == "in_progress").and_then(|todo| todo["text"].as_str());
    format!("{done} of {} done{}", todos.len(), current.map(|text| format!(", now: {text}")).unwrap_or_default())
}
