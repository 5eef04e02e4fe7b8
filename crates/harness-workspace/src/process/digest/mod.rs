//! Shortens what a test runner, compiler or installer printed to what a reader needs from it.
//!
//! First, runs of passes and progress are folded. If the rest is still too long, the ends are kept, then the errors
//! with the lines around them, then the warnings. No rule knows which program it is reading.

mod lines;
mod routine;
mod selection;
mod vocabulary;

use std::{borrow::Cow, collections::HashMap, ops::Range};

use regex::Regex;

use self::{selection::Selection, vocabulary::VOCABULARY};

/// Shorter output costs less than a second look at it would.
pub const FOLD_ABOVE_BYTES: usize = 4 << 10;
const HEAD_LINES: usize = 10;
const TAIL_LINES: usize = 30;
/// How many lines are kept before and after an error, and a warning.
const AROUND_ERROR: (usize, usize) = (5, 30);
const AROUND_WARNING: (usize, usize) = (1, 6);
/// Lines that differ only in their numbers get no more room than this many.
const MAX_ALIKE: usize = 5;
/// Bounds the time that a flood of errors takes.
const MAX_EXAMINED: usize = 50_000;

/// `text` within `budget` bytes, borrowed if nothing is left out. Mask it first: a cut may go through a secret.
pub fn digest(text: &str, budget: usize) -> Cow<'_, str> {
    if text.len() <= budget.min(FOLD_ABOVE_BYTES) {
        return text.into();
    }
    let folds = routine::folds(text);
    if folds.is_empty() && text.len() <= budget {
        return text.into();
    }
    let mut selection = Selection::new(text, &folds);
    if !selection.add(0..text.len(), budget) {
        selection.add(0..lines::forward(text, 0, HEAD_LINES, budget / 10), budget);
        selection.add(lines::back(text, text.len(), TAIL_LINES, budget / 5)..text.len(), budget);
        add_findings(&mut selection, &VOCABULARY.error, AROUND_ERROR, budget);
        add_findings(&mut selection, &VOCABULARY.warning, AROUND_WARNING, budget);
        widen_ends(&mut selection, budget);
    }
    selection.render().into()
}

/// Earlier ones first, since later ones often only follow from them.
fn add_findings(selection: &mut Selection<'_>, sign: &Regex, (before, after): (usize, usize), budget: usize) {
    let (text, mut counts, mut from) = (selection.text, HashMap::new(), 0);
    for _ in 0..MAX_EXAMINED {
        let Some(found) = sign.find_at(text, from) else { return };
        let at = found.start();
        let line = lines::around(text, at);
        let unfolded = selection.unfolded_around(at);
        from = line.end;
        if unfolded.is_empty() || VOCABULARY.pass.is_match(&text[line.clone()]) {
            continue;
        }
        let count: &mut usize = counts.entry(lines::shape(&text[line])).or_default();
        *count += 1;
        let wanted = Range {
            start: lines::back(text, at, before + 1, budget / 24).max(unfolded.start),
            end: lines::forward(text, at, after + 1, budget / 8).min(unfolded.end),
        };
        if *count <= MAX_ALIKE && !selection.add(wanted, budget) {
            return;
        }
    }
}

/// Spends what is left on the ends, and more on the tail, where summaries are. Each stops where lines become alike.
fn widen_ends(selection: &mut Selection<'_>, budget: usize) {
    let text = selection.text;
    let (head, tail) = selection.ends();
    let more = &text[head..lines::forward(text, head, usize::MAX, selection.room(budget) / 3)];
    selection.add(head..head + lines::varied_bytes(more.split_inclusive('\n'), MAX_ALIKE), budget);
    let more = &text[lines::back(text, tail, usize::MAX, selection.room(budget))..tail];
    selection.add(tail - lines::varied_bytes(more.split_inclusive('\n').rev(), MAX_ALIKE)..tail, budget);
}
