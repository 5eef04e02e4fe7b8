//! JSON config files as people write them: with a BOM, comments and trailing commas.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;

use harness_workspace::text::Typed;
use jsonc_parser::ast::{Object, ObjectProp};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const MAX_CONFIG_BYTES: u64 = 4 << 20;

pub(crate) const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_extended_string_escapes: false,
    allow_non_finite_numbers: false,
};

/// Reads a config file. A missing or blank one is `None`.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_text(path)?.map_or(Ok(None), |text| parse(path, &text))
}

pub(crate) fn read_text(path: &Path) -> Result<Option<String>> {
    let bytes = read_bytes(path, MAX_CONFIG_BYTES)?;
    bytes.map(|bytes| decode(path, &bytes).map(Cow::into_owned)).transpose()
}

/// Never opens a pipe or a device, which may neither answer nor end. A missing file is `None`.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let failed = |cause: &dyn std::fmt::Display| Error::in_file(path, None, cause);
    let too_large = || failed(&format!("it is over the limit of {} MiB.", limit >> 20));
    let mut bytes = Vec::new();
    match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(failed(&error)),
        Ok(metadata) if !metadata.is_file() => return Err(failed(&"it is not a regular file.")),
        Ok(metadata) if metadata.len() > limit => return Err(too_large()),
        Ok(metadata) => bytes.try_reserve_exact(metadata.len() as usize).map_err(|error| failed(&error))?,
    }
    // A file may grow meanwhile, and those under /proc give their size as 0.
    let read = std::fs::File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|error| failed(&error))? as u64 > limit { Err(too_large()) } else { Ok(Some(bytes)) }
}

/// A misread character could make a rule miss its path, so none is replaced.
pub(crate) fn decode<'a>(path: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let Typed { text, flaw } = Typed::decode(bytes);
    flaw.map_or(Ok(text), |(line, flaw)| Err(Error::in_file(path, Some(line), flaw)))
}

pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<Option<T>> {
    jsonc_parser::parse_to_serde_value(text, &OPTIONS)
        .map_err(|error| Error::in_file(path, Some(error.line_display()), error.kind()))
}

/// The line of each key of the top-level object, or of the object under its key `parent`.
pub(crate) fn lines_of_keys(text: &str, parent: Option<&str>) -> BTreeMap<String, usize> {
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &OPTIONS).ok();
    let top = parsed.as_ref().and_then(|parsed| parsed.value.as_ref()?.as_object());
    let object: Option<&Object> = parent.map_or(top, |parent| top?.get_object(parent));
    let (mut counted_to, mut line) = (0, 1);
    let locate = |property: &ObjectProp| {
        let start = property.name.start();
        line += text[std::mem::replace(&mut counted_to, start)..start].matches('\n').count();
        (property.name.as_str().to_owned(), line)
    };
    object.into_iter().flat_map(|object| &object.properties).map(locate).collect()
}
