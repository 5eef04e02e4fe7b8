//! The one path of every tool call: parse, prepare, decide, ask, recheck, checkpoint, apply, record.

use std::sync::Arc;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use harness_model::{Reply, ToolCall};
use harness_protocol::rpc::SaveDocument;
use harness_protocol::{Notice, Phase, ToolCategory, ToolStatus};
use harness_workspace::PlannedChange;
use serde_json::json;

use super::approval::{self, Approved};
use super::hooks;
use super::setup::Task;
use crate::config::{File, HookEvent};
use crate::error::{Error, Result};
use crate::log::{CallRef, CallResult, Changed, Record, Seen};
use crate::permissions::Action;
use crate::runtime::{blocking, ms_since};
use crate::tools::{Call, Effect, KnownErrors, Output, Prepared, Tool, key_of};

const CALLS_SIDE_BY_SIDE: usize = 8;

/// Why a call went no further.
pub(super) enum Halt {
    Failed(Error),
    Refused(String),
    Rejected(String),
    Cancelled,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// One call on its way through.
struct Passage<'a> {
    call: &'a Call<'a>,
    result: CallResult,
    /// The nested instruction files above its path.
    reached: Vec<File>,
    was_asked: bool,
}

/// Runs a reply's calls and records their results in order. Calls that Stop prevents get theirs when the task closes.
pub(super) async fn run_calls(
    task: &Task,
    entry: u64,
    reply: &Reply,
    resumed_after: Option<usize>,
    mut observe: impl FnMut(&ToolCall, ToolStatus),
) -> Result<()> {
    let requests: Vec<_> = reply.calls().map(|request| task.mcp().unwrap(request)).collect();
    let calls: Vec<_> = CallRef::all(entry, reply)
        .zip(&requests)
        .map(|(reference, request)| Call::new(task, reference, request))
        .collect();
    let calls = &calls[resumed_after.unwrap_or(0).min(calls.len())..];
    // Nothing runs by itself when a window opens, whatever the mode has become.
    if resumed_after.is_some()
        && let Some(first) = calls.first()
    {
        first.insist_on_asking();
    }
    // Hooks may write, so with any hook the calls go one by one.
    let no_hooks = task.permissions.policy().hooks.is_empty();
    let only_looks = |call: &Call<'_>| no_hooks && Tool::named(&call.request.name).is_some_and(Tool::only_looks);
    let batches: Vec<_> = calls.chunk_by(|a, b| only_looks(a) && only_looks(b)).collect();
    for batch in batches {
        if task.cancel.is_cancelled() || task.handover.is_due() {
            break;
        }
        task.refresh_permissions()?;
        let running: Vec<_> = batch.iter().map(Passage::run).collect();
        let mut passages = stream::iter(running).buffered(CALLS_SIDE_BY_SIDE);
        while let Some(Passage { call, mut result, reached, .. }) = passages.next().await {
            if task.conversation.is_suspending() && result.status == ToolStatus::Cancelled {
                return Ok(());
            }
            observe(call.request, result.status);
            result.attached.extend(task.not_yet_attached(&reached));
            // The call has run, so its result is recorded even if the notice cannot be.
            let told = if reached.is_empty() { Ok(()) } else { task.tell_about_instructions(&result.attached) };
            task.record(Record::Result(result)).and(told)?;
        }
    }
    Ok(())
}

impl<'a> Passage<'a> {
    async fn run(call: &'a Call<'a>) -> Self {
        let result = CallResult::new(call.reference.clone(), ToolStatus::Done, "");
        let mut this = Self { call, result, reached: Vec::new(), was_asked: false };
        let ended = this.pass().await;
        let result = &mut this.result;
        (result.status, result.text) = match ended {
            Ok(Output { text, status, seen, printed, attached, images, .. }) => {
                (result.seen, result.printed, result.attached, result.images) = (seen, printed, attached, images);
                (status, text)
            }
            Err(Halt::Failed(_) | Halt::Refused(_) | Halt::Cancelled) if call.task.cancel.is_cancelled() => {
                (ToolStatus::Cancelled, "Not run: the user stopped the task.".to_owned())
            }
            Err(Halt::Failed(error)) => (ToolStatus::Failed, call.masker().mask(&error.to_string()).into()),
            Err(Halt::Refused(reason)) => (ToolStatus::Refused, format!("Refused. {}", call.masker().mask(&reason))),
            Err(Halt::Rejected(words)) => {
                call.task.handover.after_answer();
                (ToolStatus::Refused, words)
            }
            Err(Halt::Cancelled) => (ToolStatus::Cancelled, "Not run.".to_owned()),
        };
        // A call that never started has left nothing to undo.
        result.irreversible.take_if(|_| result.duration_ms.is_none());
        let changes = call.task.conversation.state().changes_of_item(&call.reference.item);
        if !changes.is_empty() {
            let store = call.task.conversation.store();
            result.irreversible = result.irreversible.take().or_else(|| store.describe_uncaptured(&changes));
            result.files = blocking(move || store.summaries(&changes)).await;
        }
        tracing::debug!(tool = call.request.name, status = ?result.status, "call ended");
        this
    }

