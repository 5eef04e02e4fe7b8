//! OpenAI's Chat Completions, as the many compatible servers speak it.

use std::borrow::Cow;

use harness_protocol::{ReasoningEffort, Usage};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::history::{self, AdaptedMessage, HistoryRules, InputContent, ReplyPart};
use super::schema;
use super::think::ThinkSplitter;
use super::{
    Breakpoint, Decoder, Flow, OutgoingRequest, Parameters, Wire, arguments_of, count_of, document, items_of, text_of,
};
use crate::draft::Draft;
use crate::endpoint::quirks::Quirk;
use crate::image::DataUrl;
use crate::message::Stop;
use crate::transport::failure::Failure;

pub(super) static WIRE: Wire = Wire { path: "chat/completions", encode, decoder: || Box::<ChatDecoder>::default() };

const HISTORY_RULES: HistoryRules =
    HistoryRules { reasoning_is_a_field: true, takes_any_own_id: true, ..HistoryRules::USUAL };

#[derive(Serialize)]
struct ChatBody<'a> {
    #[serde(flatten)]
    parameters: Parameters,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ChatTool<'a>>,
    messages: Vec<ChatMessage<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum ChatTool<'a> {
    #[serde(rename = "function")]
    Function { function: FunctionSpec<'a> },
    #[serde(rename = "openrouter:web_search")]
    WebSearch,
}

#[derive(Serialize)]
struct FunctionSpec<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Cow<'a, RawValue>,
}

#[derive(Serialize, Default)]
struct ChatMessage<'a> {
    role: &'static str,
    content: Option<ChatContent<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_details: Option<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ChatCall<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ChatContent<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<ContentPart<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentPart<'a> {
    Text {
        text: Cow<'a, str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cache_control: Option<Breakpoint>,
    },
    ImageUrl {
        image_url: ImageUrl<'a>,
    },
}

#[derive(Serialize)]
struct ImageUrl<'a> {
    url: DataUrl<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ChatCall<'a> {
    id: &'a str,
    function: FunctionCall<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Cow<'a, Value>>,
}

#[derive(Serialize)]
struct FunctionCall<'a> {
    name: &'a str,
    arguments: &'a str,
}

fn encode(outgoing: &OutgoingRequest<'_>) -> Vec<u8> {
    let OutgoingRequest { request, quirks, .. } = outgoing;
    let turns = history::adapt(outgoing, HISTORY_RULES);
    let plain = |role, text| ChatMessage { role, content: Some(ChatContent::Text(text)), ..ChatMessage::default() };
    let mut messages: Vec<_> =
        outgoing.system().map(|system| plain("system", Cow::Borrowed(system))).into_iter().collect();
    for turn in &turns {
        match turn {
            AdaptedMessage::User(input) => {
                messages.push(ChatMessage { role: "user", content: Some(content(input)), ..ChatMessage::default() });
            }
            AdaptedMessage::Assistant(parts) => messages.push(assistant(parts, outgoing)),
            AdaptedMessage::Results(answers) => messages.extend(answers.iter().map(|answer| ChatMessage {
                tool_call_id: Some(&answer.id),
                ..plain("tool", Cow::Borrowed(&answer.input.text))
            })),
        }
    }
    // The other models behind OpenRouter cache without being asked.
    if quirks.has(Quirk::OpenRouterExtensions) && request.model.contains("claude") && outgoing.marks_cache() {
        for position in [0, messages.len() - 1] {
            mark(&mut messages[position]);
        }
    }
    let functions = request.tools.iter().map(|tool| {
        let parameters = schema::fit(&tool.parameters, quirks.has(Quirk::PlainSchemas));
        ChatTool::Function { function: FunctionSpec { name: &tool.name, description: &tool.description, parameters } }
    });
    let search = (quirks.has(Quirk::OpenRouterExtensions) && outgoing.searches()).then_some(ChatTool::WebSearch);
    outgoing.serialize(&ChatBody {
        parameters: parameters(outgoing),
        tools: functions.chain(search).collect(),
        messages,
    })
}

fn parameters(outgoing: &OutgoingRequest<'_>) -> Parameters {
    let has = |quirk| outgoing.quirks.has(quirk);
    let mut parameters = outgoing.parameters();
    let limit = if has(Quirk::MaxCompletionTokens) { "max_completion_tokens" } else { "max_tokens" };
    parameters.set(limit, outgoing.unless(Quirk::NoOutputLimit, Some(outgoing.output_limit())));
    let usage = outgoing.streams().then(|| json!({"include_usage": true}));
    parameters.set("stream_options", outgoing.unless(Quirk::NoStreamOptions, usage));
    parameters.set("prompt_cache_key", outgoing.cache_key().filter(|_| has(Quirk::ChatCacheKey)));
    let forced = has(Quirk::ToolsNeedEffortNone) && !has(Quirk::NoEffort) && !outgoing.request.tools.is_empty();
    let effort = if forced { Some(ReasoningEffort::None) } else { outgoing.effort() }.map(ReasoningEffort::as_str);
    if has(Quirk::OpenRouterExtensions) {
        parameters.set("reasoning", effort.map(|effort| json!({"effort": effort})));
    } else {
        parameters.set("reasoning_effort", effort);
    }
    parameters
}

