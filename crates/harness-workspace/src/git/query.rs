//! Runs a git command that only reads.

use std::{path::Path, time::Duration};

use tokio_util::sync::CancellationToken;

use crate::process::{Exit, Launch};

const MAX_ANSWER_BYTES: usize = 16 << 20;

/// All that git printed, or `None` if it failed. This blocks.
pub(crate) fn query(folder: &Path, arguments: &[&str], input: &str, timeout: Duration) -> Option<String> {
    let options = ["--no-optional-locks", "-c", "core.quotePath=false", "-c", "diff.autoRefreshIndex=false"];
    let git = Launch::program("git", options.iter().chain(arguments).copied(), folder);
    let git = git.stdin(input).separate_stderr().budget(MAX_ANSWER_BYTES);
    let run = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        runtime.block_on(async {
            Some(git.spawn().ok()?.run(Some(timeout), &CancellationToken::new(), &mut |_| {}).await)
        })
    };
    // The caller may be on a runtime's thread, where no other runtime can start.
    let finished = std::thread::spawn(run).join().ok()??;
    // An answer that was cut is close to the budget.
    (finished.exit == Exit::Code(0) && finished.output.len() < MAX_ANSWER_BYTES / 2).then_some(finished.output)
}
