use harness_protocol::ToolCategory;
use harness_workspace::ListQuery;
use serde_json::Value;

use super::Tool;
use super::call::{Call, Effect, Prepared};
use crate::catalog::Heading;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "list_files",
    description: "List the files under a folder (default: the workspace), honouring ignore files.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["read", "search"],
    category: ToolCategory::Search,
    heading,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
    /// Such as **/*.rs
    glob: Option<String>,
}

fn heading(arguments: &Value) -> Heading {
    let given = ["glob", "path"].into_iter().filter_map(|key| arguments[key].as_str()).find(|text| !text.is_empty());
    Heading { title: "List", subject: given.unwrap_or("the workspace").to_owned(), prose: None }
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, glob } = call.arguments()?;
    let path = call.resolve_optional(path)?;
    let query = ListQuery { path: path.clone(), glob, budget_bytes: call.task.result_budget() / 2 };
    let cancel = call.task.cancel.clone();
    let list = call.on_disk(move |workspace| Ok(workspace.list(&query, &cancel)?.to_string().into()));
    Prepared::new(path.map_or(Effect::None, Effect::Read), list)
}
