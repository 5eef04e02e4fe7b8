//! Fits a call to the tool that it is meant for: our names, the types of the schema, and no idle arguments.

use harness_model::ToolCall;
use harness_protocol::ToolCategory;
use serde_json::{Map, Value};

use super::{Tool, Toolset};
use crate::catalog::{self, is_mcp_tool};

/// How many `$ref`s and alternatives of a schema are looked at for one value. A schema may refer to itself.
const MAX_SCHEMA_PARTS: usize = 32;

/// Arguments of other agents that explain a call, or ask for what the user decides here.
const REMARKS: &[&str] = &[
    "comment",
    "dangerously_disable_sandbox",
    "description",
    "explanation",
    "instruction",
    "instructions",
    "intent",
    "justification",
    "login",
    "max_output_length",
    "max_output_tokens",
    "note",
    "prefix_rule",
    "purpose",
    "reason",
    "reasoning",
    "requires_approval",
    "sandbox_permissions",
    "summary",
    "task_progress",
    "thought",
    "title",
    "with_escalated_permissions",
    "yield_time_ms",
];

/// Arguments that a tool takes for other agents' calls, but that its schema leaves out to save tokens.
const UNLISTED: &[(&str, &str)] = &[("search_text", "files_only"), ("replace_in_file", "edits")];

/// A call as it is judged, shown to hooks and run.
pub(crate) struct FittedCall {
    pub request: ToolCall,
    /// Arguments that the tool lacks, and that may have meant something.
    ignored: Vec<String>,
}

impl FittedCall {
    pub fn of(sent: &ToolCall, mcp: &Toolset) -> Self {
        let (name, arguments) =
            catalog::translate(&sent.name, serde_json::from_str(&sent.arguments).unwrap_or_default());
        let mut request = mcp.unwrap(&ToolCall { name, arguments: arguments.to_string(), ..sent.clone() }).into_owned();
        let mut ignored = Vec::new();
        if let Ok(mut arguments) = serde_json::from_str::<Value>(&request.arguments) {
            if let Some(tool) = mcp.get(&request.name) {
                convert(&mut arguments, tool.schema(), tool.schema());
            } else if let Some(tool) = Tool::named(&request.name).filter(|_| !is_mcp_tool(&request.name)) {
                ignored = fit_built_in(&mut arguments, tool);
            }
            request.arguments = arguments.to_string();
        }
        Self { request, ignored }
    }

    /// What to add to the result.
    pub fn remark(&self) -> Option<String> {
        let names = harness_workspace::text::one_line(&self.ignored.join(", "), 200);
        (!names.is_empty())
            .then(|| format!("\n[Ignored, because {} has no such argument: {names}.]", self.request.name))
    }
}

/// Returns the arguments that were dropped though they had a value. A tool that changes things keeps those and so
/// refuses the call, since one may be a `dry_run`.
fn fit_built_in(arguments: &mut Value, tool: &Tool) -> Vec<String> {
    let (schema, mut ignored) = ((tool.schema)(), Vec::new());
    convert(arguments, &schema, &schema);
    let Value::Object(fields) = arguments else { return ignored };
    let is_strict = matches!(tool.kind.category, ToolCategory::Edit | ToolCategory::Execute);
    fields.retain(|key, value| match schema["properties"].get(key) {
        // Some models fill in every optional argument.
        Some(field) => is_required(&schema, key) || !(*value == 0 || (*value == "" && field["type"] != "string")),
        None if is_blank(value) || REMARKS.contains(&key.as_str()) => false,
        None if UNLISTED.contains(&(tool.kind.name, key.as_str())) => true,
        None => {
            ignored.extend((!is_strict).then(|| key.clone()));
            is_strict
        }
    });
    if is_strict {
        write_out_content(fields);
    }
    ignored
}

