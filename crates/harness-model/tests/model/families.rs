//! Each family of endpoints, played by a server that refuses what the real one refuses.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use harness_model::{Endpoint, Message, Stop};
use harness_protocol::{ReasoningEffort, Settings};
use harness_testkit::{Answer, Api, Recorded, Response, Server, Step, script};
use serde_json::{Value, json};

use crate::conversation::{Conversation, KEY, client, picture, settings};
use crate::streams::deltas;

/// What the server objects to, and its words then.
type Rule = (fn(&Recorded) -> bool, &'static str);

struct Family {
    host: &'static str,
    api: Api,
    model: &'static str,
    rules: &'static [Rule],
    /// How many refusals it takes to suit the server when its host is known.
    lessons: usize,
    reply: Step,
}

fn family(host: &'static str, api: Api, rules: &'static [Rule]) -> Family {
    let reply = Answer::call("read_file", json!({})).thinking("musing").into();
    Family { host, api, model: "scripted", rules, lessons: 0, reply }
}

fn has(request: &Recorded, parameter: &str) -> bool {
    request.body.pointer(parameter).is_some()
}

fn replies(request: &Recorded) -> impl Iterator<Item = &Value> {
    request.history().iter().filter(|message| message["role"] == "assistant")
}

fn calls(request: &Recorded) -> impl Iterator<Item = &Value> {
    replies(request).filter_map(|message| message["tool_calls"].as_array()).flatten()
}

fn roles(request: &Recorded, first: &str, second: &str) -> bool {
    request.history().windows(2).any(|pair| pair[0]["role"] == first && pair[1]["role"] == second)
}

fn call_delta(more: Value) -> Value {
    let mut call = json!({"function": {"name": "read_file", "arguments": "{}"}});
    call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"tool_calls": [call]})
}

impl Family {
    /// Continues another model's conversation, first behind an unknown gateway and then at the known host.
    /// Returns the last request to the known host.
    async fn works(self) -> Arc<Recorded> {
        self.converse("").await;
        let (refusals, request) = self.converse(self.host).await;
        assert_eq!(refusals, self.lessons);
        request
    }

    async fn converse(&self, host: &str) -> (usize, Arc<Recorded>) {
        let other = Server::start(script![Answer::call("read_file", json!({})).thinking("foreign")]);
        let mut conversation = Conversation::with(&other, Api::Chat);
        conversation.step().await;
        conversation.messages.push(Message::User(picture("Look at this.").into()));

        let refusals = Arc::new(AtomicUsize::new(0));
        let (rules, reply, count) = (self.rules, self.reply.clone(), Arc::clone(&refusals));
        let server = Server::start(script![Step::with(move |request| {
            let Some((_, words)) = rules.iter().find(|(objects, _)| objects(request)) else { return reply.clone() };
            count.fetch_add(1, Ordering::SeqCst);
            Response::error(400, words).into()
        })]);
        let settings = Settings {
            temperature: Some(0.2),
            reasoning_effort: Some(ReasoningEffort::High),
            ..settings(&server.url(), self.api)
        };
        conversation.client = client(Endpoint::from_settings(&settings).unwrap().standing_in_for(host));
        conversation.model = self.model.to_owned();
        conversation.step().await;
        conversation.step().await;
        let learned = refusals.load(Ordering::SeqCst);
        assert_eq!(conversation.step().await.calls().count(), 1);
        assert_eq!((refusals.load(Ordering::SeqCst), server.faults()), (learned, vec![]), "a lesson was forgotten");
        let requests = server.requests();
        let [.., before, last] = requests.as_slice() else { panic!("too few requests") };
        assert!(last.extends(before));
        (learned, Arc::clone(last))
    }
}

const NO_TEMPERATURE: Rule =
    (|request| has(request, "/temperature"), "Unsupported parameter: 'temperature' is not supported with this model.");

#[tokio::test]
async fn openai_responses() {
    const RULES: &[Rule] = &[
        NO_TEMPERATURE,
        (|r| has(r, "/reasoning/summary"), "Your organization must be verified to generate reasoning summaries."),
    ];
    let reply = Answer::text("Reading.").thinking("musing").and_call("read_file", json!({})).into();
    let request = Family { lessons: 2, reply, ..family("api.openai.com", Api::Responses, RULES) }.works().await;
    let [.., reasoning, message, _, _] = request.history() else { panic!("too few items") };
    assert_eq!((&reasoning["encrypted_content"], &message["phase"]), (&json!("c2VhbGVk"), &json!("commentary")));
    assert_eq!(request.body["reasoning"], json!({"effort": "high"}));
    assert_eq!(request.body["prompt_cache_key"], "conversation-1");
}

