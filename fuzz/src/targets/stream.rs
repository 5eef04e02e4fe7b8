//! A reply is the same however it was cut up on its way, and is what the listener was shown.
//!
//! An input's first line names an API, and the rest is a response's body. After `text`, the rest is what a model says.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex};

use fastrand::Rng;
use harness_model::{Block, Endpoint, Message, ModelClient, ModelRequest, Progress, Proxy, Reply};
use harness_protocol::{OpenAiApi, Provider, Settings};
use harness_testkit::{Response, Server, Step};
use serde_json::{Map, json};
use tokio::runtime::Runtime;
use tokio::sync::Notify;

use crate::{Target, any_boundary, fixture, random_for, runtime};

pub const TARGET: Target = Target { name: "stream", seeds, check };

const APIS: [(&str, Provider, OpenAiApi); 3] = [
    ("chat", Provider::OpenAi, OpenAiApi::Auto),
    ("messages", Provider::Anthropic, OpenAiApi::Auto),
    ("responses", Provider::OpenAi, OpenAiApi::Responses),
];

fn seeds() -> Vec<String> {
    let captures = APIS.iter().flat_map(|(api, ..)| {
        let capture =
            move |kind| format!("{api}\n{}", fixture(&format!("harness-model/tests/captures/{api}-{kind}.sse")));
        ["toolcall", "truncated-toolcall"].map(capture)
    });
    captures.chain(include_str!("stream-seeds.txt").split("\n====\n").map(str::to_owned)).collect()
}

/// A server that gives whatever response it was last handed, and a client of it for each API.
struct Replayer {
    server: Server,
    response: Arc<Mutex<Response>>,
    clients: [ModelClient; 3],
}

impl Replayer {
    fn new() -> Self {
        let response = Arc::new(Mutex::new(Response::hang_up()));
        let shared = response.clone();
        let server = Server::start(vec![Step::with(move |_| shared.lock().unwrap().clone())]);
        let clients = APIS.map(|(_, provider, openai_api)| {
            let settings = Settings { provider, openai_api, base_url: server.url(), ..Settings::default() };
            ModelClient::new(Endpoint::from_settings(&settings).unwrap(), None, Proxy::default())
        });
        Self { server, response, clients }
    }

    /// The reply, or why the first attempt failed.
    fn ask(&self, api: usize, response: Response) -> Result<Reply, String> {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(runtime);
        *self.response.lock().unwrap() = response;
        let request = ModelRequest {
            model: "scripted",
            system: "",
            tools: &[],
            messages: &[Message::user("Go.")],
            max_output_tokens: 16_000,
            reasoning_from: 0,
            cache_key: "",
        };
        let (mut shown, mut failure, failed) = (String::new(), String::new(), Notify::new());
        let mut listen = |progress: Progress<'_>| match progress {
            Progress::Text(text) => shown += text,
            Progress::Discard => shown.clear(),
            Progress::Retry { cause, .. } => {
                failure = cause.to_owned();
                failed.notify_one();
            }
            _ => {}
        };
        let outcome = RUNTIME.block_on(async {
            tokio::select! {
                biased;
                () = failed.notified() => None,
                outcome = self.clients[api].complete(&request, &mut listen) => Some(outcome),
            }
        });
        let mut reply = outcome.ok_or(failure)?.map_err(|error| error.to_string())?;
        // Blocks may arrive interleaved, so the order can differ.
        assert_eq!(shown.len(), reply.text().len(), "{shown:?} was shown for {reply:?}");
        check_calls(&mut reply);
        Ok(reply)
    }
}

/// Also clears the ids, which are random where the server gave none.
fn check_calls(reply: &mut Reply) {
    let stored = serde_json::to_string(reply).unwrap();
    serde_json::from_str::<Reply>(&stored).expect("the log can read the reply back");
    let mut ids = HashSet::new();
    for block in &mut reply.blocks {
        let Block::Call(call) = block else { continue };
        assert!(!call.id.is_empty() && ids.insert(std::mem::take(&mut call.id)), "{stored}");
        let arguments: Map<_, _> = serde_json::from_str(&call.arguments).unwrap();
        assert!(call.fault.is_none() || arguments.is_empty(), "{stored}");
    }
}

fn check(input: &[u8]) {
    thread_local!(static REPLAYER: RefCell<Replayer> = RefCell::new(Replayer::new()));
    let Some(end) = input.iter().position(|&byte| byte == b'\n') else { return };
    let (kind, body, mut random) = (&input[..end], &input[end + 1..], random_for(input));
    REPLAYER.with_borrow_mut(|replayer| {
        // The server remembers every request.
        if replayer.server.requests().len() > 300 {
            *replayer = Replayer::new();
        }
        match APIS.iter().position(|(name, ..)| name.as_bytes() == kind) {
            Some(api) => check_chunks(replayer, api, body, &mut random),
            None => check_deltas(replayer, &String::from_utf8_lossy(body), &mut random),
        }
    });
}

fn check_chunks(replayer: &Replayer, api: usize, body: &[u8], random: &mut Rng) {
    let whole = replayer.ask(api, Response::stream(body));
    let mut cut_up = |body: &[u8]| {
        let usual_length = 2 << random.u8(..8);
        let chunks = body.chunk_by(|last, _| random.u32(..if last.is_ascii_graphic() { usual_length } else { 2 }) > 0);
        replayer.ask(api, Response::chunks(200, "text/event-stream", chunks))
    };
    assert_eq!(cut_up(body), whole);
    if whole.is_ok() && !body.contains(&b'\r') {
        let lines: Vec<_> = body.split(|&byte| byte == b'\n').collect();
        assert_eq!(cut_up(&["\u{feff}".as_bytes(), &lines.join(&b"\r\n"[..])].concat()), whole, "with a BOM and CRLF");
    }
}

/// Where the deltas end does not move the border between thought and answer.
fn check_deltas(replayer: &Replayer, mut text: &str, random: &mut Rng) {
    let say = |pieces: &[&str]| {
        let deltas = pieces.iter().map(|piece| json!({"choices": [{"delta": {"content": piece}}]}));
        let events = deltas.chain([json!({"choices": [{"delta": {}, "finish_reason": "stop"}]})]);
        let reply = replayer.ask(0, Response::events(events)).unwrap();
        [reply.reasoning(), reply.text()].map(|text| text.trim().to_owned())
    };
    let (whole, mut pieces) = (say(&[text]), Vec::new());
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(any_boundary(&text[..text.ceil_char_boundary(12)], random));
        pieces.push(piece);
    }
    assert_eq!(say(&pieces), whole, "{pieces:?}");
}
