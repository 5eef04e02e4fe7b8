//! A server that runs as a child process.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use harness_protocol::McpServerConfig;
use harness_workspace::lock;
use harness_workspace::process::{Exit, Launch, ServerGuard, ServerProcess};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

const KEPT_STDERR_BYTES: usize = 1500;
/// How long a server whose streams have closed gets to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// Dropping it ends the server and all that it started.
pub(crate) struct Child {
    guard: tokio::sync::Mutex<ServerGuard>,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_ended: CancellationToken,
}

impl Child {
    pub fn start(config: &McpServerConfig, folder: &Path) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let cwd = config.cwd.as_ref().map_or_else(|| folder.to_owned(), |cwd| folder.join(cwd));
        let mut launch = Launch::program(config.command.as_deref().unwrap_or_default(), &config.args, cwd);
        for (name, value) in &config.env {
            launch = match value {
                Value::String(text) => launch.env(name, text),
                Value::Null => launch.env(name, ""),
                other => launch.env(name, other.to_string()),
            };
        }
        let ServerProcess { stdin, stdout, stderr, guard } =
            launch.spawn_server().map_err(|error| Error::Failed(error.to_string()))?;
        let child = Self { guard: guard.into(), stderr: Arc::default(), stderr_ended: CancellationToken::new() };
        tokio::spawn(keep_tail(stderr, child.stderr.clone(), child.stderr_ended.clone()));
        Ok((child, (stdout, stdin)))
    }

    pub async fn wait(&self) -> Exit {
        self.guard.lock().await.wait().await
    }

    pub async fn let_finish(&self) -> Option<Exit> {
        tokio::time::timeout(GRACE, self.wait()).await.ok()
    }

    /// Describes how the server ended, with the end of its stderr, which usually names the cause.
    pub async fn explain_end(&self) -> Error {
        let ending = match self.let_finish().await {
            Some(Exit::Code(code)) => format!("it exited with code {code}"),
            Some(_) => "it was killed".to_owned(),
            None => "it closed its output".to_owned(),
        };
        let _ = tokio::time::timeout(GRACE, self.stderr_ended.cancelled()).await;
        match String::from_utf8_lossy(&lock(&self.stderr)).trim() {
            "" => Error::Failed(ending),
            words => Error::Failed(format!("{ending}. It last wrote:\n{words}")),
        }
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: Arc<Mutex<Vec<u8>>>, ended: CancellationToken) {
    let mut buffer = vec![0; 8 << 10];
    while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
        let mut tail = lock(&tail);
        tail.extend(&buffer[..count]);
        let excess = tail.len().saturating_sub(KEPT_STDERR_BYTES);
        tail.drain(..excess);
    }
    ended.cancel();
}