#[tokio::test]
async fn azure_chat_completions() {
    const RULES: &[Rule] = &[
        (
            |r| has(r, "/max_tokens"),
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        ),
        (
            |r| r.body["max_completion_tokens"].as_u64() > Some(4096),
            "max_tokens is too large: 16000. This model supports at most 4096 completion tokens.",
        ),
        (
            |r| r.body["reasoning_effort"] != "none",
            "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.",
        ),
    ];
    let request = Family { lessons: 2, ..family("team.openai.azure.com", Api::Chat, RULES) }.works().await;
    assert_eq!(request.body["max_completion_tokens"], 4096);
}

#[tokio::test]
async fn anthropic() {
    const RULES: &[Rule] =
        &[NO_TEMPERATURE, (|r| has(r, "/thinking/budget_tokens"), "\"thinking.type.enabled\" is not supported.")];
    let family = Family { model: "claude-sonnet-5-6", ..family("api.anthropic.com", Api::Messages, RULES) };
    let request = family.works().await;
    assert_eq!(request.body["thinking"], json!({"type": "adaptive", "display": "summarized"}));
    assert_eq!(request.body["output_config"], json!({"effort": "high"}));
    assert_eq!((request.header("x-api-key"), request.header("anthropic-version")), (Some(KEY), Some("2026-10-21")));
    assert_eq!(replies(&request).last().unwrap()["content"][0]["thinking"], "musing");
    let marker = json!({"type": "ephemeral"});
    let [.., previous_end, _, end] = request.history() else { panic!("too few messages") };
    for block in [&request.body["system"][0], &previous_end["content"][0], &end["content"][0]] {
        assert_eq!(block["cache_control"], marker);
    }
}

#[tokio::test]
async fn an_older_anthropic_model_under_an_unknown_name() {
    const RULES: &[Rule] = &[
        (|r| r.body["thinking"]["type"] == "adaptive", "adaptive thinking is not supported on this model"),
        (|r| has(r, "/output_config"), "This model does not support the effort parameter."),
        (|r| r.body["max_tokens"] != 8192, "max_tokens: 16000 > 8192, the maximum allowed for model-20241022"),
    ];
    let request = Family { lessons: 2, ..family("api.anthropic.com", Api::Messages, RULES) }.works().await;
    assert_eq!(request.body["thinking"], json!({"type": "enabled", "budget_tokens": 4096}));
}

#[tokio::test]
async fn openrouter() {
    let detail = |more: Value| json!({"reasoning": more["text"], "reasoning_details": [more]});
    let reply = deltas([
        detail(json!({"type": "reasoning.text", "index": 0, "text": "mus"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "ing"})),
        call_delta(json!({"index": 0})),
        detail(json!({"type": "reasoning.text", "index": 0, "signature": "late"})),
    ]);
    const RULES: &[Rule] = &[(
        |r| replies(r).skip(1).any(|reply| reply["reasoning_details"][0]["signature"] != "late"),
        "Invalid `signature` in `thinking` block",
    )];
    let base = family("openrouter.ai", Api::Chat, RULES);
    let request = Family { model: "anthropic/claude-sonnet-5.6", reply: reply.into(), ..base }.works().await;
    let details = json!([{"type": "reasoning.text", "index": 0, "text": "musing", "signature": "late"}]);
    assert_eq!(replies(&request).last().unwrap()["reasoning_details"], details);
    assert_eq!(request.body["reasoning"], json!({"effort": "high"}));
    assert!(request.history().last().unwrap()["content"][0]["cache_control"].is_object());
}

#[tokio::test]
async fn gemini() {
    const RULES: &[Rule] = &[
        (|r| r.body["tools"].to_string().contains("additionalProperties"), "Unknown name \"additionalProperties\""),
        (|r| calls(r).any(|call| call.get("extra_content").is_none()), "Function call is missing a thought_signature"),
    ];
    let reply = deltas([call_delta(json!({"id": "", "extra_content": {"google": {"thought_signature": "own"}}}))]);
    let base = family("generativelanguage.googleapis.com", Api::Chat, RULES);
    let request = Family { reply: reply.into(), ..base }.works().await;
    let signatures: Vec<_> =
        calls(&request).map(|call| &call["extra_content"]["google"]["thought_signature"]).collect();
    assert_eq!(signatures, ["skip_thought_signature_validator", "own", "own"]);
}

