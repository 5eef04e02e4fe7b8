//! The loop: ask the model, run its calls, and decide whether the task goes on.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use harness_model::{Message, Reply, Stop};
use harness_protocol::{Mode, Notice, Outcome};
use serde_json::json;

use super::circling::{self, Circling, Remedy};
use super::commands::moved_commands;
use super::compaction::Backoff;
use super::limits::Repeats;
use super::text_calls::{self, Reading};
use super::{Task, context_window, hooks, messages, pipeline, planning};
use crate::config::HookEvent;
use crate::error::{Error, Result};
use crate::log::Record;

/// Replies in a row that make no call and yet do not end the task.
const MAX_CONTINUATIONS: u32 = 8;
/// How often in one task a `Stop` hook may send the model back to work.
const MAX_HOOK_ROUNDS: u32 = 5;
const AGENT_FILE_STEPS_PER_ROUND: u32 = 40;

const DECLINED: &str = "The model or its provider declined this request. Rephrase it, or choose another model.";
const NEVER_FINISHED: &str =
    "Stopped: the reply is still unfinished after many parts. Raise `maxOutputTokens`, or ask for less.";
const WENT_ROUND: &str = "Stopped: the model kept making the same calls with the same results, also after a warning. Tell it what to do instead.";
const NO_ANSWER: &str = "The model gave no answer. Try again, or choose another model.";
const AFTER_CUT: &str =
    "[Your reply was cut off by the output limit. Go on exactly where it stopped, without repeating anything.]";
const AFTER_EMPTY: &str = "[Your reply was empty. Go on with the task, or give your answer.]";
const ONLY_TEXT_CALLS: &str =
    "Stopped: the model writes its tool calls as text, so they did not run. Choose another model, or try again.";

/// Set by a call that wants the task to end and wait for the user.
#[derive(Default)]
pub(crate) struct Handover {
    /// The model may finish what it is saying, and is not sent back to its todos.
    after_answer: AtomicBool,
    at_once: AtomicBool,
    failure: OnceLock<Error>,
}

impl Handover {
    pub fn after_answer(&self) {
        self.after_answer.store(true, Ordering::Relaxed);
    }

    pub fn at_once(&self) {
        self.at_once.store(true, Ordering::Relaxed);
    }

    /// Ends the task with this error, once the running call has its result.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
        self.at_once();
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    pub(super) fn is_due(&self) -> bool {
        self.at_once.load(Ordering::Relaxed)
    }
}

struct LoopState<'a> {
    task: &'a Task,
    continuations: u32,
    /// Since its last call, the model was told that a call in its text did not run.
    was_told_of_text: bool,
    was_told_of_command: bool,
    hook_rounds: u32,
    rounds: u32,
    steps_in_round: u32,
}

/// Each of the loop's decisions gives the task's outcome, or `None` to ask the model again.
type Next = Result<Option<Outcome>>;

pub(super) async fn converse(task: &Task, limit_reached: impl Fn() -> Option<Notice>) -> Result<Outcome> {
    let mut this = LoopState {
        task,
        continuations: 0,
        was_told_of_text: false,
        was_told_of_command: false,
        hook_rounds: 0,
        rounds: 0,
        steps_in_round: 0,
    };
    let (mut repeats, mut circling, mut backoff) = (Repeats::default(), Circling::default(), Backoff::default());
    while !task.cancel.is_cancelled() {
        if task.handover.is_due() {
            return Ok(Outcome::Waiting);
        }
        if let Some(reason) = repeats.verdict().or_else(&limit_reached) {
            return task.notify(reason).map(|()| Outcome::StoppedShort);
        }
        if let Some(outcome) = this.check_progress(&mut circling)? {
            return Ok(outcome);
        }
        messages::deliver_waiting(task).await?;
        // A hook has refused the queued message that the task went on for, so there is nothing to answer.
        if matches!(task.conversation.log().history().active.last(), Some(Message::Assistant(reply)) if reply.stop != Stop::Paused)
        {
            return Ok(Outcome::Waiting);
        }
        let Some((entry, reply)) = context_window::next_reply(task, &mut backoff).await? else { break };
        let next = if reply.calls().next().is_some() {
            pipeline::run_calls(task, entry, &reply, None, |call, result| {
                repeats.observe(call, result.status);
                circling.observe(call, result);
            })
            .await?;
            this.after_calls()
        } else {
            this.after_words(&reply).await
        };
        if let Some(outcome) = next? {
            return Ok(outcome);
        }
    }
    Ok(Outcome::Cancelled)
}

