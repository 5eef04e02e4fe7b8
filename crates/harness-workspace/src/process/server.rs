use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::{Exit, run::exit_of, tree::ProcessTree};

/// A long-lived child that is spoken to over its standard streams. Read or drop `stderr`, or the child may stall.
pub struct ServerProcess {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub guard: ServerGuard,
}

/// Dropping it ends the server and its descendants, and so does the end of the host.
pub struct ServerGuard(pub(super) ProcessTree);

impl ServerGuard {
    /// Waits for the server's first process to end. This can be cancelled and called again.
    pub async fn wait(&mut self) -> Exit {
        exit_of(self.0.wait().await)
    }
}
