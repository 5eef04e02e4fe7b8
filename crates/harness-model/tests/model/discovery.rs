//! Model lists, and the window that a server really has.

use harness_model::{Endpoint, ModelClient};
use harness_protocol::ModelInfo;
use harness_testkit::{Api, Recorded, Response, Server, Step, script};
use serde_json::{Value, json};

use crate::conversation::{Conversation, capture, client, settings};

fn serving<const N: usize>(routes: [(&str, Value); N]) -> (Server, ModelClient) {
    let with_route = |server: Server, (path, body)| server.route(path, Response::json(200, &body));
    let server = routes.into_iter().fold(Server::start(script![]), with_route);
    let client = Conversation::with(&server, Api::Chat).client;
    (server, client)
}

fn facts(info: ModelInfo) -> (Option<u64>, Option<u64>, Option<bool>, Option<bool>) {
    (info.context_window, info.max_output_tokens, info.supports_tools, info.supports_images)
}

#[tokio::test]
async fn llama_cpp_serves_its_one_model_under_any_name() {
    let captured = |name| serde_json::from_str(&capture(name)).unwrap();
    let (_server, client) = serving([("/v1/models", captured("models.json")), ("/props", captured("props.json"))]);
    assert_eq!(client.models().await.unwrap()[0].context_window, Some(4096));
    assert_eq!(facts(client.describe("gpt-4o-alias").await).0, Some(4096));
    assert_eq!(facts(client.describe("any").await), (Some(4096), None, Some(true), Some(false)));
    assert!(!client.truncates_silently());
}

#[tokio::test]
async fn ollama_tells_the_window_of_a_loaded_model_and_truncates_silently() {
    let shown = json!({"capabilities": ["completion", "tools"], "parameters": "stop \"x\"\nnum_ctx    8192"});
    let running = json!({"models": [{"name": "qwen:latest", "context_length": 4096}]});
    let (_server, client) = serving([("/api/ps", running), ("/api/show", shown)]);
    assert_eq!(facts(client.describe("qwen").await), (Some(4096), None, Some(true), Some(false)));
    assert_eq!(client.describe("not-loaded").await.context_window, Some(8192));
    assert!(client.truncates_silently());
}

#[tokio::test]
async fn lm_studio_tells_the_loaded_window_rather_than_the_largest() {
    let instances = json!([{"id": "qwen", "config": {"context_length": 4096}}]);
    let model = json!({"key": "qwen", "max_context_length": 262_144, "loaded_instances": instances});
    // LM Studio answers a path that it does not know with HTTP 200.
    let unknown = json!({"error": "Unexpected endpoint or method."});
    let (_server, client) = serving([("/api/v1/models", json!({"models": [model]})), ("/api/ps", unknown)]);
    assert_eq!(client.describe("qwen").await.context_window, Some(4096));
    assert!(!client.truncates_silently());
}

#[tokio::test]
async fn lists_are_read_in_each_vendors_terms() {
    let entries = json!([
        {"id": "vllm", "max_model_len": 32_768},
        {"id": "text-embedding-3"},
        {"id": "mistral", "max_context_length": 131_072, "capabilities": {"function_calling": false, "vision": true}},
        {"id": "open/router", "context_length": 200_000, "top_provider": {"max_completion_tokens": 8192},
         "supported_parameters": ["tools"], "architecture": {"input_modalities": ["text"]}},
        {"id": "models/gemini-3-pro"},
        {"id": "gpt-6.3-astra"},
    ]);
    let (_server, client) = serving([("/v1/models", json!({"data": entries}))]);
    let listed: Vec<_> =
        client.models().await.unwrap().into_iter().map(|info| (info.id.clone(), facts(info))).collect();
    let expected = [
        ("vllm", (Some(32_768), None, None, None)),
        ("mistral", (Some(131_072), None, Some(false), Some(true))),
        ("open/router", (Some(200_000), Some(8192), Some(true), Some(false))),
        ("gemini-3-pro", (Some(1_048_576), Some(65_536), None, None)),
        ("gpt-6.3-astra", (Some(922_000), Some(128_000), None, None)),
    ];
    assert_eq!(listed, expected.map(|(id, facts)| (id.to_owned(), facts)));
    for (id, expected) in expected {
        assert_eq!(facts(client.describe(id).await), expected);
    }
}

#[tokio::test]
async fn anthropic_is_paged_and_asked_for_nothing_else() {
    let pages = Step::with(|request: &Recorded| {
        let last = json!({"id": "claude-next-20270101", "max_input_tokens": 500_000, "max_tokens": 64_000});
        let page = match request.target.ends_with("after_id=first") {
            true => json!({"data": [last], "has_more": false, "last_id": "claude-next-20270101"}),
            false => json!({"data": [{"id": "first"}], "has_more": true, "last_id": "first"}),
        };
        Response::json(200, &page)
    });
    let server = Server::start(script![]).route("/v1/models", pages);
    let endpoint = Endpoint::from_settings(&settings(&server.url(), Api::Messages)).unwrap();
    let info = client(endpoint.standing_in_for("api.anthropic.com")).describe("claude-next").await;
    assert_eq!(facts(info), (Some(500_000), Some(64_000), None, None));
    assert_eq!(server.other_requests().len(), 2);
}

#[tokio::test]
async fn a_server_that_says_nothing_is_described_as_unknown() {
    let (_server, client) = serving([]);
    assert_eq!(client.describe("mine").await, ModelInfo { id: "mine".to_owned(), ..ModelInfo::default() });
    assert!(client.models().await.unwrap_err().to_string().contains("/v1/models is not a model API"));
}
