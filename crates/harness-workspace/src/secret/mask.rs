//! Puts masks in the place of secrets, and the secrets back in the place of their masks.

use std::{
    borrow::Cow,
    collections::HashMap,
    io::Write,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::{shapes, values};
use crate::{checkpoint::Hash, private};

const OPENING: &str = "[masked-secret:";
const TAG_DIGITS: usize = 8;
/// A shorter value counts only as a whole word, since it may be part of an ordinary one.
const DISTINCT_BYTES: usize = 12;

/// Masks the values that it was given, and whatever has the shape of a secret. Cloning is cheap.
#[derive(Debug, Clone, Default)]
pub struct Masker {
    values: Arc<[String]>,
    finder: Option<AhoCorasick>,
    salt: Arc<Salt>,
    /// The text of the files that the user has agreed to send.
    approved: Arc<str>,
}

/// A mask's tag is a hash of its value. Without a salt, whoever has the tag could try passwords against it.
#[derive(Debug, Default)]
struct Salt {
    file: Option<PathBuf>,
    text: OnceLock<String>,
}

impl Salt {
    fn get(&self) -> &str {
        self.text.get_or_init(|| {
            let fresh = format!("{:032x}", fastrand::u128(..));
            let kept = self.file.as_ref().and_then(|path| {
                if !path.exists() {
                    let mut file = private::sibling_of(path).ok()?;
                    file.write_all(fresh.as_bytes()).ok()?;
                    // Another process may have been first, and then its salt holds.
                    let _ = file.persist_noclobber(path);
                }
                std::fs::read_to_string(path).ok()
            });
            kept.unwrap_or(fresh)
        })
    }
}

/// The masks in `text`, also those whose end is missing.
pub fn masks_in(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), OPENING).filter_map(|start| {
        let tag = &text[start + OPENING.len()..];
        let digits = tag.bytes().take_while(u8::is_ascii_hexdigit).count();
        let length = OPENING.len() + digits + usize::from(tag[digits..].starts_with(']'));
        (digits >= TAG_DIGITS / 2).then(|| &text[start..start + length])
    })
}

impl Masker {
    pub(super) fn salted_from(file: PathBuf) -> Self {
        Self { salt: Arc::new(Salt { file: Some(file), text: OnceLock::new() }), ..Self::default() }
    }

    pub(super) fn with_values(&self, values: Arc<[String]>) -> Self {
        let mut builder = AhoCorasick::builder();
        // This kind is the quickest to build that still searches well.
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        Self { finder: builder.build(values.iter()).ok(), values, ..self.clone() }
    }

    /// Also masks the values that these secret files once held.
    #[must_use]
    pub fn with_former<'a>(&self, files: impl IntoIterator<Item = (&'a Path, String)>) -> Self {
        let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let former = files.into_iter().flat_map(|(path, text)| values::of(&name_of(path), &text));
        self.with_values(former.chain(self.values.iter().cloned()).collect())
    }

    /// Leaves alone the secrets that `approved` holds.
    #[must_use]
    pub fn except(&self, approved: &str) -> Self {
        Self { approved: approved.into(), ..self.clone() }
    }

    /// The same value always gets the same mask, and no line is added or lost.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_part(text, 0..text.len())
    }

    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    /// A part of `text`, in which a secret is masked even if only some of it lies inside.
    pub fn mask_part<'a>(&self, text: &'a str, part: Range<usize>) -> Cow<'a, str> {
        let (mut masked, mut copied) = (String::new(), part.start);
        for secret in self.find(text).into_iter().filter(|secret| secret.start < part.end && secret.end > part.start) {
            masked += &text[copied..secret.start.max(copied)];
            copied = secret.end.min(part.end);
            masked += &self.mask_of(&text[secret]);
        }
        if masked.is_empty() { text[part].into() } else { (masked + &text[copied..part.end]).into() }
    }

    /// The secrets in `text`, by their masks.
    pub fn secrets_in<'a>(&self, text: &'a str) -> HashMap<String, &'a str> {
        self.find(text).into_iter().map(|secret| (self.mask_of(&text[secret.clone()]), &text[secret])).collect()
    }

    /// How many bytes at the end of a text that is still growing may be the start of a secret.
    pub fn unfinished(&self, text: &str) -> usize {
        let word = text.rsplit(|c: char| c.is_whitespace() || "\"'=".contains(c)).next().unwrap_or_default();
        let in_credentials = word
            .split_once("://")
            .and_then(|(_, rest)| rest.split_once(':'))
            .is_some_and(|(_, rest)| !rest.contains(['@', '/']) && rest.parse::<u16>().is_err());
        let begun = |value: &String| {
            (3..value.len()).rev().find(|&end| value.get(..end).is_some_and(|start| text.ends_with(start)))
        };
        let of_shape = if in_credentials || shapes::may_begin_token(word) { word.len() } else { 0 };
        self.values.iter().filter_map(begun).fold(of_shape, usize::max)
    }

    fn mask_of(&self, value: &str) -> String {
        let hash = Hash::of([self.salt.get(), value].concat().as_bytes()).to_string();
        format!("{OPENING}{}]", &hash[..TAG_DIGITS])
    }

    /// In order, with those that overlap joined.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let (bytes, mut found) = (text.as_bytes(), shapes::find(text));
        let is_distinct = |range: &Range<usize>| {
            range.len() >= DISTINCT_BYTES
                || (shapes::starts_word(bytes, range.start)
                    && !bytes.get(range.end).is_some_and(u8::is_ascii_alphanumeric))
                || !bytes[range.clone()].iter().all(u8::is_ascii_alphabetic)
                    && !bytes[range.clone()].iter().all(u8::is_ascii_digit)
        };
        found.extend(self.finder.iter().flat_map(|it| it.find_iter(text)).map(|it| it.range()).filter(is_distinct));
        if found.is_empty() {
            return found;
        }
        // What is masked already must stay as it is, or an edit could not name it.
        let masks: Vec<_> = masks_in(text)
            .map(|mask| (mask.as_ptr().addr() - text.as_ptr().addr(), mask.len()))
            .map(|(start, length)| start..start + length)
            .collect();
        found.retain(|secret| {
            let next = masks.get(masks.partition_point(|mask| mask.end <= secret.start));
            next.is_none_or(|mask| secret.start < mask.start) && !self.approved.contains(&text[secret.clone()])
        });
        found.sort_by_key(|secret| secret.start);
        found.dedup_by(|next, last| {
            let overlaps = next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        found
    }
}
