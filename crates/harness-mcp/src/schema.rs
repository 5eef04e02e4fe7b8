//! Mends the mistakes in a tool's schema for which a provider would refuse the whole request.

use serde_json::{Map, Value, json};

const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];

pub(crate) fn mend(schema: Value) -> Value {
    let mut fields = if let Value::Object(fields) = schema { fields } else { Map::new() };
    fields.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "enum" | "const" | "not"));
    fields.insert("type".to_owned(), json!("object"));
    let (original, mut schema) = (Value::Object(fields.clone()), Value::Object(fields));
    mend_part(&mut schema, &original);
    schema
}

fn mend_part(part: &mut Value, root: &Value) {
    let Value::Object(fields) = part else {
        if !part.is_boolean() {
            *part = json!({});
        }
        return;
    };
    let is_type = |name: &Value| TYPES.iter().any(|known| name == known);
    fields.retain(|keyword, value| match keyword.as_str() {
        "type" => is_type(value) || value.as_array().is_some_and(|names| names.iter().all(is_type)),
        "required" | "enum" | "anyOf" | "oneOf" | "allOf" => value.as_array().is_some_and(|list| !list.is_empty()),
        "properties" => value.is_object(),
        "description" | "title" => value.is_string(),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        // A reference to another document is never fetched.
        "$ref" => match value.as_str().and_then(|path| path.strip_prefix('#')) {
            Some(pointer) => root.pointer(pointer).is_some(),
            None => false,
        },
        _ => true,
    });
    let types = fields.get("type").map(|types| types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice));
    if types.is_some_and(|types| types.contains(&json!("array"))) {
        fields.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in fields {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(parts)) => {
                parts.values_mut().for_each(|part| mend_part(part, root));
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(parts)) => {
                parts.iter_mut().for_each(|part| mend_part(part, root));
            }
            ("items" | "additionalProperties", part) => mend_part(part, root),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_schema_is_unchanged() {
        let schema = json!({"type": "object", "additionalProperties": false, "required": ["type"],
            "$defs": {"a": {"type": ["string", "null"]}},
            "properties": {"type": {"$ref": "#/$defs/a"}, "enum": {"type": "array", "items": {"enum": [1]}}}});
        assert_eq!(mend(schema.clone()), schema);
    }

    #[test]
    fn each_mistake_is_mended() {
        let schema = json!({"type": "dict", "required": null, "properties": {
            "list": {"type": "array", "required": true}, "far": {"$ref": "https://schemas.example/a"},
            "lost": {"$ref": "#/$defs/gone"}, "odd": {"type": "str", "description": null}, "bare": "string"}});
        let properties = json!({"list": {"type": "array", "items": {}}, "far": {}, "lost": {}, "odd": {}, "bare": {}});
        assert_eq!(mend(schema), json!({"type": "object", "properties": properties}));
        assert_eq!(mend(Value::Null), json!({"type": "object"}));
    }
}
