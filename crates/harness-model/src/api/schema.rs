//! Fitting a tool's JSON schema to what an endpoint accepts. The tool itself still checks its arguments.

use std::borrow::Cow;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

const COMBINATORS: [&str; 3] = ["oneOf", "anyOf", "allOf"];
/// References may be cyclic or fan out, so only this many are inlined.
const MAX_INLINED: usize = 64;

/// Anthropic and OpenAI refuse combinators at the top level, so their branches' properties are offered side by side.
/// `plain` also rewrites the keywords that are outside the OpenAPI subset.
pub(crate) fn fit(schema: &RawValue, plain: bool) -> Cow<'_, RawValue> {
    let rewritten = || {
        let original: Value = serde_json::from_str(schema.get()).ok()?;
        let mut fitted = original.clone();
        flatten(fitted.as_object_mut()?);
        if plain {
            simplify(&mut fitted, &original, &mut { MAX_INLINED });
        }
        (fitted != original).then(|| to_raw_value(&fitted).ok())?
    };
    let may_change = plain || schema.get().contains("Of\"") || !schema.get().contains("\"properties\"");
    may_change.then(rewritten).flatten().map_or(Cow::Borrowed(schema), Cow::Owned)
}

fn flatten(schema: &mut Map<String, Value>) {
    let lists: Vec<_> = COMBINATORS.iter().filter_map(|keyword| schema.shift_remove(*keyword)).collect();
    schema.entry("type").or_insert(json!("object"));
    let Value::Object(properties) = schema.entry("properties").or_insert(json!({})) else { return };
    let branches = lists.iter().filter_map(Value::as_array).flatten();
    for (name, property) in branches.filter_map(|branch| branch["properties"].as_object()).flatten() {
        properties.entry(name).or_insert_with(|| property.clone());
    }
}

fn simplify(schema: &mut Value, root: &Value, inlines_left: &mut usize) {
    let Some(fields) = schema.as_object_mut() else { return };
    while let Some(reference) = fields.shift_remove("$ref") {
        let target = reference.as_str().and_then(|path| root.pointer(path.strip_prefix('#')?)?.as_object());
        let Some(target) = target.filter(|_| *inlines_left > 0) else { break };
        *inlines_left -= 1;
        for (keyword, value) in target {
            fields.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    if let Some(only) = fields.shift_remove("const") {
        fields.insert("enum".to_owned(), json!([only]));
    }
    fields.retain(|keyword, _| {
        !keyword.starts_with('$') && keyword != "additionalProperties" && keyword != "definitions"
    });
    for (keyword, value) in fields {
        let children: Vec<_> = match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().collect(),
            ("oneOf" | "anyOf" | "allOf" | "prefixItems", Value::Array(branches)) => branches.iter_mut().collect(),
            ("items" | "not", child) => vec![child],
            _ => Vec::new(),
        };
        for child in children {
            simplify(child, root, inlines_left);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(schema: &Value, plain: bool) -> Value {
        serde_json::from_str(fit(&to_raw_value(schema).unwrap(), plain).get()).unwrap()
    }

    #[test]
    fn top_level_branches_become_properties() {
        let schema = json!({"anyOf": [{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {}}}]});
        assert_eq!(fitted(&schema, false), json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {}}}));
    }

    #[test]
    fn a_plain_schema_keeps_properties_that_are_named_like_keywords() {
        let schema = json!({
            "$schema": "x", "type": "object", "additionalProperties": false, "$defs": {"kind": {"const": "a"}},
            "properties": {"const": {"type": "array", "items": {"$ref": "#/$defs/kind"}}},
        });
        let plain = json!({"type": "object", "properties": {"const": {"type": "array", "items": {"enum": ["a"]}}}});
        assert_eq!((fitted(&schema, true), fitted(&schema, false)), (plain, schema));
    }

    #[test]
    fn a_cyclic_reference_ends() {
        let schema = json!({"type": "object", "properties": {"left": {"$ref": "#"}, "right": {"$ref": "#"}}});
        assert!(!fit(&to_raw_value(&schema).unwrap(), true).get().contains("$ref"));
    }
}
