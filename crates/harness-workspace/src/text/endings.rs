//! LF, CRLF and CR.

use std::borrow::Cow;

use harness_protocol::LineEndings;

pub const NATIVE: &str = if cfg!(windows) { "\r\n" } else { "\n" };

/// The ending that the setting imposes on a whole file, if it imposes one.
pub fn forced(setting: LineEndings) -> Option<&'static str> {
    match setting {
        LineEndings::Auto => None,
        LineEndings::Lf => Some("\n"),
        LineEndings::Crlf => Some("\r\n"),
        LineEndings::Cr => Some("\r"),
        LineEndings::Native => Some(NATIVE),
    }
}

pub fn to_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// Each line ending of `text`, with its offset.
pub fn all(text: &str) -> impl Iterator<Item = (usize, &'static str)> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter_map(move |at| match bytes[at..] {
        [b'\r', b'\n', ..] => Some((at, "\r\n")),
        [b'\r', ..] => Some((at, "\r")),
        _ if bytes[..at].ends_with(b"\r") => None,
        _ => Some((at, "\n")),
    })
}

/// The most common ending. Of equals, the one that appears first wins.
pub fn dominant(text: &str) -> &'static str {
    tally(text).into_iter().rev().max_by_key(|(_, count)| *count).map_or(NATIVE, |(ending, _)| ending)
}

pub fn describe(text: &str) -> Option<&'static str> {
    match tally(text)[..] {
        [] => None,
        [("\n", _)] => Some("LF"),
        [("\r", _)] => Some("CR"),
        [_] => Some("CRLF"),
        _ => Some("mixed"),
    }
}

fn tally(text: &str) -> Vec<(&'static str, usize)> {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for (_, ending) in all(text) {
        match counts.iter_mut().find(|(seen, _)| *seen == ending) {
            Some((_, count)) => *count += 1,
            None => counts.push((ending, 1)),
        }
    }
    counts
}
