use harness_protocol::{Todo, TodoStatus};
use harness_workspace::text::one_line;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};

const MAX_TODOS: usize = 100;
const MAX_TODO_BYTES: usize = 500;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::UPDATE_TODOS,
    description: "Replace the todo list, for work of several steps. The task goes on while any is open.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    todos: Vec<WrittenTodo>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct WrittenTodo {
    text: String,
    status: WrittenStatus,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum WrittenStatus {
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
    let todos = todos.into_iter().map(|WrittenTodo { text, status }| Todo {
        text: one_line(&text, MAX_TODO_BYTES),
        status: match status {
            WrittenStatus::Pending => TodoStatus::Pending,
            WrittenStatus::InProgress => TodoStatus::InProgress,
            WrittenStatus::Done => TodoStatus::Done,
        },
    });
    let todos: Vec<_> = todos.collect();
    Prepared::new(Effect::None, async move {
        let (done, all) = (todos.iter().filter(|todo| todo.status == TodoStatus::Done).count(), todos.len());
        call.context.user.record_todos(todos)?;
        Ok(format!("{done} of {all} done.").into())
    })
}