#[tokio::test]
async fn deepseek() {
    const RULES: &[Rule] = &[
        (
            |r| replies(r).any(|reply| reply.get("reasoning_content").is_none()),
            "The reasoning_content in the thinking mode must be passed back to the API.",
        ),
        (|r| r.body["max_tokens"] != 8192, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"),
        (|r| r.text().contains("image_url"), "unknown variant `image_url`, expected `text`"),
    ];
    let request = Family { lessons: 2, ..family("api.deepseek.com", Api::Chat, RULES) }.works().await;
    assert_eq!(
        replies(&request).map(|reply| &reply["reasoning_content"]).collect::<Vec<_>>(),
        ["", "musing", "musing"]
    );
    assert!(request.text().contains("An image was left out"));
}

#[tokio::test]
async fn groq() {
    const RULES: &[Rule] = &[(
        |r| replies(r).any(|reply| reply.get("reasoning_content").is_some()),
        "'messages.4' : for 'role:assistant' the following must be satisfied: property 'reasoning_content' is unsupported",
    )];
    assert_eq!(family("api.groq.com", Api::Chat, RULES).works().await.body["reasoning_effort"], "high");
}

#[tokio::test]
async fn mistral() {
    const RULES: &[Rule] = &[
        (|r| has(r, "/stream_options"), r#"{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}"#),
        (
            |r| calls(r).any(|call| call["id"].as_str().unwrap().len() != 9),
            "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.",
        ),
        (|r| roles(r, "tool", "user"), "Unexpected role 'user' after role 'tool'"),
        (|r| r.text().contains("musing"), "Extra inputs are not permitted: reasoning"),
    ];
    let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "musing"}]});
    let reply = deltas([json!({"content": [thinking, {"type": "text", "text": "Reading."}]}), call_delta(json!({}))]);
    let request = Family { reply: reply.into(), ..family("api.mistral.ai", Api::Chat, RULES) }.works().await;
    assert_eq!(replies(&request).last().unwrap()["content"], "Reading.");
}

#[tokio::test]
async fn ollama_vllm_and_lm_studio() {
    const RULES: &[Rule] = &[
        (|r| !has(r, "/max_tokens"), "the limit would be ignored"),
        (|r| has(r, "/reasoning_effort"), "\"scripted\" does not support thinking"),
    ];
    let reply =
        deltas([json!({"reasoning": "musing", "content": ""}), call_delta(json!({"index": 0, "id": "call_0"}))]);
    let request = Family { lessons: 1, reply: reply.into(), ..family("", Api::Chat, RULES) }.works().await;
    assert_eq!(replies(&request).last().unwrap()["reasoning"], "musing");
}

#[tokio::test]
async fn llama_cpp_with_a_strict_template() {
    const RULES: &[Rule] = &[
        (|r| r.history()[0]["role"] == "system", "System role not supported"),
        (|r| roles(r, "user", "user") || roles(r, "tool", "user"), "Conversation roles must alternate user/assistant"),
        (|r| r.text().contains("image_url"), "image input is not supported - hint: you may need to provide the mmproj"),
    ];
    let request = Family { lessons: 3, ..family("", Api::Chat, RULES) }.works().await;
    assert_eq!(request.history()[0], json!({"role": "user", "content": "Facts."}));
}

