//! One task: from the user's message until the model is done.

mod approval;
mod budget;
mod limits;
mod pipeline;
mod setup;
mod streaming;
mod window;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use harness_model::{Reply, Stop};
use harness_protocol::{ModeOrigin, Notice, Outcome};
use serde_json::json;

pub(crate) use self::budget::Budget;
use self::limits::Repeats;
pub(crate) use self::setup::{Task, load_instructions};
pub(crate) use self::window::too_small;
use crate::agent::Agent;
use crate::compaction::Backoff;
use crate::context::mentions;
use crate::conversation::Turn;
use crate::conversation::record::{Record, TaskRecord};
use crate::error::{Error, Result};
use crate::hooks::{self, Event};
use crate::runtime::blocking;

/// Replies in a row that make no call and yet do not end the task.
const MAX_CONTINUATIONS: u32 = 8;
/// How often in one task a `Stop` hook may send the model back to work.
const MAX_HOOK_ROUNDS: u32 = 5;

/// Does `work` with the conversation to itself, and records how it ended. Not even a panic leaves it open.
pub(crate) async fn supervise(turn: Turn, work: impl Future<Output = Result<Outcome>>) -> Outcome {
    let bug =
        || Err(Error::new("The task hit a bug in the host. The log has the details; the conversation is intact."));
    let worked = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| bug());
    let outcome = worked.unwrap_or_else(|Error(notice)| {
        tracing::warn!("the task failed: {}", notice.text);
        // If this cannot be saved, `finish` says so.
        let _ = turn.conversation.state().record(Record::Notice(notice));
        Outcome::Failed
    });
    blocking(move || turn.finish(outcome)).await;
    outcome
}

pub(crate) async fn run(agent: Arc<Agent>, turn: Turn, message: TaskRecord) -> Outcome {
    let (conversation, cancel) = (turn.conversation.clone(), turn.cancel.clone());
    let work = async {
        conversation.record_background_changes(&agent.front_end).await?;
        // The key must be known before the message is logged, since the message may hold it.
        let set_up =
            cancel.run_until_cancelled(Task::set_up(agent.clone(), conversation.clone(), cancel.clone())).await;
        let prompt = message.text.clone();
        conversation.state().record(Record::Task(message))?;
        let Some(task) = set_up.transpose()? else { return Ok(Outcome::Cancelled) };
        begin(&task, &prompt).await?;
        see_through(&task).await
    };
    let outcome = supervise(turn, work).await;
    if agent.front_end.editor.is_some() {
        agent.tidy().await;
    }
    outcome
}

/// Goes on with a task whose window closed while it waited for an approval, by asking again.
pub(crate) async fn resume(agent: Arc<Agent>, turn: Turn) -> Outcome {
    let (conversation, cancel) = (turn.conversation.clone(), turn.cancel.clone());
    supervise(turn, async move {
        let unanswered =
            Some(conversation.state()).filter(|state| state.is_suspended()).and_then(|state| state.unanswered());
        let Some((entry, reply, answered)) = unanswered else { return Ok(Outcome::Interrupted) };
        conversation.state().record(Record::Resumed)?;
        let task = Task::set_up(agent, conversation, cancel).await?;
        task.connection.discover();
        pipeline::run_calls(&task, entry, &reply, Some(answered), |_, _| {}).await?;
        task.record_offer()?;
        see_through(&task).await
    })
    .await
}

async fn see_through(task: &Task) -> Result<Outcome> {
    let outcome = converse(task).await?;
    if outcome == Outcome::Done {
        // A model that cannot call tools ends the task at once, and the user should hear why.
        let _ = tokio::time::timeout(Duration::from_millis(200), task.connection.discovered()).await;
        window::check_model(task)?;
    }
    task.conversation.record_background_changes(task.front_end()).await?;
    task.show_meter();
    Ok(outcome)
}

