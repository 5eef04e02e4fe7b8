//! Anthropic's Messages API.

use std::borrow::Cow;
use std::collections::HashMap;

use harness_protocol::ReasoningEffort;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::history::{self, AdaptedMessage, HistoryRules, InputContent, ReplyPart};
use super::{Breakpoint, Decoder, Flow, OutgoingRequest, Parameters, Wire, document, items_of, schema, text_of};
use crate::draft::Draft;
use crate::endpoint::quirks::{Quirk, Quirks};
use crate::message::Stop;
use crate::transport::failure::Failure;

pub(super) static WIRE: Wire = Wire { path: "messages", encode, decoder: || Box::<MessagesDecoder>::default() };

const HISTORY_RULES: HistoryRules = HistoryRules {
    calls_need_tools: true,
    pauses_turns: true,
    takes_images_in_results: true,
    signs_for_all_its_models: true,
    ..HistoryRules::USUAL
};
const MIN_THINKING_BUDGET: u64 = 1024;

#[derive(Serialize)]
struct MessagesBody<'a> {
    #[serde(flatten)]
    parameters: Parameters,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<MessagesTool<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<CacheableBlock<'a>>,
    messages: Vec<MessagesEntry<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum MessagesTool<'a> {
    Own { name: &'a str, description: &'a str, input_schema: Cow<'a, RawValue> },
    Hosted(Value),
}

#[derive(Serialize)]
struct MessagesEntry<'a> {
    role: &'static str,
    content: Vec<CacheableBlock<'a>>,
}

#[derive(Serialize)]
struct CacheableBlock<'a> {
    #[serde(flatten)]
    block: MessagesContent<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Breakpoint>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum MessagesContent<'a> {
    Text {
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        citations: Option<&'a Value>,
    },
    Image {
        source: ImageSource<'a>,
    },
    Thinking {
        thinking: &'a str,
        signature: &'a str,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: Cow<'a, RawValue>,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Vec<MessagesContent<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Verbatim(&'a serde_json::Map<String, Value>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct ImageSource<'a> {
    media_type: &'a str,
    data: &'a str,
}

fn encode(outgoing: &OutgoingRequest<'_>) -> Vec<u8> {
    let turns = history::adapt(outgoing, HISTORY_RULES);
    let mut messages: Vec<_> = turns.iter().map(|turn| entry(turn, outgoing.quirks)).collect();
    let mut system = unmarked(outgoing.system().map(|text| MessagesContent::Text { text, citations: None }));
    if outgoing.marks_cache() {
        // The previous request's end is marked too, because a cache lookup goes back only twenty blocks.
        let last_reply = messages.iter().rposition(|entry| entry.role == "assistant").unwrap_or(0);
        let (earlier, latest) = messages.split_at_mut(last_reply);
        let ends = [earlier.last_mut(), latest.last_mut()].into_iter().flatten().filter(|entry| entry.role == "user");
        for block in ends.filter_map(|entry| entry.content.last_mut()).chain(system.last_mut()) {
            block.cache_control = Some(Breakpoint {});
        }
    }
    let own = outgoing.request.tools.iter().map(|tool| MessagesTool::Own {
        name: &tool.name,
        description: &tool.description,
        input_schema: schema::fit(&tool.parameters, outgoing.quirks.has(Quirk::PlainSchemas)),
    });
    let search =
        outgoing.searches().then(|| MessagesTool::Hosted(json!({"type": "web_search_20250305", "name": "web_search"})));
    outgoing.serialize(&MessagesBody {
        parameters: parameters(outgoing),
        tools: own.chain(search).collect(),
        system,
        messages,
    })
}

fn parameters(outgoing: &OutgoingRequest<'_>) -> Parameters {
    use ReasoningEffort::{High, Low, Max, Medium, Minimal, XHigh};
    let has = |quirk| outgoing.quirks.has(quirk);
    let mut parameters = outgoing.parameters();
    parameters.set("max_tokens", Some(outgoing.output_limit()));
    // A model that cannot stop thinking gets the least effort instead.
    let level = |effort| match effort {
        ReasoningEffort::None => has(Quirk::ThinksUnasked).then_some(Low),
        Minimal => Some(Low),
        effort => Some(effort),
    };
    let wanted = outgoing.endpoint.effort.and_then(level);
    let thinking = if has(Quirk::ThinkingBudget) {
        let budget = wanted.map(|effort| match effort {
            ReasoningEffort::None | Minimal | Low => 2048,
            Medium => 8192,
            High => 16_384,
            XHigh | Max => 32_768,
        });
        // Thinking counts against the output limit, and must leave room for the answer.
        let budget = budget.map(|budget: u64| budget.min(outgoing.output_limit() / 2));
        budget.filter(|&budget| budget >= MIN_THINKING_BUDGET).map(|n| json!({"type": "enabled", "budget_tokens": n}))
    } else {
        let effort = outgoing.effort().and_then(level);
        parameters.set("output_config", effort.map(|effort| json!({"effort": effort.as_str()})));
        (wanted.is_some() || has(Quirk::ThinksUnasked)).then(|| match has(Quirk::NoThinkingDisplay) {
            true => json!({"type": "adaptive"}),
            false => json!({"type": "adaptive", "display": "summarized"}),
        })
    };
    parameters.set("thinking", outgoing.unless(Quirk::NoThinking, thinking));
    parameters
}

fn unmarked<'a>(blocks: impl IntoIterator<Item = MessagesContent<'a>>) -> Vec<CacheableBlock<'a>> {
    blocks.into_iter().map(|block| CacheableBlock { block, cache_control: None }).collect()
}

