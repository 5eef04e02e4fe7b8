//! One task: from the user's message until the model is done.

mod agent_loop;
mod approval;
mod attaching;
mod budget;
pub(crate) mod compaction;
pub(crate) mod context;
mod context_window;
mod hooks;
mod limits;
mod masking;
mod messages;
mod pipeline;
mod planning;
mod prefix;
mod setup;
mod streaming;
mod subagent;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use harness_protocol::{ModeOrigin, Notice, Outcome};

pub(crate) use self::compaction::transcribe;
pub(crate) use self::context_window::too_small;
pub(crate) use self::masking::secrets_of;
pub(crate) use self::setup::{Task, load_instructions};
use crate::conversation::Turn;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::log::{Record, TaskRecord};
use crate::runtime::blocking;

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
    if matches!(outcome, Outcome::Failed | Outcome::StoppedShort) {
        turn.conversation.park_queue();
    }
    blocking(move || turn.finish(outcome)).await;
    outcome
}

pub(crate) async fn run(agent: Arc<Agent>, turn: Turn, mut message: TaskRecord) -> Outcome {
    let (conversation, cancel) = (turn.conversation.clone(), turn.cancel.clone());
    let work = async {
        conversation.record_background_changes(&agent.front_end).await?;
        // The key must be known before the message is logged, since the message may hold it.
        let set_up =
            cancel.run_until_cancelled(Task::set_up(agent.clone(), conversation.clone(), cancel.clone())).await;
        if let Some(Ok(task)) = &set_up {
            task.mask_piped_input(&mut message.text).await;
        }
        let prompt = message.text.clone();
        conversation.state().record(Record::Task(message))?;
        let task = match set_up {
            Some(Ok(task)) => task,
            // No hook has seen the message, so a later task must not send it.
            unready => {
                conversation.state().record(Record::Withdrawn)?;
                return unready.transpose().map(|_| Outcome::Cancelled);
            }
        };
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
        task.enter_mode(task.starting_mode()?.0);
        task.connection.discover();
        task.offer_mcp_tools().await;
        pipeline::run_calls(&task, entry, &reply, Some(answered), |_, _| {}).await?;
        task.record_offer()?;
        see_through(&task).await
    })
    .await
}

async fn see_through(task: &Task) -> Result<Outcome> {
    let outcome = agent_loop::converse(task, || task.limit_reached()).await?;
    task.handover.check()?;
    if outcome == Outcome::Done {
        // A model that cannot call tools ends the task at once, and the user should hear why.
        let _ = tokio::time::timeout(Duration::from_millis(200), task.connection.discovered()).await;
        context_window::check_model(task)?;
    }
    task.conversation.record_background_changes(task.front_end()).await?;
    task.show_meter();
    Ok(outcome)
}

async fn begin(task: &Task, prompt: &str) -> Result<()> {
    task.refresh_permissions()?;
    let (mode, origin) = task.starting_mode()?;
    task.enter_mode(mode);
    let source = match origin {
        ModeOrigin::Project => Some("from the rules file"),
        ModeOrigin::AgentFile => Some("as the agent begins"),
        // The panel shows the mode all the time, and the terminal does not.
        ModeOrigin::Remembered if task.front_end().editor.is_none() => Some("as last chosen for this workspace"),
        _ => None,
    };
    if let Some(source) = source {
        task.notify_once(Notice::info(format!("Mode: `{}`, {source}.", mode.as_str())))?;
    }
    messages::complete(task, prompt, true).await?;
    task.connection.discover();
    task.secrets.start_walk();
    task.offer_mcp_tools().await;
    task.mcp_notices().into_iter().try_for_each(|notice| task.notify_once(notice))?;
    if task.conversation.state().history.open_todos() > 0 {
        task.record_todos(None, 0)?;
    }
    task.record_offer()
}

#[cfg(test)]
mod tests {
    use harness_protocol::{ItemBody, SettingLayers, ToolStatus};
    use serde_json::json;

    use super::*;
    use crate::checkout::Store;
    use crate::config::Config;
    use crate::conversation::Conversation;
    use crate::home::Home;

    #[tokio::test]
    async fn a_panic_does_not_report_a_running_call_as_not_run() {
        let [root, home] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let config = Config::new(&[root.path().to_owned()], &SettingLayers::default(), Default::default());
        let store = Arc::new(Store::new(&Home::at(home.path().to_owned()), &config, Arc::default()).unwrap());
        let conversation = Arc::new(Conversation::unsaved(store.clone(), Arc::new(drop)));
        let call = |id| json!({"type": "call", "id": id, "name": "run_command", "arguments": "{}"});
        let reply = json!({
            "author": {"api": "planner", "origin": "", "model": ""},
            "blocks": [call("first"), call("second")],
            "stop": "finished",
            "usage": harness_protocol::Usage::default(),
        });
        let work = async {
            for record in [json!({"task": {"text": "Go."}}), json!({"reply": {"reply": reply, "reasoning_ms": 0}})] {
                conversation.state().record(serde_json::from_value(record).unwrap())?;
            }
            conversation.state().transcript.update_card("2.0", |card| card.status = ToolStatus::Running);
            panic!("a bug");
        };
        assert_eq!(supervise(conversation.clone().take_turn(store).unwrap(), work).await, Outcome::Failed);
        let results = conversation.snapshot().items.into_iter().filter_map(|item| match item.body {
            ItemBody::Tool(card) => Some(card.output),
            _ => None,
        });
        let results: Vec<_> = results.collect();
        assert!(results[0].contains("may have run") && results[1].starts_with("Not run"), "{results:?}");
    }
}
