//! The one path of every tool call: parse, prepare, decide, ask, recheck, checkpoint, apply, record.

use std::time::Instant;

use futures_util::{StreamExt, stream};
use harness_model::{Reply, ToolCall};
use harness_protocol::rpc::SaveDocument;
use harness_protocol::{ItemBody, Mode, Notice, ToolCategory, ToolStatus};
use harness_workspace::{PlannedChange, WorkspacePath};
use serde_json::{Value, json};

use super::approval::{self, Approved};
use super::commands::moved_commands;
use super::tool_context::tool_context;
use super::{Task, attaching, hooks, masking, messages, watching};
use crate::catalog::{ToolKind, is_mcp_tool, sounds_like_edit};
use crate::changes::write_files;
use crate::config::{HookEvent, InstructionSource};
use crate::effect::{Effect, key_of};
use crate::error::{Error, Result};
use crate::log::{CallRef, CallResult, Record};
use crate::permissions::{Action, Verdict};
use crate::runtime::{blocking, ms_since};
use crate::tools::{Call, FittedCall, KnownErrors, Output, Prepared, SubCall, Tool};

const CALLS_SIDE_BY_SIDE: usize = 8;
const AFTER_MOVED_COMMAND: &str = "Not run: an earlier command of this reply had not finished. Wait for it first.";
const AFTER_FAILED_EDIT: &str =
    "Not run, because an edit earlier in this reply was not made. Deal with that, then send the command again.";
const EDITING_NOTEBOOKS: &str = " A notebook is a JSON file: edit it with replace_in_file, giving the text with its \
    JSON escapes, as search_text shows it.";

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

/// One call, from its arguments to its result.
struct CallRun<'a> {
    task: &'a Task,
    call: &'a Call<'a>,
    result: CallResult,
    /// The nested instruction files above its path.
    reached: Vec<InstructionSource>,
    was_asked: bool,
    /// Why no command may run, after what the reply's earlier calls did.
    no_commands: Option<&'static str>,
}

/// Runs a reply's calls and records their results in order. Calls that Stop prevents get theirs when the task closes.
pub(super) async fn run_calls(
    task: &Task,
    entry: u64,
    reply: &Reply,
    resumed_after: Option<usize>,
    mut observe: impl FnMut(&ToolCall, &CallResult),
) -> Result<()> {
    let requests: Vec<_> = reply.calls().map(|request| FittedCall::of(request, task.mcp())).collect();
    let unanswered = CallRef::all(entry, reply).zip(&requests).skip(resumed_after.unwrap_or(0));
    let calls: Vec<_> = unanswered
        .enumerate()
        .map(|(place, (reference, fitted))| {
            (Call::new(tool_context(task), reference, &fitted.request, place == 0 && resumed_after.is_some()), fitted)
        })
        .collect();
    // Hooks may write, so with any hook the calls go one by one.
    let no_hooks = task.permissions.policy().hooks.is_empty();
    let only_looks =
        |call: &Call<'_>| no_hooks && ToolKind::named(&call.request.name).is_some_and(ToolKind::only_looks);
    let batches: Vec<_> = calls.chunk_by(|(a, _), (b, _)| only_looks(a) && only_looks(b)).collect();
    let mut earlier = CallRef::all(entry, reply).take(resumed_after.unwrap_or(0));
    let mut edit_failed = earlier.any(|call| is_failed_edit(task, &call));
    let moved_before = moved_commands(task).len();
    for batch in batches {
        if task.cancel.is_cancelled() || task.handover.is_due() {
            break;
        }
        task.refresh_permissions()?;
        let has_moved = moved_commands(task).len() > moved_before;
        let no_commands = edit_failed.then_some(AFTER_FAILED_EDIT).or(has_moved.then_some(AFTER_MOVED_COMMAND));
        let running: Vec<_> =
            batch.iter().map(|(call, fitted)| CallRun::run(task, call, fitted, no_commands)).collect();
        let mut runs = stream::iter(running).buffered(CALLS_SIDE_BY_SIDE);
        while let Some(CallRun { call, mut result, reached, .. }) = runs.next().await {
            if task.conversation.is_suspending() && result.status == ToolStatus::Cancelled {
                return Ok(());
            }
            task.conversation.card.set_coming_back(false);
            observe(call.request, &result);
            result.attached.extend(attaching::not_yet_attached(task, &reached));
            // The call has run, so its result is recorded even if the notice cannot be.
            let told =
                if reached.is_empty() { Ok(()) } else { attaching::tell_about_instructions(task, &result.attached) };
            task.record(Record::Result(result)).and(told)?;
            edit_failed |= is_failed_edit(task, &call.reference);
        }
    }
    Ok(())
}

