//! A conversation as a document for people to read.

use harness_protocol::{Item, ItemBody};

use crate::tools::plural;

pub(super) fn render(title: &str, items: &[Item]) -> String {
    let parts = items.iter().map(|item| match &item.body {
        ItemBody::User { text, images } if images.is_empty() => format!("## You\n\n{text}\n\n## Agent"),
        ItemBody::User { text, images } => {
            format!("## You\n\n{text}\n\n*({} attached)*\n\n## Agent", plural(images.len(), "image"))
        }
        ItemBody::Answer { text, .. } => text.trim().to_owned(),
        ItemBody::Reasoning { text, .. } => quoted(&format!("*Thinking*\n\n{}", text.trim())),
        ItemBody::Tool(card) => format!(
            "**{}** ({:?})\n\n{}",
            card.name,
            card.status,
            fenced(&format!("{}\n\n{}", card.arguments, card.output))
        ),
        ItemBody::Notice(notice) => quoted(&notice.text),
        ItemBody::Compaction { summary, .. } => {
            quoted(&format!("*The earlier messages were summarised for the model:*\n\n{summary}"))
        }
        ItemBody::Undo(report) => quoted(&report.title),
        ItemBody::TaskEnd(end) => format!(
            "*{:?}: {}, {} tokens, {} changed.*",
            end.outcome,
            plural(end.steps as usize, "step"),
            end.usage.total_tokens(),
            plural(end.changes.len(), "file")
        ),
    });
    std::iter::once(format!("# {title}")).chain(parts).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

/// The fence is longer than any inside, so the text cannot end it.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}
