use harness_workspace::SearchQuery;

use super::call::{Call, Prepared};
use super::{Tool, kept_output};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::SEARCH_TEXT,
    description: "Search file contents, honouring ignore files. The query is literal unless is_regex (ripgrep syntax). multiline lets a match span lines.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    query: String,
    path: Option<String>,
    glob: Option<String>,
    is_regex: Option<bool>,
    multiline: Option<bool>,
    context_lines: Option<usize>,
    #[schemars(skip)]
    files_only: Option<bool>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { query, mut path, glob, is_regex, multiline, context_lines, files_only } = call.arguments()?;
    let output_path = path.take_if(|path| kept_output::is_path(path));
    let path = path.filter(|path| !path.is_empty()).map(|path| call.resolve_to_read(&path)).transpose()?;
    let query = SearchQuery {
        query,
        withhold: call.context.screen.decider().withheld_except(path.as_ref()),
        masker: call.masker(),
        path: path.clone(),
        glob,
        is_regex: is_regex.unwrap_or_default(),
        multiline: multiline.unwrap_or_default(),
        context_lines: context_lines.unwrap_or_default(),
        files_only: files_only.unwrap_or_default(),
        max_file_bytes: call.context.settings.max_file_bytes,
        budget_bytes: call.result_budget() / 2,
    };
    if let Some(path) = output_path {
        let search = move |text: &str| Ok(query.search_in(text)?.into());
        return Prepared::new(Effect::None, kept_output::with_text(call, path, search));
    }
    let cancel = call.context.cancel.clone();
    let search = call.on_disk(move |workspace| Ok(workspace.search(&query, &cancel)?.to_string().into()));
    Prepared::new(path.map_or(Effect::None, Effect::Read), search)
}
