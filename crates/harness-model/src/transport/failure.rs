//! Why one attempt failed, and whether another is worth making.
//!
//! Statuses and error codes decide. Wording is consulted only for what servers give no code for, such as overflow.

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::loopback::is_loopback;
use crate::error::ModelError;
use crate::pattern::pattern;

const MAX_DETAIL_CHARS: usize = 400;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The endpoint answered with an error status, or sent an error inside a stream.
    Refused(Box<Refusal>),
    /// No connection was made.
    Connect(String),
    /// The reply broke off or was garbled.
    Broken(String),
    /// Something answered, but not in this API.
    NotAnApi(String),
    Final(ModelError),
}

#[derive(Debug, Default)]
pub(crate) struct Refusal {
    /// For an error inside a stream, the status that it stands for.
    pub status: u16,
    message: String,
    /// The error's type, code and parameter.
    labels: Vec<String>,
    window: Option<u64>,
    prompt_tokens: Option<u64>,
    pub retry_after: Option<Duration>,
    should_retry: Option<bool>,
}

/// The request that failed, as far as the error's text needs it.
pub(crate) struct FailedRequest<'a> {
    pub url: &'a Url,
    pub model: &'a str,
    pub key: Option<&'a str>,
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self::Final(error)
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Broken(format!("the reply was garbled: {error}"))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        let connecting = error.is_connect();
        let cause = root_cause(&error.without_url());
        if connecting { Self::Connect(cause) } else { Self::Broken(format!("the connection dropped: {cause}")) }
    }
}

pub(crate) fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

impl Failure {
    pub fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok().map(str::trim);
        if let (300..400, Some(target)) = (status, header("location")) {
            return Self::NotAnApi(format!("it redirects to {target}"));
        }
        let seconds = |name, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
        let until_date = || {
            let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header("retry-after")?).ok()?;
            Some(Duration::try_from(date.duration_since(jiff::Timestamp::now())).unwrap_or_default())
        };
        Self::Refused(Box::new(Refusal {
            status,
            retry_after: seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(until_date),
            should_retry: header("x-should-retry").and_then(|value| value.parse().ok()),
            ..Refusal::parse(body)
        }))
    }

    /// An error that arrived after HTTP 200.
    pub fn in_stream(body: &str) -> Self {
        Self::Refused(Box::new(Refusal::parse(body)))
    }

    pub fn is_transient(&self, url: &Url) -> bool {
        match self {
            Self::Refused(refusal) => refusal.is_transient(),
            Self::Connect(cause) => !is_loopback(url) && !is_certificate(cause) && !is_plain_server(cause),
            Self::Broken(_) => true,
            Self::NotAnApi(_) | Self::Final(_) => false,
        }
    }

    /// One short line without the key.
    pub fn detail(&self, key: Option<&str>) -> String {
        let text = match self {
            Self::Refused(refusal) if refusal.message.is_empty() => format!("HTTP {}", refusal.status),
            Self::Refused(refusal) => format!("HTTP {}: {}", refusal.status, refusal.message),
            Self::Connect(cause) | Self::Broken(cause) | Self::NotAnApi(cause) => cause.clone(),
            Self::Final(error) => error.to_string(),
        };
        // Local servers take placeholders such as "x", which are no secret and occur in every sentence.
        let text = match key.filter(|key| key.len() >= 4) {
            Some(key) => text.replace(key, "[key]"),
            None => text,
        };
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = words.collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(MAX_DETAIL_CHARS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.trim_end_matches('.').to_owned(),
        }
    }

    pub fn into_error(self, at: &FailedRequest<'_>) -> ModelError {
        let (origin, detail) = (at.url.origin().ascii_serialization(), self.detail(at.key));
        let url = format!("{origin}{}", at.url.path());
        match self {
            Self::Final(error) => error,
            Self::Refused(refusal) => refusal.into_error(at, origin, url, detail),
            Self::NotAnApi(_) => ModelError::WrongUrl { url, detail },
            Self::Broken(_) => ModelError::Unavailable { origin, detail },
            Self::Connect(cause) if is_certificate(&cause) => ModelError::Certificate { origin, detail },
            Self::Connect(cause) if is_plain_server(&cause) => {
                ModelError::WrongUrl { url, detail: "the server does not speak HTTPS; try http://".to_owned() }
            }
            Self::Connect(_) if is_loopback(at.url) => ModelError::NotRunning { origin, detail },
            Self::Connect(_) => ModelError::Unreachable { origin, detail },
        }
    }
}

// The HTTP client hides the TLS error's type inside I/O errors, so only its text is left to go by.
fn is_certificate(cause: &str) -> bool {
    cause.contains("certificate")
}

fn is_plain_server(cause: &str) -> bool {
    cause.contains("corrupt message")
}

/// A validation error quotes the input that it refused, whose words would be mistaken for the server's own.
fn without_echoes(error: &Value) -> Value {
    match error {
        Value::Array(items) => items.iter().map(without_echoes).collect(),
        Value::Object(fields) => {
            let own = fields.iter().filter(|(key, _)| *key != "input");
            own.map(|(key, value)| (key.clone(), without_echoes(value))).collect()
        }
        _ => error.clone(),
    }
}

macro_rules! matcher {
    ($source:expr) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| pattern($source));
        &*PATTERN
    }};
}

