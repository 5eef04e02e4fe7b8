use harness_workspace::text::counted;

use super::Tool;
use super::call::{Call, Prepared};
use super::editing::{self, Edited, Extent};
use crate::catalog;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::REPLACE_IN_FILE,
    description: "Replace exact text in a file. old_text must match once, whitespace included, unless count is given.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    old_text: String,
    new_text: String,
    /// Replace the first N matches, or -1 for all
    count: Option<i64>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, old_text, new_text, count } = call.arguments()?;
    let path = call.resolve(&path)?;
    let shown = path.to_string();
    editing::plan_edit(call, path, Extent::Part, move |file, masks, endings| {
        let replaced = file.replace(&masks.restore(&old_text), &masks.restore(&new_text), count, endings)?;
        let report = format!(
            "Made {} in {shown}, from line {}.",
            counted(replaced.count, "replacement", "replacements"),
            replaced.first_line
        );
        Ok(Edited { bytes: replaced.bytes, report })
    })
    .await?
    .into_prepared()
}
