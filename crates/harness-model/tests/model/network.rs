//! Where requests and keys go, and what becomes of connections.

use harness_model::{ApiKey, Endpoint, ModelClient, ModelError, Proxy};
use harness_testkit::{Answer, Api, Gate, Response, Server, script};

use crate::conversation::{Conversation, KEY, settings};

fn redirect(status: u16, target: &str) -> Response {
    Response::error(status, "moved").header("location", target)
}

fn endpoint(server: &Server) -> Endpoint {
    Endpoint::from_settings(&settings(&server.url(), Api::Chat)).unwrap()
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let other = Server::start(script![Answer::text("elsewhere")]);
    for (api, status) in Api::ALL.into_iter().flat_map(|api| [301, 302, 307, 308].map(|status| (api, status))) {
        let moved = redirect(status, &format!("{}/v1/chat/completions", other.url()));
        let server = Server::start(script![moved.clone()]).route("/v1/models", moved.clone()).route("/props", moved);
        let mut conversation = Conversation::with(&server, api);
        let error = conversation.ask().await.unwrap_err();
        assert!(matches!(error, ModelError::WrongUrl { .. }) && error.to_string().contains(&other.url()), "{error}");
        assert!(conversation.client.models().await.is_err());
        conversation.client.describe("scripted").await;
    }
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_redirect_within_the_origin_keeps_the_request() {
    let server = Server::start(script![redirect(308, "/new/chat/completions"), Answer::text("here")]);
    assert_eq!(Conversation::with(&server, Api::Chat).ask().await.unwrap().text(), "here");
    assert_eq!(server.requests()[1].header("authorization"), Some(&*format!("Bearer {KEY}")));
}

#[tokio::test]
async fn a_key_that_the_endpoint_echoes_is_never_shown() {
    // The second one straddles the point where a long message is cut.
    let echoes = [format!("bad key {KEY}"), format!("{}{KEY}", "x".repeat(380))];
    let server = Server::start(script![
        Response::error(500, &echoes[0]).header("retry-after", "0"),
        Response::error(401, &echoes[1])
    ]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    let error = conversation.ask().await.unwrap_err();
    let shown = format!("{error} {error:?} {:?} {:?}", conversation.heard, ApiKey::new(KEY));
    assert!(!shown.contains(&KEY[..8]) && shown.contains("bad key [key]"), "{shown}");
}

#[tokio::test]
async fn only_a_hosted_service_needs_a_key() {
    let server = Server::start(script![Answer::text("hello")]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    for key in [None, Some(ApiKey::new(" "))] {
        conversation.client =
            ModelClient::new(endpoint(&server).standing_in_for("api.groq.com"), key, Proxy::default());
        assert!(matches!(conversation.ask().await, Err(ModelError::NoKey { .. })));
        assert!(matches!(conversation.client.models().await, Err(ModelError::NoKey { .. })));
    }
    conversation.client = ModelClient::new(endpoint(&server), Some(ApiKey::new("two\nlines")), Proxy::default());
    assert!(matches!(conversation.ask().await, Err(ModelError::BadKey { .. })));
    assert_eq!(server.connections(), 0);

    conversation.client = ModelClient::new(endpoint(&server), None, Proxy::default());
    conversation.ask().await.unwrap();
    assert_eq!(server.requests()[0].header("authorization"), None);
}

#[tokio::test]
async fn loopback_is_never_proxied() {
    let (server, proxy) = (Server::start(script![Answer::text("direct")]), Server::start(script![]));
    let mut conversation = Conversation::with(&server, Api::Chat);
    conversation.client = ModelClient::new(endpoint(&server), None, Proxy { url: proxy.url(), no_proxy: Vec::new() });
    assert_eq!(conversation.ask().await.unwrap().text(), "direct");
    assert_eq!(proxy.connections(), 0);
}

#[tokio::test]
async fn a_stopped_server_and_a_wrong_scheme_are_told_apart() {
    // A bound socket that does not listen refuses connections, and keeps the port from anyone else.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut stopped = Conversation::under(&settings(&socket.local_addr().unwrap().to_string(), Api::Chat));
    assert!(matches!(stopped.ask().await, Err(ModelError::NotRunning { .. })));
    assert_eq!(stopped.heard.retries, []);

    let plain = Server::start(script![]);
    let error =
        Conversation::under(&settings(&plain.url().replace("http", "https"), Api::Chat)).ask().await.unwrap_err();
    assert!(error.to_string().contains("try http://"), "{error}");
}

#[tokio::test]
async fn one_connection_serves_a_whole_task() {
    for api in Api::ALL {
        let server = Server::start(script![Answer::text("again")]);
        let mut conversation = Conversation::with(&server, api);
        for _ in 0..20 {
            conversation.ask().await.unwrap();
        }
        assert_eq!(server.connections(), 1, "{api:?}");
    }
}

#[tokio::test]
async fn a_reply_ends_at_its_last_event_though_the_stream_stays_open() {
    let never = Gate::default();
    let server = Server::start(script![Response::events(["[DONE]"]).held_after(1, &never)]);
    Conversation::with(&server, Api::Chat).ask().await.unwrap();
}

#[tokio::test]
async fn dropping_the_future_closes_the_connection() {
    let gate = Gate::default();
    let server = Server::start(script![Answer::text("half").held(&gate)]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    let watch = |wait: fn(&Gate)| {
        let gate = gate.clone();
        tokio::task::spawn_blocking(move || wait(&gate))
    };
    let asking = tokio::spawn(async move { conversation.ask().await });
    watch(Gate::wait_until_reached).await.unwrap();
    asking.abort();
    watch(Gate::wait_until_abandoned).await.unwrap();
}

#[tokio::test]
async fn a_kept_connection_that_the_server_closed_is_replaced_without_a_notice() {
    let ok = Answer::text("ok");
    let server = Server::start(script![Response::hang_up(), ok.clone(), Response::hang_up(), ok]);
    let mut conversation = Conversation::with(&server, Api::Chat);
    for notices in [1, 0] {
        conversation.ask().await.unwrap();
        assert_eq!(conversation.heard.retries.len(), notices);
    }
}