impl Refusal {
    fn parse(body: &str) -> Self {
        let Ok(json) = serde_json::from_str::<Value>(body) else {
            let message = if body.trim_start().starts_with('<') { "it sent a web page" } else { body };
            return Self { status: 500, message: message.to_owned(), ..Self::default() };
        };
        // Gemini wraps its error in a list, and vLLM and Mistral put theirs at the top level.
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").filter(|error| !error.is_null()).unwrap_or(json);
        let said = ["message", "detail"].iter().find_map(|key| error.get(key)).unwrap_or(error);
        let mut message = said.as_str().map_or_else(|| without_echoes(said).to_string(), str::to_owned);
        // OpenRouter's own message says only that the provider failed.
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {upstream}");
        }
        let labels = [&error["type"], &error["code"], &error["param"], &error["details"]["error_code"]];
        let labels: Vec<_> = labels.into_iter().filter_map(Value::as_str).map(str::to_owned).collect();
        let numeric = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let named = labels.iter().find_map(|label| match label.as_str() {
            "invalid_request_error" | "invalid_prompt" => Some(400),
            "authentication_error" => Some(401),
            "permission_error" => Some(403),
            "rate_limit_error" | "rate_limit_exceeded" => Some(429),
            "overloaded_error" => Some(529),
            _ => None,
        });
        Self {
            status: numeric.filter(|code| (400..600).contains(code)).or(named).unwrap_or(500),
            message,
            labels,
            window: error["n_ctx"].as_u64(),
            prompt_tokens: error["n_prompt_tokens"].as_u64(),
            ..Self::default()
        }
    }

    fn has_label(&self, labels: &[&str]) -> bool {
        self.labels.iter().any(|label| labels.iter().any(|wanted| label.ends_with(wanted)))
    }

    fn is_overflow(&self) -> bool {
        let wording = || {
            matcher!(
                "prompt is too long|exceeds? (the )?(available )?context (window|size|limit|length)\
                 |maximum (context|prompt) length|(greater|longer) than the (model's )?context length|input token count\
                 |reduce the length|exceeded model token limit|context length of only|context.length.exceeded\
                 |context size has been exceeded"
            )
        };
        self.status == 413
            || self.has_label(&["context_length_exceeded", "exceed_context_size_error"])
            || matches!(self.status, 400 | 422 | 500) && wording().is_match(&self.message)
    }

    fn is_quota(&self) -> bool {
        let codes = ["insufficient_quota", "credit_balance_exhausted", "usage_limit_exceeded", "billing_error"];
        self.status == 402
            || self.has_label(&codes)
            || self.has_label(&["spend_limit_exceeded", "spend_limit_reached"])
            || self.message.contains("credit balance is too low")
    }

    fn is_transient(&self) -> bool {
        // Groq answers 400 when the model writes a malformed call, which another sample rarely repeats.
        let by_status = matches!(self.status, 408 | 409 | 429 | 500 | 502..) || self.has_label(&["tool_use_failed"]);
        self.should_retry.unwrap_or(by_status) && !self.is_quota() && !self.is_overflow()
    }

    /// llama.cpp gives this answer until its model is in memory, which can take minutes.
    pub fn is_loading(&self) -> bool {
        self.status == 503 && self.message.eq_ignore_ascii_case("loading model")
    }

    /// The refusal's text, if changing the request's form might help. A chat template's error comes as HTTP 500.
    pub fn complaint(&self) -> Option<String> {
        let about_form = match self.status {
            400 | 404 | 422 => !self.has_label(&["tool_use_failed"]),
            500 => matcher!("template|jinja|alternate|not supported").is_match(&self.message),
            _ => false,
        };
        (about_form && !self.is_overflow()).then(|| format!("{} {}", self.message, self.labels.join(" ")))
    }

    fn into_error(self, at: &FailedRequest<'_>, origin: String, url: String, detail: String) -> ModelError {
        let model = at.model.to_owned();
        let says = |pattern: &Regex| self.status < 500 && pattern.is_match(&self.message);
        let unknown_model = matcher!(
            r"\bmodel\b.*(not found|not exist|not available)|(invalid|unknown|no such|not a valid) model|^model: "
        );
        let no_tools =
            matcher!("not support (tool|function)|support tool use|enable-auto-tool-choice|requires --jinja");
        if self.is_quota() {
            ModelError::Quota { origin, detail }
        } else if self.is_overflow() {
            let window = matcher!(
                r"(?:(?:context|prompt) length (?:is|of only) |context (?:size|length) \(|tokens allowed \(|token limit: |\d > |tokens > )(\d+)|(\d+) maximum context"
            );
            let prompt = matcher!(
                r"(?:too long: |resulted in |request has |contains |request \(|token count \(|context limit: |requested: )(\d+)|(\d+) (?:in the messages|of text input)"
            );
            let figure = |pattern: &Regex| {
                pattern.captures(&self.message)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
            };
            ModelError::ContextOverflow {
                window: self.window.or_else(|| figure(window)),
                prompt_tokens: self.prompt_tokens.or_else(|| figure(prompt)),
                detail,
            }
        } else if self.status == 407 {
            ModelError::BadProxy { cause: format!("it wants a user name and password in its URL ({detail})") }
        } else if says(no_tools) {
            ModelError::NoTools { model, detail }
        } else if self.has_label(&["model_not_found", "DeploymentNotFound"]) || says(unknown_model) {
            ModelError::UnknownModel { origin, model, detail }
        } else if matches!(self.status, 401 | 403) || self.status == 400 && says(matcher!("api.key")) {
            if at.key.is_some() { ModelError::BadKey { origin, detail } } else { ModelError::NoKey { origin } }
        } else if matches!(self.status, 300..400 | 404 | 405 | 501) {
            ModelError::WrongUrl { url, detail }
        } else if self.is_transient() {
            let wait = self.retry_after.map(|wait| wait.as_secs()).filter(|&seconds| seconds > 0);
            let advice = wait.map(|seconds| format!("; it asks for a wait of {seconds} s")).unwrap_or_default();
            ModelError::Unavailable { origin, detail: detail + &advice }
        } else {
            ModelError::Rejected { origin, detail }
        }
    }
}
