use harness_workspace::Error::BadRequest;
use harness_workspace::text::counted;

use super::Tool;
use super::call::{Call, Prepared};
use super::editing::{self, Edited, Extent};
use crate::catalog;
use crate::error::{Error, Result};

/// Each edit goes through the whole file.
const MAX_EDITS: usize = 200;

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

/// The form in which other agents make several edits to one file. It is taken, but not offered.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct EditList {
    path: String,
    edits: Vec<ListedEdit>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListedEdit {
    old_text: String,
    new_text: String,
    count: Option<i64>,
}

fn edit_list(call: &Call<'_>) -> Result<EditList> {
    if call.effective_arguments().get("edits").is_some() {
        return call.arguments();
    }
    let Arguments { path, old_text, new_text, count } = call.arguments()?;
    Ok(EditList { path, edits: vec![ListedEdit { old_text, new_text, count }] })
}

/// Each edit works on what the one before it left, and the file is written once.
async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let EditList { path, edits } = edit_list(call)?;
    let total = edits.len();
    if !(1..=MAX_EDITS).contains(&total) {
        return Err(Error::new(format!("One call takes 1 to {MAX_EDITS} edits, and this has {total}.")));
    }
    let path = call.resolve(&path)?;
    let (shown, max_bytes) = (path.to_string(), call.context.settings.max_file_bytes);
    editing::plan_edit(call, path, Extent::Part, move |file, masks, endings| {
        let (mut bytes, mut count, mut first_line) = (Vec::new(), 0, usize::MAX);
        for (edit, number) in edits.iter().zip(1..) {
            if bytes.len() as u64 > max_bytes {
                return Err(BadRequest(format!("The edits take {shown} over the size limit, so none was made.")));
            }
            let so_far = (number > 1).then(|| file.with_bytes(bytes));
            let (old, new) = (masks.restore(&edit.old_text), masks.restore(&edit.new_text));
            let replaced = so_far.as_ref().unwrap_or(file).replace(&old, &new, edit.count, endings);
            let replaced = replaced.map_err(|miss| match total {
                1 => miss,
                _ => BadRequest(format!("Edit {number} of {total} failed, so none was made. {miss}")),
            })?;
            (bytes, count, first_line) = (replaced.bytes, count + replaced.count, first_line.min(replaced.first_line));
        }
        let made = counted(count, "replacement", "replacements");
        Ok(Edited { bytes, report: format!("Made {made} in {shown}, from line {first_line}.") })
    })
    .await?
    .into_prepared()
}
