use super::call::{Call, Prepared};
use super::{Tool, editing};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::DELETE_FILE,
    description: "Delete a file.",
    schema: super::arguments::schema::<Arguments>,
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
    let path = call.context.workspace.resolve_entry(&path)?;
    if let Some(save) = editing::save_first(call, &path).await? {
        return Ok(save);
    }
    let (target, max_bytes) = (path.clone(), call.context.settings.max_file_bytes);
    let change = call.on_disk(move |workspace| workspace.plan_delete(&target, max_bytes)).await?;
    editing::ensure_not_stale(call, &path, change.before().unwrap_or_default())?;
    Prepared::new(Effect::write(change), async move { Ok(format!("Deleted {path}.").into()) })
}
