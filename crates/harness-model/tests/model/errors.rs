//! What is retried, and what the user is told when it is not.

use std::time::Duration;

use harness_model::{Image, ImageError, ModelError};
use harness_protocol::Fix;
use harness_testkit::{Answer, Api, Response, Server, script};
use serde_json::{Value, json};

use crate::conversation::{Conversation, capture};

fn busy(status: u16) -> Response {
    Response::error(status, "busy").header("retry-after-ms", "1").header("retry-after", "100")
}

/// The error for `response`, having checked that it was not retried.
async fn final_error(response: Response) -> ModelError {
    let server = Server::start(script![response]);
    let error = Conversation::with(&server, Api::Chat).ask().await.unwrap_err();
    assert_eq!(server.requests().len(), 1, "{error}");
    error
}

#[tokio::test]
async fn three_retries_send_the_same_request_after_the_wait_asked_for() {
    let dated = Response::error(529, "busy").header("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT");
    let seconds = Response::error(503, "busy").header("retry-after", "0.002");
    let server = Server::start(script![busy(429), dated, seconds, Answer::text("done")]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    assert_eq!(conversation.ask().await.unwrap().text(), "done");
    let waits: Vec<_> = conversation.heard.retries.iter().map(|(attempt, wait, _)| (*attempt, *wait)).collect();
    assert_eq!(waits, [(1, Duration::from_millis(1)), (2, Duration::ZERO), (3, Duration::from_millis(2))]);
    assert!(server.requests().windows(2).all(|pair| pair[0].body == pair[1].body));
}

#[tokio::test]
async fn the_fourth_failure_is_final() {
    let server = Server::start(script![busy(500)]);
    let error = Conversation::with(&server, Api::Chat).ask().await.unwrap_err();
    assert!(matches!(error, ModelError::Unavailable { .. }), "{error}");
    assert_eq!(server.requests().len(), 4);
}

#[tokio::test]
async fn a_loading_model_is_waited_for_beyond_three_retries() {
    let loading = Response::error(503, "Loading model").header("retry-after", "0");
    let server = Server::start([vec![loading.into(); 6], script![Answer::text("done")]].concat());
    let mut conversation = Conversation::with(&server, Api::Chat);
    assert_eq!(conversation.ask().await.unwrap().text(), "done");
    assert_eq!(conversation.heard.retries.len(), 1);
}

#[tokio::test]
async fn a_broken_stream_is_retried_and_leaves_nothing_behind() {
    let chat = json!({"choices": [{"delta": {"content": "half"}}]});
    let messages = json!({"type": "content_block_start", "content_block": {"type": "text", "text": "half"}});
    let responses = json!({"type": "response.output_text.delta", "delta": "half"});
    let then = |half: &Value, next: Value| Response::events([half, &next]);
    let cases = [
        (Api::Chat, Response::events([&chat]).dropped_after(1)),
        (Api::Chat, Response::events([&chat])),
        (Api::Chat, Response::events([&*chat.to_string(), r#"{"choices": [{"del"#, "[DONE]"])),
        (Api::Chat, then(&chat, json!({"error": {"code": 502, "message": "upstream"}}))),
        (Api::Chat, then(&chat, json!({"object": "error", "message": "engine died", "code": 500}))),
        (Api::Chat, Response::json(200, &json!({"error": {"code": 502, "message": "upstream"}}))),
        (Api::Chat, Response::json(400, &json!({"error": {"code": "tool_use_failed", "message": "bad call"}}))),
        (Api::Messages, Response::events([&messages])),
        (Api::Messages, then(&messages, json!({"type": "error", "error": {"type": "overloaded_error"}}))),
        (Api::Messages, then(&messages, json!({"delta": {"stop_reason": "schema_enforcement_failed"}}))),
        (Api::Responses, Response::events([&responses])),
        (Api::Responses, then(&responses, json!({"type": "error", "code": "server_error", "message": "oops"}))),
        (Api::Responses, then(&responses, json!({"type": "response.failed", "response": {"error": {"code": "x"}}}))),
    ];
    // Side by side, so that the waits overlap.
    let runs = cases.into_iter().enumerate().map(async |(case, (api, broken))| {
        let server = Server::start(script![broken, Answer::text("whole")]);
        let mut conversation = Conversation::with(&server, api);
        assert_eq!(conversation.ask().await.unwrap().text(), "whole", "case {case}");
        assert_eq!((&*conversation.heard.text, conversation.heard.retries.len()), ("whole", 1), "case {case}");
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn a_connection_lost_after_the_finish_reason_costs_no_retry() {
    let last = json!({"choices": [{"delta": {"content": "whole"}, "finish_reason": "stop"}]});
    let server = Server::start(script![Response::events([last]).dropped_after(1)]);
    assert_eq!(Conversation::with(&server, Api::Chat).ask().await.unwrap().text(), "whole");
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn final_errors_name_the_cause_and_a_fix() {
    let coded = |status, error: Value| Response::json(status, &json!({"error": error}));
    let url = || Fix::OpenSetting { key: "baseUrl".to_owned() };
    for (response, words, fix) in [
        (Response::error(401, "Incorrect key"), "was not accepted", Fix::SetApiKey),
        (
            Response::json(400, &json!([{"error": {"message": "API key not valid"}}])),
            "was not accepted",
            Fix::SetApiKey,
        ),
        (coded(429, json!({"type": "insufficient_quota"})), "out of credit", Fix::SetApiKey),
        (coded(429, json!({"code": "project_spend_limit_exceeded"})), "out of credit", Fix::SetApiKey),
        (coded(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})), "credit", Fix::SetApiKey),
        (Response::error(402, "Insufficient credits"), "out of credit", Fix::SetApiKey),
        (Response::error(429, "daily limit").header("retry-after", "3600"), "wait of 3600 s", Fix::ChooseModel),
        (Response::error(500, "broken").header("x-should-retry", "false"), "broken", Fix::ChooseModel),
        (Response::error(404, "model 'scripted' not found"), "does not offer the model `scripted`", Fix::ChooseModel),
        (Response::error(404, "model: scripted"), "does not offer the model", Fix::ChooseModel),
        (Response::error(400, "gemma does not support tools"), "cannot call tools", Fix::ChooseModel),
        (Response::error(400, "temperature is odd\n\u{1b}[2J"), "temperature is odd [2J", Fix::ChooseModel),
        (Response::error(404, "not found"), "/v1/chat/completions is not a model API", url()),
        (Response::chunks(200, "text/html", ["<!doctype html>"]), "web page", url()),
        (Response::json(200, &json!({"status": "ok"})), "not a model API", url()),
    ] {
        let notice = final_error(response).await.notice();
        assert!(notice.text.contains(words) && notice.fixes[0] == fix, "{notice:?}");
    }
}

#[tokio::test]
async fn an_overflow_tells_the_window_in_each_vendors_words() {
    let figures = async |response| match final_error(response).await {
        ModelError::ContextOverflow { window, prompt_tokens, .. } => (window, prompt_tokens),
        other => panic!("{other}"),
    };
    assert_eq!(figures(Response::chunks(400, "", [capture("overflow.json")])).await, (Some(4096), Some(5655)));
    assert_eq!(figures(Response::error(413, "request_too_large")).await, (None, None));
    let in_stream = json!({"error": {"code": "context_length_exceeded", "message": "Too much."}});
    assert_eq!(figures(Response::events([in_stream])).await, (None, None));
    for message in [
        "prompt is too long: 9000 tokens > 8192 maximum",
        "input length and `max_tokens` exceed context limit: 9000 + 16000 > 8192",
        "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
        "maximum context length is 8192 tokens. However, you requested 25000 tokens (9000 in the messages, 16000 more)",
        "'max_tokens' is too large: 16000. This model's maximum context length is 8192 tokens and your request has 9000 input tokens",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
        "Prompt contains 9000 tokens, too large for model with 8192 maximum context length",
        "Your request exceeded model token limit: 8192 (requested: 9000)",
    ] {
        assert_eq!(figures(Response::error(400, message)).await, (Some(8192), Some(9000)), "{message}");
    }
}

#[test]
fn images_are_known_by_content_and_limited_in_size() {
    for (bytes, media_type) in [
        (&b"\x89PNG\r\n\x1a\n"[..], "image/png"),
        (b"\xff\xd8\xff\xe0", "image/jpeg"),
        (b"GIF87a", "image/gif"),
        (b"RIFF\0\0\0\0WEBP", "image/webp"),
    ] {
        assert_eq!(Image::from_bytes(bytes).unwrap().media_type, media_type);
    }
    assert_eq!(&*Image::from_bytes(b"GIF87a").unwrap().base64, "R0lGODdh");
    for other in [&b""[..], b"<svg/>", b"RIFF\0\0\0\0WAVE"] {
        assert_eq!(Image::from_bytes(other), Err(ImageError::UnknownFormat));
    }
    let large = [&b"GIF87a"[..], &vec![0; Image::MAX_BYTES]].concat();
    assert_eq!(Image::from_bytes(&large), Err(ImageError::TooLarge { bytes: large.len() }));
}
