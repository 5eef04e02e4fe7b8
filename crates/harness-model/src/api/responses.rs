//! OpenAI's Responses API, used statelessly: nothing is stored there, and every item is sent again.

use std::borrow::Cow;
use std::collections::HashSet;

use harness_protocol::Usage;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::history::{self, AdaptedMessage, HistoryRules, InputContent, ReplyPart};
use super::schema;
use super::{Decoder, Flow, OutgoingRequest, Parameters, Wire, arguments_of, count_of, document, items_of, text_of};
use crate::draft::Draft;
use crate::draft::arguments::as_input;
use crate::endpoint::quirks::Quirk;
use crate::image::DataUrl;
use crate::message::{Stop, ToolSpec};
use crate::transport::failure::Failure;

pub(super) static WIRE: Wire = Wire { path: "responses", encode, decoder: || Box::<ResponsesDecoder>::default() };

#[derive(Serialize)]
struct ResponsesBody<'a> {
    #[serde(flatten)]
    parameters: Parameters,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ResponsesTool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
    input: Vec<InputItem<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ResponsesTool<'a> {
    Function { name: &'a str, description: &'a str, parameters: Cow<'a, RawValue>, strict: bool },
    Custom { name: &'a str, description: &'a str, format: Value },
    WebSearch,
}

