use harness_workspace::text::shorten;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};
use crate::log::transcribe;
use crate::runtime::blocking;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::SEARCH_HISTORY,
    description: "Search the original text of this conversation, including what was summarised or collapsed. Finds messages with all the query's words.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| context.memory.is_compacted(),
    prepare: |call| Box::pin(prepare(call)),
};

const MAX_MATCHES: usize = 8;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    query: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { query } = call.arguments()?;
    if query.trim().is_empty() {
        return Err(Error::new("The query is empty."));
    }
    let budget = call.result_budget().min(16_000) / 2;
    let mut originals = call.context.memory.original_messages();
    // The reply that makes this very call always matches.
    originals
        .truncate(originals.iter().rposition(|it| matches!(it, harness_model::Message::Assistant(_))).unwrap_or(0));
    let masker = call.masker();
    let messages = originals.into_iter().map(move |it| masker.mask(&transcribe(&it)).into_owned());
    Prepared::new(Effect::None, async move { Ok(blocking(move || search(messages, &query, budget)).await.into()) })
}

/// Messages with the exact phrase come first, then the latest.
fn search(messages: impl Iterator<Item = String>, query: &str, budget: usize) -> String {
    let phrase = query.trim().to_ascii_lowercase();
    let words: Vec<_> = phrase.split_whitespace().collect();
    let matches = messages.enumerate().filter(|(_, text)| !text.starts_with("CALL: search_history")).filter_map(
        |(place, text)| {
            let lower = text.to_ascii_lowercase();
            let exact = lower.find(&phrase);
            let at = exact
                .or_else(|| words.iter().map(|word| lower.find(word)).collect::<Option<Vec<_>>>()?.into_iter().min())?;
            Some((exact.is_some(), place, at, text))
        },
    );
    let mut matches: Vec<_> = matches.filter(|(.., text)| !text.starts_with("RESULT: [History")).collect();
    matches.sort_by_key(|&(exact, place, ..)| std::cmp::Reverse((exact, place)));
    let shown = matches.len().min(MAX_MATCHES);
    let mut report = format!("[History: {} messages match, {shown} shown]", matches.len());
    for (_, place, at, text) in &matches[..shown] {
        let start = text.floor_char_boundary(at.saturating_sub(budget / shown / 3));
        let excerpt = shorten(text[start..].trim_end(), budget / shown);
        report += &format!("\n#{} {}{excerpt}", place + 1, if start > 0 { "…" } else { "" });
    }
    report
}
