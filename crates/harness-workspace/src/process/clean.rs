//! Turns what a program writes for a terminal into plain text, whatever chunks it arrives in.

use anstream::adapter::StripBytes;
use encoding_rs::{Decoder, UTF_8};

/// A longer line is no progress bar, so it is not held back.
const MAX_HELD_BYTES: usize = 8 * 1024;

/// The text that one chunk gives.
#[derive(Default)]
pub(super) struct Cleaned {
    /// Text that no later carriage return can take back.
    pub settled: String,
    /// What to show now. It also has unfinished lines, so it keeps the first state of a line that is redrawn later.
    pub live: String,
}

pub(super) struct Cleaner {
    decoder: Decoder,
    /// Present from an escape character to the end of its line, so that an unfinished sequence hides no more than that.
    stripper: Option<StripBytes>,
    line: String,
    /// How much of `line` has been shown live.
    shown: usize,
    after_return: bool,
    redrawn: bool,
}

impl Cleaner {
    pub fn new() -> Self {
        let decoder = UTF_8.new_decoder();
        Self { decoder, stripper: None, line: String::new(), shown: 0, after_return: false, redrawn: false }
    }

    pub fn push(&mut self, bytes: &[u8], last: bool) -> Cleaned {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        // With that capacity the decoder takes all its input.
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        let mut cleaned = Cleaned::default();
        let mut rest = text.as_str();
        if !rest.contains('\x1b')
            && !rest.contains('\r')
            && let (Some(first), Some(last)) = (rest.find('\n'), rest.rfind('\n'))
        {
            // Bulk output passes through without being split into lines.
            self.push_line(&rest[..=first], &mut cleaned);
            cleaned.settled += &rest[first + 1..=last];
            cleaned.live += &rest[first + 1..=last];
            rest = &rest[last + 1..];
        }
        for line in rest.split_inclusive('\n') {
            self.push_line(line, &mut cleaned);
        }
        if last || self.line.len() > MAX_HELD_BYTES {
            self.settle(&mut cleaned);
        } else if !self.redrawn && !self.after_return {
            cleaned.live += &self.line[self.shown..];
            self.shown = self.line.len();
        }
        cleaned
    }

    /// Takes a line, or a part of one.
    fn push_line(&mut self, line: &str, cleaned: &mut Cleaned) {
        let body = line.strip_suffix('\n').unwrap_or(line);
        if body.contains('\x1b') {
            self.stripper.get_or_insert_default();
        }
        let stripped: Option<Vec<u8>> =
            self.stripper.as_mut().map(|stripper| stripper.strip_next(body.as_bytes()).flatten().copied().collect());
        let plain = stripped.as_deref().map_or(body.into(), String::from_utf8_lossy);
        for (index, part) in plain.split('\r').enumerate() {
            self.after_return |= index > 0;
            if !part.is_empty() && std::mem::take(&mut self.after_return) {
                if std::mem::take(&mut self.shown) > 0 {
                    cleaned.live.push('\n');
                }
                self.line.clear();
                self.redrawn = true;
            }
            self.line += part;
        }
        if body.len() < line.len() {
            self.line.push('\n');
            self.settle(cleaned);
            (self.stripper, self.after_return) = (None, false);
        }
    }

    fn settle(&mut self, cleaned: &mut Cleaned) {
        cleaned.live += &self.line[self.shown..];
        cleaned.settled += &self.line;
        self.line.clear();
        (self.shown, self.redrawn) = (0, false);
    }
}
