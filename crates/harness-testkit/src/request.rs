//! A request as the server received it.

use std::collections::BTreeMap;
use std::io::BufRead;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Messages,
    Responses,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Messages, Self::Responses];

    /// The field of a request that holds the history.
    pub(crate) fn history_field(self) -> &'static str {
        if self == Self::Responses { "input" } else { "messages" }
    }
}

#[derive(Debug, Clone)]
pub struct Recorded {
    pub method: String,
    /// The path with its query, or the whole URL when the server is asked as a proxy.
    pub target: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    /// Null when the body is not JSON.
    pub body: Value,
    pub body_bytes: usize,
}

impl Recorded {
    pub(crate) fn read(connection: &mut impl BufRead) -> Option<Self> {
        // A TLS handshake has no line break to wait for.
        connection.fill_buf().ok()?.first().filter(|byte| byte.is_ascii_uppercase())?;
        let mut lines = connection.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let (method, rest) = first.split_once(' ')?;
        let fields = lines.filter_map(|line| {
            line.split_once(':').map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned()))
        });
        let headers: BTreeMap<_, _> = fields.collect();
        let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
        connection.read_exact(&mut body).ok()?;
        Some(Self {
            method: method.to_owned(),
            target: rest.split(' ').next()?.to_owned(),
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
            body_bytes: body.len(),
        })
    }

    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    /// `None` unless this asks a model for a reply.
    pub fn api(&self) -> Option<Api> {
        let paths = [("/chat/completions", Api::Chat), ("/messages", Api::Messages), ("/responses", Api::Responses)];
        paths.into_iter().find(|(path, _)| self.method == "POST" && self.path().ends_with(path)).map(|(_, api)| api)
    }

    /// The messages, or the input items of Responses.
    pub fn history(&self) -> &[Value] {
        self.api().map_or(&[], |api| items(&self.body[api.history_field()]))
    }

    /// Every string in the body, one a line.
    pub fn text(&self) -> String {
        strings(&self.body).join("\n")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        let tools = items(&self.body["tools"]).iter();
        tools.filter_map(|tool| tool.get("function").unwrap_or(tool)["name"].as_str()).collect()
    }

    /// The text of each tool result, in order.
    pub fn tool_results(&self) -> Vec<String> {
        let parts = self.history().iter().flat_map(|entry| std::iter::once(entry).chain(items(&entry["content"])));
        let results = parts.filter_map(|part| match part["type"].as_str().or(part["role"].as_str())? {
            "tool" | "tool_result" => Some(&part["content"]),
            "function_call_output" | "custom_tool_call_output" => Some(&part["output"]),
            _ => None,
        });
        let texts = |content: &Value| items(content).iter().filter_map(|part| part["text"].as_str()).collect();
        results.map(|content| content.as_str().map_or_else(|| texts(content), str::to_owned)).collect()
    }

    /// Whether this begins with all of `earlier`, as a prompt cache would see it.
    pub fn extends(&self, earlier: &Self) -> bool {
        let same = |a, b| cached_form(a) == cached_form(b);
        ["system", "instructions", "tools"].iter().all(|field| same(&self.body[field], &earlier.body[field]))
            && self.history().len() >= earlier.history().len()
            && self.history().iter().zip(earlier.history()).all(|(a, b)| same(a, b))
    }
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Drops what a cache ignores: breakpoints, and whether text is a string or one block.
pub(crate) fn cached_form(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(cached_form).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, _)| *key != "cache_control");
            kept.map(|(key, value)| match value {
                Value::String(text) if key == "content" => (key.clone(), json!([{"type": "text", "text": text}])),
                _ => (key.clone(), cached_form(value)),
            })
            .collect()
        }
        _ => value.clone(),
    }
}
