//! Puts matches that arrive in any order into one order, in bounded memory.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use super::{SearchQuery, scan::Hits, walk::QueryScope};
use crate::text::counted;

/// Room for the line that says the output was cut.
const NOTICE_BYTES: usize = 120;

/// The result of a search. Its `Display` form has each file's path, then its `number:match` and `number-context` lines.
#[derive(Debug, Clone)]
pub struct Found {
    /// Matching lines, or matches in a multiline search, shown or not.
    pub matches: usize,
    /// Files with a match.
    pub files: usize,
    text: String,
}

impl fmt::Display for Found {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text.trim_end_matches('\n'))
    }
}

pub(super) fn count_of(matches: usize, multiline: bool) -> String {
    if multiline { counted(matches, "match", "matches") } else { counted(matches, "matching line", "matching lines") }
}

fn count_line(scope: &QueryScope<'_>, path: &Path, count: usize) -> String {
    format!("{} ({count})\n", scope.show(path))
}

/// Orders files by root, then by path.
type Key = (usize, PathBuf);

#[derive(Default)]
pub(super) struct Report {
    budget: usize,
    searched: usize,
    counts: Vec<(Key, usize)>,
    /// The lines of the first files in order: just enough to fill the budget.
    lines: BTreeMap<Key, String>,
    bytes: usize,
}

impl Report {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn add(&mut self, start: usize, path: &Path, hits: Hits) {
        self.searched += 1;
        if hits.count == 0 {
            return;
        }
        self.counts.push(((start, path.into()), hits.count));
        self.bytes += hits.lines.len();
        self.lines.insert((start, path.into()), hits.lines);
        while let Some(last) = self.lines.last_entry()
            && self.bytes - last.get().len() > self.budget
        {
            self.bytes -= last.remove().len();
        }
    }

    pub fn finish(&mut self, scope: &QueryScope<'_>, query: &SearchQuery, multiline: bool) -> Found {
        let (matches, files) = (self.counts.iter().map(|(_, count)| count).sum(), self.counts.len());
        let skipped = scope.skipped();
        let mut text = if matches == 0 {
            let advice = if self.searched == 0 { scope.glob_advice() } else { query.advice().to_owned() };
            let searched = counted(self.searched, "file", "files");
            format!("No matches in {searched} ({}, without .git and ignored files).\n{advice}", query.mode())
        } else {
            format!("{} in {}\n", count_of(matches, multiline), counted(files, "file", "files"))
        };
        self.counts.sort();
        let sections: Vec<_> = if query.files_only {
            self.counts.iter().map(|((_, path), count)| count_line(scope, path, *count)).collect()
        } else {
            self.lines.iter().map(|((_, path), lines)| format!("{}\n{lines}", scope.show(path))).collect()
        };
        let room = self.budget.saturating_sub(text.len() + skipped.len());
        if sections.iter().map(String::len).sum::<usize>() <= room {
            text.extend(sections);
        } else {
            let with_lines = if query.files_only { &[] } else { &sections[..] };
            text += &self.cut(scope, with_lines, room.saturating_sub(NOTICE_BYTES));
        }
        Found { matches, files, text: text + &skipped }
    }

    /// Fills most of `room` with matches, and the rest with the files that have most of those left out.
    fn cut(&mut self, scope: &QueryScope<'_>, sections: &[String], room: usize) -> String {
        let mut text = String::new();
        let mut whole_files = 0;
        for section in sections {
            let fitting = &section[..section.floor_char_boundary((room * 3 / 4).saturating_sub(text.len()))];
            let fitting = &fitting[..fitting.rfind('\n').map_or(0, |end| end + 1)];
            if fitting.lines().count() > 1 {
                text += fitting;
            }
            if fitting.len() < section.len() {
                break;
            }
            whole_files += 1;
        }
        let rest = &mut self.counts[whole_files..];
        rest.sort_by_key(|(_, count)| Reverse(*count));
        let mut room = room.saturating_sub(text.len());
        let files = counted(rest.len(), "file", "files");
        text +=
            &format!("[Cut at the output limit. Narrow the query, path or glob. Not fully shown: {files}, led by:]\n");
        for ((_, path), count) in rest {
            let line = count_line(scope, path, *count);
            let Some(left) = room.checked_sub(line.len()) else { break };
            room = left;
            text += &line;
        }
        text
    }
}
