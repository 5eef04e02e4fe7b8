use harness_workspace::ListQuery;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::LIST_FILES,
    description: "List the files under a folder (default: the workspace), honouring ignore files.",
    schema: super::arguments::schema::<Arguments>,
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
    let path = path.filter(|path| !path.is_empty()).map(|path| call.resolve_to_read(&path)).transpose()?;
    let query = ListQuery { path: path.clone(), glob, budget_bytes: call.result_budget() / 2 };
    let cancel = call.context.cancel.clone();
    let list = call.on_disk(move |workspace| Ok(workspace.list(&query, &cancel)?.to_string().into()));
    Prepared::new(path.map_or(Effect::None, Effect::Read), list)
}
