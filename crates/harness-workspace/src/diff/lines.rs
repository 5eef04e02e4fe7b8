//! A text file as lines of its own bytes, numbered as a diff numbers them.

use crate::text::{self, encoding::Codec};

pub(super) struct Lines<'a> {
    pub codec: Codec,
    pub bom: &'a [u8],
    /// Each with its ending. Only the last may lack one.
    pub lines: Vec<&'a [u8]>,
}

impl<'a> Lines<'a> {
    /// `None` for binary content.
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        text::readable(bytes)?;
        let (codec, bom) = Codec::from_bom(bytes).unwrap_or((Codec::Utf8, 0));
        let (bom, body) = bytes.split_at(bom);
        let (cr, lf) = endings(codec);
        let (mut lines, mut start) = (Vec::new(), 0);
        for (index, unit) in body.chunks(lf.len()).enumerate() {
            let end = index * lf.len() + unit.len();
            if unit == lf || unit == cr && !body[end..].starts_with(lf) || end == body.len() {
                lines.push(&body[start..end]);
                start = end;
            }
        }
        Some(Self { codec, bom, lines })
    }

    pub fn is_ended(&self, line: &[u8]) -> bool {
        let (cr, lf) = endings(self.codec);
        line.ends_with(lf) || line.ends_with(cr)
    }
}

fn endings(codec: Codec) -> (&'static [u8], &'static [u8]) {
    match codec {
        Codec::Utf16 { big_endian: true } => (b"\0\r", b"\0\n"),
        Codec::Utf16 { big_endian: false } => (b"\r\0", b"\n\0"),
        _ => (b"\r", b"\n"),
    }
}
