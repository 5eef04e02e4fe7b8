//! Real processes, in each platform's own shell.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::time::Duration;

use harness_workspace::process::{Finished, Launch};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;
#[cfg(unix)]
use unix::Lifeline;
#[cfg(windows)]
use windows::Lifeline;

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

#[tokio::test]
async fn a_server_converses_until_its_guard_is_dropped() {
    let converse = if cfg!(windows) {
        "while ($line = [Console]::In.ReadLine()) { echo \"got $line\" }"
    } else {
        "while read -r line; do echo \"got $line\"; done"
    };
    let lifeline = Lifeline::new();
    let mut server = lifeline.launch(converse).spawn_server().unwrap();
    let mut answers = BufReader::new(server.stdout).lines();
    for word in ["one", "two"] {
        server.stdin.write_all(format!("{word}\n").as_bytes()).await.unwrap();
        assert_eq!(answers.next_line().await.unwrap(), Some(format!("got {word}")));
    }
    drop(server.guard);
    lifeline.assert_closes();
}
