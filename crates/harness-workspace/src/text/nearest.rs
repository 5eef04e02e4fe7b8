//! Explains a failed match, so that the next try succeeds. Nothing found here is ever applied.

use std::collections::HashMap;

use super::{clip, line_at};

const MAX_SHOWN_LINES: usize = 30;
const MAX_SHOWN_LINE_BYTES: usize = 400;
const MIN_SIMILARITY: f64 = 0.5;
/// Shorter text turns up in a file by chance.
const MIN_TELLING_BYTES: usize = 12;

/// What to tell someone who looked for `old` in `text` to put `new` there.
pub fn advice(text: &str, old: &str, new: &str) -> String {
    let mut advice = String::new();
    if let Some(offset) = text.find(new).filter(|_| new.trim().len() >= MIN_TELLING_BYTES && !old.contains(new)) {
        advice = format!("new_text is already at line {}, so this edit may be done. ", line_at(text, offset));
    }
    let lines: Vec<_> = text.lines().collect();
    let wanted: Vec<_> = old.trim_matches('\n').lines().collect();
    let loose = loose_match(text, old);
    let start = loose.map(|(start, _)| start).or_else(|| most_shared_lines(&lines, &wanted));
    let Some(start) = start.or_else(|| most_similar_line(&lines, &wanted)) else {
        return advice + "Nothing in the file is close to it. Read the file again, and copy the text exactly.";
    };
    let end = (start + wanted.len()).max(loose.map_or(0, |(_, last)| last + 1)).min(lines.len());
    let found = &lines[start..end];

    // The first and last lines of `old` may be parts of lines.
    let agrees = |index: usize, line: &str| match (
        index == 0 && !old.starts_with('\n'),
        index + 1 == wanted.len() && !old.ends_with('\n'),
    ) {
        (true, true) => line.contains(wanted[index]),
        (true, false) => line.ends_with(wanted[index]),
        (false, true) => line.starts_with(wanted[index]),
        (false, false) => line == wanted[index],
    };
    let differing = (0..wanted.len()).find(|&index| found.get(index).is_none_or(|line| !agrees(index, line)));
    let (difference, column) = match differing.map(|index| (index, found.get(index))) {
        Some((index, Some(line))) => {
            let (difference, column) = compare(line, wanted[index]);
            (format!("At line {}, {difference}.", start + index + 1), column)
        }
        Some((_, None)) => ("The file ends before old_text does.".into(), 0),
        None => ("old_text starts or ends with a line break that the file does not have there.".into(), 0),
    };
    let skipped =
        differing.unwrap_or(0).saturating_sub(MAX_SHOWN_LINES / 2).min(found.len().saturating_sub(MAX_SHOWN_LINES));
    let shown: Vec<_> =
        found[skipped..].iter().take(MAX_SHOWN_LINES).map(|line| clip(line, column, MAX_SHOWN_LINE_BYTES)).collect();
    let (first, last) = (start + skipped + 1, start + skipped + shown.len());
    format!("{advice}{difference} Copy from the nearest text, lines {first}-{last}:\n{}", shown.join("\n"))
}

/// The characters that count when spacing, letter case and typography do not, with their offsets.
fn essence(text: &str) -> impl Iterator<Item = (usize, char)> {
    text.char_indices().filter_map(|(offset, character)| match character {
        '\u{200b}'..='\u{200d}' | '\u{feff}' => None,
        _ if character.is_whitespace() => None,
        '‘' | '’' | '“' | '”' | '"' => Some((offset, '\'')),
        '‐'..='―' => Some((offset, '-')),
        _ => Some((offset, character.to_ascii_lowercase())),
    })
}

/// The offsets of the first and last characters of the place where the essence of `old` appears.
fn find_essence(text: &str, old: &str) -> Option<(usize, usize)> {
    let squeeze = |text| essence(text).map(|(_, character)| character).collect::<String>();
    let (haystack, needle) = (squeeze(text), squeeze(old));
    let before = haystack[..haystack.find(&needle)?].chars().count();
    let mut offsets = essence(text).skip(before).take(needle.chars().count()).map(|(offset, _)| offset);
    let first = offsets.next()?;
    Some((first, offsets.last().unwrap_or(first)))
}

/// The first and last line, from 0, of a match in essence.
fn loose_match(text: &str, old: &str) -> Option<(usize, usize)> {
    find_essence(text, old).map(|(first, last)| (line_at(text, first) - 1, line_at(text, last) - 1))
}

