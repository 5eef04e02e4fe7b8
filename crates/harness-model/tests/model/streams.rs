//! The shapes in which replies arrive.

use harness_model::{ModelError, Reply, Stop};
use harness_protocol::{Settings, Usage};
use harness_testkit::{Answer, Api, Response, Server, Step, script};
use serde_json::{Value, json};

use crate::conversation::{Conversation, capture, settings};

const CAPTURED: [(Api, &str); 3] = [(Api::Chat, "chat"), (Api::Messages, "messages"), (Api::Responses, "responses")];

pub fn deltas(deltas: impl IntoIterator<Item = Value>) -> Response {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
    Response::events(chunks.chain([json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})]))
}

/// The reply to `step`, having checked that the listener was shown the same.
async fn reply_to(api: Api, step: impl Into<Step>) -> Reply {
    let server = Server::start(script![step]);
    let mut conversation = Conversation::with(&server, api);
    let reply = conversation.ask().await.unwrap();
    assert_eq!((conversation.heard.text, conversation.heard.reasoning), (reply.text(), reply.reasoning()));
    assert_eq!((conversation.heard.calls.len(), server.requests().len()), (reply.calls().count(), 1));
    reply
}

fn calls(reply: &Reply) -> Vec<(&str, &str)> {
    reply.calls().map(|call| (&*call.name, &*call.arguments)).collect()
}

