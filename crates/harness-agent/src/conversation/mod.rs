//! A conversation: one append-only log, from which the model's history and the user's transcript both derive.

pub(crate) mod changes;
mod closing;
pub(crate) mod history;
mod log;
pub(crate) mod record;
mod state;
mod store;
pub(crate) mod transcript;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use harness_protocol::{Activity, Approval, Decision, DiffSides, ItemBody, Outcome, Phase, Snapshot, ToolStatus};
use harness_workspace::PlannedChange;
use tokio::sync::{OwnedMutexGuard, oneshot};
use tokio_util::sync::CancellationToken;

use self::log::Log;
use self::record::Record;
use self::state::State;
pub(crate) use self::store::Store;
use self::transcript::Events;
use crate::background::Background;
use crate::compaction::Trace;
use crate::error::{Error, Result};
use crate::permissions::Standing;
use crate::runtime::{lock, now_ms};
use crate::tracking::Baseline;

pub(crate) struct Conversation {
    pub id: String,
    pub store: Store,
    pub trace: Mutex<Trace>,
    pub standing: Arc<Mutex<Standing>>,
    pub background: Background,
    /// The workspace as it was last accounted for, while a background command runs.
    pub background_baseline: Mutex<Option<Baseline>>,
    /// News for the model, held until its next step so that it never parts a call from its result.
    news: Mutex<Vec<String>>,
    state: Mutex<State>,
    /// Held by the one [`Turn`].
    busy: Arc<tokio::sync::Mutex<()>>,
    cancel: Mutex<CancellationToken>,
    question: Mutex<Option<Question>>,
}

/// An approval that is waiting. It lives here, so that it outlasts any view of it.
struct Question {
    id: String,
    item: String,
    change: Option<Arc<PlannedChange>>,
    answer: oneshot::Sender<Decision>,
}

/// The sole right, among all processes, to add to a conversation.
pub(crate) struct Turn {
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    busy: Option<OwnedMutexGuard<()>>,
}

impl Conversation {
    /// Nothing is written until the first message.
    pub fn begin(store: Store, events: Events) -> Self {
        let id = Store::new_id();
        let state = State::new(Log::new(store.folder(&id)), store.blobs.clone());
        Self::new(store, id, state, events)
    }

    pub fn load(store: Store, id: String, events: Events) -> Result<Self> {
        let mut state = State::new(Log::new(store.saved_folder(&id)?), store.blobs.clone());
        let entries = state.log.read()?;
        state.replay(entries);
        // An open task whose log is locked is alive in another process.
        if state.has_open_task() && claim(&mut state, &store).is_ok() {
            state.log.unlock();
        }
        Ok(Self::new(store, id, state, events))
    }

    fn new(store: Store, id: String, mut state: State, events: Events) -> Self {
        state.transcript.connect(&id, events);
        Self {
            id,
            store,
            trace: Mutex::default(),
            standing: Arc::default(),
            background: Background::default(),
            background_baseline: Mutex::default(),
            news: Mutex::default(),
            state: Mutex::new(state),
            busy: Arc::default(),
            cancel: Mutex::default(),
            question: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.state().transcript.snapshot()
    }

    pub fn take_turn(self: Arc<Self>) -> Result<Turn> {
        let busy = self.busy.clone().try_lock_owned();
        let busy = busy.map_err(|_| Error::new("A task is running in this conversation. Wait for it, or stop it."))?;
        let cancel = CancellationToken::new();
        *lock(&self.cancel) = cancel.clone();
        let turn = Turn { conversation: self, cancel, busy: Some(busy) };
        claim(&mut turn.conversation.state(), &turn.conversation.store)?;
        turn.conversation.set_activity(Phase::Waiting, "Starting");
        Ok(turn)
    }

    pub fn is_busy(&self) -> bool {
        self.busy.try_lock().is_err()
    }

    /// Records something that may happen with or without a task running.
    pub fn record_aside(&self, record: Record) -> Result<()> {
        let mut state = self.state();
        if state.log.is_locked() {
            return state.record(record);
        }
        let recorded = claim(&mut state, &self.store).and_then(|()| state.record(record));
        state.log.unlock();
        recorded
    }

    pub fn tell_model(&self, news: String) {
        lock(&self.news).push(news);
    }

    pub fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.news))
    }

    pub fn show_background(&self) {
        self.state().transcript.update_status(|status| status.background = self.background.running());
    }

    /// Where the whole output of a call is kept. The name may come from the model.
    pub fn output_file(&self, item: &str) -> PathBuf {
        self.store.folder(&self.id).join("outputs").join(item.replace(|c: char| !c.is_ascii_digit(), "-"))
    }

    pub fn stop(&self) {
        lock(&self.cancel).cancel();
    }

    pub async fn idle(&self) {
        drop(self.busy.lock().await);
    }

    pub fn set_activity(&self, phase: Phase, label: &str) {
        self.state().transcript.update_status(|status| {
            if status.activity.as_ref().is_none_or(|now| now.phase != phase || now.label != label) {
                status.activity = Some(Activity { phase, label: label.to_owned(), since_ms: now_ms() });
            }
        });
    }

    /// Puts the question on the call's card and waits for the answer. Only one question waits at a time.
    pub async fn ask(&self, item: &str, approval: Approval, change: Option<Arc<PlannedChange>>) -> Decision {
        let (answer, answered) = oneshot::channel();
        *lock(&self.question) = Some(Question { id: approval.id.clone(), item: item.to_owned(), change, answer });
        self.set_activity(Phase::Approval, "Waiting for your approval");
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

    pub fn diff_sides(&self, item: &str, absolute_path: &str) -> Result<DiffSides> {
        let proposed =
            lock(&self.question).as_ref().filter(|question| question.item == item).and_then(|q| q.change.clone());
        if let Some(change) = proposed {
            return Ok(changes::sides(change.before(), change.after()));
        }
        let recorded = self.state().changes_of_call(item);
        let change = recorded.iter().find(|change| change.path.to_string_lossy() == absolute_path);
        self.store.sides(change.ok_or_else(|| Error::new(format!("That step did not change {absolute_path}.")))?)
    }
}

/// Locks the log, catches up with other processes, and closes any task whose host died.
fn claim(state: &mut State, store: &Store) -> Result<()> {
    if let Some(entries) = state.log.lock()? {
        state.replay(entries);
    }
    state.close_task(store, Outcome::Interrupted)
}

impl Turn {
    /// Records the end of the task. A failure to save is shown, because it cannot itself be saved.
    pub fn finish(mut self, outcome: Outcome) {
        let conversation = self.conversation.clone();
        let mut state = conversation.state();
        if let Err(Error(notice)) = state.close_task(&conversation.store, outcome) {
            let id = state.reserve_id().to_string();
            state.transcript.put(id, ItemBody::Notice(notice));
        }
        self.release(&mut state);
    }

    /// Runs under the same lock as the task's last event, so whoever sees that event can start the next task.
    fn release(&mut self, state: &mut State) {
        state.log.unlock();
        *lock(&self.conversation.question) = None;
        self.busy = None;
        state.transcript.update_status(|status| status.activity = None);
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.busy.is_some() {
            let conversation = self.conversation.clone();
            self.release(&mut conversation.state());
        }
    }
}
