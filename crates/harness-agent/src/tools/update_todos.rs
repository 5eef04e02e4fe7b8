use harness_protocol::{Todo, TodoStatus, ToolCategory};
use harness_workspace::text::one_line;
use serde_json::Value;

use super::Tool;
use super::call::{Call, Effect, Prepared};
use crate::catalog::Heading;
use crate::error::{Error, Result};

const MAX_TODOS: usize = 100;
const MAX_TODO_BYTES: usize = 500;

pub(super) const TOOL: Tool = Tool {
    name: "update_todos",
    description: "Replace the todo list, for work of several steps. The task goes on while any is open.",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    heading,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    todos: Vec<Written>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Written {
    text: String,
    status: Status,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Pending,
    InProgress,
    #[serde(alias = "completed")]
    Done,
}

fn heading(arguments: &Value) -> Heading {
    let subject = arguments["todos"].as_array().map(|todos| progress(todos)).unwrap_or_default();
    Heading { title: "Todos", subject, prose: None }
}

fn progress(todos: &[Value]) -> String {
    if todos.is_empty() {
        return "cleared".to_owned();
    }
    let done = todos.iter().filter(|todo| todo["status"] == "done" || todo["status"] == "completed").count();
    let current = todos.iter().find(|todo| todo["status"] == "in_progress").and_then(|todo| todo["text"].as_str());
    format!("{done} of {} done{}", todos.len(), current.map(|text| format!(", now: {text}")).unwrap_or_default())
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { todos } = call.arguments()?;
    if todos.len() > MAX_TODOS {
        return Err(Error::new(format!("The list takes at most {MAX_TODOS} todos. Group some of them.")));
    }
    let todos = todos.into_iter().map(|Written { text, status }| Todo {
        text: one_line(&text, MAX_TODO_BYTES),
        status: match status {
            Status::Pending => TodoStatus::Pending,
            Status::InProgress => TodoStatus::InProgress,
            Status::Done => TodoStatus::Done,
        },
    });
    let todos: Vec<_> = todos.collect();
    Prepared::new(Effect::None, async move {
        let (done, all) = (todos.iter().filter(|todo| todo.status == TodoStatus::Done).count(), todos.len());
        call.task.record_todos(Some(todos), 0)?;
        Ok(format!("{done} of {all} done.").into())
    })
}
