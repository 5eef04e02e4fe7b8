//! A server's questions for the user: a form to fill in, or a page to visit.

use std::fmt;

use harness_protocol::rpc::AskMcpForm;
use harness_protocol::{McpField, McpFieldKind, McpFormAnswer, McpOption};
use serde_json::{Value, json};

use crate::asker::Asker;

/// Takes the parameters of `elicitation/create`, and gives its result. A form with an answer out of bounds is shown
/// again, with the other answers kept.
pub(crate) async fn answer(asker: &Asker, request: &Value) -> Value {
    let message = request["message"].as_str().unwrap_or_default().to_owned();
    if let Some(url) = request["url"].as_str() {
        return json!({ "action": if asker.open_url(message, url).await { "accept" } else { "decline" } });
    }
    let schema = &request["requestedSchema"];
    let mut form = AskMcpForm { server: asker.server.clone(), message: message.clone(), fields: fields_of(schema) };
    loop {
        let mut answer = asker.asking(asker.user.form(form.clone())).await;
        let McpFormAnswer::Accept { content } = &mut answer else { return json!(answer) };
        let mut misfits = Vec::new();
        for field in &mut form.fields {
            let bounds = Bounds::of(&schema["properties"][&field.name]);
            let value = content.remove(&field.name).unwrap_or_else(|| field.default.clone());
            // The server's own default is never held against the user.
            if value != field.default && !bounds.admit(&value) {
                misfits.push(format!("{} takes {bounds}.", field.title));
            } else if !value.is_null() {
                field.default = value.clone();
                content.insert(field.name.clone(), value);
            }
        }
        if misfits.is_empty() {
            return json!(answer);
        }
        form.message = format!("{}\n{message}", misfits.join(" "));
    }
}

/// The limits of a number, of a text's length, or of a count of choices.
struct Bounds {
    least: Option<f64>,
    most: Option<f64>,
    unit: &'static str,
}

impl Bounds {
    fn of(property: &Value) -> Self {
        let (least, most, unit) = match property["type"].as_str() {
            Some("array") => ("minItems", "maxItems", " of the choices"),
            Some("string") => ("minLength", "maxLength", " characters"),
            _ => ("minimum", "maximum", ""),
        };
        Self { least: property[least].as_f64(), most: property[most].as_f64(), unit }
    }

    fn admit(&self, value: &Value) -> bool {
        let length = value.as_array().map(Vec::len).or(value.as_str().map(|text| text.chars().count()));
        let size = length.map(|length| length as f64).or(value.as_f64());
        size.is_none_or(|size| {
            self.least.is_none_or(|least| size >= least) && self.most.is_none_or(|most| size <= most)
        })
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.least, self.most) {
            (Some(least), Some(most)) => write!(out, "{least} to {most}{}", self.unit),
            (Some(least), None) => write!(out, "at least {least}{}", self.unit),
            (None, Some(most)) => write!(out, "at most {most}{}", self.unit),
            (None, None) => Ok(()),
        }
    }
}

fn fields_of(schema: &Value) -> Vec<McpField> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let fields = properties.map(|(name, property)| {
        let options = options_of(property.get("items").unwrap_or(property));
        let description = property["description"].as_str().unwrap_or_default();
        let bounds = Bounds::of(property).to_string();
        McpField {
            name: name.clone(),
            title: property["title"].as_str().unwrap_or(name).to_owned(),
            description: match bounds.as_str() {
                "" => description.to_owned(),
                bounds => format!("{description} ({bounds})").trim_start().to_owned(),
            },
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
