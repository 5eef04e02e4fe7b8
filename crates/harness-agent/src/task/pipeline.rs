//! The one path of every tool call: parse, prepare, decide, ask, recheck, checkpoint, apply, record.

use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use harness_model::{Reply, ToolCall};
use harness_protocol::rpc::GetUnsavedText;
use harness_protocol::{Approval, Decision, Phase, Proposal, ToolStatus};
use harness_workspace::checkpoint::Change;
use harness_workspace::{PlannedChange, diff};

use super::Task;
use crate::conversation::changes;
use crate::conversation::record::{CallRef, CallResult, Record};
use crate::error::{Error, Result};
use crate::instructions::File;
use crate::permissions::Verdict;
use crate::runtime::{blocking, ms_since};
use crate::tools::{Call, Effect, Output, Prepared, Tool, key_of};

const CALLS_SIDE_BY_SIDE: usize = 8;

/// Why a call went no further.
enum Halt {
    Failed(Error),
    Refused(String),
    Cancelled,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Runs a reply's calls and records their results in order. Calls that Stop prevents get theirs when the task closes.
pub(super) async fn run_calls(
    task: &Task,
    entry: u64,
    reply: &Reply,
    mut observe: impl FnMut(&ToolCall, ToolStatus),
) -> Result<()> {
    let calls = CallRef::all(entry, reply).zip(reply.calls());
    let calls: Vec<_> = calls.map(|(reference, request)| Call { task, reference, request }).collect();
    let only_looks = |call: &Call<'_>| Tool::named(&call.request.name).is_some_and(Tool::only_looks);
    let batches: Vec<_> = calls.chunk_by(|a, b| only_looks(a) && only_looks(b)).collect();
    for batch in batches {
        if task.cancel.is_cancelled() {
            break;
        }
        let running: Vec<_> = batch.iter().map(run_call).collect();
        let mut results = stream::iter(running).buffered(CALLS_SIDE_BY_SIDE);
        while let Some((call, mut result, reached)) = results.next().await {
            observe(call.request, result.status);
            result.attached = task.not_yet_attached(&reached);
            if !reached.is_empty() {
                task.tell_about_instructions(&result.attached)?;
            }
            task.record(Record::Result(result))?;
        }
    }
    Ok(())
}

/// Also returns the nested instruction files that the call reached.
async fn run_call<'a>(call: &'a Call<'a>) -> (&'a Call<'a>, CallResult, Vec<File>) {
    let mut reached = Vec::new();
    let mut result = CallResult::new(call.reference.clone(), ToolStatus::Done, "");
    let ran = async {
        let prepared =
            call.task.cancel.run_until_cancelled(clear(call, &mut reached)).await.ok_or(Halt::Cancelled)??;
        let started = Instant::now();
        let output = carry_out(call, prepared, &mut result.changes).await;
        result.duration_ms = Some(ms_since(started));
        output
    };
    (result.status, result.text) = match ran.await {
        Ok(Output { text, status, seen }) => {
            result.seen = seen;
            (status, text)
        }
        Err(Halt::Failed(error)) => (ToolStatus::Failed, error.to_string()),
        Err(Halt::Refused(reason)) => (ToolStatus::Refused, reason),
        Err(Halt::Cancelled) => (ToolStatus::Cancelled, "Not run: the user stopped the task.".to_owned()),
    };
    if !result.changes.is_empty() {
        let (store, changes) = (call.task.conversation.store.clone(), result.changes.clone());
        result.files = blocking(move || store.summaries(&changes)).await;
    }
    tracing::debug!(tool = call.request.name, status = ?result.status, "call ended");
    (call, result, reached)
}

/// Everything up to the first side effect, so it can be dropped at any point.
async fn clear<'a>(call: &'a Call<'a>, reached: &mut Vec<File>) -> Result<Prepared<'a>, Halt> {
    let tool = offered_tool(call)?;
    if let Some(fault) = &call.request.fault {
        return Err(Error::new(fault).into());
    }
    let prepared = (tool.prepare)(call).await?;
    if let Some(place) = prepared.effect.place() {
        *reached = call.task.reach(place.absolute())?;
    }
    if !call.task.allowed_tools()?.permits(tool) {
        return Err(Halt::Refused(format!("Refused: the instruction files do not permit `{}`.", tool.name)));
    }
    if let Effect::Write(change) = &prepared.effect {
        ensure_saved(call, change).await?;
    }
    match call.task.permissions.decide(&prepared.effect) {
        Verdict::Run => {}
        Verdict::Refuse { reason } => return Err(Halt::Refused(format!("Refused: {reason}"))),
        Verdict::Ask { reason } => ask(call, &prepared.effect, reason).await?,
    }
    Ok(prepared)
}

