//! Any history, however it came about, makes a valid request that only grows at its end.

use std::sync::Arc;

use fastrand::Rng;
use harness_model::{Author, Block, Content, Endpoint, Message, ModelRequest, Reply, Stop, ToolCall};
use harness_protocol::Usage;
use harness_testkit::{Answer, Api, Server, script};
use serde_json::{Value, json};

use crate::conversation::{Conversation, client, picture, result, settings};

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn text(random: &mut Rng) -> String {
    pick(random, &["", " \n", "plain", "\"quoted\" \\ 🙂\r\n\u{0}"]).to_owned()
}

fn content(random: &mut Rng) -> Content {
    let text = text(random);
    if random.u8(..5) == 0 { picture(&text) } else { Content { text: text.into(), images: Vec::new() } }
}

fn opaque_reasoning(author: &Author) -> Value {
    match author.api {
        harness_model::Api::Messages => json!("signature"),
        harness_model::Api::Responses => json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "sealed"}),
        _ => json!({"field": "reasoning_content"}),
    }
}

/// A reply and what followed it. Results may be missing, doubled, out of order or for no call.
fn round(random: &mut Rng, authors: &[Author], own: &Author) -> Vec<Message> {
    let author = pick(random, authors);
    let block = |random: &mut Rng| match random.u8(..4) {
        0 => Block::Text { text: text(random), opaque: None },
        1 => Block::Reasoning { text: text(random), opaque: random.bool().then(|| opaque_reasoning(&author)) },
        _ => {
            let foreign = ["functions.read_file:0".to_owned(), "é".repeat(50), "x".repeat(41)];
            let number = format!("call_{}", random.u8(..30));
            let id = if author != *own && random.bool() { pick(random, &foreign) } else { number };
            let name = pick(random, &["read_file", "", "multi_tool_use.parallel", &"n".repeat(80)]).to_owned();
            Block::Call(ToolCall { id, name, arguments: r#"{"path": "a"}"#.to_owned(), fault: None, opaque: None })
        }
    };
    let blocks = (0..random.usize(..5)).map(|_| block(random)).collect();
    let stop = pick(random, &[Stop::Finished, Stop::Finished, Stop::Length, Stop::Refused, Stop::Cancelled]);
    let reply = Reply { author, blocks, stop, usage: Usage::default() };
    let mut ids: Vec<_> = reply.calls().map(|call| call.id.clone()).chain(["orphan".to_owned()]).collect();
    ids.extend(ids.clone());
    random.shuffle(&mut ids);
    ids.truncate(random.usize(..=ids.len()));
    let results: Vec<_> = ids.iter().map(|id| result(id, content(random), random.bool())).collect();
    [vec![Message::Assistant(Arc::new(reply))], results].concat()
}

#[tokio::test]
async fn any_history_is_valid_in_every_api_and_only_grows() {
    let hosts = ["", "api.mistral.ai", "api.deepseek.com", "openrouter.ai"];
    for (api, seed) in Api::ALL.into_iter().flat_map(|api| (0..60).map(move |seed| (api, seed))) {
        let random = &mut Rng::with_seed(seed);
        let server = Server::start(script![Answer::text("ok")]);
        let endpoint = |api| Endpoint::from_settings(&settings(&server.url(), api)).unwrap();
        let own = endpoint(api).author();
        let mut authors = Api::ALL.map(|api| endpoint(api).author()).to_vec();
        authors.extend([own.clone(), Author { origin: "http://elsewhere.example".to_owned(), ..own.clone() }]);

        let mut conversation = Conversation::with(&server, api);
        conversation.client = client(endpoint(api).standing_in_for(pick(random, &hosts)));
        conversation.system = text(random);
        conversation.reasoning_from = random.usize(..10);
        conversation.messages.clear();
        if random.u8(..4) == 0 {
            (conversation.tools, conversation.cache_key) = (Vec::new(), ModelRequest::SUMMARY);
        }
        let mut earlier = None;
        for _ in 0..10 {
            let is_prompt = random.u8(..3) == 0;
            let next =
                if is_prompt { vec![Message::User(content(random).into())] } else { round(random, &authors, &own) };
            conversation.messages.extend(next);
            let outcome = conversation.ask().await;
            assert!(outcome.is_ok() && server.faults().is_empty(), "{api:?}, seed {seed}: {:?}", server.faults());
            let request = server.requests().pop().unwrap();
            assert!(earlier.is_none_or(|earlier: Arc<_>| request.extends(&earlier)), "{api:?}, seed {seed}");
            // A history that awaits the user is sent with a stand-in for them, which their own words replace.
            let has_stand_in = request.history().last().unwrap().to_string().contains("Continue.");
            earlier = (!has_stand_in).then_some(request);
        }
    }
}

#[tokio::test]
async fn results_reach_their_calls_and_a_missing_one_is_admitted() {
    for api in Api::ALL {
        let calls =
            (0..2).fold(Answer::call("read_file", json!({})), |answer, _| answer.and_call("read_file", json!({})));
        let server = Server::start(script![calls]);
        let mut conversation = Conversation::with(&server, api);
        let reply = Arc::new(conversation.ask().await.unwrap());
        let ids: Vec<_> = reply.calls().map(|call| call.id.clone()).collect();
        let third = Content { text: "third".into(), images: Vec::new() };
        let round =
            [Message::Assistant(reply), result(&ids[2], third, false), result(&ids[0], picture("first"), false)];
        conversation.messages.extend(round);
        conversation.ask().await.unwrap();
        let request = &server.requests()[1];
        assert_eq!(request.tool_results(), ["first", "The call was interrupted, and its result is unknown.", "third"]);
        assert!(request.text().contains("R0lGODlh"), "{api:?} lost the image");
    }
}

#[tokio::test]
async fn reasoning_goes_back_only_to_the_endpoint_that_wrote_it() {
    for api in Api::ALL {
        let answer = Answer::call("read_file", json!({})).thinking("private-musing");
        let (first, second) = (Server::start(script![answer]), Server::start(script![Answer::text("ok")]));
        let mut conversation = Conversation::with(&first, api);
        conversation.step().await;
        conversation.client = Conversation::with(&second, api).client;
        conversation.ask().await.unwrap();
        assert!(!second.requests()[0].text().contains("private-musing"), "{api:?}");
    }
}

#[tokio::test]
async fn only_signed_reasoning_is_stripped_before_reasoning_from() {
    for api in Api::ALL {
        let thinking = |thought| Answer::call("read_file", json!({})).thinking(thought);
        let server = Server::start(script![thinking("old-musing"), thinking("new-musing")]);
        let mut conversation = Conversation::with(&server, api);
        conversation.step().await;
        (conversation.system, conversation.reasoning_from) = ("Changed.".to_owned(), conversation.messages.len());
        conversation.step().await;
        conversation.step().await;
        let sent = server.requests()[2].text();
        assert_eq!((sent.contains("old-musing"), sent.contains("new-musing")), (api == Api::Chat, true), "{api:?}");
        assert_eq!(server.faults(), [""; 0]);
    }
}
