//! Reads a program's arguments against the list of options that it may be given.

use super::{expand::Word, lex::Value};

/// Whether `word` is in a list that is separated by spaces.
pub fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

/// The options that are allowed. After a name, `:` means that it takes a value, `<` that the value is a file which is
/// read, and `?` that a value may be attached.
#[derive(Clone, Copy)]
pub struct Allowed {
    /// Letters, as for `getopt`.
    pub short: &'static str,
    /// Names without their dashes, separated by spaces.
    pub long: &'static str,
}

#[derive(Default)]
pub struct ParsedArguments<'w> {
    /// Each option's name without dashes, and its value.
    pub options: Vec<(&'w str, &'w str)>,
    pub operands: Vec<&'w Word>,
    /// The words that are options or their values.
    pub option_words: Vec<&'w str>,
    /// The number of operands before `--`.
    pub separator: Option<usize>,
    /// The values that are files to read.
    pub files: Vec<&'w str>,
    /// The option words after an operand. BSD programs take them for more operands.
    pub late: Vec<&'w str>,
}

impl<'w> ParsedArguments<'w> {
    /// `None` if a word is not known or an option is not allowed.
    pub fn parse(words: &'w [Word], allowed: &[Allowed]) -> Option<Self> {
        words.iter().all(|word| word.value == Value::Known).then_some(())?;
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if parsed.separator.is_some() || text == "-" || !text.starts_with('-') {
                parsed.operands.push(word);
            } else if text == "--" {
                parsed.separator = Some(parsed.operands.len());
            } else {
                let first = parsed.option_words.len();
                parsed.option_words.push(text);
                let (name, kind, attached) = match text.strip_prefix("--") {
                    Some(long) => long_option(long, allowed)?,
                    None => parsed.cluster(&text[1..], allowed)?,
                };
                let value = match attached {
                    None if matches!(kind, ":" | "<") => {
                        let value = &words.next().filter(|word| word.is_literal())?.text;
                        parsed.option_words.push(value);
                        value
                    }
                    attached => attached.unwrap_or_default(),
                };
                parsed.options.push((name, value));
                parsed.files.extend((kind == "<").then_some(value));
                if !parsed.operands.is_empty() {
                    parsed.late.extend(&parsed.option_words[first..]);
                }
            }
        }
        Some(parsed)
    }

    /// Takes the letters of `-abc` up to the last one, or to one with a value, which it returns.
    fn cluster(&mut self, mut letters: &'w str, allowed: &[Allowed]) -> Option<MatchedOption<'w>> {
        loop {
            let (name, rest) = letters.split_at_checked(1).filter(|(name, _)| !":<?".contains(name))?;
            let after = allowed.iter().find_map(|it| it.short.split_once(name))?.1;
            let kind = after.get(..1).filter(|kind| ":<?".contains(kind)).unwrap_or_default();
            if !kind.is_empty() || rest.is_empty() {
                return Some((name, kind, Some(rest).filter(|it| !it.is_empty())));
            }
            self.options.push((name, ""));
            letters = rest;
        }
    }

    pub fn has(&self, names: &str) -> bool {
        self.values(names).next().is_some()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'w str> {
        self.options.iter().filter(move |(name, _)| listed(names, name)).map(|(_, value)| *value)
    }

    /// Removes the first operand, which is a pattern or a script.
    pub fn shift(&mut self) -> Option<&'w str> {
        let first = *self.operands.first().filter(|word| word.is_literal())?;
        self.operands.remove(0);
        self.separator = self.separator.map(|count| count.saturating_sub(1));
        Some(&first.text)
    }
}

/// An option's name, its mark in [`Allowed`], and the value attached to it.
type MatchedOption<'w> = (&'w str, &'static str, Option<&'w str>);

fn long_option<'w>(text: &'w str, allowed: &[Allowed]) -> Option<MatchedOption<'w>> {
    let (name, attached) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    let mut entries = allowed.iter().flat_map(|it| it.long.split_ascii_whitespace());
    let entry = entries.find(|entry| entry.trim_end_matches([':', '<', '?']) == name)?;
    let kind = &entry[name.len()..];
    (attached.is_none() || !kind.is_empty()).then_some((name, kind, attached))
}
