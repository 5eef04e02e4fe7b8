//! The sandbox of a task's commands, and the commands that outlive it.

use std::sync::Arc;

use harness_protocol::{Notice, SandboxMode};
use harness_workspace::process::FOLD_ABOVE_BYTES;
use harness_workspace::sandbox::Sandbox;
use harness_workspace::text::fenced;

use super::{Task, masking};
use crate::background::Job;
use crate::checkout::sandbox;
use crate::error::{Error, Result};
use crate::live_command::Execution;
use crate::log::Record;

/// Built for the first command, so that the first request does not wait for it.
pub(super) fn sandbox_of(task: &Task) -> Result<Option<&Sandbox>> {
    let built = task.sandbox.get_or_init(|| sandbox::build(&task.inputs.config, &task.inputs.checkout.project.private));
    let built = built.as_ref().map_err(Error::clone)?;
    if built.is_none() && task.settings().sandbox_mode != SandboxMode::Off {
        task.notify_once(Notice::warning(format!("The sandbox is {}", sandbox::state(task.settings()).detail)))?;
    }
    Ok(built.as_ref())
}

pub(super) fn keep_in_background(task: &Task, execution: Execution, is_moved: bool) -> Arc<Job> {
    let (conversation, front_end) = (task.conversation.clone(), task.front_end().clone());
    let Execution { live, mut finished } = execution;
    let moved_by_task = is_moved.then(|| conversation.log().tally().task.started_at);
    let job = conversation.background.add(live, task.permissions.policy().guarded.clone(), moved_by_task);
    conversation.show_background();
    let (presence, watched) = (task.inputs.checkout.changes.tracking.tracker.enter(), job.clone());
    let task_stop = task.cancel.clone();
    tokio::spawn(async move {
        tokio::select! {
            _ = &mut finished => {}
            // Nobody asked for a moved command to outlive a Stop.
            () = task_stop.cancelled(), if is_moved => {
                watched.live.stop.cancel();
                finished.await;
            }
        }
        drop(presence);
        conversation.show_background();
        let recorded = conversation.record_background_changes(&front_end).await;
        let notice = Record::Notice(Notice::info(watched.headline()));
        if let Err(error) = recorded.and_then(|_| conversation.record_at_any_time(notice)) {
            tracing::warn!(%error, "the end of a background command was not recorded");
        }
        watched.live.settle();
    });
    job
}

/// Tells the model of the background commands that have ended. Their last output saves it a call.
pub(super) async fn tell_of_ended(task: &Task) -> Result<()> {
    for job in task.conversation.background.ended_unheard() {
        masking::look_for_secrets(task, &[]).await;
        if task.cancel.is_cancelled() {
            break;
        }
        let output = job.live.peek(&task.masker(), FOLD_ABOVE_BYTES.min(task.result_budget() / 2));
        let output = if output.is_empty() { output } else { format!(" Its last output:\n{}\n", fenced(&output)) };
        task.record(Record::Nudge { text: format!("[{}{output}]", job.headline()) })?;
        job.mark_state_told();
    }
    Ok(())
}

/// The commands that this task has moved to the background, whether or not they still run.
pub(super) fn moved_commands(task: &Task) -> Vec<Arc<Job>> {
    let began = task.conversation.log().tally().task.started_at;
    task.conversation.background.all().into_iter().filter(|job| job.moved_by_task == Some(began)).collect()
}
