//! JSON-RPC 2.0 messages, one to a line.

use std::io::{self, BufRead, Read};

use harness_protocol::check_json_shape;
use harness_protocol::rpc::code;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::message_start::MessageStart;

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

/// Above the largest real message: eight 5 MB images in base64.
const MAX_MESSAGE_BYTES: u64 = 128 << 20;
/// The most that `serde_json` reads.
const MAX_DEPTH: usize = 127;

pub type RpcResult = Result<Box<RawValue>, RpcError>;

#[derive(Debug, Serialize)]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

pub enum Incoming {
    /// Without an id it is a notification, and gets no response.
    Request {
        id: Option<Value>,
        method: String,
        params: Value,
    },
    Response {
        id: Value,
        result: Result<Value, String>,
    },
    Invalid {
        id: Value,
        error: RpcError,
    },
}

impl RpcError {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn no_method(method: &str) -> Self {
        Self::new(METHOD_NOT_FOUND, format!("There is no method `{method}`."))
    }
}

impl From<harness_agent::Error> for RpcError {
    fn from(harness_agent::Error { notice, .. }: harness_agent::Error) -> Self {
        Self { code: code::FAILED, message: notice.text, data: Some(json!({ "fixes": notice.fixes })) }
    }
}

pub fn parse<P: serde::de::DeserializeOwned>(params: Value) -> Result<P, RpcError> {
    serde_json::from_value(params).map_err(|error| RpcError::new(INVALID_PARAMS, format!("Wrong parameters: {error}.")))
}

pub fn encode(value: &impl Serialize) -> RpcResult {
    serde_json::value::to_raw_value(value).map_err(|error| RpcError::new(INTERNAL_ERROR, error.to_string()))
}

/// The next message, or `None` at the end of input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Incoming>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        if input.by_ref().take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    // Windows PowerShell may begin what it pipes with a BOM.
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    if line.len() as u64 == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") && input.skip_until(b'\n')? > 1 {
        return Ok(Some(unreadable(text, INVALID_REQUEST, "The message is over the limit of 128 MiB.".to_owned())));
    }
    Ok(Some(match check_json_shape(text, MAX_DEPTH).map(|()| serde_json::from_slice(text)) {
        Ok(Ok(Value::Object(fields))) => classify(fields),
        Ok(Ok(_)) => {
            invalid(Value::Null, INVALID_REQUEST, "A message must be one JSON object. Batches are not supported.")
        }
        Ok(Err(error)) => unreadable(text, PARSE_ERROR, format!("The line is not JSON: {error}.")),
        Err(fault) => unreadable(text, PARSE_ERROR, format!("The message is {fault}.")),
    }))
}

/// Fails the request that the message belongs to, which would otherwise never get an answer.
fn unreadable(text: &[u8], code: i32, cause: String) -> Incoming {
    match MessageStart::of(text) {
        MessageStart { id, is_response: true } => Incoming::Response { id, result: Err(cause) },
        MessageStart { id, .. } => invalid(id, code, cause),
    }
}

fn classify(mut fields: Map<String, Value>) -> Incoming {
    let id = fields.remove("id");
    if !matches!(id, None | Some(Value::Null | Value::Number(_) | Value::String(_))) {
        return invalid(Value::Null, INVALID_REQUEST, "An id must be a string or a number.");
    }
    if fields.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return invalid(id.unwrap_or_default(), INVALID_REQUEST, "A message must have \"jsonrpc\": \"2.0\".");
    }
    match (fields.remove("method"), fields.remove("result"), fields.remove("error"), id) {
        (Some(Value::String(method)), _, _, id) => {
            Incoming::Request { id, method, params: fields.remove("params").unwrap_or_else(|| json!({})) }
        }
        (None, Some(result), None, Some(id)) => Incoming::Response { id, result: Ok(result) },
        (None, None, Some(error), Some(id)) => {
            Incoming::Response { id, result: Err(error["message"].as_str().unwrap_or("it failed").to_owned()) }
        }
        (.., id) => invalid(id.unwrap_or_default(), INVALID_REQUEST, "A message needs a method, a result or an error."),
    }
}

fn invalid(id: Value, code: i32, message: impl Into<String>) -> Incoming {
    Incoming::Invalid { id, error: RpcError::new(code, message) }
}
