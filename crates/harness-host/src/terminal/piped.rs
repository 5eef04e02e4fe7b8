//! The data that is piped or redirected into `run`.

use std::io::{self, Read};
use std::sync::mpsc;
use std::time::Duration;

use harness_protocol::Notice;
use harness_workspace::text;

use super::exit::UsageError;
use super::style::Style;

const MAX_MEGABYTES: u64 = 1;
const PATIENCE: Duration = Duration::from_secs(1);
const WAITING: &str = "Waiting for the end of the piped input. If there is none, close stdin or add `< /dev/null`.";

/// All of stdin as text, or `None` if it is blank. A slow program cannot be told from one that will never write, so
/// this waits, and says so.
pub fn read() -> Result<Option<String>, UsageError> {
    let (_reading, ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if ended.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            Style::for_stderr().print_notice(&Notice::info(WAITING));
        }
    });
    let refusal = |cause: String| {
        UsageError(format!(
            "The piped input {cause}, so nothing was sent. Pipe less or other text, or name a file in the prompt."
        ))
    };
    let (mut bytes, limit) = (Vec::new(), MAX_MEGABYTES << 20);
    io::stdin()
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| refusal(format!("cannot be read ({error})")))?;
    let text = text::readable(&bytes).ok_or_else(|| refusal("is not text".to_owned()))?;
    if bytes.len() as u64 > limit {
        return Err(refusal(format!("is over the limit of {MAX_MEGABYTES} MB")));
    }
    Ok(Some(text.into_owned()).filter(|text| !text.trim().is_empty()))
}
