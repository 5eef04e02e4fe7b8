//! A server's questions for the user: a form to fill in, or a page to visit.

use harness_protocol::rpc::AskMcpForm;
use harness_protocol::{McpField, McpFieldKind, McpFormAnswer, McpOption};
use serde_json::{Value, json};

use crate::asker::Asker;

/// Takes the parameters of `elicitation/create`, and gives its result.
pub(crate) async fn answer(asker: &Asker, request: &Value) -> Value {
    let message = request["message"].as_str().unwrap_or_default().to_owned();
    if let Some(url) = request["url"].as_str() {
        return json!({ "action": if asker.open_url(message, url).await { "accept" } else { "decline" } });
    }
    let fields = fields_of(&request["requestedSchema"]);
    let form = AskMcpForm { server: asker.server.clone(), message, fields: fields.clone() };
    let mut answer = asker.asking(asker.user.form(form)).await;
    if let McpFormAnswer::Accept { content } = &mut answer {
        for field in fields.into_iter().filter(|field| !field.default.is_null()) {
            content.entry(field.name).or_insert(field.default);
        }
    }
    json!(answer)
}

fn fields_of(schema: &Value) -> Vec<McpField> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let fields = properties.map(|(name, property)| {
        let options = options_of(property.get("items").unwrap_or(property));
        McpField {
            name: name.clone(),
            title: property["title"].as_str().unwrap_or(name).to_owned(),
            description: property["description"].as_str().unwrap_or_default().to_owned(),
            required: list(&schema["required"]).iter().any(|required| required == name),
            kind: match property["type"].as_str() {
                Some("array") => McpFieldKind::Many,
                Some("boolean") => McpFieldKind::Boolean,
                Some("integer") => McpFieldKind::Integer,
                Some("number") => McpFieldKind::Number,
                _ if options.is_empty() => McpFieldKind::Text,
                _ => McpFieldKind::One,
            },
            options,
            default: property["default"].clone(),
        }
    });
    fields.collect()
}

fn options_of(schema: &Value) -> Vec<McpOption> {
    let plain = list(&schema["enum"]).iter().enumerate().map(|(index, value)| (value, &schema["enumNames"][index]));
    let titled = list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"])).map(|it| (&it["const"], &it["title"]));
    let options = plain.chain(titled).filter_map(|(value, label)| {
        let value = value.as_str()?;
        Some(McpOption { value: value.to_owned(), label: label.as_str().unwrap_or(value).to_owned() })
    });
    options.collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
