//! Part of a change. Hunks are numbered as in [`between`](super::between).

use std::ops::Range;

use similar::{DiffOp, DiffTag};

use super::{hunks_of, lines::Lines};
use crate::text::{self, endings};

/// `before` with only the hunks in `keep` applied. Every other byte stays as it was. Keeping all gives `after`.
pub fn apply_hunks(before: Option<&[u8]>, after: &[u8], keep: &[usize]) -> Vec<u8> {
    let before = before.unwrap_or_default();
    let hunks = edits(before, after);
    let kept: Vec<_> = (0..hunks.len()).filter(|index| keep.contains(index)).map(|index| &hunks[index]).collect();
    if !kept.is_empty() && kept.len() == hunks.len() {
        return after.into();
    }
    splice(before, after, kept.into_iter().flatten().map(|edit| (edit.old_range(), edit.new_range())))
}

/// `after` with one hunk taken back, or `None` if there is no such hunk.
pub(crate) fn undo_hunk(before: &[u8], after: &[u8], hunk: usize) -> Option<Vec<u8>> {
    let hunks = edits(before, after);
    let undone = hunks.get(hunk)?.iter().map(|edit| (edit.new_range(), edit.old_range()));
    Some(if hunks.len() == 1 { before.into() } else { splice(after, before, undone) })
}

/// Each hunk without its context.
fn edits(before: &[u8], after: &[u8]) -> Vec<Vec<DiffOp>> {
    let (Some(old), Some(new)) = (text::readable(before), text::readable(after)) else { return Vec::new() };
    let texts = [&old, &new].map(|text| endings::to_lf(text));
    let [old, new] = texts.each_ref().map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut hunks = hunks_of(&old, &new);
    hunks.iter_mut().for_each(|hunk| hunk.retain(|operation| operation.tag() != DiffTag::Equal));
    hunks
}

/// Replaces ascending ranges of the lines of `frame` with ranges of the lines of `source`.
fn splice(frame: &[u8], source: &[u8], swaps: impl Iterator<Item = (Range<usize>, Range<usize>)>) -> Vec<u8> {
    let (Some(into), Some(from)) = (Lines::of(frame), Lines::of(source)) else { return frame.into() };
    let (mut bytes, mut next) = (into.bom.to_vec(), 0);
    for (removed, added) in swaps {
        // The place of an insertion is only a hint, and may lie inside the lines that were just removed.
        let start = removed.start.max(next);
        bytes.extend(into.lines[next..start].concat());
        let added = from.lines[added].concat();
        let recoded = (from.codec != into.codec).then(|| into.codec.encode(&from.codec.decode(&added)).ok());
        bytes.extend(recoded.flatten().unwrap_or(added));
        next = removed.end.max(start);
    }
    bytes.extend(into.lines[next..].concat());
    bytes
}