/// Each line that both sides have votes, by its length, for the alignment that it implies.
fn most_shared_lines(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let positions: HashMap<_, _> = wanted.iter().enumerate().rev().map(|(index, line)| (line.trim(), index)).collect();
    let mut votes = vec![0; lines.len()];
    for (index, line) in lines.iter().map(|line| line.trim()).enumerate() {
        if let Some(start) = positions.get(line).and_then(|position| index.checked_sub(*position)) {
            votes[start] += line.len();
        }
    }
    let (start, weight) = votes.into_iter().enumerate().rev().max_by_key(|(_, weight)| *weight)?;
    let total: usize = wanted.iter().map(|line| line.trim().len()).sum();
    (weight > 0 && weight * 4 >= total).then_some(start)
}

/// Aligns on the line that shares most byte pairs with the longest wanted line. Unlike an edit distance, this is linear.
fn most_similar_line(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    fn pairs(line: &str) -> impl Iterator<Item = usize> {
        line.as_bytes().windows(2).map(|pair| usize::from(pair[0]) << 8 | usize::from(pair[1]))
    }
    let (position, longest) = wanted.iter().map(|line| line.trim()).enumerate().max_by_key(|(_, line)| line.len())?;
    let mut known = vec![false; 1 << 16];
    pairs(longest).for_each(|pair| known[pair] = true);
    let similarity = |line: &str| {
        let shared = pairs(line).filter(|pair| known[*pair]).count().min(longest.len());
        2.0 * shared as f64 / (line.len() + longest.len()).max(1) as f64
    };
    let scores = lines.iter().map(|line| similarity(line.trim())).enumerate().rev();
    let (index, score) = scores.max_by(|(_, left), (_, right)| left.total_cmp(right))?;
    (score >= MIN_SIMILARITY).then(|| index.saturating_sub(position))
}

/// Names the first difference between a line of the file and a wanted line, and gives its offset in the former.
fn compare(line: &str, wanted: &str) -> (String, usize) {
    let (body, wanted_body) = (line.trim(), wanted.trim());
    if body.is_empty() != wanted_body.is_empty() {
        let side = if body.is_empty() {
            "the file has a blank line and old_text"
        } else {
            "old_text has a blank line and the file"
        };
        return (format!("{side} does not"), 0);
    }
    let (indent, wanted_indent) =
        (&line[..line.len() - line.trim_start().len()], &wanted[..wanted.len() - wanted.trim_start().len()]);
    if body == wanted_body && indent != wanted_indent {
        return (
            format!("the file is indented with {} and old_text with {}", spacing(indent), spacing(wanted_indent)),
            0,
        );
    }
    if body == wanted_body {
        let (end, wanted_end) = (&line[line.trim_end().len()..], &wanted[wanted.trim_end().len()..]);
        return (
            format!("the trailing whitespace is {} in the file and {} in old_text", spacing(end), spacing(wanted_end)),
            0,
        );
    }
    let start = find_essence(line, wanted).map_or(indent.len(), |(first, _)| first);
    let same: usize =
        line[start..].chars().zip(wanted_body.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let (rest, wanted_rest) = (&line[start + same..], &wanted_body[same..]);
    let kind = match (rest.chars().next(), wanted_rest.chars().next()) {
        (Some(a), Some(b)) if a.eq_ignore_ascii_case(&b) => " (letter case differs)".into(),
        (Some('\t'), Some(' ')) | (Some(' '), Some('\t')) => " (tabs and spaces differ)".into(),
        (Some(a), Some(b)) if !a.is_ascii() || !b.is_ascii() => {
            format!(" (U+{:04X} against U+{:04X})", u32::from(a), u32::from(b))
        }
        _ => String::new(),
    };
    let quote =
        |rest: &str| if rest.is_empty() { "the end of the line".into() } else { format!("`{}`", clip(rest, 0, 40)) };
    (format!("the file has {} where old_text has {}{kind}", quote(rest), quote(wanted_rest)), start + same)
}

fn spacing(whitespace: &str) -> String {
    let count = |wanted: fn(char) -> bool| whitespace.chars().filter(|character| wanted(*character)).count();
    let kinds = [
        (count(|it| it == '\t'), "tab", "tabs"),
        (count(|it| it == ' '), "space", "spaces"),
        (count(|it| it != ' ' && it != '\t'), "special space", "special spaces"),
    ];
    let parts: Vec<_> = kinds
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, one, many)| super::counted(*count, one, many))
        .collect();
    if parts.is_empty() { "nothing".into() } else { parts.join(" and ") }
}
