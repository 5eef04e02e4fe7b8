//! The lossy stand-in for a summary, made without a model.

use harness_workspace::text::one_line;

const HEADING: &str = "INCOMPLETE EXTRACT, not a summary. Details are missing, so check before relying on it.\n";
const BYTES_PER_GROUP: usize = 300;

/// The start of each group. The first tells what the work is, so it stays; of the rest, the latest that fit.
pub(super) fn from(groups: &[String], max_bytes: usize) -> String {
    let brief = |group: &str, bytes| {
        let words = group.split_once("</context>").map_or(group, |(_, request)| request);
        one_line(words, bytes) + "\n"
    };
    let Some((first, rest)) = groups.split_first() else { return HEADING.to_owned() };
    let opening = HEADING.to_owned() + &brief(first, max_bytes / 3);
    let mut room = max_bytes.saturating_sub(opening.len());
    let fitting = rest.iter().rev().map(|group| brief(group, BYTES_PER_GROUP)).map_while(|line| {
        room = room.checked_sub(line.len())?;
        Some(line)
    });
    let latest: Vec<_> = fitting.collect();
    std::iter::once(opening).chain(latest.into_iter().rev()).collect()
}