#[tokio::test]
async fn a_guess_that_did_not_help_is_not_kept() {
    let refusal = Response::error(400, "stream_options or something else");
    let server = Server::start(script![refusal.clone(), refusal, Answer::text("ok")]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    conversation.ask().await.unwrap_err();
    conversation.ask().await.unwrap();
    let sent: Vec<_> = server.requests().iter().map(|request| has(request, "/stream_options")).collect();
    assert_eq!(sent, [true, false, true]);
}

#[tokio::test]
async fn stale_signatures_are_stripped_without_an_error() {
    let server = Server::start(script![Answer::call("read_file", json!({})).thinking("musing")]);
    let mut conversation = Conversation::with(&server, Api::Messages);
    conversation.step().await;
    conversation.system = "Changed.".to_owned();
    conversation.step().await;
    assert!(conversation.heard.stripped && conversation.heard.retries.is_empty());
    conversation.step().await;
    assert_eq!((server.faults().len(), server.requests()[2].text().matches("musing").count()), (1, 1));
}

#[tokio::test]
async fn a_paused_web_search_is_sent_back_as_it_came() {
    let search = json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {"query": "q"}});
    let found = json!({"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": [{"url": "u"}]});
    let hidden = json!({"type": "redacted_thinking", "data": "sealed"});
    let mut opening = search.clone();
    opening["input"] = json!({});
    let start =
        |index: u8, block: &Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u8, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let paused = Response::events([
        start(0, &hidden),
        start(1, &opening),
        delta(1, json!({"type": "input_json_delta", "partial_json": r#"{"query": "q"}"#})),
        start(2, &found),
        start(3, &json!({"type": "text", "text": "", "citations": []})),
        delta(3, json!({"type": "citations_delta", "citation": {"url": "u"}})),
        delta(3, json!({"type": "text_delta", "text": "Found."})),
        json!({"type": "message_delta", "delta": {"stop_reason": "pause_turn"}}),
    ]);
    let server = Server::start(script![paused, Answer::text("ok")]);
    let mut conversation =
        Conversation::under(&Settings { web_search: true, ..settings(&server.url(), Api::Messages) });
    assert_eq!(conversation.step().await.stop, Stop::Paused);
    conversation.step().await;
    let request = &server.requests()[1];
    let cited = json!({"type": "text", "text": "Found.", "citations": [{"url": "u"}]});
    assert_eq!(request.history().last().unwrap()["content"], json!([hidden, search, found, cited]));
    assert_eq!(request.tool_names(), ["read_file", "web_search"]);
}

#[tokio::test]
async fn nothing_optional_is_sent_unless_it_is_set() {
    for (api, expected) in [
        (Api::Chat, "max_tokens messages model stream stream_options tools"),
        (Api::Messages, "max_tokens messages model stream system tools"),
        (Api::Responses, "include input instructions max_output_tokens model prompt_cache_key store stream tools"),
    ] {
        let server = Server::start(script![Answer::text("ok")]);
        Conversation::with(&server, api).ask().await.unwrap();
        let mut sent: Vec<_> = server.requests()[0].body.as_object().unwrap().keys().cloned().collect();
        sent.sort();
        assert_eq!(sent.join(" "), expected);
    }
}

#[tokio::test]
async fn only_what_a_refusal_is_about_is_given_up() {
    let echo = json!({"detail": [{"loc": ["body", "reasoning_effort"], "input": "mind the temperature"}]});
    let unknown_level = Response::error(400, "'reasoning_effort' does not support 'max'. Use 'none' or 'low'.");
    for refusal in [Response::json(422, &echo), unknown_level] {
        let server = Server::start(script![refusal, Answer::text("ok")]);
        let (temperature, reasoning_effort) = (Some(0.5), Some(ReasoningEffort::Max));
        let settings = Settings { temperature, reasoning_effort, ..settings(&server.url(), Api::Chat) };
        Conversation::under(&settings).ask().await.unwrap();
        let resent = &server.requests()[1];
        assert!(has(resent, "/temperature") && !has(resent, "/reasoning_effort"), "{}", resent.body);
    }
}

#[tokio::test]
async fn a_refused_image_is_announced_and_does_not_blind_other_conversations() {
    let server = Server::start(script![Response::error(400, "Could not process image"), Answer::text("ok")]);
    let mut conversation = Conversation::with(&server, Api::Messages);
    conversation.messages = vec![Message::User(picture("Look.").into())];
    conversation.ask().await.unwrap();
    assert!(conversation.heard.retries[0].2.contains("images are left out"));
    conversation.ask().await.unwrap();
    conversation.cache_key = "conversation-2";
    conversation.ask().await.unwrap();
    let sent: Vec<_> = server.requests().iter().map(|request| request.text().contains("image/gif")).collect();
    assert_eq!(sent, [true, false, false, true]);
}

#[tokio::test]
async fn stripping_reasoning_takes_the_item_ids_and_leaves_the_phase() {
    let server = Server::start(script![Answer::text("Reading.").thinking("musing").and_call("read_file", json!({}))]);
    let mut conversation = Conversation::with(&server, Api::Responses);
    conversation.step().await;
    conversation.reasoning_from = conversation.messages.len();
    conversation.step().await;
    let request = &server.requests()[1];
    assert!(request.history().iter().all(|item| item.get("id").is_none()));
    assert_eq!(request.history()[1]["phase"], "commentary");
}

#[tokio::test]
async fn web_search_is_offered_beside_tools_where_the_endpoint_has_it() {
    for (api, host, kind) in [
        (Api::Responses, "api.openai.com", "web_search"),
        (Api::Chat, "openrouter.ai", "openrouter:web_search"),
        (Api::Chat, "", "function"),
    ] {
        let server = Server::start(script![Answer::text("ok")]);
        let settings = Settings { web_search: true, ..settings(&server.url(), api) };
        let mut conversation = Conversation::under(&settings);
        conversation.client = client(Endpoint::from_settings(&settings).unwrap().standing_in_for(host));
        conversation.ask().await.unwrap();
        conversation.tools.clear();
        conversation.ask().await.unwrap();
        let requests = server.requests();
        assert_eq!(requests[0].body["tools"].as_array().unwrap().last().unwrap()["type"], kind);
        assert!(!has(&requests[1], "/tools"));
    }
}
