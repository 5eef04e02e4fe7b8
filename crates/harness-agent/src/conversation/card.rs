//! The one approval, plan or question that a conversation can be waiting on.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use harness_protocol::{Approval, Decision, Phase, Proposal, ToolStatus};
use harness_workspace::PlannedChange;
use tokio::sync::oneshot;

use super::Conversation;
use crate::error::{Error, Result};
use crate::runtime::lock;

/// It lives in the conversation, so that it outlasts any view of it.
pub(super) struct Question {
    id: String,
    item: String,
    change: Option<Arc<PlannedChange>>,
    /// Nothing of the call has run yet, so it can be asked for again from the start.
    precedes_effect: bool,
    /// It is the model's own question or plan, so a message answers it.
    takes_words: bool,
    answer: oneshot::Sender<Decision>,
}

impl Conversation {
    /// Puts the question on the call's card and waits for the answer. Only one question waits at a time.
    pub async fn ask(&self, item: &str, approval: Approval, change: Option<Arc<PlannedChange>>) -> Decision {
        let (answer, answered) = oneshot::channel();
        let takes_words = matches!(approval.proposal, Proposal::Question { .. } | Proposal::Plan { .. });
        let precedes_effect = !matches!(approval.proposal, Proposal::Command { outside_sandbox: true, .. });
        *lock(&self.question) = Some(Question {
            id: approval.id.clone(),
            item: item.to_owned(),
            change,
            precedes_effect,
            takes_words,
            answer,
        });
        self.set_activity(
            Phase::Approval,
            if takes_words { "Waiting for your answer" } else { "Waiting for your approval" },
        );
        self.state().transcript.update_card(item, |card| {
            card.status = ToolStatus::AwaitingApproval;
            card.approval = Some(approval);
        });
        answered.await.unwrap_or(Decision::Reject { note: None })
    }

    pub fn answer(&self, approval: &str, decision: Decision) -> Result<()> {
        let question = lock(&self.question).take_if(|question| question.id == approval);
        let delivered = question.and_then(|question| question.answer.send(decision).ok());
        delivered.ok_or_else(|| Error::new("That approval is no longer waiting."))
    }

    /// Takes a message as the answer, if it is the model's own question or plan that waits. Says whether it did.
    pub(super) fn answer_in_words(&self, text: &str) -> bool {
        let question = lock(&self.question).take_if(|question| question.takes_words);
        question.is_some_and(|question| question.answer.send(Decision::Reject { note: Some(text.to_owned()) }).is_ok())
    }

    /// The write that waits for approval on this item.
    pub(super) fn proposed_change(&self, item: &str) -> Option<Arc<PlannedChange>> {
        lock(&self.question).as_ref().filter(|question| question.item == item)?.change.clone()
    }

    /// Makes the coming stop count as an interruption, or leave a waiting approval for the next window to ask again.
    pub fn lose_window(&self) {
        self.window_has_closed.store(true, Ordering::Relaxed);
        self.suspending
            .store(lock(&self.question).as_ref().is_some_and(|question| question.precedes_effect), Ordering::Relaxed);
    }

    pub fn is_suspending(&self) -> bool {
        self.suspending.load(Ordering::Relaxed)
    }
}
