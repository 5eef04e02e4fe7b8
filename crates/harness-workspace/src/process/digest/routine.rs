//! Finds the runs of lines that only report passes and progress.

use std::{collections::HashMap, ops::Range};

use super::{lines, vocabulary::VOCABULARY};

/// A shorter run saves too little to be worth a marker.
const MIN_FOLD_BYTES: usize = 200;
/// Some programs put a few lines of their own, such as a duration, after each routine one.
const MAX_BETWEEN_LINES: usize = 6;
/// Such a line is routine too once its shape has come this often. What a test printed once is not.
const FAMILIAR_AFTER: usize = 3;
const MAX_SHAPES: usize = 1024;

/// Whole lines, in order. Each run keeps its first line as a sample, and its last, which may name what fails next.
pub(super) fn folds(text: &str) -> Vec<Range<usize>> {
    let (mut folds, mut shapes) = (Vec::new(), HashMap::new());
    let (mut inner, mut last_end) = (0..0, None);
    let is_routine = |line: &str| !reports_trouble(line) || VOCABULARY.pass.is_match(line);
    for line in VOCABULARY.routine.find_iter(text).filter(|line| is_routine(line.as_str())) {
        if last_end.is_some_and(|end| is_familiar(&text[end..line.start()], &mut shapes)) {
            inner.end = line.start();
        } else {
            let ended = std::mem::replace(&mut inner, line.end()..line.end());
            folds.extend((ended.len() >= MIN_FOLD_BYTES).then_some(ended));
        }
        last_end = Some(line.end());
    }
    folds.extend((inner.len() >= MIN_FOLD_BYTES).then_some(inner));
    folds
}

fn reports_trouble(text: &str) -> bool {
    VOCABULARY.error.is_match(text) || VOCABULARY.warning.is_match(text)
}

fn is_familiar(between: &str, shapes: &mut HashMap<u64, usize>) -> bool {
    if between.lines().nth(MAX_BETWEEN_LINES).is_some() || reports_trouble(between) {
        return false;
    }
    if shapes.len() > MAX_SHAPES {
        shapes.clear();
    }
    let unfamiliar = between.lines().filter(|line| {
        let count = shapes.entry(lines::shape(line)).or_default();
        *count += 1;
        *count <= FAMILIAR_AFTER
    });
    unfamiliar.count() == 0
}
