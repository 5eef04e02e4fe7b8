//! Commands that keep running while the conversation goes on. They end with it, or with the host.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use harness_protocol::{BackgroundCommand, Notice};
use harness_workspace::checkpoint::Change;
use harness_workspace::process::Exit;
use harness_workspace::text::shorten;

use crate::error::{Error, Result};
use crate::live_command::LiveCommand;
use crate::permissions::Guarded;
use crate::runtime::{lock, now_ms};

const MAX_RUNNING: usize = 16;

#[derive(Default)]
pub(crate) struct Background(Mutex<Vec<Arc<Job>>>);

pub(crate) struct Job {
    pub id: String,
    pub live: Arc<LiveCommand>,
    since_ms: u64,
    /// Kept from its task, which it may outlive.
    guarded: Guarded,
    /// When the task began that moved it here from the foreground.
    pub moved_by_task: Option<u64>,
    model_knows_end: AtomicBool,
}

impl Background {
    pub fn ensure_room(&self) -> Result<()> {
        if self.running().len() < MAX_RUNNING {
            Ok(())
        } else {
            Err(Error::new(format!("{MAX_RUNNING} commands are already running. Stop one first.")))
        }
    }

    pub fn add(&self, live: Arc<LiveCommand>, guarded: Guarded, moved_by_task: Option<u64>) -> Arc<Job> {
        let mut jobs = lock(&self.0);
        let id = (jobs.len() + 1).to_string();
        let job = Arc::new(Job { id, live, since_ms: now_ms(), guarded, moved_by_task, model_knows_end: false.into() });
        jobs.push(job.clone());
        job
    }

    pub fn all(&self) -> Vec<Arc<Job>> {
        lock(&self.0).clone()
    }

    pub fn get(&self, id: &str) -> Result<Arc<Job>> {
        let found = self.all().into_iter().find(|job| job.id == id);
        found.ok_or_else(|| Error::new(format!("There is no background command `{id}`. List them to see their ids.")))
    }

    pub fn running(&self) -> Vec<BackgroundCommand> {
        let running = self.all().into_iter().filter(|job| job.live.exit().is_none());
        running
            .map(|job| BackgroundCommand { id: job.id.clone(), command: job.live.line.clone(), since_ms: job.since_ms })
            .collect()
    }

    /// The commands whose end the model has yet to hear of.
    pub fn ended_unheard(&self) -> Vec<Arc<Job>> {
        let is_news = |job: &Arc<Job>| job.live.exit().is_some() && !job.model_knows_end.load(Ordering::Relaxed);
        self.all().into_iter().filter(is_news).collect()
    }

    /// Whether a foreground command of the task that began at this time may still be changing files.
    pub fn has_moved_command_of(&self, task_began_ms: u64) -> bool {
        self.all().iter().any(|job| job.moved_by_task == Some(task_began_ms) && !job.live.is_settled())
    }

    pub fn warning_about(&self, changes: &[Change]) -> Option<Notice> {
        self.all().last()?.guarded.warning_about(changes)
    }

    pub async fn stop_all(&self) {
        let jobs = self.all();
        jobs.iter().for_each(|job| job.live.stop.cancel());
        for job in jobs {
            job.live.settled().await;
        }
    }
}

impl Job {
    /// Call this when the model is about to be told the command's state.
    pub fn mark_state_told(&self) {
        self.model_knows_end.store(self.live.exit().is_some(), Ordering::Relaxed);
    }

    pub fn headline(&self) -> String {
        format!("Background command {} (`{}`) {}.", self.id, shorten(&self.live.line, 80), self.state())
    }

    pub fn state(&self) -> String {
        match self.live.exit() {
            None => "is running".to_owned(),
            Some(Exit::Code(code)) => format!("ended with exit code {code}"),
            Some(Exit::Signal(signal)) => format!("was killed by signal {signal}"),
            Some(Exit::TimedOut) => "reached its timeout".to_owned(),
            Some(Exit::Cancelled) => "was stopped".to_owned(),
        }
    }
}
