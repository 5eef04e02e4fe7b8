//! Moves through a text by lines, and tells which lines are alike.

use std::{
    hash::{DefaultHasher, Hasher},
    ops::Range,
};

/// The line that holds the byte `at`, with its ending.
pub(super) fn around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    start..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// Where `count` lines from `start` end. A line is cut only if not even one fits in `max_bytes`.
pub(super) fn forward(text: &str, start: usize, count: usize, max_bytes: usize) -> usize {
    let limit = text.floor_char_boundary(start.saturating_add(max_bytes));
    let ends = text[start..limit].match_indices('\n').map(|(at, _)| start + at + 1);
    ends.chain((limit == text.len()).then_some(limit)).take(count).last().unwrap_or(limit)
}

/// The same, for where `count` lines up to `end` begin.
pub(super) fn back(text: &str, end: usize, count: usize, max_bytes: usize) -> usize {
    let limit = text.ceil_char_boundary(end.saturating_sub(max_bytes));
    let starts = text[limit..end].rmatch_indices('\n').map(|(at, _)| limit + at + 1).filter(|&start| start < end);
    starts.chain((limit == 0).then_some(0)).take(count).last().unwrap_or(limit)
}

/// The same for lines that differ only in their numbers and spacing.
pub(super) fn shape(line: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    line.bytes()
        .filter(|byte| !byte.is_ascii_digit() && !byte.is_ascii_whitespace())
        .for_each(|it| hasher.write_u8(it));
    hasher.finish()
}

/// The length of the lines that come before more than `max_alike` in a row have one shape.
pub(super) fn varied_bytes<'a>(lines: impl Iterator<Item = &'a str>, max_alike: usize) -> usize {
    let (mut last, mut alike) = (None, 0);
    let varied = lines.take_while(|line| {
        let shape = Some(shape(line));
        (last, alike) = (shape, if shape == last { alike + 1 } else { 1 });
        alike <= max_alike
    });
    varied.map(str::len).sum()
}