impl LoopState<'_> {
    fn check_progress(&self, circling: &mut Circling) -> Next {
        // A message from the user is a fresh start.
        if !self.task.conversation.queue().is_empty() {
            *circling = Circling::default();
        }
        match circling.remedy() {
            None => Ok(None),
            Some(Remedy::Warn) => self.nudge(circling::WARNING_FOR_MODEL),
            Some(Remedy::Stop) => self.stop_short(WENT_ROUND),
        }
    }

    fn after_calls(&mut self) -> Next {
        (self.continuations, self.was_told_of_text) = (0, false);
        self.steps_in_round += 1;
        if !self.task.guidance.profile.is_set() || self.steps_in_round < AGENT_FILE_STEPS_PER_ROUND {
            return Ok(None);
        }
        match self.next_round()? {
            Some(Outcome::Done | Outcome::Waiting) => self.stop_short(&format!(
                "Stopped after the agent's {AGENT_FILE_STEPS_PER_ROUND} model calls. Send another message to go on."
            )),
            other => Ok(other),
        }
    }

    async fn after_words(&mut self, reply: &Reply) -> Next {
        self.continuations += 1;
        let is_empty = reply.text().trim().is_empty();
        match reply.stop {
            Stop::Refused => Err(Error::new(DECLINED)),
            Stop::Length | Stop::Paused if self.continuations > MAX_CONTINUATIONS => self.stop_short(NEVER_FINISHED),
            Stop::Paused => Ok(None),
            Stop::Length => self.nudge(AFTER_CUT),
            _ if is_empty && self.continuations == 1 => self.after_empty(),
            _ if is_empty => self.stop_short(NO_ANSWER),
            Stop::Finished | Stop::Cancelled => {
                self.continuations = 0;
                if let Some(tool) = self.call_in_text(reply) {
                    return self.after_call_in_text(&tool);
                }
                match self.next_round()? {
                    Some(Outcome::Done) => self.finish().await,
                    other => Ok(other),
                }
            }
        }
    }

    /// Ollama drops a call to a tool that was not offered, and sends what is left.
    fn after_empty(&self) -> Next {
        let prefix = self.task.prefix();
        if prefix.tools.is_empty() {
            return self.nudge(AFTER_EMPTY);
        }
        self.nudge(&format!(
            "[Your reply was empty. If you called a tool, there is none of that name. {} Go on with the task, or give your answer.]",
            prefix.list_tools()
        ))
    }

    /// The tool of what may be a call, in a reply that was not clear enough to run.
    fn call_in_text(&self, reply: &Reply) -> Option<String> {
        let history = self.task.conversation.log().history().active.clone();
        let prefix = self.task.prefix();
        match text_calls::read(&reply.text(), &prefix.system, &history) {
            Reading::Unclear(tool) if !prefix.tools.is_empty() => Some(tool),
            _ => None,
        }
    }

    fn after_call_in_text(&mut self, tool: &str) -> Next {
        if std::mem::replace(&mut self.was_told_of_text, true) {
            return self.stop_short(ONLY_TEXT_CALLS);
        }
        self.nudge(&format!(
            "[Your reply has a call to `{tool:.64}` as text, which did not run. To run it, send it as a tool call, with no other text. If it was only an example, say so without repeating it.]"
        ))
    }

    /// Goes on for a queued message, or for open todos unless the task waits for the user.
    fn next_round(&mut self) -> Next {
        let task = self.task;
        self.steps_in_round = 0;
        if !task.conversation.queue().is_empty() {
            return Ok(None);
        }
        let open = task.conversation.log().history().open_todos();
        if open == 0 || !task.prefix().offers("update_todos") {
            return Ok(Some(Outcome::Done));
        }
        if task.mode() == Mode::Plan || task.handover.after_answer.load(Ordering::Relaxed) {
            return Ok(Some(Outcome::Waiting));
        }
        if self.rounds == task.guidance.profile.max_rounds() {
            return self.stop_short(&format!(
                "Stopped after {} rounds with {open} of the todos still open. Send another message to go on.",
                self.rounds
            ));
        }
        self.rounds += 1;
        planning::record_todos(task, None, self.rounds)?;
        self.nudge("[Todos are still open. Go on with them, mark them done, or call ask_user if you need the user.]")
    }

    /// A command that was moved to the background has no result yet, so the work may not be done.
    async fn finish(&mut self) -> Next {
        if let Some(job) = moved_commands(self.task).into_iter().find(|job| job.live.exit().is_none()) {
            if !std::mem::replace(&mut self.was_told_of_command, true) {
                return self
                    .nudge(&format!("[{} Wait for it or stop it, or say that you leave it running.]", job.headline()));
            }
            self.task.notify(Notice::warning(format!("{} The task ended without its result.", job.headline())))?;
        }
        self.ask_stop_hooks().await
    }

    async fn ask_stop_hooks(&mut self) -> Next {
        if self.task.is_subagent {
            return Ok(Some(Outcome::Done));
        }
        let is_repeat = self.hook_rounds > 0;
        match hooks::fire(self.task, HookEvent::Stop, None, || json!({ "stop_hook_active": is_repeat }))
            .await?
            .objection
        {
            None => Ok(Some(Outcome::Done)),
            Some(objection) if self.hook_rounds == MAX_HOOK_ROUNDS => self.stop_short(&objection),
            Some(objection) => {
                self.hook_rounds += 1;
                self.task.notify(Notice::info(&objection))?;
                self.nudge(&format!("[{objection}]"))
            }
        }
    }

    fn nudge(&self, text: &str) -> Next {
        self.task.record(Record::Nudge { text: text.to_owned() }).map(|()| None)
    }

    fn stop_short(&self, text: &str) -> Next {
        self.task.notify(Notice::warning(text)).map(|()| Some(Outcome::StoppedShort))
    }
}
