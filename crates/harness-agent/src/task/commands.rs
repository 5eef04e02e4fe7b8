//! The sandbox of a task's commands, and the commands that outlive it.

use std::sync::Arc;
use std::time::Duration;

use harness_protocol::{Notice, SandboxMode};
use harness_workspace::process::Process;
use harness_workspace::sandbox::Sandbox;
use harness_workspace::text::shorten;

use super::Task;
use crate::background::Job;
use crate::checkout::sandbox;
use crate::error::{Error, Result};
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

pub(super) fn watch_in_background(task: &Task, job: Arc<Job>, process: Process, timeout: Option<Duration>) {
    let (conversation, front_end) = (task.conversation.clone(), task.front_end().clone());
    conversation.show_background();
    let presence = task.inputs.checkout.changes.tracking.tracker.enter();
    tokio::spawn(async move {
        let finished = process.run(timeout, &job.stop, &mut |text| job.print(text)).await;
        drop(presence);
        job.progress.send_modify(|progress| progress.exit = Some(finished.exit));
        conversation.show_background();
        let news = format!("Background command {} (`{}`) {}.", job.id, shorten(&job.command, 80), job.state());
        conversation.tell_model(format!("[{news}]"));
        let recorded = conversation.record_background_changes(&front_end).await;
        if let Err(error) = recorded.and_then(|_| conversation.record_aside(Record::Notice(Notice::info(news)))) {
            tracing::warn!(%error, "the end of a background command was not recorded");
        }
        job.progress.send_modify(|progress| progress.settled = true);
    });
}
