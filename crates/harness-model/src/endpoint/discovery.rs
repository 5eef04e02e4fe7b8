//! Asking an endpoint which models it has and what they can do.

use std::time::Duration;

use futures_util::future::join4;
use harness_protocol::ModelInfo;
use reqwest::Url;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::catalogue;
use super::client::EndpointClient;
use crate::error::ModelError;
use crate::transport::body::{MAX_EVENT_BYTES, read_whole};
use crate::transport::failure::Failure;

const LIST_TIMEOUT: Duration = Duration::from_secs(20);
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_PAGES: usize = 50;
/// Parts of the ids of models that cannot hold a conversation.
const NOT_FOR_CHAT: &[&str] =
    &["embed", "rerank", "whisper", "tts", "transcribe", "dall-e", "gpt-image", "moderation", "realtime", "sora"];

pub(crate) struct Description {
    pub info: ModelInfo,
    pub truncates_silently: bool,
}

pub(crate) async fn models(client: &EndpointClient) -> Result<Vec<ModelInfo>, ModelError> {
    let listed = timeout(LIST_TIMEOUT, list(client)).await;
    let listed = listed.unwrap_or_else(|_| Err(Failure::Broken("it did not list its models in time".to_owned())));
    let models = listed.map_err(|failure| client.explain(failure, &client.url("models"), ""))?;
    let chats = models.into_iter().filter(|model| !NOT_FOR_CHAT.iter().any(|part| model.id.contains(part)));
    Ok(chats.map(with_known_figures).collect())
}

/// A hosted service is asked only for its list. Any other server is also probed as llama.cpp, LM Studio and Ollama.
pub(crate) async fn describe(client: &EndpointClient, model: &str, is_hosted: bool) -> Description {
    let deadline = Instant::now() + DESCRIBE_TIMEOUT;
    let probe = Probe { client, model, deadline, is_hosted };
    let listed = async { pick(timeout_at(deadline, list(client)).await.ok()?.ok()?, model) };
    let (listed, llama_cpp, lm_studio, ollama) =
        join4(listed, probe.llama_cpp(), probe.lm_studio(), probe.ollama()).await;
    let truncates_silently = ollama.is_some();
    let unknown = ModelInfo { id: model.to_owned(), ..ModelInfo::default() };
    let info = [llama_cpp, lm_studio, ollama, listed].into_iter().flatten().fold(unknown, fill);
    Description { info: if truncates_silently { info } else { with_known_figures(info) }, truncates_silently }
}

fn fill(known: ModelInfo, other: ModelInfo) -> ModelInfo {
    ModelInfo {
        id: known.id,
        context_window: known.context_window.or(other.context_window),
        max_output_tokens: known.max_output_tokens.or(other.max_output_tokens),
        supports_tools: known.supports_tools.or(other.supports_tools),
        supports_images: known.supports_images.or(other.supports_images),
    }
}

fn with_known_figures(info: ModelInfo) -> ModelInfo {
    let (context_window, max_output_tokens) = catalogue::figures(&info.id);
    fill(info, ModelInfo { context_window, max_output_tokens, ..ModelInfo::default() })
}

/// Anthropic lists an alias under its dated id.
fn pick(mut models: Vec<ModelInfo>, id: &str) -> Option<ModelInfo> {
    let is_dated = |model: &ModelInfo| model.id.strip_prefix(id).is_some_and(|rest| rest.starts_with("-20"));
    let position = models.iter().position(|model| model.id == id).or_else(|| models.iter().position(is_dated))?;
    Some(models.swap_remove(position))
}

async fn fetch(client: &EndpointClient, url: &Url, body: Option<Value>) -> Result<Value, Failure> {
    let mut response = client.send(url, body.map(|body| body.to_string().into())).await?;
    let text = read_whole(&mut response, Vec::new(), MAX_EVENT_BYTES).await?;
    serde_json::from_str(&text).map_err(|_| Failure::NotAnApi("its answer is not JSON".to_owned()))
}

async fn list(client: &EndpointClient) -> Result<Vec<ModelInfo>, Failure> {
    let (mut models, mut url) = (Vec::new(), client.url("models"));
    for _ in 0..MAX_PAGES {
        let page = fetch(client, &url, None).await?;
        let entries = match page.get("data").unwrap_or(&page) {
            Value::Array(entries) => entries.as_slice(),
            // Ollama, before any model is pulled.
            Value::Null => &[],
            _ => return Err(Failure::NotAnApi("its answer is not a list of models".to_owned())),
        };
        models.extend(entries.iter().filter_map(read_entry));
        let Some(last) = page["last_id"].as_str().filter(|_| page["has_more"] == true) else { break };
        url = client.url("models");
        url.query_pairs_mut().append_pair("after_id", last);
    }
    Ok(models)
}

