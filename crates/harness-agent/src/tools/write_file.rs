use harness_workspace::text::counted;

use super::Tool;
use super::call::{Call, Prepared};
use super::editing::{self, Edited, Extent};
use crate::catalog;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::WRITE_FILE,
    description: "Replace a file's whole content, or append to it. Prefer replace_in_file for part of a file.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    content: String,
    append: Option<bool>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, content, append } = call.arguments()?;
    let path = call.resolve(&path)?;
    if !path.absolute().exists() {
        return editing::plan_creation(call, path, content).await?.into_prepared();
    }
    let shown = path.to_string();
    let extent = if append.unwrap_or_default() { Extent::Part } else { Extent::Whole };
    editing::plan_edit(call, path, extent, move |file, masks, endings| {
        let content = masks.restore(&content);
        let lines = counted(content.lines().count(), "line", "lines");
        Ok(if append.unwrap_or_default() {
            Edited { bytes: file.append(&content, endings)?, report: format!("Appended {lines} to {shown}.") }
        } else {
            Edited { bytes: file.overwrite(&content, endings)?, report: format!("Wrote {shown} ({lines}).") }
        })
    })
    .await?
    .into_prepared()
}
