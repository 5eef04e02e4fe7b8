//! Keeps the head and tail of any amount of output in flat memory.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
};

use super::{
    FOLD_ABOVE_BYTES,
    clean::{Cleaned, Cleaner},
};
use crate::{Masker, private, text::last_bytes};

/// The most bytes that a spool file holds.
pub const SPOOL_LIMIT: u64 = 16 << 20;
const SPOOL_FULL: &str = "\n[The rest of the output was not kept.]\n";
/// Room for the line between head and tail.
const GAP_BYTES: usize = 48;

/// Where the whole output goes.
#[derive(Debug, Clone)]
pub(super) enum Spool {
    OnceLong(PathBuf),
    FromStart(PathBuf),
}

pub(super) struct Capture {
    cleaner: Cleaner,
    budget: usize,
    masker: Masker,
    /// Each of these holds up to the whole budget until the end, when the total is known.
    head: String,
    tail: String,
    total: u64,
    spool: Option<File>,
    unopened_spool: Option<PathBuf>,
}

impl Capture {
    pub fn new(budget: usize, spool: Option<Spool>, masker: Masker) -> Self {
        let (spool, unopened_spool) = match spool {
            Some(Spool::FromStart(path)) => (create_spool(path, ""), None),
            Some(Spool::OnceLong(path)) => (None, Some(path)),
            None => (None, None),
        };
        Self {
            cleaner: Cleaner::new(),
            budget,
            masker,
            head: String::new(),
            tail: String::new(),
            total: 0,
            spool,
            unopened_spool,
        }
    }

    pub fn push(&mut self, bytes: &[u8], on_output: &mut dyn FnMut(&str)) {
        let cleaned = self.cleaner.push(bytes, false);
        self.keep(cleaned, on_output);
    }

    /// The text within the budget, and how many bytes it leaves out.
    pub fn finish(mut self, on_output: &mut dyn FnMut(&str)) -> (String, u64) {
        let cleaned = self.cleaner.push(&[], true);
        self.keep(cleaned, on_output);
        if self.total <= self.budget as u64 {
            return (self.head, 0);
        }
        // The tail gets more, because that is where failures and summaries are.
        let room = self.budget.saturating_sub(GAP_BYTES);
        let head = &self.head[..self.head.floor_char_boundary(room / 3)];
        let head = head.rfind('\n').filter(|end| *end >= head.len() / 2).map_or(head, |end| &head[..=end]);
        let tail = last_bytes(&self.tail, room - head.len());
        let tail = tail.find('\n').filter(|end| *end < tail.len() / 2).map_or(tail, |end| &tail[end + 1..]);
        let omitted = self.total - (head.len() + tail.len()) as u64;
        let head = self.masker.mask_part(&self.head, 0..head.strip_suffix('\n').unwrap_or(head).len());
        let tail = self.masker.mask_part(&self.tail, self.tail.len() - tail.len()..self.tail.len());
        (format!("{head}\n[… {omitted} bytes omitted …]\n{tail}"), omitted)
    }

    fn keep(&mut self, Cleaned { settled, live }: Cleaned, on_output: &mut dyn FnMut(&str)) {
        let is_outgrown = self.total + settled.len() as u64 > self.budget.min(FOLD_ABOVE_BYTES) as u64;
        if let Some(path) = self.unopened_spool.take_if(|_| is_outgrown) {
            // Until now the head has held everything.
            self.spool = create_spool(path, &self.head);
        }
        if let Err(error) = self.write_spool(&settled) {
            warn(&error);
            self.spool = None;
        }
        if self.total == self.head.len() as u64 {
            self.head += &settled[..settled.floor_char_boundary(self.budget - self.head.len())];
        }
        self.tail += last_bytes(&settled, self.budget.saturating_add(char::MAX.len_utf8()));
        if self.tail.len() / 2 > self.budget {
            self.tail = last_bytes(&self.tail, self.budget).into();
        }
        self.total += settled.len() as u64;
        if !live.is_empty() {
            on_output(&live);
        }
    }

    fn write_spool(&mut self, text: &str) -> io::Result<()> {
        let Some(spool) = &mut self.spool else { return Ok(()) };
        let room = (SPOOL_LIMIT - self.total) as usize - SPOOL_FULL.len();
        spool.write_all(&text.as_bytes()[..text.floor_char_boundary(room)])?;
        if text.len() > room {
            spool.write_all(SPOOL_FULL.as_bytes())?;
            self.spool = None;
        }
        Ok(())
    }
}

fn create_spool(path: PathBuf, start: &str) -> Option<File> {
    let create = || -> io::Result<File> {
        let mut file = private::sibling_of(&path)?;
        file.write_all(start.as_bytes())?;
        Ok(file.persist(&path)?)
    };
    create().inspect_err(warn).ok()
}

/// The command matters more than its spool, so it runs on.
fn warn(error: &io::Error) {
    tracing::warn!(%error, "could not keep a command's whole output");
}