    async fn pass(&mut self) -> Result<Output, Halt> {
        let (call, tool) = (self.call, offered_tool(self.call)?);
        if let Some(fault) = &call.request.fault {
            return Err(Error::new(fault).into());
        }
        unless_stopped(call, call.task.look_for_secrets(&[])).await?;
        let prepared = self.clear(tool).await?;
        call.approve_reads(&prepared.effect, self.was_asked).await;
        let is_write_held_back = tool.category == ToolCategory::Edit && prepared.effect.only_reads();
        let started = Instant::now();
        let output = self.carry_out(prepared).await;
        self.result.duration_ms = Some(ms_since(started));
        if self.was_asked || !tool.only_looks() {
            call.look_for_new_secrets().await;
        }
        let mut output = output?;
        if !output.is_users_words {
            call.masker().mask_in_place(&mut output.text);
        }
        if output.users_note.is_some() {
            let note = call.task.screen_note(output.users_note.take()).await;
            output.text.extend(note.map(|note| format!("\nThe user said: {note}")));
        }
        let never_happened = is_write_held_back && output.status == ToolStatus::Failed;
        if !call.task.cancel.is_cancelled() && !never_happened {
            // The call has happened, so trouble with a hook must not pass for its failure.
            let answer = self.hook(HookEvent::PostToolUse, Some(&output.text)).await;
            let objection = answer.unwrap_or_else(|error| Some(format!("The hooks after it did not run. {error}")));
            output.text.extend(objection.map(|objection| format!("\n{}", call.task.masker().mask(&objection))));
        }
        Ok(output)
    }

