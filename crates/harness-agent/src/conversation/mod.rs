//! A conversation: one append-only log, from which the model's history and the user's transcript both derive.

mod card;
mod closing;
mod queue;
mod trace;
mod write_lock;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

use harness_protocol::{Activity, Phase, Snapshot};
use tokio_util::sync::CancellationToken;

use self::card::Question;
use self::trace::Trace;
pub(crate) use self::write_lock::Turn;
use crate::background::Background;
use crate::changes::Baseline;
use crate::checkout::Store;
use crate::error::{Error, Result};
use crate::log::{Entry, Events, Record, State};
use crate::permissions::Standing;
use crate::runtime::{lock, now_ms};

pub(crate) struct Conversation {
    pub id: String,
    pub trace: Mutex<Trace>,
    pub standing: Arc<Mutex<Standing>>,
    pub background: Background,
    /// The workspace as it was last accounted for, while a background command runs.
    pub background_baseline: tokio::sync::Mutex<Option<Baseline>>,
    /// News for the model, held until its next step so that it never parts a call from its result.
    news: Mutex<Vec<String>>,
    queue: queue::Queue,
    state: Mutex<State>,
    /// Held by the one [`Turn`].
    busy: Arc<tokio::sync::Mutex<()>>,
    cancel: Mutex<CancellationToken>,
    question: Mutex<Option<Question>>,
    suspending: AtomicBool,
    window_has_closed: AtomicBool,
}

impl Conversation {
    /// Nothing is written until the first message.
    pub fn begin(store: Arc<Store>, events: Events) -> Self {
        let id = Store::new_id();
        let log = store.folder_for(&id).map(|folder| store.log_at(folder));
        Self::new(id, State::new(store, log), events)
    }

    /// For a subagent or a rehearsal.
    pub fn unsaved(store: Arc<Store>, events: Events) -> Self {
        Self::new(Store::new_id(), State::new(store, None), events)
    }

    pub fn load(store: Arc<Store>, id: String, events: Events) -> Result<Self> {
        let mut log = store.log_at(store.saved_folder(&id)?);
        let entries = log.read()?;
        let mut state = State::new(store, Some(log));
        state.replay(entries);
        state.recover_if_abandoned();
        Ok(Self::new(id, state, events))
    }

    fn new(id: String, mut state: State, events: Events) -> Self {
        state.transcript.connect(&id, events);
        Self {
            id,
            trace: Mutex::default(),
            standing: Arc::default(),
            background: Background::default(),
            background_baseline: tokio::sync::Mutex::default(),
            news: Mutex::default(),
            queue: queue::Queue::default(),
            state: Mutex::new(state),
            busy: Arc::default(),
            cancel: Mutex::default(),
            question: Mutex::default(),
            suspending: AtomicBool::new(false),
            window_has_closed: AtomicBool::new(false),
        }
    }

    pub fn store(&self) -> Arc<Store> {
        self.state().store.clone()
    }

    /// A new conversation that begins with these entries. It is saved at once.
    pub fn copy(store: Arc<Store>, entries: Vec<Entry>, title: String, events: Events) -> Result<Self> {
        let id = Store::new_id();
        let log = store.folder_for(&id).map(|folder| store.log_at(folder));
        let mut state = State::new(store, log);
        state.claim()?;
        entries.into_iter().for_each(|entry| state.push(entry));
        state.end_cut_task();
        state.record(Record::Title(title))?;
        state.unlock();
        Ok(Self::new(id, state, events))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.state().transcript.snapshot()
    }

    pub fn is_busy(&self) -> bool {
        self.busy.try_lock().is_err()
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
        self.store().scratch(&self.id).join("outputs").join(item.replace(|c: char| !c.is_ascii_digit(), "-"))
    }

    /// With saving off, its notes and the outputs of its commands must not outlast it either.
    pub fn remove_scratch_if_unsaved(&self) {
        if !self.state().has_had_log {
            self.store().remove_scratch(&self.id);
        }
    }

    pub fn stop(&self) {
        self.park_queue();
        lock(&self.cancel).cancel();
    }

    /// Stops its task and its background commands, and returns once each has recorded its end.
    pub async fn end(&self) {
        self.stop();
        drop(self.busy.lock().await);
        self.background.stop_all().await;
    }

    pub fn set_activity(&self, phase: Phase, label: &str) {
        self.state().transcript.update_status(|status| {
            if status.activity.as_ref().is_none_or(|now| now.phase != phase || now.label != label) {
                status.activity = Some(Activity { phase, label: label.to_owned(), since_ms: now_ms() });
            }
        });
    }

    /// The content before and after what an item proposes or changed.
    pub fn sides(&self, item: &str, absolute_path: &str) -> Result<[Option<Vec<u8>>; 2]> {
        if let Some(change) = self.proposed_change(item) {
            return Ok([change.before(), change.after()].map(|side| side.map(<[u8]>::to_vec)));
        }
        let (store, recorded) = (self.store(), self.state().changes_of_item(item));
        let change = recorded.iter().find(|change| harness_workspace::path_text(&change.path) == absolute_path);
        let change = change.ok_or_else(|| Error::new(format!("That step did not change {absolute_path}.")))?;
        Ok([store.content(&change.before)?, store.content(&change.after)?])
    }
}
