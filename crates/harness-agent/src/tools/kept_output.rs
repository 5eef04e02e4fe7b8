//! A command's whole output or a long web page, which is kept under an `output://` path.

use std::borrow::Cow;

use harness_workspace::process::{FOLD_ABOVE_BYTES, Finished, SPOOL_LIMIT, digest};

use super::call::Call;
use crate::error::{Error, Result};
use crate::runtime::blocking;

const SCHEME: &str = "output://";

pub(super) fn path_of(call: &Call<'_>) -> String {
    format!("{SCHEME}{}", call.reference.item)
}

pub(super) fn is_path(path: &str) -> bool {
    path.starts_with(SCHEME)
}

/// Has `work` look at the masked output that `path` names.
pub(super) async fn with_text<T: Send + 'static>(
    call: &Call<'_>,
    path: String,
    work: impl FnOnce(&str) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (file, masker) = (call.context.memory.output_file(path.trim_start_matches(SCHEME)), call.masker());
    blocking(move || {
        let bytes = std::fs::read(file).map_err(|_| Error::new(format!("No output is kept at {path}.")))?;
        work(&masker.mask(&String::from_utf8_lossy(&bytes)))
    })
    .await
}

/// The digest of this call's output, unless that is short, would stay as it is, or is too long to have been kept.
pub(super) async fn digest_of(call: &Call<'_>, finished: &Finished, budget: usize) -> Option<String> {
    let bytes = finished.output.len() as u64 + finished.omitted_bytes;
    if bytes <= FOLD_ABOVE_BYTES.min(budget) as u64 || bytes >= SPOOL_LIMIT {
        return None;
    }
    let shorten = move |text: &str| match digest(text, budget) {
        Cow::Owned(short) => Ok(Some(short)),
        Cow::Borrowed(_) => Ok(None),
    };
    with_text(call, path_of(call), shorten).await.ok()?
}
