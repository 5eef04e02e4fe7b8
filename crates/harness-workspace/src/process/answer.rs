//! Runs a program that the host has a question for.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Exit, Launch};

const MAX_ANSWER_BYTES: usize = 128 << 20;

/// All that the program printed, or `None` if it failed. This blocks.
pub(crate) fn answer_of(launch: Launch, timeout: Duration) -> Option<String> {
    let launch = launch.separate_stderr().budget(MAX_ANSWER_BYTES);
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        runtime.block_on(async {
            Some(launch.spawn().ok()?.run(Some(timeout), &CancellationToken::new(), &mut |_| {}).await)
        })
    };
    // The caller may be on a runtime's thread, where no other runtime can start.
    let finished = std::thread::spawn(run).join().ok()??;
    (finished.exit == Exit::Code(0) && finished.omitted_bytes == 0).then_some(finished.output)
}
