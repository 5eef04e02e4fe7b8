//! An API key that cannot be printed by accident.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(Arc<str>);

impl ApiKey {
    /// Trims the key, since a pasted one often ends in a line break.
    pub fn new(key: &str) -> Self {
        Self(key.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').into())
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApiKey([key])")
    }
}
