//! A tool card as an ACP tool call.

use agent_client_protocol_schema::v1::{
    Diff, ToolCallContent, ToolCallLocation, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use harness_protocol::{ChangeKind, DiffSides, FileEdit, FileSummary, Proposal, ToolCard, ToolCategory, ToolStatus};
use harness_workspace::text::fenced;
use serde_json::Value;

use super::link::SessionLink;
use crate::terminal::visible;

/// A diff carries both whole texts, and a command can change thousands of files. A proposal is never cut.
const MAX_DIFFS: usize = 20;
const MAX_DIFF_BYTES: usize = 2 << 20;

/// The fields that `tool_call`, `tool_call_update` and a permission request share.
pub async fn describe(link: &SessionLink, id: &str, card: &ToolCard) -> ToolCallUpdate {
    let subject = card.subject.lines().next().filter(|_| card.prose.is_none()).unwrap_or_default();
    let status = match card.status {
        ToolStatus::Pending | ToolStatus::AwaitingApproval => ToolCallStatus::Pending,
        ToolStatus::Running => ToolCallStatus::InProgress,
        ToolStatus::Done => ToolCallStatus::Completed,
        ToolStatus::Failed | ToolStatus::Refused | ToolStatus::Cancelled => ToolCallStatus::Failed,
    };
    let title = format!("{} {subject}", card.title);
    let arguments: Value = serde_json::from_str(&card.arguments).unwrap_or_default();
    // A field that is left out keeps its value, so an approved diff stays in view while the call runs.
    let fields = ToolCallUpdateFields::new()
        .title(visible(title.trim_end()))
        .kind(kind(card))
        .status(status)
        .locations(Some(locations(link, card, &arguments)).filter(|list| !list.is_empty()))
        .content(Some(content(link, id, card).await).filter(|list| !list.is_empty()))
        .raw_input(Some(arguments).filter(Value::is_object));
    ToolCallUpdate::new(id.to_owned(), fields)
}

fn kind(card: &ToolCard) -> ToolKind {
    match (card.name.as_str(), card.category) {
        ("delete_file", _) => ToolKind::Delete,
        ("finish_plan", _) => ToolKind::SwitchMode,
        (_, ToolCategory::Read) => ToolKind::Read,
        (_, ToolCategory::Search) => ToolKind::Search,
        (_, ToolCategory::Edit) => ToolKind::Edit,
        (_, ToolCategory::Execute) => ToolKind::Execute,
        (_, ToolCategory::Fetch) => ToolKind::Fetch,
        (_, ToolCategory::Subagent) => ToolKind::Think,
        (_, ToolCategory::Other) => ToolKind::Other,
    }
}

fn locations(link: &SessionLink, card: &ToolCard, arguments: &Value) -> Vec<ToolCallLocation> {
    let paths = match card.approval.as_ref().map(|approval| &approval.proposal) {
        Some(Proposal::Edit { file, .. }) => vec![file.absolute_path.clone()],
        Some(Proposal::Edits { edits }) => edits.iter().map(|edit| edit.file.absolute_path.clone()).collect(),
        _ if card.category == ToolCategory::Read && card.status == ToolStatus::Done => {
            let read = arguments["path"].as_str().map(|path| link.cwd.join(path)).filter(|path| path.is_file());
            read.iter().map(|path| path.to_string_lossy().into_owned()).collect()
        }
        _ => card.changes.iter().take(MAX_DIFFS).map(|file| file.absolute_path.clone()).collect(),
    };
    paths.into_iter().map(ToolCallLocation::new).collect()
}

async fn content(link: &SessionLink, id: &str, card: &ToolCard) -> Vec<ToolCallContent> {
    let mut content = Vec::new();
    if let Some(approval) = &card.approval {
        content.extend(proposal(link, id, &approval.proposal).await);
        content.extend(approval.reason.iter().map(|reason| words(reason)));
    } else if !card.output.is_empty() && (card.category != ToolCategory::Edit || card.changes.is_empty()) {
        content.push(words(&fenced(&card.output)));
    }
    for file in card.changes.iter().take(MAX_DIFFS) {
        content.push(diff(link, id, file, MAX_DIFF_BYTES).await);
    }
    if card.changes.len() > MAX_DIFFS {
        content.push(words(&format!("{} files changed in all.", card.changes.len())));
    }
    content.extend(card.irreversible.iter().map(|warning| words(warning)));
    content
}

async fn proposal(link: &SessionLink, id: &str, proposal: &Proposal) -> Vec<ToolCallContent> {
    let verbatim = |text: &str| words(&fenced(&visible(text)));
    match proposal {
        Proposal::Edit { file, diff } => edit(link, id, file, diff.note.as_deref()).await,
        Proposal::Edits { edits } => {
            let mut content = Vec::new();
            for FileEdit { file, diff } in edits {
                content.extend(edit(link, id, file, diff.note.as_deref()).await);
            }
            content
        }
        Proposal::Command { command, cwd, outside_sandbox } => {
            let folder = (cwd != ".").then(|| verbatim(&format!("In {cwd}")));
            let warning = outside_sandbox.then(|| words("**It would run outside the sandbox.**"));
            [verbatim(command)].into_iter().chain(folder).chain(warning).collect()
        }
        Proposal::Read { path } => vec![words("This sends the file to the model."), verbatim(path)],
        Proposal::Fetch { url, is_redirect, .. } => {
            vec![
                words(if *is_redirect { "The page redirects to this address." } else { "This fetches a page." }),
                verbatim(url),
            ]
        }
        Proposal::Save { path } => vec![words("This saves the file first."), verbatim(path)],
        Proposal::Call { tool, arguments } => vec![verbatim(&format!("{tool}\n{arguments}"))],
        // Their text has been sent as a message.
        Proposal::Question { .. } | Proposal::Plan { .. } => Vec::new(),
    }
}

async fn edit(link: &SessionLink, id: &str, file: &FileSummary, note: Option<&str>) -> Vec<ToolCallContent> {
    let deletion = (file.kind == ChangeKind::Delete).then_some("This deletes the file.");
    let notes = note.into_iter().chain(deletion).map(words);
    [diff(link, id, file, usize::MAX).await].into_iter().chain(notes).collect()
}

async fn diff(link: &SessionLink, id: &str, file: &FileSummary, max_bytes: usize) -> ToolCallContent {
    let fits = |side: &Option<String>| side.as_ref().is_none_or(|text| text.len() <= max_bytes);
    match link.session.review().diff_sides(id.to_owned(), file.absolute_path.clone()).await {
        Ok(DiffSides { before, after }) if fits(&before) && fits(&after) => {
            Diff::new(&file.absolute_path, after.unwrap_or_default()).old_text(before).into()
        }
        _ => words(&fenced(&format!("{} +{} -{} (the diff is not shown)", file.path, file.added, file.removed))),
    }
}

fn words(markdown: &str) -> ToolCallContent {
    markdown.into()
}
