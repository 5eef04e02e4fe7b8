//! Whether a failed request is sent again, and after how long.

use std::time::{Duration, Instant};

use reqwest::Url;

use super::failure::Failure;
use crate::request::{Listener, Progress};

const MAX_RETRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// An endpoint that asks for a longer wait has a limit by the hour or the day, which the user should hear about.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const LONGEST_LOAD: Duration = Duration::from_secs(15 * 60);

/// The retries of one request so far.
#[derive(Default)]
pub(crate) struct Retries {
    count: u32,
    loading_since: Option<Instant>,
}

impl Retries {
    pub fn count(&self) -> u32 {
        self.count
    }

    /// How long to wait before the next attempt, if there is to be one.
    pub fn wait_after(&mut self, failure: &Failure, url: &Url, cause: &str, on: &mut Listener<'_>) -> Option<Duration> {
        let refusal = if let Failure::Refused(refusal) = failure { Some(refusal) } else { None };
        let asked = refusal.and_then(|refusal| refusal.retry_after);
        if refusal.is_some_and(|refusal| refusal.is_loading()) {
            let wait = asked.unwrap_or(FIRST_WAIT).min(LONGEST_WAIT);
            let since = self.loading_since.get_or_insert_with(|| {
                on(Progress::Retry { attempt: 1, wait, cause: "The server is still loading the model" });
                Instant::now()
            });
            return (since.elapsed() < LONGEST_LOAD).then_some(wait);
        }
        // A rate limit is counted by the minute, so a quick retry would only meet it again.
        let first = if refusal.is_some_and(|refusal| refusal.status == 429) { FIRST_WAIT * 4 } else { FIRST_WAIT };
        let wait = asked.unwrap_or_else(|| (first * (1 << self.count)).mul_f64(1.0 + fastrand::f64() / 4.0));
        if self.count == MAX_RETRIES || wait > LONGEST_WAIT || !failure.is_transient(url) {
            return None;
        }
        self.count += 1;
        on(Progress::Retry { attempt: self.count, wait, cause });
        Some(wait)
    }
}
