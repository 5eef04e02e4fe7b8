//! What a tool is given, and what it hands back.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use futures_util::future::BoxFuture;
use harness_model::ToolCall;
use harness_protocol::rpc::GetUnsavedText;
use harness_protocol::{Decision, Proposal, ToolStatus};
use harness_workspace::checkpoint::Hash;
use harness_workspace::{Masker, TextFile, Workspace, WorkspacePath};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use url::Url;

use super::context::ToolContext;
use crate::catalog::ToolKind;
use crate::effect::{Effect, key_of};
use crate::error::Result;
use crate::log::{Attached, CallRef, Seen};
use crate::runtime::{blocking, lock};

pub(crate) struct Call<'a> {
    pub context: ToolContext<'a>,
    pub reference: CallRef,
    pub request: &'a ToolCall,
    /// The command that the user wrote in place of the model's.
    users_command: OnceLock<String>,
    /// The addresses that a fetch has been sent on to, in order.
    redirects: Mutex<Vec<Url>>,
    /// `mcp:SERVER`, for a call to an MCP tool.
    server_group: Option<String>,
    outside_sandbox: AtomicBool,
    /// Its card was waiting when the front end closed. It is asked again, whatever the mode has become.
    pub was_waiting: bool,
    /// The text of the files whose secrets the user has agreed to send with this call.
    pub approved_text: OnceLock<String>,
}

/// A call that is worked out to the byte, and has done nothing yet.
pub(crate) struct Prepared<'a> {
    pub effect: Effect,
    /// Not polled until the effect is allowed and, for a write, applied.
    pub run: BoxFuture<'a, Result<Output>>,
    pub sub_calls: Vec<SubCall>,
}

/// A part of a call, as the call of another tool that would do the same. That tool's rules and hooks hold for it.
pub(crate) struct SubCall {
    pub tool: &'static ToolKind,
    pub arguments: serde_json::Value,
    pub effect: Effect,
}

pub(crate) struct Output {
    pub text: String,
    pub status: ToolStatus,
    pub seen: Option<Seen>,
    pub printed: Vec<Seen>,
    /// The text is what the user typed, which is theirs to send unmasked.
    pub is_users_words: bool,
    /// Instructions that go with the text.
    pub attached: Vec<Attached>,
    pub images: Vec<Hash>,
    /// What the user typed on a card that came up while the call ran.
    pub users_note: Option<String>,
    /// The call goes on at this address, which is judged like a call of its own.
    pub redirect: Option<Url>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self {
            text,
            status: ToolStatus::Done,
            seen: None,
            printed: Vec::new(),
            is_users_words: false,
            attached: Vec::new(),
            images: Vec::new(),
            users_note: None,
            redirect: None,
        }
    }
}

impl<'a> Prepared<'a> {
    pub fn new(effect: Effect, run: impl Future<Output = Result<Output>> + Send + 'a) -> Result<Self> {
        Ok(Self { effect, run: Box::pin(run), sub_calls: Vec::new() })
    }
}

impl<'a> Call<'a> {
    pub fn new(context: ToolContext<'a>, reference: CallRef, request: &'a ToolCall, was_waiting: bool) -> Self {
        Self {
            context,
            reference,
            request,
            users_command: OnceLock::new(),
            redirects: Mutex::default(),
            server_group: context.mcp.server_group(&request.name),
            outside_sandbox: AtomicBool::new(false),
            was_waiting,
            approved_text: OnceLock::new(),
        }
    }

    /// The groups by which rules and `tools` lists can name this call.
    pub fn groups(&self, tool: &ToolKind) -> Vec<&str> {
        tool.groups.iter().copied().chain(self.server_group.as_deref()).collect()
    }

    pub fn arguments<A: JsonSchema + DeserializeOwned>(&self) -> Result<A> {
        super::arguments::parse(&self.request.arguments)
    }

    /// The arguments as hooks see them, with the user's command or the redirect's address if there is one.
    pub fn effective_arguments(&self) -> serde_json::Value {
        let mut arguments: serde_json::Value = serde_json::from_str(&self.request.arguments).unwrap_or_default();
        if let Some(command) = self.users_command() {
            arguments["command"] = command.into();
        }
        if let Some(url) = lock(&self.redirects).last() {
            arguments["url"] = url.as_str().into();
        }
        arguments
    }

    pub fn redirect_to(&self, url: Url) {
        lock(&self.redirects).push(url);
    }

    pub fn redirects(&self) -> Vec<Url> {
        lock(&self.redirects).clone()
    }

    pub fn replace_command(&self, line: String) {
        self.users_command.get_or_init(|| line);
    }

    pub fn users_command(&self) -> Option<&str> {
        self.users_command.get().map(String::as_str)
    }

    pub async fn ask(&self, proposal: Proposal, reason: Option<String>) -> Decision {
        self.context.user.ask(&self.reference.item, proposal, reason).await
    }

    /// Spares the secrets of the files that the user has approved for this call.
    pub fn masker(&self) -> Masker {
        let masker = self.context.screen.masker();
        self.approved_text.get().map(|text| masker.except(text)).unwrap_or(masker)
    }

    pub fn result_budget(&self) -> usize {
        self.context.screen.result_budget()
    }

    pub fn set_outside_sandbox(&self, outside: bool) {
        self.outside_sandbox.store(outside, Ordering::Relaxed);
    }

    pub fn is_outside_sandbox(&self) -> bool {
        self.outside_sandbox.load(Ordering::Relaxed)
    }

    pub fn resolve(&self, path: &str) -> Result<WorkspacePath> {
        Ok(self.context.workspace.resolve(path)?)
    }

    /// The path may lie outside the workspace, so it must become the call's [`Effect::Read`].
    pub fn resolve_to_read(&self, path: &str) -> Result<WorkspacePath> {
        Ok(self.context.workspace.resolve_to_read(path, self.context.screen.decider().host_state())?)
    }

    /// Models write an optional path that they do not need as an empty string.
    pub fn resolve_optional(&self, path: Option<String>) -> Result<Option<WorkspacePath>> {
        path.filter(|path| !path.is_empty()).map(|path| self.resolve(&path)).transpose()
    }

    pub async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace) -> Result<T, harness_workspace::Error> + Send + 'static,
    ) -> Result<T> {
        let workspace = self.context.workspace.clone();
        blocking(move || Ok(work(&workspace)?)).await
    }

    /// The file on disk. The editor is asked for the encoding of one that is not UTF-8.
    pub async fn read_text(&self, path: &WorkspacePath) -> Result<TextFile> {
        let (target, max_bytes) = (path.clone(), self.context.settings.max_file_bytes);
        let file = self.on_disk(move |workspace| workspace.read_text(&target, max_bytes)).await?;
        self.context.front_end.with_named_encoding(&key_of(path), file).await
    }

    pub async fn unsaved_text(&self, path: &WorkspacePath) -> Result<Option<String>> {
        self.context.front_end.ask_editor(GetUnsavedText { path: key_of(path) }).await
    }
}