fn content<'a>(input: &'a InputContent<'_>) -> ChatContent<'a> {
    let text = Cow::Borrowed(&*input.text);
    if input.images.is_empty() {
        return ChatContent::Text(text);
    }
    let text = input.has_text().then_some(ContentPart::Text { text, cache_control: None });
    let images = input.images.iter().map(|image| ContentPart::ImageUrl { image_url: ImageUrl { url: DataUrl(image) } });
    ChatContent::Parts(text.into_iter().chain(images).collect())
}

fn mark(message: &mut ChatMessage<'_>) {
    if let Some(ChatContent::Text(text)) = &mut message.content {
        let part = ContentPart::Text { text: std::mem::take(text), cache_control: Some(Breakpoint {}) };
        message.content = Some(ChatContent::Parts(vec![part]));
    }
}

fn assistant<'a>(parts: &'a [ReplyPart<'_>], outgoing: &OutgoingRequest<'_>) -> ChatMessage<'a> {
    let has = |quirk| outgoing.quirks.has(quirk);
    let mut message = ChatMessage { role: "assistant", ..ChatMessage::default() };
    let mut said = String::new();
    for part in parts {
        match part {
            ReplyPart::Text { text, .. } => said += text,
            ReplyPart::Reasoning { text, opaque, is_current } if !has(Quirk::NoReasoningEcho) => {
                match (opaque.get("details"), text_of(&opaque["field"])) {
                    (Some(details), _) => message.reasoning_details = is_current.then_some(details),
                    (None, "reasoning") => message.reasoning = Some(text),
                    (None, _) => message.reasoning_content = Some(text),
                }
            }
            ReplyPart::Call { id, name, arguments, signed } => {
                // Gemini signs only the first call of a reply.
                let placeholder = (has(Quirk::SignedCalls) && message.tool_calls.is_empty())
                    .then(|| Cow::Owned(json!({"google": {"thought_signature": "skip_thought_signature_validator"}})));
                let extra_content = signed.map(Cow::Borrowed).or(placeholder);
                message.tool_calls.push(ChatCall { id, function: FunctionCall { name, arguments }, extra_content });
            }
            ReplyPart::Reasoning { .. } | ReplyPart::Hosted(_) => {}
        }
    }
    let has_other_field = message.reasoning.is_some() || message.reasoning_details.is_some();
    if has(Quirk::AlwaysReasoningContent) && !has(Quirk::NoReasoningEcho) && !has_other_field {
        message.reasoning_content.get_or_insert("");
    }
    message.content = (!said.is_empty() || message.tool_calls.is_empty()).then_some(ChatContent::Text(said.into()));
    message
}

/// Servers disagree on nearly every field's type, so each value is read as untyped JSON.
#[derive(Deserialize)]
struct ChatChunk {
    choices: Option<Vec<ChatChoice>>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
    /// vLLM's errors have their fields at the top level.
    message: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ChatChoice {
    delta: Option<Box<ChatDelta>>,
    message: Option<Box<ChatDelta>>,
    finish_reason: Option<String>,
    error: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct ChatDelta {
    content: Option<Value>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<Value>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<Value>>,
}

#[derive(Default)]
struct ChatDecoder {
    splitter: ThinkSplitter,
    /// The field that the reasoning arrived in, which is where it is echoed.
    reasoning_field: Option<&'static str>,
    details: Vec<Value>,
    /// Each call's index on the wire, and its position in the draft.
    calls: Vec<(Option<u64>, usize)>,
    refused: bool,
}

impl Decoder for ChatDecoder {
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
        let chunk: ChatChunk = serde_json::from_str(data)?;
        if chunk.error.is_some() || chunk.choices.is_none() && chunk.message.is_some() {
            return Err(Failure::in_stream(data));
        }
        if let Some(usage) = &chunk.usage {
            draft.usage = read_usage(usage);
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(Flow::More) };
        if let Some(error) = choice.error {
            return Err(Failure::in_stream(error.get()));
        }
        let is_whole = choice.delta.is_none();
        if let Some(delta) = choice.delta.or(choice.message) {
            if delta.reasoning_details.is_some() {
                draft.charge(data.len());
            }
            self.delta(*delta, is_whole, draft)?;
        }
        draft.stop = match choice.finish_reason.as_deref() {
            None | Some("") => draft.stop,
            Some("length" | "max_tokens" | "model_length") => Some(Stop::Length),
            Some("content_filter") => Some(Stop::Refused),
            Some(reason @ ("error" | "insufficient_system_resource")) => {
                return Err(Failure::Broken(format!("the reply stopped with `{reason}`")));
            }
            Some(_) => Some(Stop::Finished),
        };
        // The token count may still follow the finish reason.
        Ok(Flow::More)
    }

    fn whole(&mut self, body: &str, draft: &mut Draft<'_>) -> Result<(), Failure> {
        document(body, "choices")?;
        self.event(body, draft).map(drop)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) -> Result<(), Failure> {
        self.splitter.flush(draft);
        if self.refused {
            draft.stop = Some(Stop::Refused);
        }
        let opaque = match self.reasoning_field {
            _ if !self.details.is_empty() => json!({"details": std::mem::take(&mut self.details)}),
            Some(field) => json!({"field": field}),
            None => return Ok(()),
        };
        let position = self.splitter.reasoning(draft);
        *draft.opaque_mut(position) = opaque;
        Ok(())
    }
}

impl ChatDecoder {
    fn delta(&mut self, delta: ChatDelta, is_whole: bool, draft: &mut Draft<'_>) -> Result<(), Failure> {
        // Some servers send the same text under both names of the field.
        let fields = [
            ("reasoning_content", delta.reasoning_content.as_deref().unwrap_or_default()),
            ("reasoning", delta.reasoning.as_ref().map_or("", text_of)),
        ];
        let thought = fields.into_iter().find(|(_, text)| !text.is_empty());
        if let Some((field, text)) = thought {
            self.reasoning_field = Some(field);
            self.splitter.think(text, draft);
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            if thought.is_none() {
                self.splitter.think(text_of(detail.get("text").unwrap_or(&detail["summary"])), draft);
            }
            self.detail(detail);
        }
        if let Some(content) = &delta.content {
            self.splitter.content(text_of(content), draft);
            // Mistral sends a list of text and thinking parts.
            for part in items_of(content) {
                items_of(&part["thinking"])
                    .iter()
                    .for_each(|inner| self.splitter.think(text_of(&inner["text"]), draft));
                self.splitter.content(text_of(&part["text"]), draft);
            }
        }
        if let Some(refusal) = delta.refusal.filter(|refusal| !refusal.is_empty()) {
            self.refused = true;
            self.splitter.content(&refusal, draft);
        }
        for piece in delta.tool_calls.iter().flatten() {
            if is_whole {
                self.calls.clear();
            }
            self.call(piece, draft);
            draft.check_size()?;
        }
        Ok(())
    }

