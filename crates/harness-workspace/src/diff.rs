//! Line diffs for people to read, and the byte-exact ways to take them apart and to merge them.

mod effort;
mod hunks;
mod lines;
mod merge;

use harness_protocol::{Diff, DiffLine, Hunk, LineKind};
pub use hunks::apply_hunks;
pub(crate) use hunks::undo_hunk;
pub(crate) use merge::merge;
use similar::{Algorithm, DiffOp, DiffTag};

use crate::text::{self, clip, encoding::Codec, endings};

const CONTEXT_LINES: usize = 3;
const MAX_LINES: usize = 2000;
const MAX_BYTES: usize = 256 * 1024;
const MAX_LINE_BYTES: usize = 4000;

/// The change from `before` to `after`, where `None` is a file that does not exist.
pub fn between(before: Option<&[u8]>, after: Option<&[u8]>) -> Diff {
    let (old_bytes, new_bytes) = (before.unwrap_or_default(), after.unwrap_or_default());
    let (Some(old_raw), Some(new_raw)) = (text::readable(old_bytes), text::readable(new_bytes)) else {
        let note = format!("Binary content: {} bytes before, {} after.", old_bytes.len(), new_bytes.len());
        return Diff { note: Some(note), ..Diff::default() };
    };
    let (old_text, new_text) = (endings::to_lf(&old_raw), endings::to_lf(&new_raw));
    let (old, new): (Vec<_>, Vec<_>) =
        (old_text.split_inclusive('\n').collect(), new_text.split_inclusive('\n').collect());
    let mut builder = Builder::default();
    for group in hunks_of(&old, &new) {
        builder.add_hunk(&group, &old, &new);
    }

    let mut notes = Vec::new();
    if !old.is_empty() && !new.is_empty() {
        let (old_style, new_style) = (endings::describe(&old_raw), endings::describe(&new_raw));
        if let (Some(old_style), Some(new_style)) = (old_style, new_style)
            && old_style != new_style
        {
            notes.push(format!("Line endings change from {old_style} to {new_style}."));
        }
        match (old_text.ends_with('\n'), new_text.ends_with('\n')) {
            (true, false) => notes.push("The final line ending is removed.".into()),
            (false, true) => notes.push("A final line ending is added.".into()),
            _ => {}
        }
        if Codec::from_bom(old_bytes) != Codec::from_bom(new_bytes) {
            notes.push("The byte order mark changes.".into());
        }
    }
    if builder.clipped {
        notes.push("Long lines are cut short.".into());
    }
    if notes.is_empty() && builder.diff.hunks.is_empty() && before != after {
        notes.push(
            if old.is_empty() { "The file is empty." } else { "Only line endings or undecodable bytes differ." }.into(),
        );
    }
    Diff { note: (!notes.is_empty()).then(|| notes.join(" ")), ..builder.diff }
}

/// The numbers of added and removed lines.
pub fn counts(before: Option<&[u8]>, after: Option<&[u8]>) -> (usize, usize) {
    let diff = between(before, after);
    (diff.added, diff.removed)
}

fn hunks_of(old: &[&str], new: &[&str]) -> Vec<Vec<DiffOp>> {
    if effort::is_excessive(old, new) {
        return vec![vec![DiffOp::Replace { old_index: 0, old_len: old.len(), new_index: 0, new_len: new.len() }]];
    }
    similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, old, new), CONTEXT_LINES)
}

#[derive(Default)]
struct Builder {
    diff: Diff,
    lines: usize,
    bytes: usize,
    clipped: bool,
}

impl Builder {
    fn add_hunk(&mut self, operations: &[DiffOp], old: &[&str], new: &[&str]) {
        let Some(first) = operations.first() else { return };
        let mut hunk =
            Hunk { old_start: first.old_range().start + 1, new_start: first.new_range().start + 1, lines: Vec::new() };
        for operation in operations {
            if operation.tag() == DiffTag::Equal {
                self.add_lines(&mut hunk, LineKind::Context, &old[operation.old_range()], &[]);
            } else {
                let (removed, added) = (&old[operation.old_range()], &new[operation.new_range()]);
                self.diff.removed += removed.len();
                self.diff.added += added.len();
                self.add_lines(&mut hunk, LineKind::Removed, removed, added);
                self.add_lines(&mut hunk, LineKind::Added, added, removed);
            }
        }
        if !hunk.lines.is_empty() {
            self.diff.hunks.push(hunk);
        }
    }

    /// A long line is cut around the place where it departs from its counterpart.
    fn add_lines(&mut self, hunk: &mut Hunk, kind: LineKind, lines: &[&str], counterparts: &[&str]) {
        for (index, line) in lines.iter().map(|line| line.trim_end_matches('\n')).enumerate() {
            if self.lines >= MAX_LINES || self.bytes >= MAX_BYTES {
                self.diff.omitted_lines += 1;
                continue;
            }
            let counterpart = counterparts.get(index).copied().unwrap_or_default();
            let shared = line.bytes().zip(counterpart.bytes()).take_while(|(ours, theirs)| ours == theirs).count();
            let text = clip(line, shared, MAX_LINE_BYTES).into_owned();
            self.clipped |= line.len() > MAX_LINE_BYTES;
            self.lines += 1;
            self.bytes += text.len();
            hunk.lines.push(DiffLine { kind, text });
        }
    }
}
