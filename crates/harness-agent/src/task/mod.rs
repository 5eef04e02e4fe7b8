//! One task: from the user's message until the model is done.

mod pipeline;
mod setup;
mod streaming;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use harness_protocol::{Notice, Outcome};

pub(crate) use self::setup::Task;
use crate::agent::{Agent, Prompt};
use crate::conversation::Turn;
use crate::conversation::record::{Record, TaskRecord};
use crate::error::{Error, Result};
use crate::runtime::blocking;

pub(crate) async fn run(agent: Arc<Agent>, turn: Turn, prompt: Prompt) -> Outcome {
    let worked = AssertUnwindSafe(work(agent, &turn, prompt)).catch_unwind().await;
    let bug =
        || Err(Error::new("The task hit a bug in the host. The log has the details; the conversation is intact."));
    let outcome = worked.unwrap_or_else(|_| bug()).unwrap_or_else(|Error(notice)| {
        tracing::warn!("the task failed: {}", notice.text);
        // If this cannot be saved, `finish` says so.
        let _ = turn.conversation.state().record(Record::Notice(notice));
        Outcome::Failed
    });
    blocking(move || turn.finish(outcome)).await;
    outcome
}

async fn work(agent: Arc<Agent>, turn: &Turn, prompt: Prompt) -> Result<Outcome> {
    turn.conversation.state().record(Record::Task(TaskRecord { text: prompt.text }))?;
    let Some(task) = turn.cancel.run_until_cancelled(Task::set_up(agent, turn)).await.transpose()? else {
        return Ok(Outcome::Cancelled);
    };
    while !task.cancel.is_cancelled() {
        let Some((id, reply)) = streaming::next_reply(&task).await? else { break };
        if reply.calls().next().is_none() {
            return Ok(Outcome::Done);
        }
        pipeline::run_calls(&task, id, &reply).await?;
    }
    Ok(Outcome::Cancelled)
}

impl Task {
    pub fn record(&self, record: Record) -> Result<()> {
        self.conversation.state().record(record)
    }

    pub fn notify(&self, notice: Notice) -> Result<()> {
        self.record(Record::Notice(notice))
    }
}
