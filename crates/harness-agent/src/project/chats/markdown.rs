//! A conversation as a document for people to read.

use harness_protocol::{Item, ItemBody};
use harness_workspace::text::{counted, fenced};

pub(crate) fn render(title: &str, items: &[Item]) -> String {
    let parts = items.iter().map(|item| match &item.body {
        ItemBody::User { text, images } if images.is_empty() => format!("## You\n\n{text}\n\n## Agent"),
        ItemBody::User { text, images } => {
            format!("## You\n\n{text}\n\n*({} attached)*\n\n## Agent", counted(images.len(), "image", "images"))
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
            counted(end.steps as usize, "step", "steps"),
            end.usage.total_tokens(),
            counted(end.changes.len(), "file", "files")
        ),
    });
    std::iter::once(format!("# {title}")).chain(parts).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}").trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}
