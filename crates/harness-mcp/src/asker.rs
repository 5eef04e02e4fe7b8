//! Questions for the user, and time limits that pause while a question is open.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use harness_protocol::McpFormAnswer;
use harness_protocol::rpc::{AskMcpForm, AskMcpInput, GetMcpCredentials, OpenMcpUrl, SetMcpCredentials};
use tokio::sync::watch;

use crate::error::{Error, Result};

/// The front end that asks the user. One that cannot ask declines.
pub trait User: Send + Sync {
    fn input(&self, request: AskMcpInput) -> BoxFuture<'_, Option<String>>;
    fn form(&self, request: AskMcpForm) -> BoxFuture<'_, McpFormAnswer>;
    fn open_url(&self, request: OpenMcpUrl) -> BoxFuture<'_, bool>;

    /// Without a secret store, credentials last as long as the server's connection.
    fn credentials(&self, _: GetMcpCredentials) -> BoxFuture<'_, Option<String>> {
        Box::pin(async { None })
    }

    fn set_credentials(&self, _: SetMcpCredentials) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Passes one server's questions to the user.
pub(crate) struct Asker {
    pub server: String,
    pub user: Arc<dyn User>,
    /// How many questions are open. Any write, even of the same number, restarts the time limit.
    open: watch::Sender<usize>,
    changes: watch::Sender<()>,
}

struct OpenQuestion<'a>(&'a Asker);

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        self.0.open.send_modify(|open| *open -= 1);
        self.0.announce_change();
    }
}

impl Asker {
    pub fn new(server: String, user: Arc<dyn User>, changes: watch::Sender<()>) -> Self {
        Self { server, user, open: watch::Sender::new(0), changes }
    }

    pub fn announce_change(&self) {
        self.changes.send_replace(());
    }

    pub fn is_asking(&self) -> bool {
        *self.open.borrow() > 0
    }

    pub fn note_progress(&self) {
        self.open.send_modify(|_| {});
    }

    pub async fn asking<T>(&self, question: impl Future<Output = T>) -> T {
        self.open.send_modify(|open| *open += 1);
        self.announce_change();
        let _open = OpenQuestion(self);
        question.await
    }

    /// A server chooses the URL, so one that could start a program or open a file is never passed on.
    pub async fn open_url(&self, message: String, url: &str) -> bool {
        let Some(url) = web_url(url) else { return false };
        self.asking(self.user.open_url(OpenMcpUrl { server: self.server.clone(), message, url: url.into() })).await
    }

    /// Gives up on `work` after `limit` without progress. Time spent waiting for the user does not count.
    pub async fn unless_silent<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut work, mut open) = (std::pin::pin!(work), self.open.subscribe());
        loop {
            let is_asking = *open.borrow_and_update() > 0;
            tokio::select! {
                biased;
                done = &mut work => return done,
                _ = open.changed() => {}
                () = tokio::time::sleep(limit), if !is_asking => return Err(Error::Silent(limit)),
            }
        }
    }
}

pub(crate) fn web_url(text: &str) -> Option<reqwest::Url> {
    reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
