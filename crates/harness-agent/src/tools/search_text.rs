use harness_protocol::ToolCategory;
use harness_workspace::SearchQuery;

use super::Tool;
use super::call::{Call, Effect, Prepared};
use crate::catalog::Heading;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "search_text",
    description: "Search file contents, honouring ignore files. The query is literal unless is_regex (ripgrep syntax). multiline lets a match span lines.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["search"],
    category: ToolCategory::Search,
    heading: |arguments| Heading::new("Search", &arguments["query"]),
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
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { query, path, glob, is_regex, multiline, context_lines } = call.arguments()?;
    let path = call.resolve_optional(path)?;
    let query = SearchQuery {
        query,
        withhold: call.task.permissions.withheld_except(path.as_ref()),
        masker: call.masker(),
        path: path.clone(),
        glob,
        is_regex: is_regex.unwrap_or_default(),
        multiline: multiline.unwrap_or_default(),
        context_lines: context_lines.unwrap_or_default(),
        max_file_bytes: call.task.settings().max_file_bytes,
        budget_bytes: call.task.result_budget() / 2,
    };
    let cancel = call.task.cancel.clone();
    let search = call.on_disk(move |workspace| Ok(workspace.search(&query, &cancel)?.to_string().into()));
    Prepared::new(path.map_or(Effect::None, Effect::Read), search)
}
