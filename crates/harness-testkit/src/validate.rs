//! What the three APIs refuse in a request, taking the strictest vendor's rule for each point.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use crate::Api;
use crate::request::{cached_form, items};

type Validation = Result<(), String>;

/// Signatures without this prefix were written by a test, and are taken on trust.
const BOUND: &str = "bound-";

macro_rules! require {
    ($condition:expr, $($fault:tt)+) => {
        match $condition {
            true => {}
            false => return Err(format!($($fault)+)),
        }
    };
}

/// The error says what is wrong, in the vendor's words where a client has to recognise them.
pub fn validate(api: Api, body: &Value) -> Validation {
    require!(has_text(&body["model"]), "no model is named");
    let fields = body.as_object().into_iter().flatten();
    require!(fields.clone().all(|(_, value)| !value.is_null()), "a parameter is null");
    require!(body["tools"] != json!([]), "the list of tools is empty");
    require!(body.get("tool_choice").is_none() || body.get("tools").is_some(), "tool_choice needs tools");
    let history = items(&body[api.history_field()]);
    require!(!history.is_empty(), "the history is empty");
    match api {
        Api::Chat => chat(body, history),
        Api::Messages => messages(body, history),
        Api::Responses => responses(body, history),
    }
}

fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

fn plain(value: &Value, max_length: usize) -> Validation {
    let text = value.as_str().unwrap_or_default();
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    require!(is_plain && (1..=max_length).contains(&text.len()), "{value} is not a legal id or name");
    Ok(())
}

