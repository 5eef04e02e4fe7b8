//! Keeps a task on the model that its conversation has, which the user can change between steps.

use std::sync::Arc;

use super::{Task, TaskInputs};
use crate::config::{ModelChoice, Profile};
use crate::connection::Connection;
use crate::error::Result;
use crate::log::Record;
use crate::runtime::lock;

pub(super) struct ModelInUse {
    pub choice: Option<ModelChoice>,
    pub connection: Arc<Connection>,
}

impl ModelInUse {
    /// A model that the agent file fixes wins over the choice.
    pub async fn connect(inputs: &TaskInputs, profile: &Profile, choice: Option<ModelChoice>) -> Result<Self> {
        let settings = &inputs.config.settings;
        let mut settings = choice.as_ref().map_or_else(|| settings.clone(), |choice| choice.applied_to(settings));
        profile.apply_to(&mut settings);
        Ok(Self { connection: inputs.connections.get(&settings, &inputs.config).await?, choice })
    }
}

pub(super) fn has_new_choice(task: &Task) -> bool {
    let choice = task.conversation.state().get().model.clone();
    choice != lock(&task.model).choice
}

/// Runs before each step, and marks a change in the transcript.
pub(super) async fn follow_choice(task: &Task) -> Result<()> {
    if has_new_choice(task) {
        let choice = task.conversation.state().get().model.clone();
        let model = ModelInUse::connect(&task.inputs, &task.guidance.profile, choice).await?;
        model.connection.discover();
        *lock(&task.model) = model;
    }
    let name = task.connection().endpoint.author().model;
    let has_changed = task.conversation.log().tally().model.as_ref().is_some_and(|last| *last != name);
    if has_changed { task.record(Record::Model(name)) } else { Ok(()) }
}
