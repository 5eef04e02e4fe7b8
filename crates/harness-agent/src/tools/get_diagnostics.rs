use super::call::{Call, Prepared};
use super::{Tool, diagnostics};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::GET_DIAGNOSTICS,
    description: "The editor's errors and warnings for a file or folder (default: the workspace).",
    schema: super::arguments::schema::<Arguments>,
    available: super::in_an_editor,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: Option<String>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path } = call.arguments()?;
    let path = call.resolve_optional(path)?;
    Prepared::new(path.clone().map_or(Effect::None, Effect::Read), async move {
        let found = diagnostics::fetch(call.context, path.as_ref()).await?;
        if found.is_empty() {
            return Ok("The editor reports no problems. Some language servers check only open files."
                .to_owned()
                .into());
        }
        Ok(diagnostics::describe(call.context, &found, call.result_budget() / 2).into())
    })
}