fn tool(name: &Value, schema: &Value) -> Validation {
    require!(schema["type"] == "object", "the schema of {name} is not of an object");
    let combines = ["oneOf", "anyOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some());
    require!(!combines, "the schema of {name} has oneOf, allOf or anyOf at the top level");
    plain(name, 64)
}

fn arguments(text: &Value) -> Validation {
    let parsed = serde_json::from_str::<Value>(text.as_str().unwrap_or_default());
    require!(parsed.is_ok_and(|value| value.is_object()), "a call's arguments are not a JSON object");
    Ok(())
}

/// Checks that every call has a new id, and one result before anything else is said.
#[derive(Default)]
struct Pairs {
    seen: HashSet<String>,
    waiting: HashSet<String>,
}

impl Pairs {
    fn call(&mut self, id: &Value, name: &Value) -> Validation {
        require!(self.seen.insert(id.to_string()), "the id {id} is used twice");
        self.waiting.insert(id.to_string());
        plain(id, 40).and(plain(name, 64))
    }

    fn result(&mut self, id: &Value) -> Validation {
        require!(self.waiting.remove(&id.to_string()), "the result {id} answers no call");
        Ok(())
    }

    fn settled(&self) -> Validation {
        require!(self.waiting.is_empty(), "the calls {:?} have no result", self.waiting);
        Ok(())
    }
}

fn chat(body: &Value, history: &[Value]) -> Validation {
    require!(body.get("stream_options").is_none() || body["stream"] == true, "options for a stream that is off");
    for definition in items(&body["tools"]).iter().filter(|definition| definition["type"] != "openrouter:web_search") {
        tool(&definition["function"]["name"], &definition["function"]["parameters"])?;
    }
    let mut pairs = Pairs::default();
    let mut previous = "";
    for message in history {
        let (role, content) = (message["role"].as_str().unwrap_or_default(), &message["content"]);
        let has_content = has_text(content) || !items(content).is_empty();
        if role != "tool" {
            pairs.settled()?;
        }
        match role {
            "system" => require!(previous.is_empty() && has_content, "a system message is empty or late"),
            "user" => require!(has_content, "a user message is empty"),
            "tool" => {
                let is_text = items(content).iter().all(|part| part["type"] == "text");
                require!(has_content && is_text, "a tool message must hold text alone");
                pairs.result(&message["tool_call_id"])?;
            }
            "assistant" => {
                require!(matches!(previous, "user" | "tool"), "the assistant speaks out of turn");
                require!(message["tool_calls"] != json!([]), "tool_calls is empty");
                require!(has_content || message.get("tool_calls").is_some(), "an assistant message is empty");
                for call in items(&message["tool_calls"]) {
                    require!(call["type"] == "function", "a call has no type");
                    pairs.call(&call["id"], &call["function"]["name"])?;
                    arguments(&call["function"]["arguments"])?;
                }
            }
            _ => return Err(format!("unknown role `{role}`")),
        }
        previous = role;
    }
    require!(matches!(previous, "user" | "tool"), "the history must end with the user or a tool");
    pairs.settled()
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// What signs the thinking of the message at `index`: the system text, the tools and every earlier message.
pub(crate) fn signature(body: &Value, index: usize) -> String {
    let mut hasher = DefaultHasher::new();
    let earlier = items(&body["messages"])[..index].iter().flat_map(|message| items(&message["content"]));
    for part in [&body["system"], &body["tools"]].into_iter().chain(earlier.filter(|block| !is_thinking(block))) {
        cached_form(part).to_string().hash(&mut hasher);
    }
    format!("{BOUND}{:x}", hasher.finish())
}

fn messages(body: &Value, history: &[Value]) -> Validation {
    let limit = body["max_tokens"].as_u64().ok_or("the output limit is required")?;
    let budget = body["thinking"]["budget_tokens"].as_u64();
    require!(budget.is_none_or(|budget| (1024..limit).contains(&budget)), "budget_tokens is out of range");
    for definition in items(&body["tools"]).iter().filter(|definition| definition.get("type").is_none()) {
        tool(&definition["name"], &definition["input_schema"])?;
    }
    let blocks = history.iter().flat_map(|message| items(&message["content"])).chain(items(&body["system"]));
    let marked = blocks.clone().chain(items(&body["tools"])).filter(|block| block.get("cache_control").is_some());
    require!(marked.clone().count() <= 4 && !marked.clone().any(is_thinking), "too many or misplaced breakpoints");
    let mut nested = blocks.flat_map(|block| std::iter::once(block).chain(items(&block["content"])));
    require!(nested.all(|block| block["type"] != "text" || has_text(&block["text"])), "a text block is blank");
    require!(history[0]["role"] == "user", "the history must start with the user");
    let mut pairs = Pairs::default();
    for (index, message) in history.iter().enumerate() {
        let content = items(&message["content"]);
        require!(content.last().is_some_and(|block| !is_thinking(block)), "message {index} says nothing at its end");
        let results = content.iter().take_while(|block| block["type"] == "tool_result").count();
        content[..results].iter().try_for_each(|block| pairs.result(&block["tool_use_id"]))?;
        pairs.settled()?;
        for block in &content[results..] {
            match (message["role"].as_str().unwrap_or_default(), block["type"].as_str().unwrap_or_default()) {
                (_, "text") | ("assistant", "server_tool_use" | "web_search_tool_result" | "redacted_thinking") => {}
                ("user", "image") => require!(block["source"]["type"] == "base64", "a picture has no source"),
                ("assistant", "tool_use") => {
                    require!(body.get("tools").is_some(), "tool_use blocks need `tools`");
                    require!(block["input"].is_object(), "a call's input is not an object");
                    pairs.call(&block["id"], &block["name"])?;
                }
                ("assistant", "thinking") => {
                    let signed = block["signature"].as_str().ok_or("a block is not signed")?;
                    let is_valid = !signed.starts_with(BOUND) || signed == signature(body, index);
                    require!(is_valid, "messages.{index}: this block is bound to a different conversation");
                }
                (role, kind) => return Err(format!("a `{kind}` block is out of place in a message of the {role}")),
            }
        }
    }
    let last = &history[history.len() - 1];
    let is_paused = items(&last["content"]).iter().any(|block| block["type"] == "server_tool_use");
    require!(last["role"] == "user" || is_paused, "This model does not support assistant message prefill");
    pairs.settled()
}

fn responses(body: &Value, history: &[Value]) -> Validation {
    require!(body["store"] == false, "the conversation would be stored");
    for definition in items(&body["tools"]).iter().filter(|definition| definition["type"] == "function") {
        require!(definition["strict"] == false, "a tool is strict by default");
        tool(&definition["name"], &definition["parameters"])?;
    }
    let mut pairs = Pairs::default();
    let is_input = |item: &Value| item["role"] == "user" || item.get("output").is_some();
    for (index, item) in history.iter().enumerate() {
        match item["type"].as_str().unwrap_or_default() {
            "message" => {
                let kinds: &[&str] = if is_input(item) { &["input_text", "input_image"] } else { &["output_text"] };
                let content = items(&item["content"]);
                let fits = content.iter().all(|part| kinds.iter().any(|kind| part["type"] == *kind));
                require!(fits && !content.is_empty(), "item {index} has the wrong kind of content");
                if is_input(item) {
                    pairs.settled()?;
                }
            }
            kind @ ("function_call" | "custom_tool_call") => {
                let is_custom = kind == "custom_tool_call";
                let is_own_id = |id: &str| id.starts_with("ctc") == is_custom;
                require!(item["id"].as_str().is_none_or(is_own_id), "item {index} has the id of another type");
                require!(item["input"].is_string() == is_custom, "only a custom call has an input");
                if !is_custom {
                    arguments(&item["arguments"])?;
                }
                pairs.call(&item["call_id"], &item["name"])?;
            }
            kind @ ("function_call_output" | "custom_tool_call_output") => {
                let mut calls = history[..index].iter().rev().filter(|call| call["call_id"] == item["call_id"]);
                let is_of_its_type = calls.next().is_none_or(|call| call["type"] == kind.trim_end_matches("_output"));
                require!(is_of_its_type, "item {index} answers a call of another type");
                require!(has_text(&item["output"]), "the output of a call must be text");
                pairs.result(&item["call_id"])?;
            }
            "reasoning" => {
                let is_whole = has_text(&item["encrypted_content"]) || !items(&item["content"]).is_empty();
                require!(is_whole, "Item with id {} not found. Items are not persisted.", item["id"]);
                let is_followed = history.get(index + 1).is_some_and(|next| !is_input(next));
                require!(is_followed, "Item {} was provided without its required following item.", item["id"]);
            }
            "web_search_call" => {}
            kind => return Err(format!("unknown item `{kind}`")),
        }
    }
    pairs.settled()
}
