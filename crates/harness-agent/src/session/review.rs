//! Shows what a conversation changed, and takes it back.

use harness_protocol::rpc::GetEditorState;
use harness_protocol::{Diff, DiffSides, Mode, Phase, UndoPreview, UndoReport, UndoSides, UndoTarget};
use harness_workspace::{diff, path_text};

use super::Session;
use crate::changes::{UndoPlan, UndoTargets};
use crate::conversation::{Closing, Conversation, WriteLock};
use crate::error::{Error, Result};
use crate::log::Log;
use crate::runtime::blocking;

pub struct Review<'a>(pub(super) &'a Session);

impl Review<'_> {
    pub async fn diff_sides(&self, item: String, absolute_path: String) -> Result<DiffSides> {
        let (conversation, path) = (self.0.conversation.clone(), absolute_path.clone());
        let [before, after] = blocking(move || sides(&conversation, &item, &path)).await?;
        let shown = |side| self.0.services.front_end.display(&absolute_path, side);
        Ok(DiffSides { before: shown(before).await?, after: shown(after).await? })
    }

    pub async fn diff_hunks(&self, item: String, absolute_path: String) -> Result<Diff> {
        let conversation = self.0.conversation.clone();
        blocking(move || {
            let [before, after] = sides(&conversation, &item, &absolute_path)?;
            Ok(diff::between(before.as_deref(), after.as_deref()))
        })
        .await
    }

    pub async fn preview_undo(&self, target: &UndoTarget) -> Result<UndoPreview> {
        // Taking the lock refuses while a task runs, and catches up with other processes.
        let _lock = WriteLock::for_preview(self.0.conversation.clone(), self.0.task_inputs()?.checkout)?;
        Ok(self.plan(target).await?.preview())
    }

    /// Whether a rewind has taken the last task that changed this path out of the conversation, but not out of the files.
    pub fn is_last_task_set_aside(&self, absolute_path: Option<&str>) -> bool {
        let conversation = &self.0.conversation;
        UndoTargets { log: &conversation.log(), store: &conversation.changes() }.is_last_task_set_aside(absolute_path)
    }

    pub async fn undo_sides(&self, target: &UndoTarget, absolute_path: String) -> Result<UndoSides> {
        let plan = self.plan(target).await?;
        blocking(move || plan.sides(&absolute_path)).await
    }

    /// Does what the preview with this fingerprint showed, except to the paths in `skip`.
    pub async fn undo(&self, target: &UndoTarget, fingerprint: &str, skip: Vec<String>) -> Result<UndoReport> {
        let (inputs, write_lock) = self.0.lock_for_work()?;
        self.0.conversation.set_activity(Phase::Tool, "Reverting");
        let plan = self.plan(target).await?;
        if plan.fingerprint() != fingerprint {
            return Err(Error::new(
                "The files have changed since that preview, so nothing was done. Look at it again.",
            ));
        }
        // The mode goes back only where the user can see it, and never to `bypass`.
        let mode_then = plan.mode_then().filter(|&mode| mode != Mode::Bypass && inputs.front_end.keeps_sessions);
        let report = blocking(move || {
            let end_cut_task = |log: &mut Log| Closing::new(log, &inputs.checkout.changes).end_cut_task();
            plan.apply(write_lock.conversation.shared_log(), &skip, end_cut_task)
        });
        let (report, choices) = (report.await?, self.0.choices());
        if mode_then.is_some() && mode_then != Some(choices.permissions()?.mode) {
            choices.set_mode(mode_then)?;
        }
        Ok(report)
    }

    async fn plan(&self, target: &UndoTarget) -> Result<UndoPlan> {
        let (conversation, front_end) = (&self.0.conversation, &self.0.services.front_end);
        // On a full disk the changes are still found, and a revert may be what makes room.
        if let Err(error) = conversation.record_background_changes(front_end).await {
            tracing::warn!(%error, "a background command's changes were not saved");
        }
        let changes = conversation.changes();
        let scope = UndoTargets { log: &conversation.log(), store: &changes }.scope_of(target, &[])?;
        let unsaved = front_end.ask_editor(GetEditorState {}).await?.unsaved_files;
        let unsaved = front_end.editor.is_some().then_some(unsaved);
        blocking(move || UndoPlan::new(changes, scope, unsaved.as_deref())).await
    }
}

/// The content before and after what an item proposes or changed.
fn sides(conversation: &Conversation, item: &str, absolute_path: &str) -> Result<[Option<Vec<u8>>; 2]> {
    let proposed = conversation.card.proposed_writes(item).unwrap_or_default();
    if let Some(write) = proposed.iter().find(|write| path_text(write.path().absolute()) == absolute_path) {
        return Ok([write.before(), write.after()].map(|side| side.map(<[u8]>::to_vec)));
    }
    let changes = conversation.changes();
    let recorded = changes.of_item(&conversation.log(), item);
    let change = recorded.iter().find(|change| path_text(&change.path) == absolute_path);
    let change = change.ok_or_else(|| Error::new(format!("That step did not change {absolute_path}.")))?;
    Ok([changes.content(&change.before)?, changes.content(&change.after)?])
}
