//! Commands that keep running while the conversation goes on. They end with it, or with the host.

use std::sync::{Arc, Mutex};

use harness_protocol::{BackgroundCommand, Notice};
use harness_workspace::checkpoint::Change;
use harness_workspace::process::Exit;
use harness_workspace::text::keep_last_bytes;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::permissions::Guarded;
use crate::runtime::{lock, now_ms};

const MAX_RUNNING: usize = 16;
const MAX_UNREAD_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Background(Mutex<Vec<Arc<Job>>>);

pub(crate) struct Job {
    pub id: String,
    pub command: String,
    /// Where the whole of its output can be paged.
    pub output_name: String,
    pub stop: CancellationToken,
    since_ms: u64,
    /// Kept from its task, which it may outlive.
    guarded: Guarded,
    pub progress: watch::Sender<JobProgress>,
}

#[derive(Default)]
pub(crate) struct JobProgress {
    /// The end of what it has printed since the model last looked.
    pub unread: String,
    pub skipped: bool,
    pub exit: Option<Exit>,
    /// Its end has been recorded.
    pub settled: bool,
}

impl Background {
    pub fn ensure_room(&self) -> Result<()> {
        if self.running().len() < MAX_RUNNING {
            Ok(())
        } else {
            Err(Error::new(format!("{MAX_RUNNING} commands are already running. Stop one first.")))
        }
    }

    pub fn add(&self, command: &str, output_name: String, guarded: Guarded) -> Arc<Job> {
        let mut jobs = lock(&self.0);
        let id = (jobs.len() + 1).to_string();
        let job = Job {
            id,
            command: command.to_owned(),
            output_name,
            stop: CancellationToken::new(),
            since_ms: now_ms(),
            guarded,
            progress: watch::Sender::default(),
        };
        let job = Arc::new(job);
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
        let running = self.all().into_iter().filter(|job| job.progress.borrow().exit.is_none());
        running
            .map(|job| BackgroundCommand { id: job.id.clone(), command: job.command.clone(), since_ms: job.since_ms })
            .collect()
    }

    pub fn warning_about(&self, changes: &[Change]) -> Option<Notice> {
        self.all().last()?.guarded.warning_about(changes)
    }

    pub async fn stop_all(&self) {
        let jobs = self.all();
        jobs.iter().for_each(|job| job.stop.cancel());
        for job in jobs {
            job.ended().await;
        }
    }
}

impl Job {
    pub fn print(&self, text: &str) {
        self.progress.send_modify(|progress| {
            progress.unread += text;
            progress.skipped |= keep_last_bytes(&mut progress.unread, MAX_UNREAD_BYTES);
        });
    }

    pub async fn ended(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.settled).await;
    }

    pub fn state(&self) -> String {
        match self.progress.borrow().exit {
            None => "is running".to_owned(),
            Some(Exit::Code(code)) => format!("ended with exit code {code}"),
            Some(Exit::Signal(signal)) => format!("was killed by signal {signal}"),
            Some(Exit::TimedOut) => "reached its timeout".to_owned(),
            Some(Exit::Cancelled) => "was stopped".to_owned(),
        }
    }
}
