use harness_protocol::ToolCategory;

use super::call::{Call, Effect, Prepared};
use super::{Tool, editing};
use crate::catalog::Heading;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "delete_file",
    description: "Delete a file.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["edit"],
    category: ToolCategory::Edit,
    heading: |arguments| Heading::new("Delete", &arguments["path"]),
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path } = call.arguments()?;
    let path = call.task.workspace.resolve_entry(&path)?;
    if let Some(save) = editing::save_first(call, &path).await? {
        return Ok(save);
    }
    let (target, max_bytes) = (path.clone(), call.task.settings().max_file_bytes);
    let change = call.on_disk(move |workspace| workspace.plan_delete(&target, max_bytes)).await?;
    editing::ensure_not_stale(call, &path, change.before().unwrap_or_default())?;
    Prepared::new(Effect::Write(change.into()), async move { Ok(format!("Deleted {path}.").into()) })
}
