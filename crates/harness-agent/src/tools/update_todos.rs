use harness_protocol::{Todo, TodoStatus, ToolCategory};

use super::{Call, Effect, Prepared, Tool, shorten};
use crate::error::{Error, Result};

const MAX_TODOS: usize = 100;

pub(super) const TOOL: Tool = Tool {
    name: "update_todos",
    description: "Replace the todo list, for work of several steps. The task goes on while any is open.",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    title: "Update todos",
    subject: &[],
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

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { todos } = call.arguments()?;
    if todos.len() > MAX_TODOS {
        return Err(Error::new(format!("The list takes at most {MAX_TODOS} todos. Group some of them.")));
    }
    let todos = todos.into_iter().map(|Written { text, status }| Todo {
        text: shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), 500),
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
