use std::{future::pending, io, pin::pin, process::ExitStatus, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::ChildStdout,
    time,
};
use tokio_util::sync::CancellationToken;

use super::{capture::Capture, tree::ProcessTree};

const CHUNK_BYTES: usize = 64 * 1024;
/// The longest that a command gets to clean up after its timeout, and then to die.
const GRACE: Duration = Duration::from_millis(300);
/// The same after Stop, which someone is waiting for.
const STOP_GRACES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(25)];
/// How long a process outside the group may hold the output without counting as a lingering child. A daemon does so
/// while it detaches, and so does any other child of the host until it has started its program.
const DETACHING: Duration = Duration::from_millis(100);

type OnOutput<'a> = dyn FnMut(&str) + Send + 'a;

/// A running process. Dropping it kills it and its descendants.
pub struct Process {
    pub(super) tree: ProcessTree,
    pub(super) input: Vec<u8>,
    pub(super) output: Stream,
    pub(super) errors: Stream,
    /// Its temporary files must last as long as the process, which may outlive its task.
    pub(super) sandbox: Option<crate::sandbox::Sandbox>,
}

/// How a process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
}

/// The exit and output of a process that has ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    pub exit: Exit,
    /// The whole output, or its head and tail around a line that says how much is missing.
    pub output: String,
    pub omitted_bytes: u64,
    /// Empty unless [`Launch::separate_stderr`](super::Launch::separate_stderr) was used.
    pub stderr: String,
    /// A child was still running when the command returned, and was ended.
    pub left_running: bool,
}

impl Process {
    /// Waits for the process, passing on its output as it arrives, without colour codes or redrawn progress lines.
    pub async fn run(
        self,
        timeout: Option<Duration>,
        cancel: &CancellationToken,
        on_output: &mut (dyn FnMut(&str) + Send),
    ) -> Finished {
        let Self { mut tree, input, mut output, mut errors, sandbox: _sandbox } = self;
        let stdin = tree.take_stdin();
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A process need not read its input.
                let _ = stdin.write_all(&input).await;
            }
        };
        let exit = {
            let mut quiet = |_: &str| {};
            let mut pump = pin!(async { tokio::join!(feed, output.pump(on_output), errors.pump(&mut quiet)) });
            let mut pumped = false;
            let mut deadline = pin!(async {
                match timeout {
                    Some(timeout) => time::sleep(timeout).await,
                    None => pending().await,
                }
            });
            let exit = loop {
                tokio::select! {
                    biased;
                    status = tree.wait() => break exit_of(status),
                    () = cancel.cancelled() => break Exit::Cancelled,
                    () = &mut deadline => break Exit::TimedOut,
                    _ = &mut pump, if !pumped => pumped = true,
                }
            };
            if matches!(exit, Exit::Cancelled | Exit::TimedOut) {
                let graces = if exit == Exit::Cancelled { STOP_GRACES } else { [GRACE; 2] };
                for (end, grace) in [ProcessTree::ask_to_end, ProcessTree::kill_all].into_iter().zip(graces) {
                    end(&mut tree);
                    let closed = async {
                        if !pumped {
                            pump.as_mut().await;
                            pumped = true;
                        }
                    };
                    let _ = time::timeout(grace, async { tokio::join!(closed, tree.wait()) }).await;
                }
            }
            exit
        };

        let returned = matches!(exit, Exit::Code(_) | Exit::Signal(_));
        #[cfg(windows)]
        if returned {
            let _ = time::timeout(GRACE, tree.emptied()).await;
        }
        let had_members = returned && tree.kill_group();
        let mut closed = output.drain(on_output).await & errors.drain(&mut |_| {}).await;
        if returned && !closed && !had_members {
            let mut quiet = |_: &str| {};
            let rest = async { tokio::join!(output.pump(on_output), errors.pump(&mut quiet)) };
            closed = time::timeout(DETACHING, rest).await.is_ok();
        }
        if closed {
            tree.release();
        }
        let (output, omitted_bytes) = output.capture.finish(on_output);
        let (stderr, _) = errors.capture.finish(&mut |_| {});
        Finished { exit, output, omitted_bytes, stderr, left_running: returned && (had_members || !closed) }
    }
}

pub(super) fn exit_of(status: io::Result<ExitStatus>) -> Exit {
    #[cfg(unix)]
    if let Some(signal) = status.as_ref().ok().and_then(std::os::unix::process::ExitStatusExt::signal) {
        return Exit::Signal(signal);
    }
    Exit::Code(status.ok().and_then(|status| status.code()).unwrap_or(-1))
}

/// One of a process's outputs. The pipe is `None` once it has closed.
pub(super) struct Stream {
    pipe: Option<ChildStdout>,
    capture: Capture,
}

impl Stream {
    pub fn new(pipe: Option<ChildStdout>, capture: Capture) -> Self {
        Self { pipe, capture }
    }

    /// Reads until the pipe closes. Nothing is lost if this is dropped earlier.
    async fn pump(&mut self, on_output: &mut OnOutput<'_>) {
        let Some(pipe) = &mut self.pipe else { return };
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        while let Ok(1..) = pipe.read_buf(&mut chunk).await {
            self.capture.push(&chunk, on_output);
            chunk.clear();
        }
        self.pipe = None;
    }

    /// Takes what has been written, without waiting for more, and says whether every writer has gone.
    #[cfg(unix)]
    async fn drain(&mut self, on_output: &mut OnOutput<'_>) -> bool {
        /// A pipe holds at most 1 MiB, so anything beyond that comes from a child that is still writing.
        const MAX_READS: usize = (1 << 20) / CHUNK_BYTES + 2;
        let Some(pipe) = &self.pipe else { return true };
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        for _ in 0..MAX_READS {
            // Tokio may not have heard yet that the pipe is readable, so this asks the system.
            match rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut chunk)) {
                Ok(0) => return true,
                Ok(_) => self.capture.push(&chunk, on_output),
                Err(_) => break,
            }
            chunk.clear();
        }
        false
    }

    /// The job has been ended, so the pipe closes at once unless a handle to it was passed outside.
    #[cfg(windows)]
    async fn drain(&mut self, on_output: &mut OnOutput<'_>) -> bool {
        time::timeout(GRACE, self.pump(on_output)).await.is_ok()
    }
}