async fn begin(task: &Task, prompt: &str) -> Result<()> {
    task.refresh_permissions()?;
    let (mode, origin) = task.permissions.starting_mode()?;
    match origin {
        ModeOrigin::Project => {
            task.notify_once(Notice::info(format!("Mode: `{}`, from the rules file.", mode.as_str())))?
        }
        // The panel shows the mode all the time, and the terminal does not.
        ModeOrigin::Remembered if task.front_end().editor.is_none() => {
            task.notify(Notice::info(format!("Mode: `{}`, as last chosen for this workspace.", mode.as_str())))?;
        }
        _ => {}
    }
    let heard = hooks::fire(task, Event::UserPromptSubmit, None, || json!({ "prompt": prompt })).await;
    let heard = heard.and_then(|heard| {
        heard
            .objection
            .map_or(Ok(heard.output), |objection| Err(Error::new(format!("The message was not sent. {objection}"))))
    });
    let added = heard.or_else(|error| task.record(Record::Withdrawn).and(Err(error)))?;
    task.connection.discover();
    let gather = async {
        let mentioned = mentions::gather(task, prompt).await?;
        Ok::<_, Error>((task.turn_context(&mentioned.paths).await?, mentioned))
    };
    let ((text, attached), mentioned) = task.cancel.run_until_cancelled(gather).await.transpose()?.unwrap_or_default();
    task.tell_about_instructions(&attached)?;
    task.record(Record::Context {
        text: text + &mentioned.text + &added,
        attached,
        seen: mentioned.seen,
        mode: Some(mode),
    })?;
    task.record_offer()
}

async fn converse(task: &Task) -> Result<Outcome> {
    let (mut repeats, mut backoff) = (Repeats::default(), Backoff::default());
    let (mut continuations, mut hook_rounds) = (0, 0);
    while !task.cancel.is_cancelled() {
        if let Some(reason) = repeats.verdict().or_else(|| task.limit_reached()) {
            return task.notify(reason).map(|()| Outcome::StoppedShort);
        }
        task.conversation.take_news().into_iter().try_for_each(|text| task.record(Record::Nudge { text }))?;
        let Some((entry, reply)) = window::next_reply(task, &mut backoff).await? else { break };
        if reply.calls().next().is_some() {
            continuations = 0;
            pipeline::run_calls(task, entry, &reply, None, |call, status| repeats.observe(call, status)).await?;
            continue;
        }
        match conclude(task, &reply, continuations)? {
            None => continuations += 1,
            Some(Outcome::Done) => {
                match hooks::fire(task, Event::Stop, None, || json!({ "stop_hook_active": hook_rounds > 0 }))
                    .await?
                    .objection
                {
                    None => return Ok(Outcome::Done),
                    Some(objection) if hook_rounds == MAX_HOOK_ROUNDS => {
                        return task.notify(Notice::warning(objection)).map(|()| Outcome::StoppedShort);
                    }
                    Some(objection) => {
                        hook_rounds += 1;
                        task.notify(Notice::info(&objection))?;
                        task.conversation.tell_model(format!("[{objection}]"));
                    }
                }
            }
            Some(outcome) => return Ok(outcome),
        }
    }
    Ok(Outcome::Cancelled)
}

/// How a reply without calls ends the task, or `None` if the model is to go on.
fn conclude(task: &Task, reply: &Reply, continuations: u32) -> Result<Option<Outcome>> {
    let nudge = |text: &str| task.record(Record::Nudge { text: text.to_owned() }).map(|()| None);
    let give_up = |text: &str| task.notify(Notice::warning(text)).map(|()| Some(Outcome::StoppedShort));
    let is_empty = reply.text().trim().is_empty();
    match reply.stop {
        Stop::Refused => {
            Err(Error::new("The model or its provider declined this request. Rephrase it, or choose another model."))
        }
        Stop::Length | Stop::Paused if continuations >= MAX_CONTINUATIONS => give_up(
            "Stopped: the reply is still unfinished after many parts. Raise `maxOutputTokens`, or ask for less.",
        ),
        Stop::Paused => Ok(None),
        Stop::Length => nudge(
            "[Your reply was cut off by the output limit. Go on exactly where it stopped, without repeating anything.]",
        ),
        _ if is_empty && continuations == 0 => {
            nudge("[Your reply was empty. Go on with the task, or give your answer.]")
        }
        _ if is_empty => give_up("The model gave no answer. Try again, or choose another model."),
        Stop::Finished | Stop::Cancelled => Ok(Some(Outcome::Done)),
    }
}
