//! Puts a prepared call to the user, and makes of it what they approved.

use std::sync::Arc;

use harness_protocol::{AllowOption, Approval, Decision, LineEndings, LineKind, Notice, Proposal};
use harness_workspace::text::shorten;
use harness_workspace::{PlannedChange, TextFile, diff};

use super::pipeline::Halt;
use crate::changes;
use crate::error::{Error, Result};
use crate::permissions::{Choice, Verdict};
use crate::runtime::blocking;
use crate::tools::{Call, Effect, Prepared, Tool, key_of};

pub(super) enum Approved {
    AsProposed,
    /// The user's own version of the write.
    Write(Arc<PlannedChange>),
    Command(String),
}

impl Call<'_> {
    /// Shows the proposal on this call's card, and waits.
    pub async fn ask(
        &self,
        proposal: Proposal,
        reason: Option<String>,
        always: Vec<AllowOption>,
        change: Option<Arc<PlannedChange>>,
    ) -> Decision {
        let _my_turn = self.task.asking.lock().await;
        let approval = Approval { id: format!("{:016x}", fastrand::u64(..)), reason, proposal, always };
        self.task.conversation.ask(&self.reference.item, approval, change).await
    }
}

pub(super) async fn ask(call: &Call<'_>, tool: &Tool, effect: &Effect, verdict: Verdict) -> Result<Approved, Halt> {
    let change = if let Effect::Write(change) = effect { Some(change.clone()) } else { None };
    let choices = call.task.permissions.choices(&call.request.name, &call.groups(tool), effect, verdict.action);
    let always = choices.iter().map(Choice::shown).collect();
    match (call.ask(propose(call, effect).await, verdict.reason, always, change.clone()).await, change) {
        (Decision::Reject { note }, _) => Err(rejected(call.task.screen_note(note).await)),
        (Decision::AllowAlways { option, in_project }, _) => {
            if let Some(Err(error)) = choices.get(option).map(|choice| call.task.permissions.keep(choice, in_project)) {
                call.task.notify(Notice::warning(format!("The rule was not kept. {error}")))?;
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
                amend(call, &change, bytes)
            }
        }
        (Decision::ApproveEdited { text }, Some(change)) => amend(call, &change, encode(call, &change, &text).await?),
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
        Effect::Read(path) => Proposal::Read { path: path.to_string() },
        Effect::SaveFirst(path) => Proposal::Save { path: path.to_string() },
        Effect::Command(command) => {
            Proposal::Command { command: command.line.clone(), cwd: command.cwd.to_string(), outside_sandbox: false }
        }
        Effect::Write(change) => {
            let (workspace, change) = (call.task.workspace.clone(), change.clone());
            blocking(move || Proposal::Edit {
                file: changes::summary(&workspace, change.path().absolute(), change.before(), change.after()),
                diff: diff::between(change.before(), change.after()),
            })
            .await
        }
    }
}

/// The user's text in the proposal's own encoding and line endings.
async fn encode(call: &Call<'_>, change: &PlannedChange, text: &str) -> Result<Vec<u8>> {
    let proposed = TextFile::decode(change.path().to_string(), change.after().unwrap_or_default().to_vec(), None)?;
    let proposed = call.task.front_end().with_named_encoding(&key_of(change.path()), proposed).await?;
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
    let change = call.task.workspace.plan(proposed.path(), proposed.before().map(<[u8]>::to_vec), Some(bytes));
    Ok(Approved::Write(Arc::new(change.map_err(Error::from)?)))
}

/// The model is told exactly what was applied in place of its own version, unless it may not read the file.
pub(super) fn amended_write<'a>(call: &'a Call<'a>, change: Arc<PlannedChange>) -> Result<Prepared<'a>> {
    let mut report = format!("The user changed your proposal for {}.", change.path());
    if call.task.permissions.withheld_through_links(None)(change.path().requested()) {
        report += " Their version was applied.";
    } else {
        let applied = shorten(&call.masker().mask(&unified_diff(&change)), call.task.result_budget());
        report += &format!(" This, and nothing else, was applied:\n{applied}");
    }
    Prepared::new(Effect::Write(change), async { Ok(report.into()) })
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
