//! Text as a model sees it (Unicode with LF endings), and edits that map back onto the file's own bytes.

pub(crate) mod encoding;
pub(crate) mod endings;
mod file;
mod fit;
mod nearest;
mod page;
mod patch;
mod placeholder;
mod typed;

use std::borrow::Cow;

use encoding::Codec;
pub use endings::to_lf;
pub use file::{Replaced, TextFile};
pub(crate) use fit::clip;
pub use fit::{counted, fenced, keep_last_bytes, last_bytes, one_line, shorten};
use harness_protocol::LineEndings;
pub use page::{PageRequest, page, page_and_range};
pub use patch::{FilePatch, PatchAction, PatchHunk, parse_patch};
pub use placeholder::placeholder_for_dropped_text;
pub use typed::{Flaw, Typed};

/// The bytes of a new file: UTF-8, with the system's line endings unless the setting names others.
pub fn new_file(content: &str, setting: LineEndings) -> Vec<u8> {
    endings::to_lf(content).replace('\n', endings::forced(setting).unwrap_or(endings::NATIVE)).into_bytes()
}

/// Any content as text for a diff editor, without its BOM.
pub fn display(bytes: &[u8]) -> String {
    readable(bytes).map_or_else(|| format!("Binary content, {} bytes.\n", bytes.len()), Cow::into_owned)
}

/// The text of `bytes` with its own line endings, or `None` if they are binary.
pub fn readable(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (codec, bom) = Codec::from_bom(bytes).unwrap_or((Codec::Utf8, 0));
    Some(codec.decode(&bytes[bom..])).filter(|text| !text.contains('\0'))
}

/// The number, from 1, of the line that holds `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}
