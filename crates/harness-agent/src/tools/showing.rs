//! Shows the model a file's text, and notes how much of the file that was.

use std::path::PathBuf;

use harness_workspace::text::{self, PageRequest};
use harness_workspace::{Masker, WorkspacePath};

use super::call::Call;
use crate::effect::key_of;
use crate::error::Result;
use crate::log::Seen;

/// A larger file is not worth reading again to see whether a command printed some of it.
const MAX_PRINTED_FILE_BYTES: u64 = 256 << 10;

/// The text is masked before it is cut, so that no page ends in half a secret.
pub(crate) fn page(
    path: &WorkspacePath,
    text: &str,
    bytes: &[u8],
    masker: &Masker,
    request: PageRequest,
    budget: usize,
) -> Result<(String, Seen)> {
    let text = masker.mask(text);
    let (page, range) = text::page_and_range(&text, request, budget)?;
    Ok((page, Seen::of(key_of(path), bytes).showing(range, text.len())))
}

/// Which of `files` a command's result shows, whole as `cat` does or in part as `head` does.
pub(super) async fn printed(call: &Call<'_>, files: Vec<PathBuf>, result: &str) -> Vec<Seen> {
    // The last line says how the command ended.
    let Some((output, _)) = result.rsplit_once('\n').filter(|_| !files.is_empty()) else { return Vec::new() };
    let masker = call.masker();
    let output = masker.mask(output).into_owned();
    let found = call.on_disk(move |workspace| {
        let shown = |path: PathBuf| {
            let path = workspace.resolve(path.to_str()?).ok()?;
            let file = workspace.read_text(&path, MAX_PRINTED_FILE_BYTES).ok()?;
            let (text, seen) = (masker.mask(file.text()), Seen::of(key_of(&path), file.bytes()));
            if !text.trim().is_empty() && output.contains(text.trim()) {
                return Some(seen.showing(0..text.len(), text.len()));
            }
            // A result loses the blank lines at its ends.
            let start = text.find(&output).filter(|_| output.contains('\n'))?;
            let end = text.len() - text[start + output.len()..].trim_start().len();
            Some(seen.showing(text[..start].trim_end().len()..end, text.len()))
        };
        Ok(files.into_iter().filter_map(shown).collect())
    });
    found.await.unwrap_or_default()
}
