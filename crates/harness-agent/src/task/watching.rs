//! Records what a command, a hook or an MCP server changes while it runs.

use std::path::PathBuf;

use harness_protocol::{Notice, Phase};
use harness_workspace::checkpoint::{Named, WorkspaceSnapshot};

use super::Task;
use crate::changes::FoundChanges;
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, LogFile, Record, RepositoryState, Watch};
use crate::runtime::now_ms;

/// In a step that takes longer, the user may well have changed something too.
const CERTAIN_WITHIN_MS: u64 = 2000;

/// What a card must say of the paths that the command would change beyond undoing.
pub(crate) async fn warn_of_uncaptured(task: &Task, named: &Named) -> Result<Option<String>> {
    const MAX_LISTED: usize = 3;
    let tracking = task.inputs.checkout.changes.tracking.clone();
    if tracking.tracker.is_warm() && !named.written.iter().any(|path| path.exists()) {
        return Ok(None);
    }
    let snapshot = tracking.capture(named, &task.cancel).await?.snapshot;
    tell_of_gaps(task, &snapshot)?;
    let found = snapshot.unrestorable(named);
    let describe = |(path, reason): &(PathBuf, String)| format!("{} ({reason})", task.workspace().display(path));
    let mut listed: Vec<_> = found.iter().take(MAX_LISTED).map(describe).collect();
    listed.extend((found.len() > MAX_LISTED).then(|| format!("and {} more", found.len() - MAX_LISTED)));
    Ok((!found.is_empty()).then(|| format!("Revert cannot restore what is not captured: {}.", listed.join(", "))))
}

fn tell_of_gaps(task: &Task, snapshot: &WorkspaceSnapshot) -> Result<()> {
    let warning = |gap| Notice::warning(format!("Not every change by a command can be undone here: {gap}"));
    snapshot.gaps().into_iter().try_for_each(|gap| task.notify_once(warning(gap)))
}

/// Records what `work` changes. If the workspace cannot be captured first, the work is not done. If it cannot be
/// captured afterwards, the task stops.
pub(crate) async fn watch<T>(
    task: &Task,
    call: Option<&CallRef>,
    named: &Named,
    work: impl Future<Output = T>,
) -> Result<T> {
    let (conversation, store) = (&task.conversation, &task.inputs.checkout.changes);
    let tracking = &store.tracking;
    let presence = tracking.tracker.enter();
    let before = match conversation.record_changes_beside_background(named, task.front_end()).await? {
        Some(fresh) => fresh,
        None => tracking.capture(named, &task.cancel).await?,
    };
    tell_of_gaps(task, &before.snapshot)?;
    let git = RepositoryState::all(before.snapshot.git());
    task.record(Record::Watch(Watch { call: call.cloned(), snapshot: before.snapshot.id(), git }))?;
    conversation.background_baseline.lock().await.take();
    let task_began = conversation.log().task_began_ms();
    let (blind_spots, started) = (before.snapshot.blind_spots(named, task_began), now_ms());

    let done = work.await;
    if task.cancel.is_cancelled() {
        conversation.set_activity(Phase::Tool, "Stopped. Listing what it changed");
    }

    let was_long = now_ms().saturating_sub(started) > CERTAIN_WITHIN_MS;
    // Held from here, so that a background command which ends during the snapshot finds the new baseline.
    let mut baseline = conversation.background_baseline.lock().await;
    let has_background = !conversation.background.running().is_empty();
    let recorded = tracking.changes_since(&before, named, task.front_end()).await.and_then(|found| {
        let FoundChanges { mut changes, git, after } = found;
        blind_spots.add_to(&mut changes);
        let uncertain = was_long || !presence.was_alone();
        let warning = task.permissions.policy().guarded.warning_about(&changes);
        task.record(Record::Changed(Changed { uncertain, git, ..store.changed(call.cloned(), changes) }))?;
        warning.map_or(Ok(()), |warning| task.notify(warning))?;
        *baseline = Some(after?).filter(|_| has_background);
        Ok(())
    });
    // The work has been done, so its result is recorded before the task stops.
    if let Err(error) = recorded {
        // The next host can then still tell until when the step ran.
        conversation.log().file().into_iter().for_each(LogFile::mark_time);
        task.handover.fail(Error::new(format!("Stopped, because further changes could not be undone. {error}")));
    }
    Ok(done)
}