fn offered_tool(call: &Call<'_>) -> Result<&'static Tool, Halt> {
    let (name, offered) = (&call.request.name, &call.task.offer().tools);
    Tool::named(name).filter(|_| offered.iter().any(|spec| spec.name == *name)).ok_or_else(|| {
        let names: Vec<_> = offered.iter().map(|spec| spec.name.as_str()).collect();
        let choice =
            if names.is_empty() { "No tool is.".to_owned() } else { format!("These are: {}.", names.join(", ")) };
        Halt::Refused(format!("Refused: `{name}` is not a tool that is permitted here. {choice}"))
    })
}

async fn ask(call: &Call<'_>, effect: &Effect, reason: Option<String>) -> Result<(), Halt> {
    let (proposal, change) = match effect {
        Effect::None => return Ok(()),
        Effect::Read(path) => (Proposal::Read { path: path.to_string() }, None),
        Effect::Command { line, cwd } => (Proposal::Command { command: line.clone(), cwd: cwd.to_string() }, None),
        Effect::Write(change) => (edit_proposal(call, change.clone()).await, Some(change.clone())),
    };
    let _my_turn = call.task.asking.lock().await;
    let approval = Approval { id: format!("{:016x}", fastrand::u64(..)), reason, proposal };
    match call.task.conversation.ask(&call.reference.item, approval, change.clone()).await {
        Decision::Approve => {}
        Decision::Reject { note } => {
            let note = note.filter(|note| !note.trim().is_empty()).map(|note| format!(" They said: {note}"));
            return Err(Halt::Refused(format!(
                "The user rejected this call, so nothing was done.{}",
                note.unwrap_or_default()
            )));
        }
    }
    match change {
        Some(change) => Ok(ensure_saved(call, &change).await?),
        None => Ok(()),
    }
}

async fn edit_proposal(call: &Call<'_>, change: Arc<PlannedChange>) -> Proposal {
    let workspace = call.task.workspace.clone();
    blocking(move || Proposal::Edit {
        file: changes::summary(&workspace, change.path().absolute(), change.before(), change.after()),
        diff: diff::between(change.before(), change.after()),
    })
    .await
}

async fn ensure_saved(call: &Call<'_>, change: &PlannedChange) -> Result<()> {
    let path = change.path();
    match call.task.front_end().ask_editor(GetUnsavedText { path: key_of(path) }).await? {
        Some(_) => Err(Error::new(format!(
            "{path} has unsaved changes in the editor, so nothing was written. Ask the user to save it."
        ))),
        None => Ok(()),
    }
}

async fn carry_out(call: &Call<'_>, prepared: Prepared<'_>, changes: &mut Vec<Change>) -> Result<Output, Halt> {
    let conversation = &call.task.conversation;
    let mut label = String::new();
    conversation.state().transcript.update_card(&call.reference.item, |card| {
        (card.status, card.approval) = (ToolStatus::Running, None);
        label = format!("{} {}", card.title, card.subject);
    });
    conversation.set_activity(Phase::Tool, label.trim());
    match prepared.effect {
        Effect::None | Effect::Read(_) => {
            Ok(call.task.cancel.run_until_cancelled(prepared.run).await.ok_or(Halt::Cancelled)??)
        }
        Effect::Write(change) => {
            *changes = write(call, change).await?;
            Ok(prepared.run.await?)
        }
        Effect::Command { .. } => Ok(prepared.run.await?),
    }
}

/// The before-image is stored and logged first. If either fails, the file is not touched.
async fn write(call: &Call<'_>, change: Arc<PlannedChange>) -> Result<Vec<Change>> {
    let (conversation, call) = (call.task.conversation.clone(), call.reference.clone());
    blocking(move || {
        change.recheck()?;
        let changes = change.checkpoint(&conversation.store.blobs)?;
        conversation.state().record(Record::Intent { call, changes: changes.clone() })?;
        change.apply()?;
        Ok(changes)
    })
    .await
}
