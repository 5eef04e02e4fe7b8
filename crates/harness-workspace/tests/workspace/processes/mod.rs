//! Real processes, in each platform's own shell.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::time::Duration;

use harness_workspace::process::{Finished, Launch};
use tokio_util::sync::CancellationToken;

/// Only a hang reaches this.
const PATIENCE: Duration = Duration::from_secs(60);

fn shell(line: &str) -> Launch {
    Launch::shell(line, std::env::temp_dir())
}

/// The result, and the live text.
pub async fn run(launch: Launch) -> (Finished, String) {
    let mut live = String::new();
    let finished =
        launch.spawn().unwrap().run(Some(PATIENCE), &CancellationToken::new(), &mut |text| live += text).await;
    (finished, live)
}

/// Cancels the command when it first prints.
async fn interrupt(launch: Launch) -> Finished {
    let cancel = CancellationToken::new();
    launch.spawn().unwrap().run(Some(PATIENCE), &cancel, &mut |_| cancel.cancel()).await
}