fn entry<'a>(turn: &'a AdaptedMessage<'_>, quirks: Quirks) -> MessagesEntry<'a> {
    match turn {
        AdaptedMessage::User(input) => MessagesEntry { role: "user", content: unmarked(blocks(input)) },
        AdaptedMessage::Assistant(parts) => {
            MessagesEntry { role: "assistant", content: unmarked(parts.iter().filter_map(|part| block(part, quirks))) }
        }
        AdaptedMessage::Results(answers) => {
            let results = answers.iter().map(|answer| MessagesContent::ToolResult {
                tool_use_id: &answer.id,
                content: blocks(&answer.input).collect(),
                is_error: answer.is_error,
            });
            MessagesEntry { role: "user", content: unmarked(results) }
        }
    }
}

fn blocks<'a>(input: &'a InputContent<'_>) -> impl Iterator<Item = MessagesContent<'a>> {
    let sources = input.images.iter().map(|image| ImageSource { media_type: image.media_type, data: &image.base64 });
    let text = input.has_text().then_some(MessagesContent::Text { text: &input.text, citations: None });
    sources.map(|source| MessagesContent::Image { source }).chain(text)
}

fn block<'a>(part: &'a ReplyPart<'_>, quirks: Quirks) -> Option<MessagesContent<'a>> {
    match part {
        ReplyPart::Text { text, signed, .. } => Some(MessagesContent::Text { text, citations: *signed }),
        ReplyPart::Reasoning { .. } if quirks.has(Quirk::NoReasoningEcho) => None,
        ReplyPart::Reasoning { text, opaque, is_current } => match opaque.as_str() {
            // Compatible servers sign nothing, so their thinking cannot go stale.
            Some(signature) => {
                (*is_current || signature.is_empty()).then_some(MessagesContent::Thinking { thinking: text, signature })
            }
            None => opaque.as_object().filter(|_| *is_current).map(MessagesContent::Verbatim),
        },
        ReplyPart::Call { id, name, arguments, .. } => {
            let input = serde_json::from_str(arguments).or_else(|_| serde_json::from_str("{}")).ok()?;
            Some(MessagesContent::ToolUse { id, name, input: Cow::Borrowed(input) })
        }
        ReplyPart::Hosted(opaque) => opaque.as_object().map(MessagesContent::Verbatim),
    }
}

#[derive(Deserialize)]
struct MessagesEvent<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    index: Option<u64>,
    delta: Option<MessagesDelta>,
    content_block: Option<Box<Value>>,
    message: Option<Box<Value>>,
    usage: Option<Box<Value>>,
    error: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct MessagesDelta {
    text: Option<String>,
    thinking: Option<String>,
    partial_json: Option<String>,
    signature: Option<String>,
    citation: Option<Box<Value>>,
    stop_reason: Option<String>,
}

#[derive(Default)]
struct MessagesDecoder {
    /// By index on the wire, because some servers write to several blocks at once.
    open: HashMap<u64, OpenBlock>,
    uncached_tokens: u64,
}

struct OpenBlock {
    position: usize,
    /// The input that a call's first event carried. It counts only if none is streamed.
    initial_input: Option<String>,
    /// The streamed input of a tool that the provider runs.
    hosted_input: Option<String>,
}

