//! Runs a task from its message, or from the card at which it was suspended, to its end.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use harness_protocol::{Mode, Outcome};

use super::setup::set_up;
use super::{
    Task, TaskInputs, agent_loop, budget, compaction, context_window, limits, masking, mcp_tools, messages, pipeline,
    planning, prefix,
};
use crate::conversation::WriteLock;
use crate::error::{Error, Result};
use crate::log::{Record, TaskRecord};
use crate::runtime::blocking;

/// Does `work` with the conversation to itself, and records how it ended. Not even a panic leaves it open.
async fn supervise(write_lock: WriteLock, work: impl Future<Output = Result<Outcome>>) -> Outcome {
    let bug =
        || Err(Error::new("The task hit a bug in the host. The log has the details; the conversation is intact."));
    let worked = AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| bug());
    let outcome = worked.unwrap_or_else(|Error { notice, .. }| {
        tracing::warn!("the task failed: {}", notice.text);
        // If this cannot be saved, `finish` says so.
        let _ = write_lock.conversation.log().record(Record::Notice(notice));
        Outcome::Failed
    });
    if matches!(outcome, Outcome::Failed | Outcome::StoppedShort) {
        write_lock.conversation.queue().park();
    }
    blocking(move || write_lock.finish(outcome)).await;
    outcome
}

pub(crate) async fn run(inputs: TaskInputs, write_lock: WriteLock, mut message: TaskRecord) -> Outcome {
    let (conversation, cancel) = (write_lock.conversation.clone(), write_lock.cancel.clone());
    supervise(write_lock, async move {
        let caught_up = conversation.record_background_changes(&inputs.front_end).await;
        // The key must be known before the message is logged, since the message may hold it.
        let ready = cancel.run_until_cancelled(set_up(inputs, conversation.clone(), cancel.clone())).await;
        let ready = ready.map(|task| caught_up.and(task));
        if let Some(Ok(task)) = &ready {
            masking::mask_piped_input(task, &mut message.text).await;
        }
        let prompt = message.text.clone();
        conversation.log().record(Record::Task(message))?;
        let task = match ready {
            Some(Ok(task)) => task,
            // No hook has seen the message, so a later task must not send it.
            unready => {
                conversation.log().record(Record::Withdrawn)?;
                conversation.update_state(|state| state.has_log = true)?;
                return unready.transpose().map(|_| Outcome::Cancelled);
            }
        };
        begin(&task, &prompt).await?;
        run_to_end(&task).await
    })
    .await
}

/// Goes on with a task whose front end closed while a card waited, by asking again.
pub(crate) async fn resume(inputs: TaskInputs, write_lock: WriteLock) {
    let (conversation, cancel) = (write_lock.conversation.clone(), write_lock.cancel.clone());
    if !conversation.log().is_suspended() {
        return;
    }
    let task = match set_up(inputs, conversation.clone(), cancel).await {
        Ok(task) => task,
        // The card goes on waiting, and comes back when the conversation is next opened.
        Err(error) => return conversation.log().show_unsaved(error.notice),
    };
    let work = async {
        let Some((entry, reply, answered)) = conversation.log().unanswered() else { return Ok(Outcome::Interrupted) };
        conversation.log().record(Record::Resumed)?;
        conversation.show_mode(task.mode());
        task.connection().discover();
        prefix::add_mcp_tools(&task).await;
        budget::show_meter(&task);
        pipeline::run_calls(&task, entry, &reply, Some(answered), |_, _| {}).await?;
        prefix::record(&task)?;
        run_to_end(&task).await
    };
    supervise(write_lock, work).await;
}

/// Compacts at the user's request, which holds the conversation as a task does.
pub(crate) async fn compact(inputs: TaskInputs, write_lock: WriteLock, locally: bool) -> Outcome {
    let ready = set_up(inputs, write_lock.conversation.clone(), write_lock.cancel.clone());
    supervise(write_lock, async move {
        let task = ready.await?;
        compaction::compact_now(&task, locally).await?;
        Ok(if task.cancel.is_cancelled() { Outcome::Cancelled } else { Outcome::Done })
    })
    .await
}

