//! Text that goes out again with every request.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// It is escaped for JSON once, the first time that it is sent. Later requests only copy the result.
#[derive(Clone, Default)]
pub struct Text {
    plain: String,
    json: OnceLock<Box<RawValue>>,
}

impl<T: Into<String>> From<T> for Text {
    fn from(plain: T) -> Self {
        Self { plain: plain.into(), json: OnceLock::new() }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.plain
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.plain == other.plain
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(formatter)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plain.fmt(formatter)
    }
}

impl Serialize for Text {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.get_or_init(|| to_raw_value(&self.plain).expect("any string is valid JSON")).serialize(serializer)
    }
}
