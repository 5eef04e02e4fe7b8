//! A conversation with one endpoint, as the agent would hold it.

use std::sync::Arc;
use std::time::Duration;

use harness_model::{
    ApiKey, Content, Endpoint, Image, Message, ModelClient, ModelError, ModelRequest, Progress, Proxy, Reply,
    ToolResult, ToolSpec,
};
use harness_protocol::{OpenAiApi, Provider, Settings};
use harness_testkit::{Api, Server};
use serde_json::json;

pub const KEY: &str = "test-key-7c41e0";

pub struct Conversation {
    pub client: ModelClient,
    pub model: String,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<Message>,
    pub reasoning_from: usize,
    pub cache_key: &'static str,
    /// What the listener was told during the last request.
    pub heard: Heard,
}

#[derive(Debug, Default, PartialEq)]
pub struct Heard {
    pub text: String,
    pub reasoning: String,
    /// Each call's name and the size of its arguments.
    pub calls: Vec<(String, usize)>,
    pub retries: Vec<(u32, Duration, String)>,
    pub stripped: bool,
}

impl Heard {
    fn hear(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Text(text) => self.text += text,
            Progress::Reasoning(text) => self.reasoning += text,
            Progress::Call { index, name, argument_bytes } => {
                self.calls.resize(self.calls.len().max(index + 1), Default::default());
                self.calls[index] = (name.to_owned(), argument_bytes);
            }
            Progress::Retry { attempt, wait, cause } => {
                self.retries.push((attempt, wait, cause.to_owned()));
                self.hear(Progress::Discard);
            }
            Progress::Discard => *self = Self { retries: std::mem::take(&mut self.retries), ..Self::default() },
            Progress::ReasoningStripped => self.stripped = true,
        }
    }
}

pub fn settings(url: &str, api: Api) -> Settings {
    Settings {
        provider: if api == Api::Messages { Provider::Anthropic } else { Provider::OpenAi },
        openai_api: if api == Api::Responses { OpenAiApi::Responses } else { OpenAiApi::Auto },
        base_url: url.to_owned(),
        model: "scripted".to_owned(),
        ..Settings::default()
    }
}

pub fn client(endpoint: Endpoint) -> ModelClient {
    ModelClient::new(endpoint, Some(ApiKey::new(&format!(" {KEY}\n"))), Proxy::default())
}

pub fn tool(name: &str) -> ToolSpec {
    let schema = json!({"type": "object", "properties": {"path": {"type": "string"}}, "additionalProperties": false});
    let parameters = serde_json::value::to_raw_value(&schema).unwrap();
    ToolSpec { name: name.to_owned(), description: "A tool.".to_owned(), parameters, grammar: None }
}

pub fn picture(text: &str) -> Content {
    Content { text: text.into(), images: vec![Image::from_bytes(b"GIF89a\x01\0\x01\0").unwrap()] }
}

pub fn result(call_id: &str, content: Content, is_error: bool) -> Message {
    Message::ToolResult(Arc::new(ToolResult { call_id: call_id.to_owned(), content, is_error }))
}

pub fn capture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/captures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

impl Conversation {
    pub fn with(server: &Server, api: Api) -> Self {
        Self::under(&settings(&server.url(), api))
    }

    pub fn under(settings: &Settings) -> Self {
        Self {
            client: client(Endpoint::from_settings(settings).unwrap()),
            model: settings.model.clone(),
            system: "Facts.".to_owned(),
            tools: vec![tool("read_file")],
            messages: vec![Message::user("Do the task.")],
            reasoning_from: 0,
            cache_key: "conversation-1",
            heard: Heard::default(),
        }
    }

    /// Asks for a reply without adding it to the history.
    pub async fn ask(&mut self) -> Result<Reply, ModelError> {
        let request = ModelRequest {
            model: &self.model,
            system: &self.system,
            tools: &self.tools,
            messages: &self.messages,
            max_output_tokens: 16_000,
            reasoning_from: self.reasoning_from,
            cache_key: self.cache_key,
        };
        self.heard = Heard::default();
        self.client.complete(&request, &mut |progress| self.heard.hear(progress)).await
    }

    /// Adds the next reply to the history, with `outcome` as the result of each of its calls.
    pub async fn step_with(&mut self, outcome: Result<&str, &str>) -> Reply {
        let reply = self.ask().await.unwrap();
        if self.heard.stripped {
            self.reasoning_from = self.messages.len();
        }
        self.messages.push(Message::Assistant(Arc::new(reply.clone())));
        let content = Content { text: outcome.unwrap_or_else(|fault| fault).into(), images: Vec::new() };
        self.messages.extend(reply.calls().map(|call| result(&call.id, content.clone(), outcome.is_err())));
        reply
    }

    pub async fn step(&mut self) -> Reply {
        self.step_with(Ok("the result")).await
    }
}
