//! One conversation at work, as a front end holds it.

mod choices;
mod doctor;
mod inspect;
pub(crate) mod opening;
mod review;
mod services;

use std::path::PathBuf;
use std::sync::Arc;

use harness_protocol::{Decision, Outcome, Phase, Snapshot};
use tokio::task::JoinHandle;

use self::choices::SessionChoices;
use self::inspect::Inspection;
use self::review::Review;
pub(crate) use self::services::Services;
use crate::config::agent_files;
use crate::conversation::{Conversation, WriteLock};
use crate::error::{Error, FailureKind, Result};
use crate::log::TaskRecord;
use crate::prompt::Prompt;
use crate::task::{TaskInputs, run};

/// Clones are the same session. It stays in memory for as long as one is held.
#[derive(Clone)]
pub struct Session {
    services: Arc<Services>,
    pub(crate) conversation: Arc<Conversation>,
}

impl Session {
    pub fn id(&self) -> &str {
        &self.conversation.id
    }

    /// Events with a higher `seq` follow it.
    pub fn snapshot(&self) -> Snapshot {
        self.choices().show_model();
        self.conversation.snapshot()
    }

    /// Its mode, model, agent and draft.
    pub fn choices(&self) -> SessionChoices<'_> {
        SessionChoices(self)
    }

    pub fn review(&self) -> Review<'_> {
        Review(self)
    }

    pub fn inspect(&self) -> Inspection<'_> {
        Inspection(self)
    }

    /// Starts a task. It runs whether or not the handle is awaited.
    pub fn send(&self, prompt: Prompt) -> Result<JoinHandle<Outcome>> {
        let message = prompt.store(&self.services.project()?.blobs)?;
        let (inputs, write_lock) = self.lock_for_work()?;
        Ok(self.start(inputs, write_lock, self.conversation.queue().first_in_line(message)))
    }

    /// Starts a task if it can. Otherwise the message answers the model's question, or is queued.
    pub fn send_or_queue(&self, prompt: Prompt) -> Result<()> {
        if !self.conversation.is_busy() {
            return self.send(prompt).map(drop);
        }
        let message = prompt.store(&self.services.project()?.blobs)?;
        let is_answer = message.images.is_empty() && self.conversation.card.answer_in_words(&message.text);
        if !is_answer {
            self.conversation.queue().push(message);
            tokio::spawn(self.clone().start_when_free());
        }
        Ok(())
    }

    /// Only queues. What no task has taken is left to [`Self::start_queued`].
    pub fn queue(&self, prompt: Prompt) -> Result<()> {
        self.conversation.queue().push(prompt.store(&self.services.project()?.blobs)?);
        Ok(())
    }

    /// Begins a task with the first queued message, unless the queue is empty or parked.
    pub fn start_queued(&self) -> Result<Option<JoinHandle<Outcome>>> {
        if !self.conversation.queue().is_ready() {
            return Ok(None);
        }
        let (inputs, write_lock) = self.lock_for_work()?;
        Ok(self.conversation.queue().pop().map(|message| self.start(inputs, write_lock, message)))
    }

    /// Without a text, it removes the message.
    pub fn edit_queued(&self, id: &str, text: Option<String>) -> Result<()> {
        self.conversation.queue().edit(id, text)
    }

    pub fn compact(&self, locally: bool) -> Result<JoinHandle<Outcome>> {
        if self.conversation.log().history().originals.is_empty() {
            return Err(Error::new("There is nothing to compact yet."));
        }
        let (inputs, write_lock) = self.lock_for_work()?;
        Ok(tokio::spawn(run::compact(inputs, write_lock, locally)))
    }

    pub fn answer(&self, approval: &str, decision: Decision) -> Result<()> {
        self.conversation.card.answer(approval, decision)
    }

    pub fn stop(&self) {
        self.conversation.stop();
    }

    pub fn stop_background_command(&self, id: &str) -> Result<()> {
        self.conversation.background.get(id).map(|job| job.live.stop.cancel())
    }

    /// Where a front end may keep what goes with the conversation.
    pub fn scratch_folder(&self) -> Result<PathBuf> {
        Ok(self.services.project()?.scratch(self.id()))
    }

    /// Asks again for the card that waited when the front end closed, under the agent that its task began with.
    pub(crate) fn resume_if_suspended(&self) {
        if !self.services.front_end.keeps_sessions || !self.conversation.log().is_suspended() {
            return;
        }
        let Ok(inputs) = self.task_inputs() else { return };
        // The lock is refused if another process got there first.
        if let Ok(write_lock) = WriteLock::take(self.conversation.clone(), inputs.checkout.clone()) {
            let began_with = self.conversation.state().get().task_agent.clone();
            let is_usable = agent_files::find(inputs.checkout.workspace(), began_with.as_deref()).is_ok();
            let agent = if is_usable { began_with } else { inputs.agent.clone() };
            self.conversation.card.set_coming_back(true);
            self.conversation.set_activity(Phase::Waiting, "Starting");
            tokio::spawn(run::resume(TaskInputs { agent, ..inputs }, write_lock));
        }
    }

    fn start(&self, inputs: TaskInputs, write_lock: WriteLock, message: TaskRecord) -> JoinHandle<Outcome> {
        let services = self.services.clone();
        tokio::spawn(async move {
            let outcome = run::run(inputs, write_lock, message).await;
            services.task_ended.notify_one();
            outcome
        })
    }

    /// A compaction or a revert takes no messages, and a task may be past its last step.
    async fn start_when_free(self) {
        loop {
            let released = self.conversation.lock_released();
            if !self.start_queued().is_err_and(|error| error.kind == FailureKind::Busy) {
                return;
            }
            released.await;
        }
    }

    fn lock_for_work(&self) -> Result<(TaskInputs, WriteLock)> {
        let write_lock = WriteLock::for_work(self.conversation.clone(), self.task_inputs()?.checkout)?;
        // Taking the lock may have brought another process's choices.
        self.choices().show_model();
        Ok((self.task_inputs()?, write_lock))
    }

    fn task_inputs(&self) -> Result<TaskInputs> {
        let (services, state) = (&self.services, self.conversation.state());
        let (config, checkout) = services.checkout(state.get().checkout.as_deref())?;
        let agent = config.agent.clone().or_else(|| state.get().agent.clone());
        Ok(TaskInputs {
            config,
            checkout,
            front_end: services.front_end.clone(),
            connections: services.connections.clone(),
            agent,
        })
    }
}
