//! The way out to the terminal. It spells out control characters, so no text can move the cursor, hide part of a
//! card or set the clipboard, whoever wrote it and whichever line prints it.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::sync::LazyLock;

/// Stands for the start of one of our own colour codes. It is random, so no other text holds it.
pub static COLOUR_MARK: LazyLock<String> = LazyLock::new(|| format!("\u{f8ff}{:016x}", RandomState::new().hash_one(0)));

pub struct Screen<W> {
    out: W,
    is_exact: bool,
    /// The last write ended in a carriage return, which is harmless if a line feed comes next.
    holds_return: bool,
}

impl<W: Write> Screen<W> {
    pub fn new(out: W) -> Self {
        Self { out, is_exact: false, holds_return: false }
    }
}

pub fn stderr() -> Screen<io::Stderr> {
    Screen::new(io::stderr())
}

/// Only a file gets the exact text. A pipe may well end at the terminal, as with `| tee`.
pub fn stdout() -> Screen<io::Stdout> {
    leading_to_stdout(io::stdout())
}

pub fn buffered_stdout() -> Screen<io::BufWriter<io::Stdout>> {
    leading_to_stdout(io::BufWriter::with_capacity(64 << 10, io::stdout()))
}

fn leading_to_stdout<W: Write>(out: W) -> Screen<W> {
    #[cfg(unix)]
    let is_exact =
        rustix::fs::fstat(io::stdout()).is_ok_and(|it| rustix::fs::FileType::from_raw_mode(it.st_mode).is_file());
    #[cfg(windows)]
    let is_exact = winapi_util::file::typ(winapi_util::HandleRef::stdout()).is_ok_and(|it| it.is_disk());
    Screen { is_exact, ..Screen::new(out) }
}

/// Each write must hold whole characters.
impl<W: Write> Write for Screen<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_exact {
            return self.out.write(bytes);
        }
        let mut text = String::from_utf8_lossy(bytes);
        if self.holds_return {
            text.to_mut().insert(0, '\r');
        }
        self.holds_return = text.ends_with('\r');
        let text = visible(text.strip_suffix('\r').unwrap_or(&text));
        let text = if text.is_ascii() { text } else { text.replace(&*COLOUR_MARK, "\x1b[").into() };
        self.out.write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Spells out control and direction characters as JSON does, so JSON keeps its meaning.
pub fn visible(text: &str) -> Cow<'_, str> {
    let hidden = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(hidden) {
        return text.into();
    }
    let mut shown = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\r' if !text[at..].starts_with("\r\n") => shown += "\\r",
            c if c != '\r' && hidden(c) => shown += &format!("\\u{:04x}", u32::from(c)),
            c => shown.push(c),
        }
    }
    shown.into()
}
