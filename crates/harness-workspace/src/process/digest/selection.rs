//! The parts of a text that are to be shown, and the markers that stand for the rest.

use std::ops::Range;

use crate::text::counted;

/// No marker is longer.
const MARKER_BYTES: usize = 56;

pub(super) struct Selection<'a> {
    pub text: &'a str,
    /// What is never shown, in order.
    folds: &'a [Range<usize>],
    /// In order, and apart from each other.
    parts: Vec<Range<usize>>,
}

impl<'a> Selection<'a> {
    pub fn new(text: &'a str, folds: &'a [Range<usize>]) -> Self {
        Self { text, folds, parts: Vec::new() }
    }

    /// Adds what is not folded of `wanted`, if the whole then fits in `budget`.
    pub fn add(&mut self, wanted: Range<usize>, budget: usize) -> bool {
        let (mut parts, mut start) = (self.parts.clone(), wanted.start);
        for fold in self.folds_from(start).iter().take_while(|fold| fold.start < wanted.end) {
            parts.push(start..fold.start);
            start = fold.end;
        }
        parts.push(start..wanted.end);
        parts.retain(|part| !part.is_empty());
        parts.sort_by_key(|part| part.start);
        parts.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        let fits = size(&parts) <= budget;
        if fits {
            self.parts = parts;
        }
        fits
    }

    pub fn room(&self, budget: usize) -> usize {
        budget.saturating_sub(size(&self.parts))
    }

    /// Where the first part ends and the last begins.
    pub fn ends(&self) -> (usize, usize) {
        (self.parts.first().map_or(0, |part| part.end), self.parts.last().map_or(self.text.len(), |part| part.start))
    }

    /// The text between the folds on either side of `at`. It is empty inside a fold.
    pub fn unfolded_around(&self, at: usize) -> Range<usize> {
        let later = self.folds_from(at);
        let start = self.folds[..self.folds.len() - later.len()].last().map_or(0, |fold| fold.end);
        let end = later.first().map_or(self.text.len(), |fold| fold.start);
        if end <= at { at..at } else { start..end }
    }

    pub fn render(&self) -> String {
        let (mut shown, mut copied) = (String::new(), 0);
        for part in self.parts.iter().cloned().chain(std::iter::once(self.text.len()..self.text.len())) {
            if part.start > copied {
                shown.extend((!shown.is_empty() && !shown.ends_with('\n')).then_some('\n'));
                shown += &self.marker(copied..part.start);
            }
            copied = part.end;
            shown += &self.text[part];
        }
        shown
    }

    fn folds_from(&self, at: usize) -> &'a [Range<usize>] {
        &self.folds[self.folds.partition_point(|fold| fold.end <= at)..]
    }

    fn marker(&self, gap: Range<usize>) -> String {
        let lines = memchr::memchr_iter(b'\n', &self.text.as_bytes()[gap.clone()]).count();
        if self.folds_from(gap.start).first() == Some(&gap) {
            format!("[… {} of passes or progress …]\n", counted(lines, "line", "lines"))
        } else if lines > 1 {
            format!("[… {lines} lines omitted …]\n")
        } else {
            format!("[… {} bytes omitted …]\n", gap.len())
        }
    }
}

fn size(parts: &[Range<usize>]) -> usize {
    parts.iter().map(|part| part.len() + MARKER_BYTES).sum::<usize>() + MARKER_BYTES
}
