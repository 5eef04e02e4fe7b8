//! A tool's argument type gives both its schema and its parser.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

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

pub(super) fn parse<A: JsonSchema + DeserializeOwned>(text: &str) -> Result<A> {
    serde_json::from_str(text).or_else(|_| parse_sloppy(text))
}

/// Small models quote their numbers, booleans and lists, and leave a numeric id bare.
fn parse_sloppy<A: JsonSchema + DeserializeOwned>(text: &str) -> Result<A> {
    let properties = schema::<A>()["properties"].take();
    let wrong = |cause: serde_json::Error| {
        let fields = properties.as_object().into_iter().flatten();
        let fields: Vec<_> =
            fields.map(|(name, field)| format!("{name} ({})", field["type"].as_str().unwrap_or("any"))).collect();
        Error::new(format!("Wrong arguments: {cause}. This tool takes: {}.", fields.join(", ")))
    };
    let mut fields: Map<String, Value> = serde_json::from_str(text).map_err(wrong)?;
    for (name, value) in &mut fields {
        if properties[name]["type"] == "string" && value.is_number() {
            *value = value.to_string().into();
        } else if properties[name]["type"] != "string"
            && let Some(unquoted) = value.as_str().and_then(|text| serde_json::from_str(text).ok())
        {
            *value = unquoted;
        }
    }
    serde_json::from_value(fields.into()).map_err(wrong)
}
