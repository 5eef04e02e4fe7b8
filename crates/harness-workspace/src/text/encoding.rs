//! Encodings that a file declares or that someone names. None is guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// VS Code's names for encodings, where they differ from the standard labels by more than a suffix.
const EDITOR_PREFIXES: &[(&str, &str)] = &[
    ("windows", "windows-"),
    ("utf16", "utf-16"),
    ("euc", "euc-"),
    ("koi8", "koi8-"),
    ("shiftjis", "shift_jis"),
    ("big5hkscs", "big5"),
    ("cp950", "big5"),
    ("macroman", "macintosh"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    /// A named encoding that extends ASCII, in which the whole file is valid.
    Legacy(&'static Encoding),
    /// Shown as UTF-8 as far as that goes. Only ASCII can be written.
    Unknown,
}

impl Codec {
    /// The encoding that a BOM declares, and the length of the BOM.
    pub fn from_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        let (encoding, length) = Encoding::for_bom(bytes)?;
        Some((if encoding == UTF_8 { Self::Utf8 } else { Self::Utf16 { big_endian: encoding == UTF_16BE } }, length))
    }

    /// The encoding that `label` names, unless these bytes, which have no BOM, show that the label is wrong.
    pub fn named(label: &str, bytes: &[u8]) -> Option<Self> {
        let encoding = Encoding::for_label(label.as_bytes()).or_else(|| {
            let standard = EDITOR_PREFIXES
                .iter()
                .find_map(|(editor, ours)| Some(format!("{ours}{}", label.strip_prefix(editor)?)))?;
            Encoding::for_label(standard.as_bytes())
        })?;
        encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
        let is_utf8 = str::from_utf8(bytes).is_ok();
        if encoding == UTF_16LE || encoding == UTF_16BE {
            (!is_utf8 || bytes.contains(&0)).then_some(Self::Utf16 { big_endian: encoding == UTF_16BE })
        } else {
            let fits = encoding != UTF_8 && encoding.is_ascii_compatible() && (!is_utf8 || bytes.is_ascii());
            fits.then_some(Self::Legacy(encoding))
        }
    }

    /// Bytes that are not valid become U+FFFD.
    pub fn decode(self, body: &[u8]) -> Cow<'_, str> {
        let encoding = match self {
            Self::Utf8 | Self::Unknown => UTF_8,
            Self::Utf16 { big_endian: true } => UTF_16BE,
            Self::Utf16 { big_endian: false } => UTF_16LE,
            Self::Legacy(encoding) => encoding,
        };
        encoding.decode_without_bom_handling(body).0
    }

    /// Fails with the first character that cannot be written.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, char> {
        match self {
            Self::Utf8 => Ok(text.into()),
            Self::Utf16 { big_endian } => {
                Ok(text.encode_utf16().flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
            Self::Unknown => text.chars().find(|character| !character.is_ascii()).map_or_else(|| Ok(text.into()), Err),
            Self::Legacy(encoding) => {
                // The encoder substitutes for what it lacks, so the proof is to read the result back.
                let bytes = encoding.encode(text).0;
                let lost = text.chars().zip(self.decode(&bytes).chars()).find(|(wanted, stored)| wanted != stored);
                lost.map_or_else(|| Ok(bytes.into_owned()), |(wanted, _)| Err(wanted))
            }
        }
    }

    /// Turns ascending offsets in `decoded` into offsets in `body`, which it was decoded from.
    pub fn locate(self, body: &[u8], decoded: &str, offsets: &mut [usize]) {
        match self {
            Self::Utf8 | Self::Unknown => {
                let characters = body.utf8_chunks().flat_map(|chunk| {
                    let invalid = Some(chunk.invalid().len()).filter(|length| *length > 0);
                    let valid = std::iter::repeat_n((1, 1), chunk.valid().len());
                    valid.chain(invalid.map(|length| (char::REPLACEMENT_CHARACTER.len_utf8(), length)))
                });
                advance(characters, body, offsets);
            }
            Self::Utf16 { .. } => {
                advance(
                    decoded.chars().map(|character| (character.len_utf8(), 2 * character.len_utf16())),
                    body,
                    offsets,
                );
            }
            Self::Legacy(encoding) => {
                let mut decoder = encoding.new_decoder_without_bom_handling();
                let steps = body.chunks(1).map(|byte| (decoder.decode_to_utf8(byte, &mut [0; 16], false).2, 1));
                advance(steps, body, offsets);
            }
        }
    }
}

/// Each step gives a length in the decoded text and the length in `body` that it came from.
fn advance(mut steps: impl Iterator<Item = (usize, usize)>, body: &[u8], offsets: &mut [usize]) {
    let (mut in_text, mut in_body) = (0, 0);
    for offset in offsets {
        while in_text < *offset
            && let Some((text_length, body_length)) = steps.next()
        {
            in_text += text_length;
            in_body += body_length;
        }
        // A UTF-16 file may end in half a unit.
        *offset = in_body.min(body.len());
    }
}
