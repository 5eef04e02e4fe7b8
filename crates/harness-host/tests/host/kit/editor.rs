//! Plays the editor for `harness-host serve`. The host is heard and answered only inside these methods.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use harness_protocol::{PROTOCOL_REVISION, VERSION};
use harness_testkit::Server;
use serde_json::{Value, json};

use super::Project;
use super::mirror::Mirror;
use super::process::Process;

type Handler = Box<dyn FnMut(&Value) -> Value>;

pub struct Editor {
    pub process: Process,
    /// The conversation that was opened last.
    pub view: Mirror,
    /// Every message from the host, in order.
    pub heard: Vec<Value>,
    /// How long a wait may last before the test fails.
    pub patience: Duration,
    handlers: HashMap<String, Handler>,
    bytes_read: usize,
}

impl Project {
    /// An editor with a new conversation open. `settings` are user settings, on top of those that lead to `server`.
    #[track_caller]
    pub fn serve(&self, server: &Server, settings: Value) -> Editor {
        let mut editor = Editor::start(self);
        let configuration = self.configuration(server, settings);
        let hello = json!({"protocol": PROTOCOL_REVISION, "version": VERSION, "editor": "Test Editor 1.0", "configuration": configuration});
        editor.call("initialize", hello);
        editor.open(None);
        editor
    }

    /// The parameters of `configure`.
    pub fn configuration(&self, server: &Server, settings: Value) -> Value {
        let mut user = self.endpoint(server);
        user.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        json!({"roots": [self.root], "settings": {"user": user, "workspace": {}}})
    }
}

impl Editor {
    /// A host that has not been initialized.
    pub fn start(project: &Project) -> Self {
        Self::talking_to(Process::start(&mut project.host(&["serve"])))
    }

    pub fn talking_to(process: Process) -> Self {
        let mut editor = Self {
            process,
            view: Mirror::default(),
            heard: Vec::new(),
            patience: Duration::from_secs(30),
            handlers: HashMap::new(),
            bytes_read: 0,
        };
        editor.on("secrets/apiKey", |_| Value::Null);
        editor.on("editor/state", |_| json!({"openFiles": [], "unsavedFiles": []}));
        editor.on("editor/unsavedText", |_| Value::Null);
        editor.on("editor/reveal", |_| Value::Null);
        editor.on("editor/diagnostics", |_| json!([]));
        editor
    }

    /// Answers the host's requests for `method` from their parameters. Any other gets "method not found".
    pub fn on(&mut self, method: &str, handler: impl FnMut(&Value) -> Value + 'static) {
        self.handlers.insert(method.to_owned(), Box::new(handler));
    }

    /// The result, or the error object.
    #[track_caller]
    pub fn try_call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        // Each call is answered before the next, so this count is never used twice.
        let id = self.heard.len();
        self.write(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let is_response = |message: &&Value| message["id"] == id && message["method"].is_null();
        self.wait_until(method, |editor| editor.heard[id..].iter().any(|message| is_response(&message)));
        let response = self.heard[id..].iter().find(is_response).unwrap();
        response.get("result").cloned().ok_or_else(|| response["error"].clone())
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        match self.try_call(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error}"),
        }
    }

    /// `params` with the open conversation's id added.
    pub fn here(&self, mut params: Value) -> Value {
        params["conversation"] = self.view.id.clone().into();
        params
    }

    /// [`Self::call`] on the open conversation.
    #[track_caller]
    pub fn call_here(&mut self, method: &str, params: Value) -> Value {
        self.call(method, self.here(params))
    }

    /// Opens a conversation, or begins one, and mirrors it from then on.
    #[track_caller]
    pub fn open(&mut self, id: Option<&str>) {
        let before = self.heard.len();
        self.view = Mirror::of(&self.call("conversation/open", json!({"id": id})));
        let events = self.heard[before..].iter().filter(|message| message["method"] == "conversation/event");
        events.for_each(|event| self.view.apply(&event["params"]));
    }

    /// Starts a task.
    #[track_caller]
    pub fn send(&mut self, text: &str) {
        self.call_here("conversation/send", json!({"text": text}));
    }

    /// Waits until nothing runs.
    #[track_caller]
    pub fn settle(&mut self) {
        self.wait_until("the task to end", |editor| editor.view.is_idle());
    }

    /// Stops what runs, and waits until it has ended.
    #[track_caller]
    pub fn stop(&mut self) {
        self.call_here("conversation/stop", json!({}));
        self.settle();
    }

    /// Compacts with the model, and waits until that has ended.
    #[track_caller]
    pub fn compact(&mut self) {
        self.call_here("conversation/compact", json!({"locally": false}));
        self.settle();
    }

    /// Runs a task that asks nothing, and returns its `taskEnd` item.
    #[track_caller]
    pub fn task(&mut self, text: &str) -> Value {
        self.send(text);
        self.settle();
        self.view.last("taskEnd").clone()
    }

    /// Waits for a question, and returns its card.
    #[track_caller]
    pub fn question(&mut self) -> Value {
        self.wait_until("a question", |editor| editor.view.asking().is_some() || editor.view.is_idle());
        self.view.asking().unwrap_or_else(|| panic!("nothing was asked: {:#?}", self.view.items)).clone()
    }

    /// Answers the next question with a decision such as `{"kind": "approve"}`, and returns its card.
    #[track_caller]
    pub fn decide(&mut self, decision: Value) -> Value {
        let card = self.question();
        self.call_here("approval/answer", json!({"approval": card["approval"]["id"], "decision": decision}));
        self.wait_until("the question to close", |editor| {
            editor.view.asking().is_none_or(|now| now["approval"]["id"] != card["approval"]["id"])
        });
        card
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut is_so: impl FnMut(&Self) -> bool) {
        let started = Instant::now();
        while !is_so(self) {
            let in_time = started.elapsed() < self.patience;
            assert!(in_time, "gave up waiting for {what}: {:#?}\n{}", self.view.items, self.process.stderr());
            self.listen();
        }
    }

    fn listen(&mut self) {
        let lines = self.process.lines_from(self.bytes_read);
        self.bytes_read += lines.len();
        if lines.is_empty() {
            std::thread::sleep(Duration::from_millis(1));
        }
        for line in lines.lines() {
            let message: Value = serde_json::from_str(line).expect("stdout holds nothing but JSON-RPC");
            match (message["method"].as_str(), message.get("id")) {
                (Some("conversation/event"), None) => self.view.apply(&message["params"]),
                (Some(method), Some(id)) => {
                    let response = match self.handlers.get_mut(method) {
                        Some(handler) => json!({"jsonrpc": "2.0", "id": id, "result": handler(&message["params"])}),
                        None => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Unknown."}}),
                    };
                    self.write(&response);
                }
                _ => {}
            }
            self.heard.push(message);
        }
    }

    fn write(&mut self, message: &Value) {
        self.process.type_in(format!("{message}\n"));
    }
}
