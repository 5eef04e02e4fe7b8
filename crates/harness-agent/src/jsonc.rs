//! JSON config files as people write them: with a BOM, comments and trailing commas.

use std::io::{ErrorKind, Read};
use std::path::Path;

use jsonc_parser::ParseOptions;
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
    let failed = |cause: &dyn std::fmt::Display| Error::in_file(path, None, cause);
    match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(failed(&error)),
        Ok(metadata) if !metadata.is_file() => return Err(failed(&"it is not a regular file.")),
        Ok(metadata) if metadata.len() > MAX_CONFIG_BYTES => return Err(failed(&"it is over the limit of 4 MiB.")),
        Ok(_) => {}
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map_err(|error| failed(&error))?;
    Ok(Some(harness_workspace::text::display(&bytes)))
}

pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<Option<T>> {
    jsonc_parser::parse_to_serde_value(text, &OPTIONS)
        .map_err(|error| Error::in_file(path, Some(error.line_display()), error.kind()))
}
