use super::call::{Call, Prepared};
use super::{Tool, editing};
use crate::catalog;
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
    editing::plan_deletion(call, &path).await?.into_prepared()
}