/// An item's own `id` is refused without the reasoning item that came with it.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum InputItem<'a> {
    Message {
        role: &'static str,
        content: Vec<ItemContent<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a Value>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    CustomToolCall {
        call_id: &'a str,
        name: &'a str,
        input: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Verbatim(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ItemContent<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
    OutputText { text: &'a str, annotations: [(); 0] },
}

fn encode(outgoing: &OutgoingRequest<'_>) -> Vec<u8> {
    let turns = history::adapt(outgoing, HistoryRules::USUAL);
    let takes_text = outgoing.quirks.has(Quirk::CustomTools) && !outgoing.quirks.has(Quirk::NoCustomTools);
    let grammar_of = |tool: &ToolSpec| tool.grammar.filter(|_| takes_text);
    let custom = outgoing.request.tools.iter().filter(|tool| grammar_of(tool).is_some());
    let custom: Vec<_> = custom.map(|tool| tool.name.as_str()).collect();
    let (mut input, mut custom_calls) = (Vec::new(), HashSet::new());
    for turn in &turns {
        match turn {
            AdaptedMessage::User(said) => {
                input.push(InputItem::Message { role: "user", content: content(said), id: None, phase: None })
            }
            AdaptedMessage::Assistant(parts) => {
                for item in parts.iter().filter_map(|part| item(part, &custom)) {
                    if let InputItem::CustomToolCall { call_id, .. } = item {
                        custom_calls.insert(call_id);
                    }
                    input.push(item);
                }
            }
            AdaptedMessage::Results(answers) => input.extend(answers.iter().map(|answer| {
                let (call_id, output) = (&*answer.id, &*answer.input.text);
                match custom_calls.contains(call_id) {
                    true => InputItem::CustomToolCallOutput { call_id, output },
                    false => InputItem::FunctionCallOutput { call_id, output },
                }
            })),
        }
    }
    let functions = outgoing.request.tools.iter().map(|tool| match grammar_of(tool) {
        Some(grammar) => ResponsesTool::Custom {
            name: &tool.name,
            description: &tool.description,
            format: json!({"type": "grammar", "syntax": "lark", "definition": grammar}),
        },
        None => ResponsesTool::Function {
            name: &tool.name,
            description: &tool.description,
            parameters: schema::fit(&tool.parameters, outgoing.quirks.has(Quirk::PlainSchemas)),
            // Strict is the default here, and would make every optional argument required.
            strict: false,
        },
    });
    let tools = functions.chain(outgoing.searches().then_some(ResponsesTool::WebSearch)).collect();
    outgoing.serialize(&ResponsesBody {
        parameters: parameters(outgoing),
        tools,
        instructions: outgoing.system(),
        input,
    })
}

fn parameters(outgoing: &OutgoingRequest<'_>) -> Parameters {
    let mut parameters = outgoing.parameters();
    parameters.set("store", Some(false));
    parameters.set("max_output_tokens", outgoing.unless(Quirk::NoOutputLimit, Some(outgoing.output_limit())));
    parameters.set("prompt_cache_key", outgoing.cache_key());
    parameters.set("include", outgoing.unless(Quirk::NoEncryptedReasoning, Some(["reasoning.encrypted_content"])));
    let mut reasoning = Parameters(Map::new());
    reasoning.set("effort", outgoing.effort().map(|effort| effort.as_str()));
    let summarises = outgoing.quirks.has(Quirk::ReasoningSummaries) || outgoing.effort().is_some();
    reasoning.set("summary", outgoing.unless(Quirk::NoReasoningSummaries, summarises.then_some("auto")));
    parameters.set("reasoning", Some(reasoning.0).filter(|fields| !fields.is_empty()));
    parameters
}

fn content<'a>(input: &'a InputContent<'_>) -> Vec<ItemContent<'a>> {
    let images = input.images.iter().map(|image| ItemContent::InputImage { image_url: DataUrl(image), detail: "auto" });
    input.has_text().then_some(ItemContent::InputText { text: &input.text }).into_iter().chain(images).collect()
}

/// `custom` names the tools whose input is plain text.
fn item<'a>(part: &'a ReplyPart<'_>, custom: &[&str]) -> Option<InputItem<'a>> {
    match part {
        ReplyPart::Text { text, signed, own } => Some(InputItem::Message {
            role: "assistant",
            content: vec![ItemContent::OutputText { text, annotations: [] }],
            id: signed.and_then(|kept| kept.get("id")),
            phase: own.and_then(|kept| kept.get("phase")),
        }),
        ReplyPart::Reasoning { opaque, is_current, .. } => is_current.then_some(InputItem::Verbatim(opaque)),
        ReplyPart::Call { id, name, arguments, signed } => {
            // An item's id tells its type, and is refused on an item of the other type.
            let (call_id, is_custom) = (&**id, custom.contains(&&**name));
            let id = signed.and_then(|kept| kept.get("id")).filter(|id| text_of(id).starts_with("ctc") == is_custom);
            if !is_custom {
                return Some(InputItem::FunctionCall { call_id, name, arguments, id });
            }
            let parsed: Value = serde_json::from_str(arguments).unwrap_or_default();
            let input = parsed["input"].as_str().unwrap_or(arguments).to_owned();
            Some(InputItem::CustomToolCall { call_id, name, input, id })
        }
        ReplyPart::Hosted(opaque) => Some(InputItem::Verbatim(opaque)),
    }
}

#[derive(Deserialize)]
struct ResponsesEvent<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    item_id: Option<Borrowed<'a>>,
    output_index: Option<u64>,
    delta: Option<Value>,
    item: Option<Box<Value>>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    error: Option<serde::de::IgnoredAny>,
}

/// Serde borrows a `Cow` only when it is a field's whole type.
#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Clone, Copy, PartialEq)]
enum ItemKind {
    Text,
    Reasoning,
    Call,
    Hosted,
}

struct OutputItem {
    kind: ItemKind,
    id: String,
    index: Option<u64>,
    position: usize,
    is_done: bool,
}

#[derive(Default)]
struct ResponsesDecoder {
    slots: Vec<OutputItem>,
    refused: bool,
    /// A reasoning item cannot be sent back, and so neither can the ids of the items after it.
    lost_reasoning: bool,
}

impl Decoder for ResponsesDecoder {
    fn event(&mut self, data: &str, draft: &mut Draft<'_>) -> Result<Flow, Failure> {
        let event: ResponsesEvent<'_> = serde_json::from_str(data)?;
        let name = event.kind.strip_prefix("response.").unwrap_or(&event.kind);
        let id = event.item_id.as_ref().map_or("", |id| &id.0);
        let kind = match (name, &event.item) {
            _ if name == "error" || event.error.is_some() => return Err(Failure::in_stream(data)),
            ("output_text.delta" | "refusal.delta", _) => ItemKind::Text,
            ("reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning_summary_part.added", _) => {
                ItemKind::Reasoning
            }
            ("function_call_arguments.delta" | "custom_tool_call_input.delta", _) => ItemKind::Call,
            ("output_item.added", Some(item)) => {
                let slot = self.open(kind_of(item), id_of(item), event.output_index, draft);
                name_call(self.slots[slot].position, item, draft);
                return Ok(Flow::More);
            }
            ("output_item.done", Some(item)) => {
                draft.charge(if kind_of(item) == ItemKind::Call { 0 } else { data.len() });
                self.done(item, event.output_index, draft);
                return Ok(Flow::More);
            }
            ("completed" | "incomplete" | "failed", _) => {
                let response = event.response.map_or("{}", RawValue::get);
                if name == "failed" {
                    return Err(Failure::in_stream(response));
                }
                self.conclude(&serde_json::from_str(response)?, name == "incomplete", draft)?;
                return Ok(Flow::Done);
            }
            _ => return Ok(Flow::More),
        };
        let slot = self.find(kind, id, event.output_index, draft);
        let position = self.slots[slot].position;
        self.refused |= name == "refusal.delta";
        match &event.delta {
            Some(delta) => draft.append(position, text_of(delta)),
            None if kind == ItemKind::Reasoning && !draft.written(position).is_empty() => {
                draft.append(position, "\n\n")
            }
            None => {}
        }
        Ok(Flow::More)
    }

    fn whole(&mut self, body: &str, draft: &mut Draft<'_>) -> Result<(), Failure> {
        let response = document(body, "output")?;
        self.conclude(&response, response["status"] == "incomplete", draft)
    }

    fn finish(&mut self, draft: &mut Draft<'_>) -> Result<(), Failure> {
        if self.refused {
            draft.stop = Some(Stop::Refused);
        }
        Ok(())
    }
}

impl ResponsesDecoder {
    fn open(&mut self, kind: ItemKind, id: &str, index: Option<u64>, draft: &mut Draft<'_>) -> usize {
        let position = match kind {
            ItemKind::Text => draft.open_text(),
            ItemKind::Reasoning => draft.open_reasoning(),
            ItemKind::Call => draft.open_call("", ""),
            ItemKind::Hosted => draft.open_hosted(Value::Null),
        };
        self.slots.push(OutputItem { kind, id: id.to_owned(), index, position, is_done: false });
        self.slots.len() - 1
    }

    /// llama.cpp sends no index, and some gateways change an item's id from one event to the next.
    fn find(&mut self, kind: ItemKind, id: &str, index: Option<u64>, draft: &mut Draft<'_>) -> usize {
        let is_open = |slot: &OutputItem| slot.kind == kind && !slot.is_done;
        let is_named = |slot: &OutputItem| !id.is_empty() && slot.id == id || index.is_some() && slot.index == index;
        let named = self.slots.iter().rposition(|slot| is_open(slot) && is_named(slot));
        named.or_else(|| self.slots.iter().position(is_open)).unwrap_or_else(|| self.open(kind, id, index, draft))
    }

    /// The finished item overrides the deltas, which may hold only its start, or be missing.
    fn done(&mut self, item: &Value, index: Option<u64>, draft: &mut Draft<'_>) {
        let kind = kind_of(item);
        let slot = self.find(kind, id_of(item), index, draft);
        self.slots[slot].is_done = true;
        let position = self.slots[slot].position;
        let parts = || items_of(&item["summary"]).iter().chain(items_of(&item["content"]));
        let texts = || parts().map(|part| text_of(part.get("text").unwrap_or(&part["refusal"]))).collect::<Vec<_>>();
        self.refused |= parts().any(|part| part["type"] == "refusal");
        let whole = match kind {
            ItemKind::Call if item["type"] == "custom_tool_call" => {
                as_input(item["input"].as_str().unwrap_or(draft.written(position))).into()
            }
            ItemKind::Call => arguments_of(&item["arguments"]),
            ItemKind::Reasoning => texts().join("\n\n").into(),
            ItemKind::Text | ItemKind::Hosted => texts().concat().into(),
        };
        name_call(position, item, draft);
        if let Some(rest) = whole.strip_prefix(draft.written(position)) {
            draft.append(position, rest);
        } else if let Some(call) = draft.call_mut(position).filter(|_| !whole.is_empty()) {
            call.arguments = whole.into_owned();
        }
        let mut kept = item.as_object().cloned().unwrap_or_default();
        match kind {
            ItemKind::Text | ItemKind::Call => {
                kept.retain(|key, value| (key == "phase" || key == "id" && !self.lost_reasoning) && !value.is_null())
            }
            // With neither, the item is only a reference to something that was not stored.
            ItemKind::Reasoning
                if text_of(&item["encrypted_content"]).is_empty() && items_of(&item["content"]).is_empty() =>
            {
                self.lost_reasoning = true;
                kept.clear();
            }
            ItemKind::Reasoning => kept.retain(|key, _| key != "status"),
            ItemKind::Hosted => {}
        }
        if !kept.is_empty() {
            *draft.opaque_mut(position) = kept.into();
        }
    }

    fn conclude(&mut self, response: &Value, is_incomplete: bool, draft: &mut Draft<'_>) -> Result<(), Failure> {
        if !self.slots.iter().any(|slot| slot.is_done) {
            for (index, item) in (0..).zip(items_of(&response["output"])) {
                self.done(item, Some(index), draft);
                draft.check_size()?;
            }
        }
        let usage = &response["usage"];
        draft.usage = Usage {
            input_tokens: count_of(&usage["input_tokens"]),
            cache_read_tokens: count_of(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write_tokens: count_of(&usage["input_tokens_details"]["cache_write_tokens"]),
            output_tokens: count_of(&usage["output_tokens"]),
            cost_usd: usage["cost"].as_f64(),
        };
        draft.stop = Some(match text_of(&response["incomplete_details"]["reason"]) {
            "content_filter" => Stop::Refused,
            _ if is_incomplete || response["status"] == "incomplete" => Stop::Length,
            _ => Stop::Finished,
        });
        Ok(())
    }
}

fn kind_of(item: &Value) -> ItemKind {
    match text_of(&item["type"]) {
        "message" => ItemKind::Text,
        "reasoning" => ItemKind::Reasoning,
        "function_call" | "custom_tool_call" => ItemKind::Call,
        _ => ItemKind::Hosted,
    }
}

fn id_of(item: &Value) -> &str {
    item["id"].as_str().unwrap_or_else(|| text_of(&item["call_id"]))
}

fn name_call(position: usize, item: &Value, draft: &mut Draft<'_>) {
    if let Some(call) = draft.call_mut(position) {
        for (field, key) in [(&mut call.id, "call_id"), (&mut call.name, "name")] {
            if let Some(value) = item[key].as_str() {
                value.clone_into(field);
            }
        }
        draft.append(position, "");
    }
}