#[tokio::test]
async fn every_api_gives_the_same_reply_streamed_or_whole() {
    let answer = Answer::text("Ünïcode 🙂 text").thinking("Let me see.").usage(70, 9);
    let answer = answer.and_call("read_file", json!({"path": "é"})).and_call("list_files", json!({}));
    for (api, stream) in Api::ALL.into_iter().flat_map(|api| [(api, true), (api, false)]) {
        let server = Server::start(script![answer.clone()]);
        let mut conversation = Conversation::under(&Settings { stream, ..settings(&server.url(), api) });
        let reply = conversation.step().await;
        assert_eq!((&*reply.text(), &*reply.reasoning()), ("Ünïcode 🙂 text", "Let me see."), "{api:?}");
        assert_eq!((&conversation.heard.text, &conversation.heard.reasoning), (&reply.text(), &reply.reasoning()));
        assert_eq!(calls(&reply), [("read_file", r#"{"path":"é"}"#), ("list_files", "{}")]);
        assert_eq!(conversation.heard.calls, [("read_file".to_owned(), 13), ("list_files".to_owned(), 2)]);
        assert_eq!((reply.stop, reply.usage.input_tokens, reply.usage.output_tokens), (Stop::Finished, 70, 9));

        conversation.step().await;
        let requests = server.requests();
        assert!(requests[1].extends(&requests[0]) && requests[1].text().contains("Let me see."), "{api:?}");
        assert_eq!(requests[1].tool_results(), ["the result"; 2]);
        assert_eq!((&requests[1].body["stream"], server.faults().len()), (&json!(stream), 0));
    }
}

#[tokio::test]
async fn llama_cpp_captures_are_understood() {
    for (api, name) in CAPTURED {
        let replay = |kind| reply_to(api, Response::stream(capture(&format!("{name}-{kind}.sse"))));
        let reply = replay("toolcall").await;
        assert_eq!(calls(&reply), [("read_file", r#"{"path": "config.txt"}"#)], "{name}");
        assert_eq!(
            (reply.reasoning().trim(), reply.text().trim()),
            ("I should read the file first.", "Reading it now.")
        );
        assert_eq!((reply.usage.input_tokens, reply.usage.output_tokens), (681, 51));
        assert!(reply.usage.cache_read_tokens > 600);

        let cut = replay("truncated-toolcall").await;
        assert_eq!(calls(&cut), [("read_file", "{}")]);
        assert!(cut.calls().all(|call| call.fault.as_ref().unwrap().contains("cut off")));

        assert!(!replay("after-tool-result").await.text().is_empty());
    }
}

#[tokio::test]
async fn chunk_boundaries_and_line_endings_change_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    for (api, name) in CAPTURED {
        let clean = capture(&format!("{name}-toolcall.sse")).replace("Reading", "Réading 🙂");
        let expected = reply_to(api, Response::stream(clean.clone())).await.blocks;
        for ending in ["\n", "\r\n", "\r"] {
            let body = format!("\u{feff}: comment\n\n{}", clean.trim_end()).replace('\n', ending).into_bytes();
            // A longest chunk of one byte splits the stream at every byte.
            for longest in [1, 3, 40, 900] {
                let mut rest = body.as_slice();
                let chunks = std::iter::from_fn(|| {
                    rest.split_off(..random.usize(1..=longest).min(rest.len())).filter(|chunk| !chunk.is_empty())
                });
                let reply = reply_to(api, Response::chunks(200, "text/plain", chunks)).await;
                assert_eq!(reply.blocks, expected, "{name} {ending:?} {longest}");
            }
        }
    }
}

#[tokio::test]
async fn a_long_reply_arrives_whole_and_in_order() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let words: Vec<_> = (0..random.usize(4000..20_000)).map(|number| format!("é{number} ")).collect();
        let events =
            words.iter().map(|word| format!("data: {}\n\n", json!({"choices": [{"delta": {"content": word}}]})));
        // With no blank line after it, the last event is known only from the response's end.
        let body = events.collect::<String>() + r#"data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}"#;
        let chunks = body.as_bytes().chunks(1 << random.u32(6..20));
        assert!(
            reply_to(Api::Chat, Response::chunks(200, "text/event-stream", chunks)).await.text() == words.concat(),
            "{seed}"
        );
    }
}

#[tokio::test]
async fn an_invalid_byte_or_a_keep_alive_does_not_stall_the_stream() {
    let body = b"data: {\"choices\":[{\"delta\":{\"content\":\"a\xffb\"}}]}\n\ndata: ping\n\ndata: [DONE]\n\n";
    assert_eq!(reply_to(Api::Chat, Response::stream(body)).await.text(), "a\u{fffd}b");
}

#[tokio::test]
async fn json_in_answer_to_a_stream_request_is_read_whatever_its_label() {
    let body = json!({"choices": [{"message": {"content": "whole"}, "finish_reason": "stop"}]}).to_string();
    let response = Response::chunks(200, "text/event-stream", ["\u{feff}", "\n  \n", &body]);
    assert_eq!(reply_to(Api::Chat, response).await.text(), "whole");
}

#[tokio::test]
async fn think_tags_are_separated_wherever_the_text_is_split() {
    for (content, reasoning, text) in [
        ("\n<think>a < b é</think>\n\nanswer", "a < b é", "answer"),
        ("no opener é\n</think>\n\nanswer", "no opener é\n", "answer"),
        ("<think>never closed </th", "never closed </th", ""),
        ("<thin ice", "", "<thin ice"),
        ("<th", "", "<th"),
        ("Use `</think>` to close it", "", "Use `</think>` to close it"),
        ("```\n</think>\n```", "", "```\n</think>\n```"),
        ("Write <think>x</think>.", "", "Write <think>x</think>."),
    ] {
        let halves = content.char_indices().map(|(at, _)| <[_; 2]>::from(content.split_at(at)).to_vec());
        for pieces in halves.chain([content.split_inclusive(|_| true).collect()]) {
            let reply = reply_to(Api::Chat, deltas(pieces.iter().map(|piece| json!({"content": piece})))).await;
            assert_eq!((&*reply.reasoning(), &*reply.text()), (reasoning, text), "{pieces:?}");
        }
    }
}

#[tokio::test]
async fn calls_are_told_apart_however_a_server_labels_them() {
    let piece = |index: Option<u8>, id: Option<&str>, name: Option<&str>, arguments: Value| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
    let (a, b, read) = (r#"{"a":1}"#, r#"{"b":2}"#, Some("read_file"));
    for pieces in [
        vec![piece(Some(0), Some("x"), read, json!(a)), piece(Some(0), Some("y"), read, json!(b))],
        vec![
            piece(Some(0), Some("x"), Some("read_"), json!("")),
            piece(Some(0), None, Some("file"), json!(a)),
            piece(Some(1), Some("y"), Some("read"), json!("")),
            piece(Some(1), Some("y"), read, json!(b)),
        ],
        vec![piece(None, None, read, json!(a)), piece(None, None, read, json!(b))],
        vec![piece(Some(0), Some("x"), read, json!({"a": 1})), piece(Some(1), Some("x"), read, json!({"b": 2}))],
        vec![
            piece(Some(0), None, read, json!(a[..3])),
            piece(Some(1), None, read, json!(b)),
            piece(Some(0), Some(""), Some(""), json!(a[3..])),
        ],
        vec![
            piece(None, Some("x"), read, json!(a[..3])),
            piece(None, Some("x"), read, json!(a[3..])),
            piece(None, Some("y"), read, json!("{}")),
            piece(None, None, None, json!(b)),
        ],
    ] {
        let reply = reply_to(Api::Chat, deltas(pieces.clone())).await;
        assert_eq!(calls(&reply), [("read_file", a), ("read_file", b)], "{pieces:?}");
        let ids: Vec<_> = reply.calls().map(|call| &call.id).collect();
        assert!(ids[0] != ids[1] && ids.iter().all(|id| !id.is_empty()));
    }
}

#[tokio::test]
async fn an_id_from_an_earlier_reply_is_replaced() {
    let call = json!({"tool_calls": [{"id": "call_0", "function": {"name": "read_file", "arguments": "{}"}}]});
    let server = Server::start(script![deltas([call])]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    assert_eq!(conversation.step().await.calls().next().unwrap().id, "call_0");
    assert_ne!(conversation.step().await.calls().next().unwrap().id, "call_0");
}

#[tokio::test]
async fn the_last_call_of_a_cut_off_reply_never_runs_even_if_it_parses() {
    for api in Api::ALL {
        let answer = Answer::call("read_file", json!({"path": "a"})).and_call("create_file", json!({"content": "ha"}));
        let reply = reply_to(api, answer.cut_off()).await;
        assert_eq!(calls(&reply), [("read_file", r#"{"path":"a"}"#), ("create_file", "{}")]);
        let faulty: Vec<_> = reply.calls().map(|call| call.fault.is_some()).collect();
        assert_eq!((reply.stop, faulty), (Stop::Length, vec![false, true]));
    }
}

#[tokio::test]
async fn cached_tokens_and_cost_are_counted() {
    let expected =
        Usage { input_tokens: 100, cache_read_tokens: 60, cache_write_tokens: 30, output_tokens: 5, cost_usd: None };
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": details, "cost": 0.25});
    let reply = reply_to(Api::Chat, Response::json(200, &json!({"choices": [], "usage": usage}))).await;
    assert_eq!(reply.usage, Usage { cost_usd: Some(0.25), ..expected });

    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30});
    let events = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "a_future_event", "detail": [1]}),
        json!({"type": "message_delta", "delta": {"stop_reason": "a_future_stop"}, "usage": {"output_tokens": 5}}),
    ];
    assert_eq!(reply_to(Api::Messages, Response::events(events)).await.usage, expected);
}

#[tokio::test]
async fn a_refusal_is_marked_in_every_api() {
    let message = json!({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]});
    for (api, response) in [
        (Api::Chat, deltas([json!({"refusal": "No."})])),
        (Api::Responses, Response::json(200, &json!({"output": [message]}))),
        (
            Api::Messages,
            Response::json(200, &json!({"content": [{"type": "text", "text": "No."}], "stop_reason": "refusal"})),
        ),
    ] {
        let reply = reply_to(api, response).await;
        assert_eq!((reply.stop, &*reply.text()), (Stop::Refused, "No."));
    }
}

#[tokio::test]
async fn a_ten_megabyte_argument_arrives_whole() {
    let arguments = json!({"content": "0123456789".repeat(1 << 20)}).to_string();
    let event = json!({"tool_calls": [{"function": {"name": "create_file", "arguments": arguments}}]});
    let body = format!("data: {}\n\ndata: [DONE]\n\n", json!({"choices": [{"delta": event}]}));
    let reply = reply_to(Api::Chat, Response::chunks(200, "text/event-stream", body.as_bytes().chunks(4096))).await;
    assert!(calls(&reply) == [("create_file", &*arguments)]);
}

#[tokio::test]
async fn a_reply_past_a_limit_is_refused_once() {
    let endless_line = Response::stream([&b"data: "[..], &vec![b'a'; 65 << 20]].concat());
    let calls = (0..5000).map(|index| json!({"tool_calls": [{"index": index, "function": {"name": "read_file"}}]}));
    for response in [endless_line, deltas(calls)] {
        let server = Server::start(script![response]);
        let error = Conversation::with(&server, Api::Chat).ask().await.unwrap_err();
        assert!(matches!(error, ModelError::TooLarge { .. }), "{error}");
        assert_eq!(server.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_character_split_between_events_is_rejoined() {
    let pieces = [r"a\uD83D", r"\uDE42\ud83d", "", r"\ude42 \ud83d\ude42 \\ud83d"];
    let events = pieces.map(|piece| format!(r#"{{"choices": [{{"delta": {{"content": "{piece}"}}}}]}}"#));
    let reply = reply_to(Api::Chat, Response::events(events.iter().map(String::as_str).chain(["[DONE]"]))).await;
    assert_eq!(reply.text(), r"a🙂🙂 🙂 \ud83d");
}

#[tokio::test]
async fn a_reply_that_used_the_whole_limit_is_cut_off_whatever_the_server_says() {
    assert_eq!(reply_to(Api::Responses, Answer::text("half").usage(1, 16_000)).await.stop, Stop::Length);
    assert_eq!(reply_to(Api::Responses, Answer::text("all").usage(1, 15_999)).await.stop, Stop::Finished);
}
