//! The one decoder of the files that people write for the host: settings, rules, instructions and the like.

use std::borrow::Cow;

use super::line_at;

/// A file's text, with its own line endings and no BOM.
pub struct Typed<'a> {
    pub text: Cow<'a, str>,
    /// The first line at which the text is not what its author meant, and why.
    pub flaw: Option<(usize, Flaw)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it is not text, since it holds NUL bytes. Save it as UTF-8.")]
    Binary,
    #[error("it has a character that is not in UTF-8. Save it as UTF-8.")]
    OtherEncoding,
}

impl<'a> Typed<'a> {
    /// UTF-8, unless a BOM says UTF-16.
    pub fn decode(bytes: &'a [u8]) -> Self {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let binary = memchr::memchr(0, text.as_bytes()).map(|at| (at, Flaw::Binary));
        let replaced = || is_malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
        let flaw = binary.or_else(|| Some((replaced()?, Flaw::OtherEncoding)));
        Self { flaw: flaw.map(|(at, flaw)| (line_at(&text, at), flaw)), text }
    }
}
