//! A budgeted part of a text. Lines carry no numbers: they cost tokens and end up copied into edits.

use std::ops::Range;

use super::{counted, line_at};
use crate::Error;

/// The most that the first and last line of a page can take.
const FRAME_BYTES: usize = 140;

/// The part of a text to show. Lines and columns count from 1, columns in code points, and `end_line` is included.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PageRequest {
    pub start_line: Option<usize>,
    pub end_line: Option<usize>,
    pub start_column: Option<usize>,
}

/// Shows the requested part of LF text under a line that gives its range. A page that the budget cuts short ends with
/// where to continue. It is cut inside a line only when that line alone is over the budget.
pub fn page(text: &str, request: PageRequest, budget_bytes: usize) -> Result<String, Error> {
    page_and_range(text, request, budget_bytes).map(|(page, _)| page)
}

/// A [`page`], and the bytes of `text` that it shows.
pub fn page_and_range(text: &str, request: PageRequest, budget_bytes: usize) -> Result<(String, Range<usize>), Error> {
    let first = request.start_line.unwrap_or(1).max(1);
    let column = request.start_column.unwrap_or(1).max(1);
    if text.is_empty() {
        return Ok(("[empty file]".into(), 0..0));
    }
    let total = line_at(text, text.len() - 1);
    let last = request.end_line.unwrap_or(total).min(total);
    if first > total {
        return Err(Error::BadRequest(format!(
            "start_line {first} is too high: the text ends at line {total}. Start earlier."
        )));
    }
    if last < first {
        return Err(Error::BadRequest(format!(
            "end_line {last} is before start_line {first}. Raise it or leave it out."
        )));
    }
    let end_of = |line: usize| match line.checked_sub(1) {
        None => 0,
        Some(index) => memchr::memchr_iter(b'\n', text.as_bytes()).nth(index).map_or(text.len(), |offset| offset + 1),
    };
    let start = end_of(first - 1);
    let lines = &text[start..end_of(last)];
    let first_line = lines.split('\n').next().unwrap_or_default();
    let Some(skipped) = first_line.char_indices().map(|(offset, _)| offset).chain([first_line.len()]).nth(column - 1)
    else {
        let length = counted(first_line.chars().count(), "character", "characters");
        return Err(Error::BadRequest(format!(
            "start_column {column} is past the end: line {first} has {length}. Start earlier."
        )));
    };
    let wanted = &lines[skipped..];
    let shown = |length| start + skipped..start + skipped + length;

    let from_column = if column > 1 { format!(", from column {column}") } else { String::new() };
    let header = |last| format!("[lines {first}-{last} of {total}{from_column}]");
    let room = budget_bytes.saturating_sub(FRAME_BYTES).max(char::MAX.len_utf8());
    if wanted.len() <= room {
        return Ok((format!("{}\n{wanted}", header(last)), shown(wanted.len())));
    }
    let fitting = &wanted[..wanted.floor_char_boundary(room)];
    Ok(match fitting.rfind('\n') {
        Some(end) => {
            let next = first + line_at(fitting, end);
            let page = format!("{}\n{}\n[cut: continue with start_line={next}]", header(next - 1), &fitting[..end]);
            (page, shown(end + 1))
        }
        None => {
            let next = column + fitting.chars().count();
            let cut = format!("[cut: continue with start_line={first} start_column={next}]");
            (format!("{}\n{fitting}\n{cut}", header(first)), shown(fitting.len()))
        }
    })
}
