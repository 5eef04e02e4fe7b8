//! A model's reply, written in whichever API it was asked in, streamed or not.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::validate::signature;
use crate::{Api, Gate, Recorded, Response};

#[derive(Debug, Clone, Default)]
pub struct Answer {
    thinking: Option<String>,
    text: Option<String>,
    /// Each call's name and the text of its arguments.
    calls: Vec<(String, String)>,
    is_cut_off: bool,
    usage: Option<(u64, u64)>,
    gate: Option<Gate>,
}

/// One reply both ways: as events, of which the last `closing` end it, and as one document.
struct Rendering {
    events: Vec<Value>,
    closing: usize,
    whole: Value,
}

impl Answer {
    /// Streamed word by word.
    pub fn text(text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::default() }
    }

    pub fn call(name: &str, arguments: Value) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// Every call gets a new id. A JSON string as `arguments` is sent as it stands, so it can be malformed.
    #[must_use]
    pub fn and_call(mut self, name: &str, arguments: Value) -> Self {
        self.calls.push((name.to_owned(), arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned)));
        self
    }

    /// Reasoning ahead of the answer. In Messages it is signed for the request's history, as Anthropic does.
    #[must_use]
    pub fn thinking(self, thinking: &str) -> Self {
        Self { thinking: Some(thinking.to_owned()), ..self }
    }

    /// Ends as if at the output limit.
    #[must_use]
    pub fn cut_off(self) -> Self {
        Self { is_cut_off: true, ..self }
    }

    /// Without this, the input counts one token for every four bytes of the request, and the output ten tokens.
    #[must_use]
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { usage: Some((input_tokens, output_tokens)), ..self }
    }

    /// Streams the content, and ends the reply only when `gate` opens.
    #[must_use]
    pub fn held(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub(crate) fn render(&self, request: &Recorded) -> Response {
        let usage = self.usage.unwrap_or((request.body_bytes as u64 / 4, 10));
        let api = request.api().expect("an answer is for a request to a model");
        let Rendering { events, closing, whole } = match api {
            Api::Chat => self.chat(usage),
            Api::Messages => self.messages(usage, signature(&request.body, request.history().len())),
            Api::Responses => self.responses(usage, request),
        };
        let (response, ahead_of_gate) = if request.body["stream"] == true {
            let frames = events.iter().map(|event| match event["type"].as_str() {
                Some(name) => format!("event: {name}\ndata: {event}\n\n"),
                None => format!("data: {event}\n\n"),
            });
            let done = (api == Api::Chat).then(|| "data: [DONE]\n\n".to_owned());
            (Response::chunks(200, "text/event-stream", frames.chain(done)), events.len() - closing)
        } else {
            (Response::json(200, &whole), 0)
        };
        match &self.gate {
            Some(gate) => response.held_after(ahead_of_gate, gate),
            None => response,
        }
    }

    fn stop<'a>(&self, finished: &'a str, called: &'a str, cut_off: &'a str) -> &'a str {
        match self.is_cut_off {
            true => cut_off,
            false if self.calls.is_empty() => finished,
            false => called,
        }
    }

    fn chat(&self, (input, output): (u64, u64)) -> Rendering {
        let mut deltas = vec![json!({"role": "assistant", "content": null})];
        let mut message = json!({"role": "assistant"});
        for (field, text) in [("reasoning_content", &self.thinking), ("content", &self.text)] {
            deltas.extend(text.iter().flat_map(|text| words(text)).map(|word| json!({field: word})));
            message[field] = json!(text);
        }
        let mut calls = Vec::new();
        for (index, (name, arguments)) in self.calls.iter().enumerate() {
            let mut call =
                json!({"index": index, "id": new_id("call"), "type": "function", "function": {"name": name}});
            deltas.push(json!({"tool_calls": [call]}));
            let pieces = halves(arguments).map(|half| json!({"index": index, "function": {"arguments": half}}));
            deltas.extend(pieces.map(|piece| json!({"tool_calls": [piece]})));
            call["function"]["arguments"] = json!(arguments);
            calls.push(call);
        }
        message["tool_calls"] = calls.into();
        let (finish, usage) =
            (self.stop("stop", "tool_calls", "length"), json!({"prompt_tokens": input, "completion_tokens": output}));
        let mut events: Vec<_> =
            deltas.iter().map(|delta| json!({"choices": [{"index": 0, "delta": delta}]})).collect();
        events.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}));
        events.push(json!({"choices": [], "usage": usage}));
        let whole = json!({"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage});
        Rendering { events, closing: 2, whole }
    }

    fn messages(&self, (input, output): (u64, u64), signature: String) -> Rendering {
        // Each block as it starts, its deltas, and as it ends.
        let mut blocks: Vec<(Value, Vec<Value>, Value)> = Vec::new();
        if let Some(thinking) = &self.thinking {
            let deltas = words(thinking).map(|word| json!({"type": "thinking_delta", "thinking": word}));
            blocks.push((
                json!({"type": "thinking", "thinking": ""}),
                deltas.chain([json!({"type": "signature_delta", "signature": signature})]).collect(),
                json!({"type": "thinking", "thinking": thinking, "signature": signature}),
            ));
        }
        if let Some(text) = &self.text {
            let deltas = words(text).map(|word| json!({"type": "text_delta", "text": word})).collect();
            blocks.push((json!({"type": "text", "text": ""}), deltas, json!({"type": "text", "text": text})));
        }
        for (name, arguments) in &self.calls {
            let start = json!({"type": "tool_use", "id": new_id("toolu"), "name": name, "input": {}});
            let mut end = start.clone();
            end["input"] = serde_json::from_str(arguments).unwrap_or(json!({}));
            let deltas = halves(arguments).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
            blocks.push((start, deltas.into(), end));
        }
        let stop = self.stop("end_turn", "tool_use", "max_tokens");
        let opening = json!({"role": "assistant", "content": [], "usage": {"input_tokens": input, "output_tokens": 1}});
        let mut events = vec![json!({"type": "message_start", "message": opening}), json!({"type": "ping"})];
        for (index, (start, deltas, _)) in blocks.iter().enumerate() {
            events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
            events.extend(deltas.iter().map(|d| json!({"type": "content_block_delta", "index": index, "delta": d})));
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        events
            .push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": output}}));
        events.push(json!({"type": "message_stop"}));
        let content: Vec<_> = blocks.into_iter().map(|(.., end)| end).collect();
        let usage = json!({"input_tokens": input, "output_tokens": output});
        Rendering { events, closing: 2, whole: json!({"content": content, "stop_reason": stop, "usage": usage}) }
    }

    fn responses(&self, (input, output): (u64, u64), request: &Recorded) -> Rendering {
        // Each finished item, the name of its delta events, and their pieces.
        let mut items: Vec<(Value, &str, Vec<&str>)> = Vec::new();
        if let Some(thinking) = &self.thinking {
            let summary = json!([{"type": "summary_text", "text": thinking}]);
            let item =
                json!({"type": "reasoning", "id": new_id("rs"), "summary": summary, "encrypted_content": "c2VhbGVk"});
            items.push((item, "reasoning_summary_text", words(thinking).collect()));
        }
        if let Some(text) = &self.text {
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            let phase = if self.calls.is_empty() { "final_answer" } else { "commentary" };
            let item = json!({"type": "message", "id": new_id("msg"), "role": "assistant", "phase": phase, "content": content});
            items.push((item, "output_text", words(text).collect()));
        }
        for (name, arguments) in &self.calls {
            let (id, call_id) = (new_id("fc"), new_id("call"));
            let mut tools = request.body["tools"].as_array().into_iter().flatten();
            if tools.any(|tool| tool["type"] == "custom" && tool["name"] == *name) {
                let item = json!({"type": "custom_tool_call", "id": new_id("ctc"), "call_id": call_id, "name": name, "input": arguments});
                items.push((item, "custom_tool_call_input", halves(arguments).into()));
                continue;
            }
            let item =
                json!({"type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": arguments});
            items.push((item, "function_call_arguments", halves(arguments).into()));
        }
        let mut events = vec![json!({"type": "response.created", "response": {"status": "in_progress"}})];
        for (index, (item, name, pieces)) in items.iter().enumerate() {
            let start =
                json!({"type": item["type"], "id": item["id"], "call_id": item["call_id"], "name": item["name"]});
            events.push(json!({"type": "response.output_item.added", "output_index": index, "item": start}));
            events.extend(pieces.iter().map(|piece| {
                json!({"type": format!("response.{name}.delta"), "item_id": item["id"], "output_index": index, "delta": piece})
            }));
            events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
        }
        let status = self.stop("completed", "completed", "incomplete");
        let whole = json!({
            "status": status,
            "error": null,
            "incomplete_details": self.is_cut_off.then(|| json!({"reason": "max_output_tokens"})),
            "output": items.iter().map(|(item, ..)| item).collect::<Vec<_>>(),
            "usage": {"input_tokens": input, "output_tokens": output},
        });
        events.push(json!({"type": format!("response.{status}"), "response": whole}));
        Rendering { events, closing: 1, whole }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(' ')
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn new_id(prefix: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}_{:06}", NEXT.fetch_add(1, Ordering::Relaxed))
}
