//! Shows a process's output on its card while it runs.

use std::sync::Mutex;
use std::time::Duration;

use harness_workspace::process::{Finished, Process};

use super::Call;
use crate::runtime::lock;

/// A flood of output is sampled: the card gets at most this much in each interval.
const BYTES_PER_UPDATE: usize = 8 << 10;
const UPDATE_INTERVAL: Duration = Duration::from_millis(50);

pub(super) async fn show(call: &Call<'_>, process: Process, timeout: Duration) -> Finished {
    let unshown = Mutex::new(String::new());
    let mut collect = |text: &str| {
        let mut unshown = lock(&unshown);
        unshown.push_str(text);
        let excess = unshown.ceil_char_boundary(unshown.len().saturating_sub(BYTES_PER_UPDATE));
        unshown.drain(..excess);
    };
    let mut running = std::pin::pin!(process.run(Some(timeout), &call.task.cancel, &mut collect));
    loop {
        let finished = tokio::time::timeout(UPDATE_INTERVAL, &mut running).await;
        let text = std::mem::take(&mut *lock(&unshown));
        if !text.is_empty() {
            call.task.conversation.state().transcript.append(&call.reference.item, &text);
        }
        if let Ok(finished) = finished {
            return finished;
        }
    }
}
