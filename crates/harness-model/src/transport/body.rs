//! Reading a response's whole body, up to a limit.

use reqwest::Response;

use super::failure::Failure;
use crate::error::ModelError;

pub(crate) const MAX_EVENT_BYTES: usize = 64 << 20;
pub(crate) const EVENT_TOO_LARGE: ModelError = ModelError::TooLarge { limit: "64 MiB in one piece" };
pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

/// `body` is what has already been read.
pub(crate) async fn read_whole(response: &mut Response, mut body: Vec<u8>, limit: usize) -> Result<String, Failure> {
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(EVENT_TOO_LARGE.into());
        }
    }
    Ok(String::from_utf8_lossy(body.strip_prefix(BOM).unwrap_or(&body)).into_owned())
}
