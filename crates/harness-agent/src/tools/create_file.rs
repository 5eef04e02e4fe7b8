use super::call::{Call, Prepared};
use super::{Tool, editing};
use crate::catalog;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::CREATE_FILE,
    description: "Create a file, and its folders. Fails if it exists.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    content: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, content } = call.arguments()?;
    let path = call.resolve(&path)?;
    if path.absolute().is_file() {
        return Err(Error::new(format!("{path} already exists. Change it with replace_in_file or write_file.")));
    }
    editing::plan_creation(call, path, content).await?.into_prepared()
}
