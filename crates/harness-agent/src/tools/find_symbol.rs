use std::path::Path;

use harness_protocol::rpc::FindSymbols;
use harness_protocol::{Location, SymbolQuery};
use harness_workspace::WorkspacePath;
use harness_workspace::text::shorten;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::{Effect, key_of};
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::FIND_SYMBOL,
    description: "Ask the editor's language servers about a symbol. With path and a line where name appears: its definition, or its references. Otherwise: workspace symbols matching name.",
    schema: super::arguments::schema::<Arguments>,
    available: super::in_an_editor,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    name: String,
    path: Option<String>,
    line: Option<u32>,
    references: Option<bool>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { name, path, line, references } = call.arguments()?;
    let path = call.resolve_optional(path)?;
    if references == Some(true) && path.is_none() {
        return Err(Error::new("To find references, give the path of a file in which the name appears."));
    }
    Prepared::new(path.clone().map_or(Effect::None, Effect::Read), async move {
        let query = match &path {
            None => SymbolQuery::Workspace { name },
            Some(path) => {
                let at = locate(call, path, &name, line).await?;
                if references == Some(true) { SymbolQuery::References { at } } else { SymbolQuery::Definition { at } }
            }
        };
        let found = call.context.front_end.ask(FindSymbols { query }).await?;
        let (workspace, withheld) =
            (call.context.workspace, call.context.screen.decider().withheld_through_links(path.as_ref()));
        let lines = found.iter().filter(|symbol| !withheld(Path::new(&symbol.at.path))).map(|symbol| {
            // What lies outside the workspace is named, but not quoted.
            let text = if workspace.resolve(&symbol.at.path).is_ok() {
                shorten(&call.masker().mask(symbol.text.trim()), 200)
            } else {
                String::new()
            };
            format!(
                "{}:{}:{}: {text}\n",
                workspace.display(Path::new(&symbol.at.path)),
                symbol.at.line,
                symbol.at.column
            )
        });
        let text = shorten(lines.collect::<String>().trim_end(), call.result_budget() / 2);
        Ok(if text.is_empty() {
            "Nothing found. The language server may be missing or still starting; try search_text.".to_owned()
        } else {
            text
        }
        .into())
    })
}

/// The whole word nearest to `line`, because models count lines poorly.
async fn locate(call: &Call<'_>, path: &WorkspacePath, name: &str, line: Option<u32>) -> Result<Location> {
    let text = match call.unsaved_text(path).await? {
        Some(unsaved) => unsaved,
        None => call.read_text(path).await?.text().to_owned(),
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let places = text.lines().zip(1u32..).filter_map(|(text, number)| {
        let (start, _) = text.match_indices(name).find(|&(start, _)| {
            !text[..start].ends_with(is_word) && !text[start + name.len()..].starts_with(is_word)
        })?;
        Some(Location { path: key_of(path), line: number, column: text[..start].encode_utf16().count() as u32 + 1 })
    });
    places
        .min_by_key(|place| place.line.abs_diff(line.unwrap_or(1)))
        .ok_or_else(|| Error::new(format!("`{name}` does not appear in {path}.")))
}
