//! The process that converts one file, and the host's side of it.

use std::io::{self, Read, Write};
use std::time::Duration;

use harness_workspace::process::{Launch, ServerProcess};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Conversion, Converted, MediaError, MediaFormat, html, notebook, pdf, picture};

/// A program that calls [`convert`] must call [`work`] when this is its argument.
pub const WORKER_ARGUMENT: &str = "--convert-media";

/// Unoptimised decoders are many times slower.
const TIME_LIMIT: Duration = Duration::from_secs(if cfg!(debug_assertions) { 120 } else { 15 });
const MAX_ANSWER_BYTES: u64 = 64 << 20;
#[cfg(target_os = "linux")]
const MAX_MEMORY_BYTES: u64 = 1 << 30;

/// Dropping the future ends the worker.
pub async fn convert(conversion: Conversion) -> Result<Converted, MediaError> {
    let not_started = |cause: &dyn ToString| MediaError::NotStarted(cause.to_string());
    let program = std::env::current_exe().map_err(|cause| not_started(&cause))?;
    let folder = program.parent().unwrap_or(&program);
    let worker = Launch::program(&program, [WORKER_ARGUMENT], folder).spawn_server();
    let ServerProcess { mut stdin, stdout, guard: _guard, .. } = worker.map_err(|cause| not_started(&cause))?;
    let exchange = async move {
        stdin.write_all(&postcard::to_stdvec(&conversion).ok()?).await.ok()?;
        drop(stdin);
        let mut answer = Vec::new();
        stdout.take(MAX_ANSWER_BYTES).read_to_end(&mut answer).await.ok()?;
        postcard::from_bytes(&answer).ok()
    };
    let answer = tokio::time::timeout(TIME_LIMIT, exchange).await;
    answer.map_err(|_| MediaError::TooSlow(TIME_LIMIT.as_secs()))?.unwrap_or(Err(MediaError::Crashed))
}

/// Reads a conversion from stdin, and writes its result to stdout.
pub fn work() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    limit_resources()?;
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let Conversion { format, bytes, selection, budget_bytes } =
        postcard::from_bytes(&input).map_err(io::Error::other)?;
    drop(input);
    let result = match format {
        MediaFormat::Image => picture::convert(bytes),
        MediaFormat::Pdf => pdf::convert(bytes, selection, budget_bytes),
        MediaFormat::Notebook => notebook::convert(&bytes, selection, budget_bytes),
        MediaFormat::Html { url } => html::convert(&String::from_utf8_lossy(&bytes), &url),
    };
    let mut stdout = io::stdout().lock();
    stdout.write_all(&postcard::to_stdvec(&result).map_err(io::Error::other)?)?;
    stdout.flush()
}

#[cfg(target_os = "linux")]
fn limit_resources() -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    for (resource, most) in [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Core, 0)] {
        let old = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(old.current.map_or(most, |old| old.min(most))), ..old })?;
    }
    Ok(())
}