/// The first of these places that holds a count. Zero means that the server does not know.
fn count(entry: &Value, pointers: &[&str]) -> Option<u64> {
    pointers.iter().find_map(|pointer| entry.pointer(pointer)?.as_u64().filter(|&count| count > 0))
}

fn flag(entry: &Value, pointers: &[&str]) -> Option<bool> {
    pointers.iter().find_map(|pointer| entry.pointer(pointer)?.as_bool())
}

fn includes(list: &Value, word: &str) -> Option<bool> {
    list.as_array().map(|words| words.iter().any(|listed| listed == word))
}

fn read_entry(entry: &Value) -> Option<ModelInfo> {
    let windows = [
        "/max_input_tokens",
        "/meta/n_ctx",
        "/max_model_len",
        "/top_provider/context_length",
        "/context_length",
        "/context_window",
        "/max_context_length",
    ];
    let limits = ["/top_provider/max_completion_tokens", "/max_completion_tokens", "/max_output_tokens", "/max_tokens"];
    Some(ModelInfo {
        // Gemini lists its models under a prefix that requests do without.
        id: entry["id"]
            .as_str()
            .map(|id| id.strip_prefix("models/").filter(|id| id.starts_with("gem")).unwrap_or(id))?
            .into(),
        context_window: count(entry, &windows),
        max_output_tokens: count(entry, &limits),
        supports_tools: flag(entry, &["/capabilities/function_calling"])
            .or_else(|| includes(&entry["supported_parameters"], "tools")),
        supports_images: flag(entry, &["/capabilities/vision", "/capabilities/image_input/supported"])
            .or_else(|| includes(&entry["architecture"]["input_modalities"], "image")),
    })
}

/// Each method answers `None` when the server is not of its kind.
struct Probe<'a> {
    client: &'a EndpointClient,
    model: &'a str,
    deadline: Instant,
    is_hosted: bool,
}

impl Probe<'_> {
    async fn ask(&self, url: Url, body: Option<Value>) -> Option<Value> {
        if self.is_hosted {
            return None;
        }
        timeout_at(self.deadline, fetch(self.client, &url, body)).await.ok()?.ok()
    }

    async fn llama_cpp(&self) -> Option<ModelInfo> {
        let mut url = self.client.native_url("props");
        url.query_pairs_mut().append_pair("model", self.model);
        let props = self.ask(url, None).await?;
        Some(ModelInfo {
            context_window: count(&props, &["/default_generation_settings/n_ctx"]),
            supports_tools: flag(&props, &["/chat_template_caps/supports_tools"]),
            supports_images: flag(&props, &["/modalities/vision"]),
            ..ModelInfo::default()
        })
    }

    /// The window that counts is the loaded instance's, which is often far below the model's own.
    async fn lm_studio(&self) -> Option<ModelInfo> {
        let list = self.ask(self.client.native_url("api/v1/models"), None).await?;
        let (entry, instance) = list["models"].as_array()?.iter().find_map(|entry| {
            let instances = entry["loaded_instances"].as_array()?;
            let named = instances.iter().find(|instance| instance["id"] == self.model);
            (named.is_some() || entry["key"] == self.model).then(|| (entry, named.or(instances.first())))
        })?;
        Some(ModelInfo {
            context_window: instance.and_then(|instance| count(instance, &["/config/context_length"])),
            supports_tools: flag(entry, &["/capabilities/trained_for_tool_use"]).filter(|&trained| trained),
            supports_images: flag(entry, &["/capabilities/vision"]),
            ..ModelInfo::default()
        })
    }

    /// Ollama chooses the window when it loads a model. Until then only a Modelfile's `num_ctx` tells it.
    async fn ollama(&self) -> Option<ModelInfo> {
        let running = self.ask(self.client.native_url("api/ps"), None).await?;
        let names = [self.model.to_owned(), format!("{}:latest", self.model)];
        let loaded =
            running["models"].as_array()?.iter().find(|entry| names.iter().any(|name| entry["name"] == **name));
        let shown = self.ask(self.client.native_url("api/show"), Some(json!({"model": self.model}))).await;
        let shown = shown.unwrap_or_default();
        let configured =
            || shown["parameters"].as_str()?.lines().find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok());
        Some(ModelInfo {
            context_window: loaded.and_then(|entry| count(entry, &["/context_length"])).or_else(configured),
            supports_tools: includes(&shown["capabilities"], "tools"),
            supports_images: includes(&shown["capabilities"], "vision"),
            ..ModelInfo::default()
        })
    }
}
