use harness_protocol::ToolCategory;
use harness_workspace::ListQuery;

use super::{Call, Effect, Heading, Prepared, Tool};
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "list_files",
    description: "List the files under a folder (default: the workspace), honouring ignore files.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["read", "search"],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("List", &arguments[if arguments["glob"].is_string() { "glob" } else { "path" }]),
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

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, glob } = call.arguments()?;
    let path = call.resolve_optional(path)?;
    let query = ListQuery { path: path.clone(), glob, budget_bytes: call.task.result_budget() / 2 };
    let cancel = call.task.cancel.clone();
    let list = call.on_disk(move |workspace| Ok(workspace.list(&query, &cancel)?.to_string().into()));
    Prepared::new(path.map_or(Effect::None, Effect::Read), list)
}
