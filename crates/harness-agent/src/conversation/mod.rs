//! What one conversation holds: its log, its choices, its queue, its waiting card and its background commands.

mod background_changes;
mod card;
mod closing;
mod mode;
mod queue;
mod state;
mod trace;
mod write_lock;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

use harness_protocol::{Activity, Approval, Decision, Mode, Outcome, Phase, Snapshot, ToolStatus};
use harness_workspace::{PlannedChange, Secrets};
use tokio::sync::futures::Notified;

use self::card::{WaitingCard, takes_words};
pub(crate) use self::closing::Closing;
pub(crate) use self::mode::{ModeChoice, ModeDefaults};
use self::queue::Queue;
pub(crate) use self::state::{SessionState, StateKeeper};
use self::trace::Trace;
use self::write_lock::WorkSlot;
pub(crate) use self::write_lock::WriteLock;
use crate::background::Background;
use crate::changes::{Baseline, Changes};
use crate::checkout::Checkout;
use crate::error::Result;
use crate::log::{Events, Log, Record, new_conversation_id};
use crate::permissions::ConversationRules;
use crate::project::{Notes, Project};
use crate::runtime::{lock, now_ms};

const SALT_FILE: &str = "mask-salt";

pub(crate) struct Conversation {
    pub id: String,
    pub card: WaitingCard,
    pub background: Background,
    pub rules: Arc<ConversationRules>,
    pub trace: Mutex<Trace>,
    /// Taken before `log`, where both are held.
    state: Mutex<StateKeeper>,
    log: Mutex<Log>,
    checkout: Mutex<Arc<Checkout>>,
    /// The workspace as it was last accounted for, while a background command runs.
    pub background_baseline: tokio::sync::Mutex<Option<Baseline>>,
    /// Held until the model's next step, so that it never parts a call from its result.
    news: Mutex<Vec<String>>,
    secrets: Mutex<Option<Arc<Secrets>>>,
    is_queue_running: AtomicBool,
    work: WorkSlot,
}

/// What a conversation has beside its log. This stays in memory when the rest is unloaded.
#[derive(Clone)]
pub(crate) struct Retained {
    pub state: StateKeeper,
    /// Where it was saved, which the settings may no longer name.
    pub checkout: Option<Arc<Checkout>>,
    events: Events,
    /// The number of its last event.
    seq: u64,
    rules: Arc<ConversationRules>,
}

impl Retained {
    pub fn new(state: StateKeeper, events: Events) -> Self {
        Self { state, checkout: None, events, seq: 0, rules: Arc::default() }
    }
}

impl Conversation {
    pub fn new(id: String, checkout: Arc<Checkout>, mut log: Log, retained: Retained) -> Self {
        Closing::new(&mut log, &checkout.changes).recover_if_abandoned();
        let this = Self {
            id,
            card: WaitingCard::default(),
            background: Background::default(),
            rules: retained.rules,
            trace: Mutex::default(),
            state: Mutex::new(retained.state),
            log: Mutex::new(log),
            checkout: Mutex::new(checkout),
            background_baseline: tokio::sync::Mutex::default(),
            news: Mutex::default(),
            secrets: Mutex::default(),
            is_queue_running: AtomicBool::new(false),
            work: WorkSlot::default(),
        };
        this.queue().show();
        this.log().transcript.connect(&this.id, retained.events, retained.seq);
        this
    }

    /// For a subagent or a preview. Nothing of it is saved.
    pub fn unsaved(checkout: Arc<Checkout>, mode: ModeChoice, events: Events) -> Self {
        let (id, log) = (new_conversation_id(), checkout.project.new_log(None));
        let state = StateKeeper::new(&id, SessionState { mode, ..SessionState::default() }, false);
        Self::new(id, checkout, log, Retained::new(state, events))
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    /// For work on another thread, which locks the log only as it needs it.
    pub fn shared_log(&self) -> &Mutex<Log> {
        &self.log
    }

    pub fn state(&self) -> MutexGuard<'_, StateKeeper> {
        lock(&self.state)
    }

    pub fn update_state(&self, change: impl FnOnce(&mut SessionState)) -> Result<()> {
        let saved = self.state().update(&self.project(), change);
        self.queue().show();
        saved
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue(self)
    }

    /// The one that it last worked in.
    pub fn checkout(&self) -> Arc<Checkout> {
        lock(&self.checkout).clone()
    }

    pub fn project(&self) -> Arc<Project> {
        self.checkout().project.clone()
    }

    pub fn changes(&self) -> Arc<Changes> {
        self.checkout().changes.clone()
    }

    pub fn notes(&self) -> Notes {
        Notes::of(&self.project(), &self.id)
    }

