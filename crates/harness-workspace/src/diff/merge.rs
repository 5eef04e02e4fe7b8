//! Three-way merges that move whole lines and never decode them.

use std::{collections::HashMap, fmt::Write};

use similar::{MergeResolution, TextMerge};

use super::{effort, lines::Lines};

/// Combines what `ours` and `theirs` each did to `base`, or says why that cannot be done.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Vec<u8>, &'static str> {
    const OVERLAP: &str = "the same lines were edited since";
    let [Some(base), Some(ours), Some(theirs)] = [base, ours, theirs].map(Lines::of) else {
        return Err("it was changed since, and binary content cannot be merged");
    };
    if base.codec != ours.codec || base.codec != theirs.codec {
        return Err("it was edited since, and its versions have different encodings");
    }
    if [&ours, &theirs].iter().any(|side| effort::is_excessive(&base.lines, &side.lines)) {
        return Err("it was edited since, and its versions differ too much to be merged");
    }
    // The library merges strings, so each distinct line stands there as its number.
    let mut numbers = HashMap::new();
    let [base_text, our_text, their_text] = [&base, &ours, &theirs].map(|side| {
        side.lines.iter().fold(String::new(), |mut text, line| {
            let next = numbers.len();
            let _ = writeln!(text, "{}", numbers.entry(*line).or_insert(next));
            text
        })
    });
    let mut lines = Vec::new();
    for region in TextMerge::from_lines(&base_text, &our_text, &their_text).regions() {
        lines.extend_from_slice(match region.resolution() {
            MergeResolution::Conflict => return Err(OVERLAP),
            MergeResolution::Theirs => &theirs.lines[region.theirs_range()],
            _ => &ours.lines[region.ours_range()],
        });
    }
    // A last line without an ending would run into whatever the other side put after it.
    if lines.iter().rev().skip(1).any(|line| !base.is_ended(line)) {
        return Err(OVERLAP);
    }
    Ok([if ours.bom == base.bom { theirs.bom } else { ours.bom }, &lines.concat()].concat())
}