/// A JSON file's content often arrives as JSON rather than as text.
fn write_out_content(fields: &mut Map<String, Value>) {
    let is_json_file = fields.get("path").and_then(Value::as_str).is_some_and(|path| path.ends_with(".json"));
    if let Some(content) = fields.get_mut("content").filter(|it| it.is_object() || (it.is_array() && is_json_file)) {
        *content = format!("{content:#}\n").into();
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == false || *value == 0 || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn is_required(schema: &Value, key: &str) -> bool {
    schema["required"].as_array().is_some_and(|keys| keys.iter().any(|required| required == key))
}

/// Gives each value the type that its schema asks for, where it can mean only one thing. A value that fits is kept.
fn convert(value: &mut Value, schema: &Value, root: &Value) {
    let forms = forms_of(schema, root);
    if !admits(&forms, value)
        && let Some(converted) = readings(value).into_iter().flatten().find(|reading| admits(&forms, reading))
    {
        *value = converted;
    }
    // Among several forms of an object or a list, the one that was meant is not known.
    let [form] = forms.iter().filter(|form| admits(&[form], value)).collect::<Vec<_>>()[..] else { return };
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| convert(item, &form["items"], root)),
        Value::Object(fields) => fields.retain(|key, value| {
            let field = form["properties"].get(key).unwrap_or(&form["additionalProperties"]);
            convert(value, field, root);
            !value.is_null() || is_required(form, key) || admits(&forms_of(field, root), value)
        }),
        _ => {}
    }
}

/// The alternatives that a schema allows, with references followed. None if there are too many to tell.
fn forms_of<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let (mut forms, mut waiting) = (Vec::new(), vec![schema]);
    for _ in 0..MAX_SCHEMA_PARTS {
        let Some(part) = waiting.pop() else { return forms };
        let target = part["$ref"].as_str().and_then(|path| root.pointer(path.strip_prefix('#')?));
        match (target, part["anyOf"].as_array().or(part["oneOf"].as_array())) {
            _ if part.get("type").is_some() => forms.push(part),
            (Some(target), _) => waiting.push(target),
            (None, Some(alternatives)) => waiting.extend(alternatives),
            (None, None) => forms.push(part),
        }
    }
    Vec::new()
}

fn admits(forms: &[&Value], value: &Value) -> bool {
    let is_of = |kind: &Value| match (kind.as_str(), value) {
        (Some("integer"), Value::Number(number)) => !number.is_f64(),
        (None, _)
        | (Some("null"), Value::Null)
        | (Some("boolean"), Value::Bool(_))
        | (Some("number"), Value::Number(_))
        | (Some("string"), Value::String(_))
        | (Some("array"), Value::Array(_))
        | (Some("object"), Value::Object(_)) => true,
        _ => false,
    };
    let fits = |form: &&Value| form["type"].as_array().map_or_else(|| is_of(&form["type"]), |it| it.iter().any(is_of));
    forms.is_empty() || forms.iter().any(fits)
}

/// What else a value may stand for.
fn readings(value: &Value) -> [Option<Value>; 4] {
    let unquoted = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let number = unquoted.as_ref().unwrap_or(value).as_f64();
    let whole = number.filter(|number| number.fract() == 0.0 && number.abs() < 1e15).map(|number| number as i64);
    let text = (value.is_number() || value.is_boolean()).then(|| value.to_string());
    [unquoted, whole.map(Value::from), catalog::flag(value).map(Value::from), text.map(Value::from)]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_take_the_types_of_their_schema() {
        let schema = json!({"type": "object", "required": ["kept"],
            "$defs": {"row": {"type": "object", "properties": {"n": {"type": "integer"}}}, "loop": {"$ref": "#/$defs/loop"}},
            "properties": {
                "whole": {"type": "integer"}, "real": {"type": "number"}, "flag": {"type": "boolean"},
                "id": {"type": "string"}, "text": {"type": "string"}, "either": {"type": ["integer", "string"]},
                "maybe": {"anyOf": [{"type": "integer"}, {"type": "null"}]}, "nullable": {"type": ["string", "null"]},
                "rows": {"type": "array", "items": {"$ref": "#/$defs/row"}}, "loop": {"$ref": "#/$defs/loop"},
                "absent": {"type": "string"}, "kept": {"type": "string"}, "wrong": {"type": "integer"}}});
        let mut value = json!({"whole": "2.0", "real": "1.5", "flag": "True", "id": 7, "text": "{\"a\": 1}", "either": "07",
            "maybe": "0", "nullable": null, "rows": "[{\"n\": 3.0}]", "loop": "1", "absent": null, "kept": null,
            "wrong": "2.5", "other": "1"});
        convert(&mut value, &schema, &schema);
        let meant = json!({"whole": 2, "real": 1.5, "flag": true, "id": "7", "text": "{\"a\": 1}", "either": "07",
            "maybe": 0, "nullable": null, "rows": [{"n": 3}], "loop": "1", "kept": null, "wrong": "2.5", "other": "1"});
        assert_eq!(value, meant);
    }
}