async fn run_to_end(task: &Task) -> Result<Outcome> {
    let outcome = agent_loop::converse(task, || limits::limit_reached(task)).await?;
    task.handover.check()?;
    if outcome == Outcome::Done {
        // A model that cannot call tools ends the task at once, and the user should hear why.
        let _ = tokio::time::timeout(Duration::from_millis(200), task.connection().discovered()).await;
        context_window::check_model(task)?;
    }
    task.conversation.record_background_changes(task.front_end()).await?;
    budget::show_meter(task);
    Ok(outcome)
}

async fn begin(task: &Task, prompt: &str) -> Result<()> {
    task.refresh_permissions()?;
    let is_planning = task.mode() == Mode::Plan;
    task.conversation.update_state(|state| {
        (state.task_agent, state.has_log) = (task.inputs.agent.clone(), true);
        // Work has begun, so no file puts the conversation into plan mode later.
        if !is_planning {
            state.mode.end_planning();
        }
    })?;
    planning::announce_mode(task)?;
    messages::complete(task, prompt, true).await?;
    task.connection().discover();
    task.secrets.start_walk();
    prefix::add_mcp_tools(task).await;
    mcp_tools::mcp_notices(task).into_iter().try_for_each(|notice| task.notify_once(notice))?;
    if task.conversation.log().history().open_todos() > 0 {
        planning::record_todos(task, None, 0)?;
    }
    prefix::record(task)?;
    prefix::remind_small_model(task)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use harness_protocol::{ItemBody, SettingLayers, ToolStatus};
    use serde_json::json;

    use super::*;
    use crate::checkout::{Checkout, McpServers};
    use crate::config::Config;
    use crate::conversation::{Conversation, ModeChoice};
    use crate::editor::FrontEnd;
    use crate::home::Home;
    use crate::project::Project;

    #[tokio::test]
    async fn a_panic_does_not_report_a_running_call_as_not_run() {
        let [root, home] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let config = Config::new(&[root.path().to_owned()], &SettingLayers::default(), Default::default());
        let project = Arc::new(Project::open(&Home::at(home.path().to_owned()), &config, Arc::default()).unwrap());
        let front_end = FrontEnd { events: Arc::new(drop), client: None, editor: None, keeps_sessions: false };
        let mcp = Arc::new(McpServers::new(front_end));
        let checkout = Arc::new(Checkout::new(project, config.check().unwrap().clone(), mcp));
        let conversation = Arc::new(Conversation::unsaved(checkout.clone(), ModeChoice::default(), Arc::new(drop)));
        let call = |id| json!({"type": "call", "id": id, "name": "run_command", "arguments": "{}"});
        let reply = json!({
            "author": {"api": "planner", "origin": "", "model": ""},
            "blocks": [call("first"), call("second")],
            "stop": "finished",
            "usage": harness_protocol::Usage::default(),
        });
        let work = async {
            for record in [json!({"task": {"text": "Go."}}), json!({"reply": {"reply": reply, "reasoning_ms": 0}})] {
                conversation.log().record(serde_json::from_value(record).unwrap())?;
            }
            conversation.log().transcript.update_card("2.0", |card| card.status = ToolStatus::Running);
            panic!("a bug");
        };
        assert_eq!(
            supervise(WriteLock::for_work(conversation.clone(), checkout).unwrap(), work).await,
            Outcome::Failed
        );
        let results = conversation.snapshot().items.into_iter().filter_map(|item| match item.body {
            ItemBody::Tool(card) => Some(card.output),
            _ => None,
        });
        let results: Vec<_> = results.collect();
        assert!(results[0].contains("may have run") && results[1].starts_with("Not run"), "{results:?}");
    }
}
