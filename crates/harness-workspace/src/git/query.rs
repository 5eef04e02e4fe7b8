//! Runs a git command that only reads.

use std::{path::Path, time::Duration};

use crate::process::{Launch, answer_of};

/// All that git printed, or `None` if it failed. This blocks.
pub(crate) fn query(folder: &Path, arguments: &[&str], input: &str, timeout: Duration) -> Option<String> {
    // A command may have changed the repository's config, so git must start no monitor and fetch no missing object.
    let settings = ["core.fsmonitor=", "core.quotePath=false", "diff.autoRefreshIndex=false"];
    let options = settings.into_iter().flat_map(|setting| ["-c", setting]).chain(["--no-optional-locks"]);
    let git = Launch::program("git", options.chain(arguments.iter().copied()), folder);
    answer_of(git.env("GIT_ALLOW_PROTOCOL", "none").stdin(input), timeout)
}