    /// They are kept with the conversation, so that only its first task has to wait for a walk.
    pub fn secrets(&self) -> Arc<Secrets> {
        let (checkout, mut kept) = (self.checkout(), lock(&self.secrets));
        let roots = checkout.workspace().roots();
        kept.take_if(|secrets| secrets.roots() != roots);
        kept.get_or_insert_with(|| Arc::new(Secrets::new(roots, checkout.project.private[0].join(SALT_FILE)))).clone()
    }

    pub fn snapshot(&self) -> Snapshot {
        let draft = self.state().get().draft.clone();
        self.log().transcript.snapshot(draft)
    }

    /// Catches up with what another process has added, chosen or left unfinished.
    pub fn refresh(&self) {
        self.refresh_state();
        let mut log = self.log();
        if log.refresh() {
            Closing::new(&mut log, &self.changes()).recover_if_abandoned();
        }
    }

    pub fn refresh_state(&self) {
        self.state().refresh(&self.project());
        self.queue().show();
    }

    /// Puts the question on the call's card and waits for the answer. Only one question waits at a time.
    pub async fn ask(&self, item: &str, approval: Approval, writes: Option<Arc<[PlannedChange]>>) -> Decision {
        let answered = self.card.open(item, &approval, writes);
        let label =
            if takes_words(&approval.proposal) { "Waiting for your answer" } else { "Waiting for your approval" };
        self.set_activity(Phase::Approval, label);
        self.log().transcript.update_card(item, |card| {
            card.status = ToolStatus::AwaitingApproval;
            card.approval = Some(approval);
        });
        answered.await.unwrap_or(Decision::Reject { note: None })
    }

    pub fn tell_model(&self, news: String) {
        lock(&self.news).push(news);
    }

    pub fn take_news(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.news))
    }

    pub fn show_background(&self) {
        self.log().transcript.update_status(|status| status.background = self.background.running());
    }

    pub fn show_mode(&self, mode: Mode) {
        self.log().transcript.update_status(|status| {
            status.mode = Some(mode);
            status.todos.iter_mut().for_each(|progress| progress.mode = mode);
        });
    }

    pub fn set_activity(&self, phase: Phase, label: &str) {
        self.log().transcript.update_status(|status| {
            if status.activity.as_ref().is_none_or(|now| now.phase != phase || now.label != label) {
                status.activity = Some(Activity { phase, label: label.to_owned(), since_ms: now_ms() });
            }
        });
    }

    /// Where the whole output of a call is kept. The name may come from the model.
    pub fn output_file(&self, item: &str) -> PathBuf {
        self.project().scratch(&self.id).join("outputs").join(item.replace(|c: char| !c.is_ascii_digit(), "-"))
    }

    /// Whether its log's file and its [`Retained`] would bring all of it back.
    pub fn can_be_unloaded(&self) -> bool {
        self.log().is_saved() && lock(&self.news).is_empty() && self.background.ended_unheard().is_empty()
    }

    pub fn retained(&self) -> Retained {
        let state = self.state().clone();
        let (events, seq) = self.log().transcript.connection();
        Retained {
            state,
            checkout: Some(self.checkout()),
            events: events.unwrap_or_else(|| Arc::new(drop)),
            seq,
            rules: self.rules.clone(),
        }
    }

    pub fn stop(&self) {
        self.queue().park();
        self.work.cancel();
    }

    /// Stops its task and its background commands, and returns once each has recorded its end.
    pub async fn end(&self) {
        self.stop();
        self.work.until_free().await;
        self.background.stop_all().await;
    }

    /// Makes the coming stop count as an interruption, or leave a waiting card to be asked again.
    pub fn mark_front_end_closed(&self) {
        self.work.mark_closing(self.card.can_be_asked_again());
    }

    pub fn is_busy(&self) -> bool {
        self.work.is_taken()
    }

    pub fn is_suspending(&self) -> bool {
        self.work.is_suspending()
    }

    /// Ends when the present holder of the [`WriteLock`] lets go.
    pub fn lock_released(&self) -> Notified<'_> {
        self.work.released.notified()
    }

    /// Records something that may happen with or without a task running.
    pub fn record_at_any_time(&self, record: Record) -> Result<()> {
        let mut log = self.log();
        if log.is_locked() || log.file().is_none() {
            return log.record(record);
        }
        let recorded = log.claim().and_then(|()| {
            // A card that waits for its front end goes on waiting.
            if log.needs_recovery() {
                Closing::new(&mut log, &self.changes()).end_task(Outcome::Interrupted);
            }
            log.record(record)
        });
        log.unlock();
        self.project().state.remember_files();
        recorded
    }
}
