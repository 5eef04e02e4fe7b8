//! Makes text fit into a message: cut to size, counted or quoted.

use std::borrow::Cow;

/// At most `max_bytes` of the start, with an ellipsis if that is not all.
pub fn shorten(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
    }
}

/// The words with single spaces between them, shortened to `max_bytes`.
pub fn one_line(text: &str, max_bytes: usize) -> String {
    shorten(&text.split_whitespace().take(max_bytes).collect::<Vec<_>>().join(" "), max_bytes)
}

/// At most `max_bytes` of the end.
pub fn last_bytes(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// Drops all but the [`last_bytes`], and says whether that was anything.
pub fn keep_last_bytes(text: &mut String, max_bytes: usize) -> bool {
    let excess = text.len() - last_bytes(text, max_bytes).len();
    text.drain(..excess);
    excess > 0
}

/// At most `limit` bytes of `line` around the offset `focus`, with an ellipsis at each cut.
pub(crate) fn clip(line: &str, focus: usize, limit: usize) -> Cow<'_, str> {
    if line.len() <= limit {
        return line.into();
    }
    let start = line.ceil_char_boundary(focus.saturating_sub(limit / 3).min(line.len() - limit));
    let end = line.floor_char_boundary(start + limit);
    let mark = |cut| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len())).into()
}

/// "1 file" or "2 files".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// A Markdown code block that nothing in the text can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end_matches(['\r', '\n']))
}
