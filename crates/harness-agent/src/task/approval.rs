//! Puts a prepared call to the user, and makes of it what they approved.

use std::sync::Arc;

use harness_protocol::{AllowOption, Approval, Decision, FileEdit, LineEndings, LineKind, Notice, Proposal};
use harness_workspace::text::shorten;
use harness_workspace::{PlannedChange, TextFile, diff};

use super::pipeline::Halt;
use super::{Task, messages};
use crate::catalog::ToolKind;
use crate::changes::file_summary;
use crate::effect::{Effect, key_of};
use crate::error::{Error, Result};
use crate::permissions::{Action, AllowChoice, Verdict, host_of};
use crate::runtime::blocking;
use crate::tools::{Call, Prepared};

pub(super) enum Approved {
    AsProposed,
    /// The user's own version of the write.
    Write(PlannedChange),
    Command(String),
}

/// Shows the proposal on a call's card, and waits.
pub(super) async fn show_card(
    task: &Task,
    item: &str,
    proposal: Proposal,
    reason: Option<String>,
    always: Vec<AllowOption>,
    writes: Option<Arc<[PlannedChange]>>,
) -> Decision {
    let _only_card = task.asking.lock().await;
    let approval = Approval { id: format!("{:016x}", fastrand::u64(..)), reason, proposal, always };
    task.conversation.ask(item, approval, writes).await
}

pub(super) async fn ask(
    task: &Task,
    call: &Call<'_>,
    tool: &ToolKind,
    effect: &Effect,
    verdict: Verdict,
) -> Result<Approved, Halt> {
    let writes = if let Effect::Write(changes) = effect { Some(changes.clone()) } else { None };
    let mut choices = task.decider().choices(&call.request.name, &call.groups(tool), effect, verdict.action);
    // The rule that asks may be about one of the call's parts.
    choices.retain(|_| verdict.action != Action::AskAlways);
    let (always, proposal) = (choices.iter().map(AllowChoice::shown).collect(), propose(call, effect).await);
    let decision = show_card(task, &call.reference.item, proposal, verdict.reason, always, writes.clone()).await;
    // Only a new host asks. The card has said so.
    if let (Effect::Network { url, .. }, Action::AskByMode, Decision::Approve) = (effect, verdict.action, &decision) {
        task.permissions.allow_host(host_of(url));
    }
    // The card takes a part or an edited version only of a single write.
    match (decision, writes.as_deref().and_then(<[_]>::first)) {
        (Decision::Reject { note }, _) => Err(rejected(messages::screen_note(task, note).await)),
        (Decision::AllowAlways { option, in_project }, _) => {
            if let Some(Err(error)) = choices.get(option).map(|choice| task.permissions.keep(choice, in_project)) {
                task.notify(Notice::warning(format!("The rule was not kept. {error}")))?;
            }
            Ok(Approved::AsProposed)
        }
        (Decision::ApproveHunks { hunks }, _) if hunks.is_empty() => Err(rejected(None)),
        (Decision::ApproveHunks { hunks }, Some(change)) => {
            let bytes = diff::apply_hunks(change.before(), change.after().unwrap_or_default(), &hunks);
            // All of a deletion's hunks are the deletion, and not an empty file.
            if change.after().is_none() && bytes.is_empty() {
                Ok(Approved::AsProposed)
            } else {
                amend(call, change, bytes)
            }
        }
        (Decision::ApproveEdited { text }, Some(change)) => amend(call, change, encode(call, change, &text).await?),
        (Decision::ApproveEdited { text }, None) => Ok(Approved::Command(text)),
        (Decision::Approve | Decision::ApproveHunks { .. }, _) => Ok(Approved::AsProposed),
    }
}

fn rejected(note: Option<String>) -> Halt {
    let note = note.map(|note| format!(" They said: {note}")).unwrap_or_default();
    Halt::Rejected(format!("The user rejected this call, so nothing was done.{note}"))
}

async fn propose(call: &Call<'_>, effect: &Effect) -> Proposal {
    match effect {
        Effect::None | Effect::Mcp => {
            Proposal::Call { tool: call.request.name.clone(), arguments: format!("{:#}", call.effective_arguments()) }
        }
        Effect::Network { url, is_redirect } => {
            Proposal::Fetch { url: url.to_string(), host: host_of(url), is_redirect: *is_redirect }
        }
        Effect::Read(path) => Proposal::Read { path: path.to_string() },
        Effect::SaveFirst(path) => Proposal::Save { path: path.to_string() },
        Effect::Command(command) => {
            Proposal::Command { command: command.line.clone(), cwd: command.cwd.to_string(), outside_sandbox: false }
        }
        Effect::Write(changes) => {
            let (workspace, changes) = (call.context.workspace.clone(), changes.clone());
            let describe = move |change: &PlannedChange| FileEdit {
                file: file_summary(&workspace, change.path().absolute(), change.before(), change.after()),
                diff: diff::between(change.before(), change.after()),
            };
            let edits: Vec<_> = blocking(move || changes.iter().map(describe).collect()).await;
            match <[_; 1]>::try_from(edits) {
                Ok([FileEdit { file, diff }]) => Proposal::Edit { file, diff },
                Err(edits) => Proposal::Edits { edits },
            }
        }
    }
}

/// The user's text in the proposal's own encoding and line endings.
async fn encode(call: &Call<'_>, change: &PlannedChange, text: &str) -> Result<Vec<u8>> {
    let proposed = TextFile::decode(change.path().to_string(), change.after().unwrap_or_default().to_vec(), None)?;
    let proposed = call.context.front_end.with_named_encoding(&key_of(change.path()), proposed).await?;
    let is_unchanged = proposed.text() == text.replace("\r\n", "\n");
    Ok(if is_unchanged { proposed.bytes().to_vec() } else { proposed.overwrite(text, LineEndings::Auto)? })
}

fn amend(call: &Call<'_>, proposed: &PlannedChange, bytes: Vec<u8>) -> Result<Approved, Halt> {
    if proposed.after() == Some(&bytes) {
        return Ok(Approved::AsProposed);
    }
    if proposed.before() == Some(&bytes) {
        return Err(rejected(None));
    }
    let change = call.context.workspace.plan(proposed.path(), proposed.before().map(<[u8]>::to_vec), Some(bytes));
    Ok(Approved::Write(change.map_err(Error::from)?))
}

/// The model is told exactly what was applied in place of its own version, unless it may not read the file.
pub(super) fn amended_write<'a>(call: &'a Call<'a>, change: PlannedChange) -> Result<Prepared<'a>> {
    let mut report = format!("The user changed your proposal for {}.", change.path());
    if call.context.screen.decider().withheld_through_links(None)(change.path().requested()) {
        report += " Their version was applied.";
    } else {
        let applied = shorten(&call.masker().mask(&unified_diff(&change)), call.result_budget());
        report += &format!(" This, and nothing else, was applied:\n{applied}");
    }
    Prepared::new(Effect::write(change), async { Ok(report.into()) })
}

fn unified_diff(change: &PlannedChange) -> String {
    let mut applied = String::new();
    for hunk in diff::between(change.before(), change.after()).hunks {
        applied += &(hunk.header() + "\n");
        applied.extend(hunk.lines.iter().map(|line| match line.kind {
            LineKind::Context => format!(" {}\n", line.text),
            LineKind::Added => format!("+{}\n", line.text),
            LineKind::Removed => format!("-{}\n", line.text),
        }));
    }
    applied
}
