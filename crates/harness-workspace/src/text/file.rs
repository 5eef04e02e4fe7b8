//! Edits as splices: the bytes outside an edit are copied, never decoded and encoded again.

use std::{borrow::Cow, ops::Range};

use harness_protocol::LineEndings;

use super::{encoding::Codec, endings, line_at, nearest};
use crate::Error;

/// Replacing every match can multiply a file's size.
const MAX_INSERTED_BYTES: usize = 256 << 20;
const MAX_LISTED_MATCHES: usize = 10;

/// A text file as it was read.
#[derive(Debug, Clone)]
pub struct TextFile {
    name: String,
    bytes: Vec<u8>,
    bom_length: usize,
    codec: Codec,
    /// The text with its own line endings.
    decoded: String,
    /// The text with LF endings, where that differs.
    normalised: Option<String>,
}

/// The outcome of [`TextFile::replace`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replaced {
    /// The whole new file.
    pub bytes: Vec<u8>,
    /// How many matches were replaced.
    pub count: usize,
    /// The line, from 1, where the first match starts.
    pub first_line: usize,
}

/// A range of the decoded text, and the text that takes its place.
type Splice<'a> = (Range<usize>, Cow<'a, str>);

impl TextFile {
    /// Decodes `bytes` by their BOM, else by the encoding that `label` names. Errors call the file `name`.
    pub fn decode(name: String, bytes: Vec<u8>, label: Option<&str>) -> Result<Self, Error> {
        let (codec, bom_length) = Codec::from_bom(&bytes).unwrap_or_else(|| {
            let unnamed = || if str::from_utf8(&bytes).is_ok() { Codec::Utf8 } else { Codec::Unknown };
            (label.and_then(|label| Codec::named(label, &bytes)).unwrap_or_else(unnamed), 0)
        });
        let file = Self::new(name, bytes, codec, bom_length);
        if file.decoded.contains('\0') {
            Err(Error::Binary { path: file.name, size: file.bytes.len() })
        } else {
            Ok(file)
        }
    }

    fn new(name: String, bytes: Vec<u8>, codec: Codec, bom_length: usize) -> Self {
        let decoded = codec.decode(&bytes[bom_length..]).into_owned();
        let normalised = decoded.contains('\r').then(|| endings::to_lf(&decoded).into_owned());
        Self { name, bytes, bom_length, codec, decoded, normalised }
    }

    /// Reads the file in the encoding that an editor names. A BOM, or bytes that do not fit the name, overrule it.
    #[must_use]
    pub fn with_encoding(self, label: &str) -> Self {
        match Codec::named(label, &self.bytes) {
            Some(codec) if self.bom_length == 0 => Self::new(self.name, self.bytes, codec, 0),
            _ => self,
        }
    }

    /// The file as it would be after an edit that gave these bytes.
    #[must_use]
    pub fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self::new(self.name.clone(), bytes, self.codec, self.bom_length)
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The file as it is on disk.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The text with LF endings and no BOM.
    pub fn text(&self) -> &str {
        self.normalised.as_deref().unwrap_or(&self.decoded)
    }

    /// Replaces the one exact match of `old`, or the first `count` matches, or all of them for -1. Line endings need
    /// not match.
    pub fn replace(&self, old: &str, new: &str, count: Option<i64>, setting: LineEndings) -> Result<Replaced, Error> {
        let (old, new) = (endings::to_lf(old), endings::to_lf(new));
        let starts = self.find(&old, &new, count)?;
        if starts.len().saturating_mul(new.len()) > MAX_INSERTED_BYTES {
            return Err(Error::BadRequest("The replacements would add over 256 MiB. Replace fewer matches.".into()));
        }
        let bytes = self.replace_ranges(starts.iter().map(|&start| (start..start + old.len(), &*new)), setting)?;
        Ok(Replaced { bytes, count: starts.len(), first_line: line_at(self.text(), starts[0]) })
    }

    /// Replaces ascending ranges of [`Self::text`]. New text takes the line ending that is nearest to it.
    pub(super) fn replace_ranges<'a>(
        &self,
        edits: impl Iterator<Item = (Range<usize>, &'a str)>,
        setting: LineEndings,
    ) -> Result<Vec<u8>, Error> {
        // Each ending's offset in the normalised text, and how much longer the decoded text is up to and including it.
        let mut surplus = 0;
        let breaks: Vec<_> = endings::all(&self.decoded)
            .map(|(offset, ending)| {
                let normalised = offset - surplus;
                surplus += ending.len() - 1;
                (normalised, ending, surplus)
            })
            .collect();
        let breaks_before = |offset| breaks.partition_point(|(at, ..)| *at < offset);
        let in_decoded = |offset| offset + breaks[..breaks_before(offset)].last().map_or(0, |(.., surplus)| *surplus);
        let splices = edits.map(|(Range { start, end }, new)| {
            let nearby = breaks.get(breaks_before(start)).or(breaks.last()).map(|(_, ending, _)| *ending);
            let ending = endings::forced(setting).or(nearby).unwrap_or(endings::NATIVE);
            (in_decoded(start)..in_decoded(end), new.replace('\n', ending).into())
        });
        self.splice(splices.collect(), setting)
    }

