//! Finds the id in the start of a broken or oversized message, so that its request can be failed.

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const SEARCHED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct MessageStart {
    /// Null if the message breaks before its id.
    pub id: Value,
    pub is_response: bool,
}

impl MessageStart {
    pub fn of(message: &[u8]) -> Self {
        let mut found = Self::default();
        let start = &message[..message.len().min(SEARCHED_BYTES)];
        // Parsing is expected to fail. The fields that were read before that are kept.
        let _ = serde_json::Deserializer::from_slice(start).deserialize_map(&mut found);
        found
    }
}

impl<'de> Visitor<'de> for &mut MessageStart {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<&str>()? {
            self.is_response |= matches!(name, "result" | "error");
            if name == "id" {
                let id = Some(fields.next_value::<&RawValue>()?.get()).filter(|id| !id.starts_with(['[', '{']));
                self.id = id.and_then(|id| id.parse().ok()).unwrap_or_default();
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