fn is_failed_edit(task: &Task, call: &CallRef) -> bool {
    matches!(task.conversation.log().transcript.body(&call.item),
        Some(ItemBody::Tool(card)) if card.category == ToolCategory::Edit && card.status != ToolStatus::Done)
}

impl<'a> CallRun<'a> {
    async fn run(task: &'a Task, call: &'a Call<'a>, fitted: &FittedCall, no_commands: Option<&'static str>) -> Self {
        let result = CallResult::new(call.reference.clone(), ToolStatus::Done, "");
        let mut this = Self { task, call, result, reached: Vec::new(), was_asked: false, no_commands };
        let ended = loop {
            match this.execute().await {
                Ok(Output { redirect: Some(url), .. }) => call.redirect_to(url),
                ended => break ended,
            }
        };
        let result = &mut this.result;
        (result.status, result.text) = match ended {
            Ok(Output { text, status, seen, printed, attached, images, .. }) => {
                (result.seen, result.printed, result.attached, result.images) = (seen, printed, attached, images);
                (status, text + &fitted.remark().unwrap_or_default())
            }
            Err(Halt::Failed(_) | Halt::Refused(_) | Halt::Cancelled) if task.cancel.is_cancelled() => {
                (ToolStatus::Cancelled, "Not run: the user stopped the task.".to_owned())
            }
            Err(Halt::Failed(error)) => (ToolStatus::Failed, call.masker().mask(&error.to_string()).into()),
            Err(Halt::Refused(reason)) => (ToolStatus::Refused, format!("Refused. {}", call.masker().mask(&reason))),
            Err(Halt::Rejected(words)) => {
                task.handover.after_answer();
                (ToolStatus::Refused, words)
            }
            Err(Halt::Cancelled) => (ToolStatus::Cancelled, "Not run.".to_owned()),
        };
        // A call that never started has left nothing to undo.
        result.irreversible.take_if(|_| result.duration_ms.is_none());
        let store = task.inputs.checkout.changes.clone();
        let changes = store.of_item(&task.conversation.log(), &call.reference.item);
        if !changes.is_empty() {
            result.irreversible = result.irreversible.take().or_else(|| store.describe_uncaptured(&changes));
            result.files = blocking(move || store.summaries(&changes)).await;
        }
        tracing::debug!(tool = call.request.name, status = ?result.status, "call ended");
        this
    }

    async fn execute(&mut self) -> Result<Output, Halt> {
        let (task, call, tool) = (self.task, self.call, offered_tool(self.task, self.call)?);
        if let Some(fault) = &call.request.fault {
            return Err(Error::new(fault).into());
        }
        unless_stopped(call, masking::look_for_secrets(task, &[])).await?;
        let mut prepared = self.authorize(tool).await?;
        let sub_calls = std::mem::take(&mut prepared.sub_calls);
        masking::approve_reads(task, call, &prepared.effect, self.was_asked).await;
        let is_write_held_back = tool.kind.category == ToolCategory::Edit && prepared.effect.only_reads();
        let started = Instant::now();
        let output = self.carry_out(prepared).await;
        self.result.duration_ms = Some(ms_since(started));
        if self.was_asked || !tool.kind.only_looks() {
            masking::look_for_new_secrets(task, call).await;
        }
        let mut output = output?;
        if !output.is_users_words {
            call.masker().mask_in_place(&mut output.text);
        }
        if output.users_note.is_some() {
            let note = messages::screen_note(task, output.users_note.take()).await;
            output.text.extend(note.map(|note| format!("\nThe user said: {note}")));
        }
        let never_happened = is_write_held_back && output.status == ToolStatus::Failed;
        if !task.cancel.is_cancelled() && !never_happened && output.redirect.is_none() {
            // The call has happened, so trouble with a hook must not pass for its failure.
            let answer = self.hooks(HookEvent::PostToolUse, &sub_calls, Some(&output.text)).await;
            let objection = answer.unwrap_or_else(|error| Some(format!("The hooks after it did not run. {error}")));
            output.text.extend(objection.map(|objection| format!("\n{}", task.masker().mask(&objection))));
        }
        Ok(output)
    }

