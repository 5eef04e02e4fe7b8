//! The wire formats. To add one, write its file and name it in [`wire`].

mod chat;
mod history;
mod messages;
mod responses;
mod schema;
pub(crate) mod stream;
mod surrogates;
mod think;

use harness_protocol::ReasoningEffort;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::draft::Draft;
use crate::endpoint::Endpoint;
use crate::endpoint::quirks::{Quirk, Quirks};
use crate::message::{Api, Author, Block, Message};
use crate::request::ModelRequest;
use crate::transport::failure::Failure;

/// The planner has no wire format.
pub(crate) fn wire(api: Api) -> Option<&'static Wire> {
    match api {
        Api::Chat => Some(&chat::WIRE),
        Api::Messages => Some(&messages::WIRE),
        Api::Responses => Some(&responses::WIRE),
        Api::Planner => None,
    }
}

/// How one API's requests are written and its replies are read.
pub(crate) struct Wire {
    /// Where requests are posted, beneath the base URL.
    pub path: &'static str,
    pub encode: fn(&OutgoingRequest<'_>) -> Vec<u8>,
    pub decoder: fn() -> Box<dyn Decoder>,
}

pub(crate) trait Decoder: Send {
    /// Takes the JSON of one streamed event.
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Flow, Failure>;

    /// Takes a reply that came in one piece.
    fn whole(&mut self, body: &str, draft: &mut Draft<'_>) -> Result<(), Failure>;

    /// Ends a reply that the server considers complete.
    fn finish(&mut self, draft: &mut Draft<'_>) -> Result<(), Failure>;
}

#[derive(PartialEq)]
pub(crate) enum Flow {
    More,
    Done,
}

/// A request, with the endpoint and quirks that shape its body.
#[derive(Clone, Copy)]
pub(crate) struct OutgoingRequest<'a> {
    pub endpoint: &'a Endpoint,
    pub request: ModelRequest<'a>,
    pub quirks: Quirks,
}

impl<'a> OutgoingRequest<'a> {
    pub fn author(&self) -> Author {
        self.endpoint.author_for(self.request.model)
    }

    fn unless<T>(&self, quirk: Quirk, value: Option<T>) -> Option<T> {
        value.filter(|_| !self.quirks.has(quirk))
    }

    fn system(&self) -> Option<&'a str> {
        self.unless(Quirk::NoSystemRole, Some(self.request.system)).filter(|system| !system.trim_start().is_empty())
    }

    fn effort(&self) -> Option<ReasoningEffort> {
        self.unless(Quirk::NoEffort, self.endpoint.effort)
    }

    pub fn output_limit(&self) -> u64 {
        self.quirks.output_limit(self.request.max_output_tokens)
    }

    fn streams(&self) -> bool {
        self.endpoint.stream && !self.quirks.has(Quirk::NoStream)
    }

    fn searches(&self) -> bool {
        self.endpoint.web_search && !self.request.tools.is_empty() && !self.quirks.has(Quirk::NoWebSearch)
    }

    fn marks_cache(&self) -> bool {
        !self.request.is_summary() && !self.quirks.has(Quirk::NoCacheControl)
    }

    fn cache_key(&self) -> Option<&'a str> {
        self.unless(Quirk::NoCacheKey, Some(self.request.cache_key)).filter(|key| (1..=64).contains(&key.len()))
    }

    /// The parameters that all three APIs share.
    fn parameters(&self) -> Parameters {
        let mut parameters = Parameters(Map::new());
        parameters.set("model", Some(self.request.model));
        parameters.set("stream", Some(self.streams()));
        parameters.set("temperature", self.unless(Quirk::NoTemperature, self.endpoint.temperature));
        parameters
    }

    /// Writes a body into a buffer that is about large enough, since regrowing one costs more than filling it.
    fn serialize(&self, body: &impl Serialize) -> Vec<u8> {
        let sizes = self.request.messages.iter().map(|message| match message {
            Message::User(content) => content.text.len(),
            Message::ToolResult(result) => result.content.text.len(),
            Message::Assistant(reply) => reply.blocks.iter().map(block_bytes).sum(),
        });
        let estimate = sizes.map(|size| size + size / 8 + 160).sum::<usize>() + self.request.system.len();
        let mut bytes = Vec::with_capacity(estimate + (16 << 10));
        serde_json::to_writer(&mut bytes, body).expect("a request has only string keys, and memory takes any write");
        bytes
    }
}

fn block_bytes(block: &Block) -> usize {
    match block {
        Block::Text { text, .. } | Block::Reasoning { text, .. } => text.len(),
        Block::Call(call) => call.arguments.len(),
        Block::Hosted { .. } => 0,
    }
}

/// A request's small top-level fields. The history is never put into a `Value`.
#[derive(Serialize)]
struct Parameters(Map<String, Value>);

impl Parameters {
    fn set(&mut self, name: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.0.insert(name.to_owned(), value.into());
        }
    }
}

/// The `cache_control` of a block that ends a cached prefix.
#[derive(Serialize, Clone, Copy)]
#[serde(tag = "type", rename = "ephemeral")]
struct Breakpoint {}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count_of(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// Tool arguments as text, whether the server sent them so or as an object.
fn arguments_of(value: &Value) -> std::borrow::Cow<'_, str> {
    if value.is_string() || value.is_null() { text_of(value).into() } else { value.to_string().into() }
}

/// Parses a whole reply, which must hold the list `field`.
fn document(body: &str, field: &str) -> Result<Value, Failure> {
    let document: Value = serde_json::from_str(body)?;
    if !document["error"].is_null() || document["object"] == "error" {
        Err(Failure::in_stream(body))
    } else if document[field].is_array() {
        Ok(document)
    } else {
        Err(Failure::NotAnApi(format!("its answer has no `{field}`")))
    }
}
