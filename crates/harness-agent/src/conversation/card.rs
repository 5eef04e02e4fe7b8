//! The one approval, plan or question that a conversation can be waiting on. Only the user decides it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use harness_protocol::{Approval, Decision, Proposal};
use harness_workspace::PlannedChange;
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::runtime::lock;

/// It lives in the conversation, so that it outlasts any view of it.
#[derive(Default)]
pub(crate) struct WaitingCard {
    question: Mutex<Option<Question>>,
    /// A task has been resumed, and has not shown its card again yet.
    is_coming_back: AtomicBool,
}

struct Question {
    id: String,
    item: String,
    writes: Option<Arc<[PlannedChange]>>,
    /// Nothing of the call has run yet, so it can be asked for again from the start.
    precedes_effect: bool,
    takes_words: bool,
    answer: oneshot::Sender<Decision>,
}

/// The model's own question or plan is answered by a message.
pub(super) fn takes_words(proposal: &Proposal) -> bool {
    matches!(proposal, Proposal::Question { .. } | Proposal::Plan { .. })
}

impl WaitingCard {
    pub(super) fn open(
        &self,
        item: &str,
        approval: &Approval,
        writes: Option<Arc<[PlannedChange]>>,
    ) -> oneshot::Receiver<Decision> {
        self.set_coming_back(false);
        let (answer, answered) = oneshot::channel();
        *lock(&self.question) = Some(Question {
            id: approval.id.clone(),
            item: item.to_owned(),
            writes,
            precedes_effect: !matches!(approval.proposal, Proposal::Command { outside_sandbox: true, .. }),
            takes_words: takes_words(&approval.proposal),
            answer,
        });
        answered
    }

    pub(super) fn close(&self) {
        *lock(&self.question) = None;
        self.set_coming_back(false);
    }

    pub fn set_coming_back(&self, is_so: bool) {
        self.is_coming_back.store(is_so, Ordering::Relaxed);
    }

    pub fn answer(&self, approval: &str, decision: Decision) -> Result<()> {
        let mut waiting = lock(&self.question);
        let is_meant = |question: &&Question| question.id == approval;
        let writes = waiting.as_ref().filter(is_meant).and_then(|question| question.writes.as_ref());
        if writes.is_some_and(|writes| writes.len() > 1)
            && matches!(decision, Decision::ApproveHunks { .. } | Decision::ApproveEdited { .. })
        {
            return Err(Error::new("These files are changed together or not at all. Apply or reject all of them."));
        }
        let question = waiting.take_if(|question| question.id == approval);
        let delivered = question.and_then(|question| question.answer.send(decision).ok());
        delivered.ok_or_else(|| Error::new("That approval is no longer waiting."))
    }

    /// Takes a message as the answer, if it is the model's own question or plan that waits. Says whether it did.
    pub fn answer_in_words(&self, text: &str) -> bool {
        let question = lock(&self.question).take_if(|question| question.takes_words);
        question.is_some_and(|question| question.answer.send(Decision::Reject { note: Some(text.to_owned()) }).is_ok())
    }

    /// The writes that wait for approval on this item.
    pub fn proposed_writes(&self, item: &str) -> Option<Arc<[PlannedChange]>> {
        lock(&self.question).as_ref().filter(|question| question.item == item)?.writes.clone()
    }

    pub(super) fn can_be_asked_again(&self) -> bool {
        self.is_coming_back.load(Ordering::Relaxed)
            || lock(&self.question).as_ref().is_some_and(|question| question.precedes_effect)
    }
}