    /// Everything up to the call's own first side effect. It starts over when the user saves or edits something.
    async fn authorize(&mut self, tool: &'static Tool) -> Result<Prepared<'a>, Halt> {
        let (call, task) = (self.call, self.task);
        let mut written_by_user = false;
        loop {
            let mut prepared = unless_stopped(call, (tool.prepare)(call)).await??;
            let reached = prepared.effect.places().into_iter().map(|place| task.guidance.reach(place.absolute()));
            self.reached = reached.collect::<Result<Vec<_>>>()?.concat();
            let (name, groups, allowed) = (&call.request.name, call.groups(tool.kind), task.guidance.allowed_tools()?);
            if !(if groups.is_empty() { allowed.permits(tool.kind) } else { allowed.has(name, &groups) }) {
                return Err(Halt::Refused(format!("The instruction files do not permit `{name}` here.")));
            }
            if task.guidance.profile.is_read_only() && !prepared.effect.only_reads() {
                return Err(Halt::Refused("This agent is read-only.".to_owned()));
            }
            // A card that comes back is the user's to decide, also in a mode that would not have shown it.
            let mode = if call.was_waiting && matches!(task.mode(), Mode::Plan | Mode::NoAsk) {
                Mode::Ask
            } else {
                task.mode()
            };
            let verdict = task.permissions.in_mode(mode).decide(name, &groups, &prepared.effect);
            let verdict = prepared.sub_calls.iter().fold(verdict, |whole, part| restrict(task, mode, whole, part));
            if verdict.action == Action::Refuse {
                return Err(Halt::Refused(verdict.reason.unwrap_or_default()));
            }
            if let Some(reason) = self.no_commands.filter(|_| tool.kind.category == ToolCategory::Execute) {
                return Err(Error::new(reason).into());
            }
            masking::ensure_no_mask_leaves(call, &prepared.effect)?;
            if let Some(objection) = self.hooks(HookEvent::PreToolUse, &prepared.sub_calls, None).await? {
                return Err(Halt::Refused(objection));
            }
            let asks =
                (verdict.action != Action::Run || call.was_waiting && !tool.kind.groups.is_empty()) && !written_by_user;
            let mut uncaptured = None;
            if asks && matches!(&prepared.effect, Effect::Command(command) if !command.analysis.is_read_only()) {
                uncaptured = watching::warn_of_uncaptured(task, &prepared.effect.named()).await?;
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
            match unless_stopped(call, approval::ask(task, call, tool.kind, &prepared.effect, verdict)).await?? {
                Approved::AsProposed => {}
                Approved::Write(change) => {
                    prepared = Prepared { sub_calls: prepared.sub_calls, ..approval::amended_write(call, change)? }
                }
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
                Effect::Write(changes) => {
                    let Some(path) = unless_stopped(call, first_unsaved(call, changes)).await?? else {
                        return Ok(prepared);
                    };
                    let text = format!(
                        "{path} was edited while its card waited, so what you approved was not applied. Once it is saved, the model's proposal is shown anew."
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
            self.task.conversation.log().transcript.update_card(&self.call.reference.item, |card| {
                (card.allowed_by, card.irreversible) =
                    (self.result.allowed_by.clone(), self.result.irreversible.clone());
            });
        }
    }

    /// What the hooks object to in the call and in its parts. Before the call, the first objection is enough.
    async fn hooks(&self, event: HookEvent, parts: &[SubCall], response: Option<&str>) -> Result<Option<String>> {
        let (call, mut objections) = (self.call, Vec::new());
        for part in [None].into_iter().chain(parts.iter().map(Some)).collect::<Vec<_>>() {
            let name = part.map_or(call.request.name.as_str(), |part| part.tool.name);
            let input = || -> Value { part.map_or_else(|| call.effective_arguments(), |part| part.arguments.clone()) };
            let details = || json!({ "tool_name": name, "tool_input": input(), "tool_response": response });
            objections.extend(hooks::fire(self.task, event, Some((&call.reference, name)), details).await?.objection);
            if event == HookEvent::PreToolUse && !objections.is_empty() {
                break;
            }
        }
        Ok((!objections.is_empty()).then(|| objections.join("\n")))
    }

    async fn carry_out(&self, prepared: Prepared<'a>) -> Result<Output, Halt> {
        let (call, task) = (self.call, self.task);
        if task.cancel.is_cancelled() {
            return Err(Halt::Cancelled);
        }
        call.context.user.show_running(&call.reference.item);
        match prepared.effect {
            Effect::None | Effect::Read(_) | Effect::SaveFirst(_) | Effect::Network { .. } => {
                Ok(unless_stopped(call, prepared.run).await??)
            }
            Effect::Command(command) if command.analysis.is_read_only() => Ok(prepared.run.await?),
            effect @ (Effect::Command(_) | Effect::Mcp) => {
                Ok(watching::watch(task, Some(&call.reference), &effect.named(), prepared.run).await??)
            }
            Effect::Write(changes) => {
                let known_errors = unless_stopped(call, KnownErrors::before_changing(call.context, &changes)).await?;
                task.conversation.record_background_changes(task.front_end()).await?;
                let (conversation, reference) = (task.conversation.clone(), call.reference.clone());
                blocking(move || write_files(&conversation.changes(), conversation.shared_log(), &reference, &changes))
                    .await?;
                let mut output = prepared.run.await?;
                output.text +=
                    &task.cancel.run_until_cancelled(known_errors.new_errors(call.context)).await.unwrap_or_default();
                Ok(output)
            }
        }
    }
}

/// A rule or a guard on one part holds for the whole call. That a part has no `allow` rule of its own does not count.
fn restrict(task: &Task, mode: Mode, whole: Verdict, part: &SubCall) -> Verdict {
    let decide = |mode| task.permissions.in_mode(mode).decide(part.tool.name, part.tool.groups, &part.effect);
    // `no_ask` refuses whatever would ask, which hides why.
    let action = decide(if mode == Mode::NoAsk { Mode::Ask } else { mode }).action;
    if action > whole.action.max(Action::AskByMode) { decide(mode) } else { whole }
}

async fn unless_stopped<T>(call: &Call<'_>, work: impl Future<Output = T>) -> Result<T, Halt> {
    call.context.cancel.run_until_cancelled(work).await.ok_or(Halt::Cancelled)
}

fn offered_tool(task: &Task, call: &Call<'_>) -> Result<&'static Tool, Halt> {
    let (name, prefix) = (&call.request.name, task.prefix());
    let is_permitted = |tool: &Tool| task.guidance.offered_tools.permits(tool.kind);
    let why = match Tool::named(name) {
        Some(tool) if prefix.offers(name) || task.mcp().get(name).is_some() => return Ok(tool),
        // Models send patches whether or not they are offered the tool.
        Some(tool) if tool.is_patch() && is_permitted(tool) => return Ok(tool),
        Some(tool) if !is_permitted(tool) => "permitted",
        Some(_) if !is_mcp_tool(name) => "available",
        _ => {
            let edits_notebook = sounds_like_edit(name) && name.to_lowercase().contains("notebook");
            let advice = if edits_notebook { EDITING_NOTEBOOKS } else { "" };
            return Err(Error::new(format!("`{name:.64}` is an unknown tool.{advice} {}", prefix.list_tools())).into());
        }
    };
    Err(Halt::Refused(format!("`{name}` is not a tool that is {why} here. {}", prefix.list_tools())))
}

async fn first_unsaved(call: &Call<'_>, changes: &[PlannedChange]) -> Result<Option<WorkspacePath>> {
    for change in changes {
        if call.unsaved_text(change.path()).await?.is_some() {
            return Ok(Some(change.path().clone()));
        }
    }
    Ok(None)
}