    /// Everything up to the call's own first side effect. It starts over when the user saves or edits something.
    async fn clear(&mut self, tool: &'static Tool) -> Result<Prepared<'a>, Halt> {
        let (call, task) = (self.call, self.call.task);
        let mut written_by_user = false;
        loop {
            let mut prepared = unless_stopped(call, (tool.prepare)(call)).await??;
            self.reached = prepared.effect.place().map_or(Ok(Vec::new()), |place| task.reach(place.absolute()))?;
            let (name, groups, allowed) = (&call.request.name, call.groups(tool), task.allowed_tools()?);
            if !(if groups.is_empty() { allowed.permits(tool) } else { allowed.has(name, &groups) }) {
                return Err(Halt::Refused(format!("The instruction files do not permit `{name}` here.")));
            }
            if task.profile.is_read_only() && !prepared.effect.only_reads() {
                return Err(Halt::Refused("This agent is read-only.".to_owned()));
            }
            let verdict = task.permissions.decide(name, &groups, &prepared.effect);
            if verdict.action == Action::Refuse {
                return Err(Halt::Refused(verdict.reason.unwrap_or_default()));
            }
            call.ensure_no_mask_leaves(&prepared.effect)?;
            if let Some(objection) = self.hook(HookEvent::PreToolUse, None).await? {
                return Err(Halt::Refused(objection));
            }
            let asks =
                (verdict.action != Action::Run || call.must_ask() && !tool.groups.is_empty()) && !written_by_user;
            let mut uncaptured = None;
            if asks && matches!(&prepared.effect, Effect::Command(command) if !command.analysis.is_read_only()) {
                uncaptured = task.warn_of_uncaptured(&prepared.effect.named()).await?;
            }
            self.show_verdict(
                verdict.reason.clone().filter(|_| verdict.action == Action::Run),
                &prepared.effect,
                uncaptured,
            );
            call.set_outside_sandbox(verdict.outside_sandbox);
            if !asks {
                return Ok(prepared);
            }
            self.was_asked = true;
            match unless_stopped(call, approval::ask(call, tool, &prepared.effect, verdict)).await?? {
                Approved::AsProposed => {}
                Approved::Write(change) => prepared = approval::amended_write(call, change)?,
                Approved::Command(line) => {
                    call.replace_command(line);
                    written_by_user = true;
                    continue;
                }
            }
            match &prepared.effect {
                Effect::SaveFirst(path) => {
                    unless_stopped(call, task.front_end().ask(SaveDocument { path: key_of(path) })).await??
                }
                Effect::Write(change) if unless_stopped(call, call.unsaved_text(change.path())).await??.is_some() => {
                    let text = format!(
                        "{} was edited while its card waited, so what you approved was not applied. Once it is saved, the model's proposal is shown anew.",
                        change.path()
                    );
                    task.notify(Notice::warning(text))?;
                }
                _ => return Ok(prepared),
            }
        }
    }

    fn show_verdict(&mut self, allowed_by: Option<String>, effect: &Effect, uncaptured: Option<String>) {
        self.result.allowed_by = allowed_by;
        let beyond_files =
            effect.irreversible().map(|why| format!("Revert restores only files, and cannot undo this: {why}."));
        self.result.irreversible =
            beyond_files.into_iter().chain(uncaptured).reduce(|first, second| format!("{first} {second}"));
        if self.result.allowed_by.is_some() || self.result.irreversible.is_some() {
            self.call.task.conversation.state().transcript.update_card(&self.call.reference.item, |card| {
                (card.allowed_by, card.irreversible) =
                    (self.result.allowed_by.clone(), self.result.irreversible.clone());
            });
        }
    }

    async fn hook(&self, event: HookEvent, response: Option<&str>) -> Result<Option<String>> {
        let (call, name) = (self.call, self.call.request.name.as_str());
        let details =
            || json!({ "tool_name": name, "tool_input": call.effective_arguments(), "tool_response": response });
        Ok(hooks::fire(call.task, event, Some((&call.reference, name)), details).await?.objection)
    }

    async fn carry_out(&self, prepared: Prepared<'a>) -> Result<Output, Halt> {
        let (call, task) = (self.call, self.call.task);
        if task.cancel.is_cancelled() {
            return Err(Halt::Cancelled);
        }
        call.show_running();
        match prepared.effect {
            Effect::None | Effect::Read(_) | Effect::SaveFirst(_) => Ok(unless_stopped(call, prepared.run).await??),
            Effect::Command(command) if command.analysis.is_read_only() => Ok(prepared.run.await?),
            effect @ (Effect::Command(_) | Effect::Mcp) => {
                Ok(task.watching(Some(&call.reference), &effect.named(), prepared.run).await??)
            }
            Effect::Write(change) => {
                let known_errors = unless_stopped(call, KnownErrors::before_changing(task, &change)).await?;
                task.conversation.record_background_changes(task.front_end()).await?;
                write(call, change).await?;
                let mut output = prepared.run.await?;
                output.text +=
                    &task.cancel.run_until_cancelled(known_errors.new_errors(task)).await.unwrap_or_default();
                Ok(output)
            }
        }
    }
}

impl Call<'_> {
    pub fn show_running(&self) {
        let mut label = String::new();
        self.task.conversation.state().transcript.update_card(&self.reference.item, |card| {
            (card.status, card.approval) = (ToolStatus::Running, None);
            label = format!("{} {}", card.title, card.subject);
        });
        self.task.conversation.set_activity(Phase::Tool, label.trim());
    }
}

async fn unless_stopped<T>(call: &Call<'_>, work: impl Future<Output = T>) -> Result<T, Halt> {
    call.task.cancel.run_until_cancelled(work).await.ok_or(Halt::Cancelled)
}

fn offered_tool(call: &Call<'_>) -> Result<&'static Tool, Halt> {
    let (task, name) = (call.task, &call.request.name);
    let why = match Tool::named(name) {
        Some(tool) if task.offers(name) || task.mcp().get(name).is_some() => return Ok(tool),
        Some(tool) if task.offered_tools.permits(tool) && !(tool.available)(task) => "available",
        _ => "permitted",
    };
    let names: Vec<_> = task.offer().tools.iter().map(|spec| spec.name.clone()).collect();
    let choice = if names.is_empty() { "No tool is.".to_owned() } else { format!("These are: {}.", names.join(", ")) };
    Err(Halt::Refused(format!("`{name}` is not a tool that is {why} here. {choice}")))
}

/// The before-image is stored and logged first. If either fails, the file is not touched.
async fn write(call: &Call<'_>, change: Arc<PlannedChange>) -> Result<()> {
    let (conversation, call) = (call.task.conversation.clone(), Some(call.reference.clone()));
    blocking(move || {
        let changes = change.checkpoint(&conversation.store().blobs)?;
        conversation.state().record(Record::Intent { call: call.clone(), changes: changes.clone() })?;
        let applied = change.apply();
        let changes = if applied.is_ok() { changes } else { Vec::new() };
        conversation.store().tracking.claim(&changes);
        let changed = conversation.store().changed(call, changes);
        let seen = change.after().filter(|_| applied.is_ok()).map(|bytes| Seen::of(key_of(change.path()), bytes));
        // The intent is on disk, so a failure to save this is made good at the next start. It resurfaces with the result.
        let _ = conversation.state().record(Record::Changed(Changed { seen, ..changed }));
        Ok(applied?)
    })
    .await
}
