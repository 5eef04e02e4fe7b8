//! A tool's argument type gives both its schema and its parser.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

/// The schema in the plain subset that every endpoint accepts, with nothing that only costs tokens.
pub(crate) fn schema<A: JsonSchema>() -> Value {
    let plain = |schema: &mut Schema| {
        for keyword in ["$schema", "title", "format", "minimum", "default", "additionalProperties"] {
            schema.remove(keyword);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".to_owned(), kind);
        }
    };
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(RecursiveTransform(plain)).into_generator().into_root_schema_for::<A>().into()
}

/// `text` has been through `fitting`.
pub(super) fn parse<A: JsonSchema + DeserializeOwned>(text: &str) -> Result<A> {
    serde_json::from_str::<Value>(text).and_then(serde_json::from_value).map_err(|cause| {
        let properties = schema::<A>()["properties"].take();
        let fields = properties.as_object().into_iter().flatten();
        let fields: Vec<_> =
            fields.map(|(name, field)| format!("{name} ({})", field["type"].as_str().unwrap_or("any"))).collect();
        Error::new(format!("Wrong arguments: {cause}. This tool takes: {}.", fields.join(", ")))
    })
}