    /// The file with `content` as its whole text, in the same encoding and its most common line ending.
    pub fn overwrite(&self, content: &str, setting: LineEndings) -> Result<Vec<u8>, Error> {
        let content = content.strip_prefix('\u{feff}').filter(|_| self.bom_length > 0).unwrap_or(content);
        self.rewrite_from(0, content, setting)
    }

    /// The file with `content` added at its end, in the same encoding and its most common line ending.
    pub fn append(&self, content: &str, setting: LineEndings) -> Result<Vec<u8>, Error> {
        self.rewrite_from(self.decoded.len(), content, setting)
    }

    fn rewrite_from(&self, start: usize, content: &str, setting: LineEndings) -> Result<Vec<u8>, Error> {
        let ending = endings::forced(setting).unwrap_or_else(|| endings::dominant(&self.decoded));
        self.splice(vec![(start..self.decoded.len(), endings::to_lf(content).replace('\n', ending).into())], setting)
    }

    /// The offsets of the matches to replace. There is at least one.
    fn find(&self, old: &str, new: &str, count: Option<i64>) -> Result<Vec<usize>, Error> {
        let bad = |reason: &str| Err(Error::BadRequest(reason.into()));
        let limit = match count {
            None | Some(-1) => usize::MAX,
            Some(count @ 1..) => usize::try_from(count).unwrap_or(usize::MAX),
            Some(_) => return bad("count must be 1 or more, or -1 for all matches. Leave it out for a unique match."),
        };
        if old.is_empty() {
            return bad("old_text is empty. Give the text to replace, or write or append to the file instead.");
        }
        if old == new {
            return bad(
                "old_text and new_text are the same, so nothing would change. Put the changed text in new_text.",
            );
        }
        let text = self.text();
        let mut starts: Vec<_> = text.match_indices(old).map(|(start, _)| start).take(limit).collect();
        let Some(&first) = starts.first() else {
            return Err(Error::NoMatch { path: self.name.clone(), advice: nearest::advice(text, old, new) });
        };
        if count.is_none() && starts.len() == 1 {
            // A second match that overlaps the first is just as ambiguous.
            let next = text.ceil_char_boundary(first + 1);
            starts.extend(text[next..].find(old).map(|offset| next + offset));
        }
        if count.is_none() && starts.len() > 1 {
            let mut lines: Vec<_> =
                starts.iter().take(MAX_LISTED_MATCHES).map(|at| line_at(text, *at).to_string()).collect();
            lines.extend((starts.len() > MAX_LISTED_MATCHES).then(|| "…".into()));
            return Err(Error::Ambiguous { path: self.name.clone(), count: starts.len(), lines: lines.join(", ") });
        }
        Ok(starts)
    }

    /// Applies ascending splices. A forced line ending also replaces every ending outside them.
    fn splice(&self, mut splices: Vec<Splice<'_>>, setting: LineEndings) -> Result<Vec<u8>, Error> {
        if let Some(forced) = endings::forced(setting) {
            let is_kept = |offset| {
                let next = splices.partition_point(|(range, _)| range.end <= offset);
                !splices.get(next).is_some_and(|(range, _)| range.contains(&offset))
            };
            let others: Vec<Splice<'_>> = endings::all(&self.decoded)
                .filter(|(offset, ending)| *ending != forced && is_kept(*offset))
                .map(|(offset, ending)| (offset..offset + ending.len(), forced.into()))
                .collect();
            splices.extend(others);
            splices.sort_by_key(|(range, _)| range.start);
        }
        let (bom, body) = self.bytes.split_at(self.bom_length);
        let mut offsets: Vec<_> = splices.iter().flat_map(|(range, _)| [range.start, range.end]).collect();
        if body != self.decoded.as_bytes() {
            self.codec.locate(body, &self.decoded, &mut offsets);
        }
        let mut result = bom.to_vec();
        let mut copied = 0;
        for ((_, text), range) in splices.iter().zip(offsets.chunks(2)) {
            result.extend_from_slice(&body[copied..range[0]]);
            result.extend(self.codec.encode(text).map_err(|character| self.cannot_encode(character))?);
            copied = range[1];
        }
        result.extend_from_slice(&body[copied..]);
        Ok(result)
    }

    fn cannot_encode(&self, character: char) -> Error {
        let path = self.name.clone();
        match self.codec {
            Codec::Legacy(encoding) => Error::Unencodable { path, encoding: encoding.name(), character },
            _ => Error::UnknownEncoding { path, character },
        }
    }
}
