//! The search of one file.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read},
    path::Path,
};

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::{SearchQuery, walk::Skip};
use crate::text::{self, clip, encoding::Codec, endings};

/// Most files fit in this, and a binary shows itself within it.
const FIRST_READ_BYTES: u64 = 64 * 1024;
const MAX_LINE_BYTES: usize = 300;
const MAX_CONTEXT_LINES: usize = 100;

/// The matches in one file.
#[derive(Default)]
pub(super) struct Hits {
    pub count: usize,
    /// Numbered lines, up to a little over the budget.
    pub lines: String,
}

/// One thread's searcher and buffer.
pub(super) struct Scanner<'a> {
    matcher: RegexMatcher,
    searcher: Searcher,
    buffer: Vec<u8>,
    query: &'a SearchQuery,
}

impl<'a> Scanner<'a> {
    pub fn new(matcher: RegexMatcher, multiline: bool, query: &'a SearchQuery) -> Self {
        let context = query.context_lines.min(MAX_CONTEXT_LINES);
        let mut builder = SearcherBuilder::new();
        builder.multi_line(multiline).before_context(context).after_context(context).bom_sniffing(false);
        Self { matcher, searcher: builder.build(), buffer: Vec::with_capacity(FIRST_READ_BYTES as usize), query }
    }

    pub fn scan(&mut self, path: &Path) -> Result<Hits, Skip> {
        self.load(path)?;
        // Patterns see the text that a read shows. Plain LF files, which most are, need no conversion for that.
        let is_plain = Codec::from_bom(&self.buffer).is_none() && memchr::memchr2(0, b'\r', &self.buffer).is_none();
        if !is_plain {
            let text = text::readable(&self.buffer).map(|text| endings::to_lf(&text).into_owned());
            return Ok(self.scan_text(text.ok_or(Skip::Binary)?.as_bytes()));
        }
        let buffer = std::mem::take(&mut self.buffer);
        let hits = self.scan_text(&buffer);
        self.buffer = buffer;
        Ok(hits)
    }

    pub fn scan_text(&mut self, text: &[u8]) -> Hits {
        let mut sink = Collector { matcher: &self.matcher, query: self.query, hits: Hits::default() };
        // Neither this matcher nor this sink can fail.
        let _ = self.searcher.search_slice(&self.matcher, text, &mut sink);
        sink.hits
    }

    fn load(&mut self, path: &Path) -> Result<(), Skip> {
        let unreadable = |_| Skip::Unreadable;
        let limit = self.query.max_file_bytes;
        let file = File::open(path).map_err(unreadable)?;
        self.buffer.clear();
        if (&file).take(FIRST_READ_BYTES).read_to_end(&mut self.buffer).map_err(unreadable)? as u64 == FIRST_READ_BYTES
        {
            if Codec::from_bom(&self.buffer).is_none() && self.buffer.contains(&0) {
                return Err(Skip::Binary);
            }
            if file.metadata().map_err(unreadable)?.len() > limit {
                return Err(Skip::TooLarge);
            }
            file.take(limit).read_to_end(&mut self.buffer).map_err(unreadable)?;
        }
        if self.buffer.len() as u64 > limit { Err(Skip::TooLarge) } else { Ok(()) }
    }
}

struct Collector<'a> {
    matcher: &'a RegexMatcher,
    query: &'a SearchQuery,
    hits: Hits,
}

impl Collector<'_> {
    fn has_room(&self) -> bool {
        self.hits.lines.len() <= self.query.budget_bytes
    }

    fn push(&mut self, number: u64, separator: char, line: &[u8]) {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = String::from_utf8_lossy(line);
        let text = if line.len() > MAX_LINE_BYTES { self.query.masker.mask(&line) } else { Cow::from(&*line) };
        let focus = || self.matcher.find(text.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let shown = if text.len() > MAX_LINE_BYTES { clip(&text, focus(), MAX_LINE_BYTES) } else { Cow::from(&*text) };
        self.hits.lines += &format!("{number}{separator}{shown}\n");
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, searcher: &Searcher, found: &SinkMatch<'_>) -> io::Result<bool> {
        let mut matches = 0;
        if searcher.multi_line() {
            // The searcher reports matches on adjacent lines as one.
            self.matcher.find_iter(found.bytes(), |_| {
                matches += 1;
                true
            })?;
        }
        self.hits.count += matches.max(1);
        for (number, line) in (found.line_number().unwrap_or(1)..).zip(found.lines()) {
            if self.has_room() {
                self.push(number, ':', line);
            }
        }
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        if self.has_room() {
            self.hits.lines += "--\n";
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, context: &SinkContext<'_>) -> io::Result<bool> {
        if self.has_room() {
            self.push(context.line_number().unwrap_or(1), '-', context.bytes());
        }
        Ok(true)
    }
}