impl Decoder for MessagesDecoder {
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
        let event: MessagesEvent<'_> = serde_json::from_str(data)?;
        if event.error.is_some() {
            return Err(Failure::in_stream(data));
        }
        let index = event.index.unwrap_or(0);
        if let Some(usage) = event.usage.as_deref().or(event.message.as_ref().map(|message| &message["usage"])) {
            self.count(usage, draft);
        }
        if let Some(block) = event.content_block {
            draft.charge(data.len());
            self.start(index, *block, draft);
        }
        if let Some(delta) = event.delta {
            if delta.signature.is_some() || delta.citation.is_some() {
                draft.charge(data.len());
            }
            stop(delta.stop_reason.as_deref(), draft)?;
            self.delta(index, delta, draft);
        }
        Ok(if event.kind == "message_stop" { Flow::Done } else { Flow::More })
    }

    fn whole(&mut self, body: &str, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let message = document(body, "content")?;
        for (index, block) in (0..).zip(items_of(&message["content"])) {
            self.start(index, block.clone(), draft);
            draft.check_size()?;
        }
        self.count(&message["usage"], draft);
        stop(message["stop_reason"].as_str(), draft)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) -> Result<(), Failure> {
        self.open.drain().for_each(|(_, open)| open.close(draft));
        Ok(())
    }
}

impl MessagesDecoder {
    fn start(&mut self, index: u64, block: Value, draft: &mut Draft<'_>) {
        let (mut initial_input, mut hosted_input) = (None, None);
        let (position, text, opaque) = match text_of(&block["type"]) {
            "text" => {
                let citations = block.get("citations").filter(|list| !items_of(list).is_empty());
                (draft.open_text(), text_of(&block["text"]), citations.cloned())
            }
            "thinking" => {
                (draft.open_reasoning(), text_of(&block["thinking"]), Some(text_of(&block["signature"]).into()))
            }
            "redacted_thinking" => (draft.open_reasoning(), "", Some(block.clone())),
            "tool_use" => {
                initial_input = block.get("input").map(Value::to_string);
                (draft.open_call(text_of(&block["id"]), text_of(&block["name"])), "", None)
            }
            _ => {
                hosted_input = Some(String::new());
                (draft.open_hosted(if block.is_object() { block.clone() } else { Value::Null }), "", None)
            }
        };
        if let Some(opaque) = opaque {
            *draft.opaque_mut(position) = opaque;
        }
        draft.append(position, text);
        if let Some(replaced) = self.open.insert(index, OpenBlock { position, initial_input, hosted_input }) {
            replaced.close(draft);
        }
    }

    fn delta(&mut self, index: u64, delta: MessagesDelta, draft: &mut Draft<'_>) {
        if delta.text.is_some() && !self.open.contains_key(&index) {
            self.start(index, json!({"type": "text"}), draft);
        }
        let Some(open) = self.open.get_mut(&index) else { return };
        if let Some(piece) = delta.text.or(delta.thinking).or(delta.partial_json) {
            open.hosted_input.iter_mut().for_each(|input| input.push_str(&piece));
            draft.append(open.position, &piece);
        }
        if let Some(piece) = delta.signature
            && let Value::String(signature) = draft.opaque_mut(open.position)
        {
            signature.push_str(&piece);
        }
        if let Some(citation) = delta.citation {
            match draft.opaque_mut(open.position) {
                Value::Array(citations) => citations.push(*citation),
                none => *none = json!([citation]),
            }
        }
    }

    /// Each report is cumulative, and may leave out what has not changed.
    fn count(&mut self, report: &Value, draft: &mut Draft<'_>) {
        let usage = &mut draft.usage;
        for (name, total) in [
            ("input_tokens", &mut self.uncached_tokens),
            ("cache_read_input_tokens", &mut usage.cache_read_tokens),
            ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
            ("output_tokens", &mut usage.output_tokens),
        ] {
            *total = report[name].as_u64().filter(|&count| count > 0).unwrap_or(*total);
        }
        usage.input_tokens =
            self.uncached_tokens.saturating_add(usage.cache_read_tokens).saturating_add(usage.cache_write_tokens);
        usage.cost_usd = report["cost"].as_f64().or(usage.cost_usd);
    }
}

impl OpenBlock {
    fn close(self, draft: &mut Draft<'_>) {
        if let Some(input) = self.initial_input.filter(|_| draft.written(self.position).is_empty()) {
            draft.append(self.position, &input);
        }
        if let Some(input) = self.hosted_input.filter(|input| !input.is_empty()) {
            let block = draft.opaque_mut(self.position);
            match super::stream::within_limits(&input).map(serde_json::from_str) {
                Ok(Ok(input)) if block.is_object() => block["input"] = input,
                // It was cut off, and must not be sent back.
                _ => *block = Value::Null,
            }
        }
    }
}

fn stop(reason: Option<&str>, draft: &mut Draft<'_>) -> Result<(), Failure> {
    draft.stop = Some(match reason {
        None => return Ok(()),
        Some("max_tokens" | "model_context_window_exceeded") => Stop::Length,
        Some("pause_turn") => Stop::Paused,
        Some("refusal") => Stop::Refused,
        Some("schema_enforcement_failed") => {
            return Err(Failure::Broken("the model's reply did not fit a tool's schema".to_owned()));
        }
        Some(_) => Stop::Finished,
    });
    Ok(())
}
