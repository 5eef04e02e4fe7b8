//! Records what changes between steps while a background command runs.

use harness_workspace::checkpoint::Named;

use super::Conversation;
use crate::changes::{Baseline, FoundChanges};
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::log::{Changed, Record};

impl Conversation {
    /// While a background command runs, what changes between steps may be its doing.
    pub async fn record_background_changes(&self, front_end: &FrontEnd) -> Result<()> {
        self.record_changes_beside_background(&Named::default(), front_end).await.map(drop)
    }

    /// Returns the new baseline, if a background command was running.
    pub async fn record_changes_beside_background(
        &self,
        named: &Named,
        front_end: &FrontEnd,
    ) -> Result<Option<Baseline>> {
        let mut baseline = self.background_baseline.lock().await;
        let Some(before) = baseline.as_ref() else { return Ok(None) };
        let has_background = !self.background.running().is_empty();
        let FoundChanges { changes, git, after } =
            self.changes().tracking.changes_since(before, named, front_end).await?;
        if !changes.is_empty() {
            let warning = self.background.warning_about(&changes);
            // A command that was moved here is still its task's own step, so a revert takes its changes back unasked.
            let unattended = !self.background.has_moved_command_of(self.log().tally().task.started_at);
            let changed = Changed { uncertain: true, unattended, git, ..self.changes().changed(None, changes) };
            self.record_at_any_time(Record::Changed(changed))?;
            warning.map_or(Ok(()), |warning| self.record_at_any_time(Record::Notice(warning)))?;
        }
        *baseline = after.clone().ok().filter(|_| has_background);
        after.map(Some)
    }
}