    /// OpenRouter streams one detail in fragments, with its signature last, and wants it back whole.
    fn detail(&mut self, detail: Value) {
        let Value::Object(fields) = detail else { return };
        let same = |last: &Value, key| last.get(key) == fields.get(key);
        let is_text = fields.get("type").is_some_and(|kind| kind == "reasoning.text" || kind == "reasoning.summary");
        let open = self.details.last_mut().filter(|last| {
            is_text && same(last, "type") && same(last, "index") && text_of(&last["signature"]).is_empty()
        });
        let Some(last) = open else { return self.details.push(Value::Object(fields)) };
        for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            match &mut last[&key] {
                Value::String(text) if key == "text" || key == "summary" => text.push_str(text_of(&value)),
                field => *field = value,
            }
        }
    }

    fn call(&mut self, piece: &Value, draft: &mut Draft<'_>) {
        let (index, id) = (piece["index"].as_u64(), text_of(&piece["id"]));
        let (name, arguments) = (text_of(&piece["function"]["name"]), arguments_of(&piece["function"]["arguments"]));
        let latest = self.calls.iter().rev().find(|(known, _)| index.is_none() || *known == index);
        // Some servers give every call the same index or none, and others repeat the name in every piece.
        let continued = latest.map(|&(_, position)| position).filter(|&position| {
            draft.call_mut(position).is_some_and(|call| {
                let other_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
                let restarts = || {
                    arguments.starts_with('{')
                        && call.arguments.ends_with('}')
                        && (call.arguments != "{}" || arguments == "{}")
                        && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok()
                };
                // A name may come in pieces, ahead of the arguments.
                let is_same_name = name == call.name || (!call.id.is_empty() && call.arguments.is_empty());
                name.is_empty() || call.name.is_empty() || (!other_id && is_same_name && !restarts())
            })
        });
        let position = continued.unwrap_or_else(|| {
            let position = draft.open_call(id, name);
            self.calls.push((index, position));
            position
        });
        if let Some(call) = draft.call_mut(position) {
            if call.id.is_empty() {
                call.id.push_str(id);
            }
            // Each piece holds the next part of the name, or all of it so far.
            let more = name.strip_prefix(&call.name).unwrap_or(name);
            call.name.push_str(more);
            draft.charge(more.len());
        }
        if piece["extra_content"].is_object() {
            *draft.opaque_mut(position) = piece["extra_content"].clone();
        }
        draft.append(position, &arguments);
    }
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["prompt_tokens_details"];
    let cached = [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]];
    Usage {
        input_tokens: count_of(&usage["prompt_tokens"]),
        cache_read_tokens: cached.into_iter().find_map(Value::as_u64).unwrap_or(0),
        cache_write_tokens: count_of(&details["cache_write_tokens"]),
        output_tokens: count_of(&usage["completion_tokens"]),
        cost_usd: usage["cost"].as_f64(),
    }
}
