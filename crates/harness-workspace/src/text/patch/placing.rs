//! Finds the one place of each hunk. As with a replacement, a loose or an ambiguous match is never applied.
//! An `@@` line rules out what is above it. It also rules out what is past its block, if the hunk fits in that block.

use std::ops::Range;

use harness_protocol::LineEndings;

use super::PatchHunk;
use crate::Error;
use crate::text::{TextFile, line_at, nearest, shorten};

/// A range of whole lines, and the lines that take their place.
type LineEdit = (Range<usize>, String);

impl TextFile {
    /// The file with the hunks applied. Lines that a hunk keeps stay as they are, endings included.
    pub fn patch(&self, hunks: &[PatchHunk], setting: LineEndings) -> Result<Vec<u8>, Error> {
        let text = self.text();
        let lacks_last_break = !text.is_empty() && !text.ends_with('\n');
        let lines =
            Lines { name: self.name(), padded: ["\n", text, if lacks_last_break { "\n" } else { "" }].concat() };
        let (mut edits, mut cursor) = (Vec::new(), 0);
        for hunk in hunks {
            cursor = lines.place(hunk, cursor)?;
            for (sign, line) in &hunk.lines {
                let start = cursor;
                cursor += if *sign == '+' { 0 } else { line.len() };
                edits.extend(
                    (*sign != ' ').then(|| (start..cursor, if *sign == '+' { line.clone() } else { String::new() })),
                );
            }
        }
        let mut edits = joined(edits).ok_or_else(|| lines.refusal("Two hunks change the same lines. Join them."))?;
        if let Some((range, new)) = edits.last_mut().filter(|(range, _)| range.end > text.len()) {
            // The file still ends without a line break.
            if range.start > text.len() {
                new.insert(0, '\n');
            }
            let start = if new.pop().is_none() { range.start.saturating_sub(1) } else { range.start };
            *range = start.min(text.len())..text.len();
        }
        self.replace_ranges(edits.iter().map(|(range, new)| (range.clone(), new.as_str())), setting)
    }
}

/// In ascending order, with neighbours made one. `None` if two overlap.
fn joined(mut edits: Vec<LineEdit>) -> Option<Vec<LineEdit>> {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut joined: Vec<LineEdit> = Vec::new();
    for (range, new) in edits {
        match joined.last_mut() {
            Some((last, _)) if last.end > range.start => return None,
            Some((last, text)) if last.end == range.start => {
                last.end = range.end;
                text.push_str(&new);
            }
            _ => joined.push((range, new)),
        }
    }
    Some(joined)
}

struct Lines<'a> {
    name: &'a str,
    /// The text with a line break before and after each line. The offset of the break before a line is then the
    /// line's own offset in the text.
    padded: String,
}

impl Lines<'_> {
    fn text(&self) -> &str {
        &self.padded[1..]
    }

    /// Where the hunk starts. It is looked for after `cursor`, where the hunk before it ended, and then anywhere.
    fn place(&self, hunk: &PatchHunk, cursor: usize) -> Result<usize, Error> {
        let old = hunk.old_text();
        let anchored = |from| hunk.anchors.iter().try_fold(from..from, |above, it| self.anchor(it, above.end));
        let anchor = anchored(cursor).or_else(|| anchored(0)).filter(|_| !hunk.anchors.is_empty());
        if let Some(missing) = hunk.anchors.last().filter(|_| anchor.is_none()) {
            let missing = hunk.anchors.iter().find(|it| self.anchor(it, 0).is_none()).unwrap_or(missing);
            return Err(self.refusal(&format!(
                "The line `{}` is not in the file, or not below the `@@` line before it. After `@@`, copy a line from above the hunk, or write nothing.",
                shorten(missing, 80)
            )));
        }
        let find = |from: usize| match hunk.ends_file {
            true => self.padded[from..].strip_suffix(&format!("\n{old}")).map(|before| from + before.len()),
            false => self.padded[from..].find(&format!("\n{old}")).map(|offset| from + offset),
        };
        // Lines that are only added go right below their anchor.
        let below = |anchor: Range<usize>| find(if old.is_empty() { anchor.end } else { anchor.start });
        let (first, second) = match anchor {
            Some(anchor) => {
                let first =
                    below(anchor.clone()).and_then(|at| if at < cursor { find(cursor).or(Some(at)) } else { Some(at) });
                let block_end = self.block_end(&anchor);
                let again = |at: usize| find(at + 1).filter(|&next| at >= block_end || next < block_end);
                let under_next_anchor = |at: usize| anchored(anchor.end.max(at + old.len())).and_then(below);
                (first, first.filter(|_| !old.is_empty()).and_then(again).or_else(|| under_next_anchor(first?)))
            }
            None if old.is_empty() => (Some(self.text().len()), None),
            None => {
                let first = find(cursor).or_else(|| find(0));
                (first, first.and_then(|at| find(at + 1)))
            }
        };
        match (first, second) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(self.refusal(&format!(
                "A hunk fits both line {} and line {}. Give it more lines around the change, or an `@@` line.",
                line_at(self.text(), first),
                line_at(self.text(), second)
            ))),
            (None, _) if self.padded.contains(&format!("\n{old}")) => {
                Err(self.refusal("A hunk's lines are in the file, but not where its `@@` or `*** End of File` says."))
            }
            (None, _) => {
                let advice = nearest::advice(self.text(), &format!("\n{old}"), &hunk.new_text());
                let (words, lines) = advice.split_at(advice.find('\n').unwrap_or(advice.len()));
                let words = words.replace("old_text", "the hunk").replace("new_text", "Its result");
                Err(self.refusal(&format!("A hunk was not found. {words}{lines}")))
            }
        }
    }

    /// The first line after `from` that is this anchor, or else that starts with it.
    fn anchor(&self, anchor: &str, from: usize) -> Option<Range<usize>> {
        let lines = self.text()[from..].split_inclusive('\n').scan(from, |at, line| {
            *at += line.len();
            Some((*at - line.len()..*at, line.trim()))
        });
        let is_whole = self.text().lines().any(|line| line.trim() == anchor);
        let fits = |line: &str| if is_whole { line == anchor } else { line.starts_with(anchor) };
        lines.into_iter().find(|(_, line)| fits(line)).map(|(range, _)| range)
    }

    /// The end of the lines that are indented under this one. The next line always counts, as under a heading.
    fn block_end(&self, anchor: &Range<usize>) -> usize {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let depth = indent(&self.text()[anchor.clone()]);
        // A signature may end, and a brace may open, on a line of its own.
        let is_inside =
            |line: &&str| indent(line) > depth || line.trim().is_empty() || line.trim_start().starts_with([')', '{']);
        let length: usize = self.text()[anchor.end..].split_inclusive('\n').take_while(is_inside).map(str::len).sum();
        anchor.end + length.max(1)
    }

    fn refusal(&self, cause: &str) -> Error {
        Error::BadRequest(format!("The patch does not fit {}, so nothing changed. {cause}", self.name))
    }
}
