//! Locks, threads and the clock.

use std::time::{Instant, SystemTime};

pub(crate) use harness_workspace::lock;

/// Runs disk or CPU work off the event loop, so that Stop and other conversations stay responsive.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) => std::panic::resume_unwind(error.try_into_panic().unwrap_or_else(|error| Box::new(error))),
    }
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

pub(crate) fn ms_since(start: Instant) -> u64 {
    start.elapsed().as_millis() as u64
}
