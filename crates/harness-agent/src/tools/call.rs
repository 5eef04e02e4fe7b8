//! What a tool is given, and what it hands back.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use harness_model::ToolCall;
use harness_protocol::ToolStatus;
use harness_protocol::rpc::GetUnsavedText;
use harness_workspace::checkpoint::{Hash, Named};
use harness_workspace::shell::Analysis;
use harness_workspace::{PlannedChange, TextFile, Workspace, WorkspacePath};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::log::{Attached, CallRef, Seen};
use crate::runtime::blocking;
use crate::task::Task;

const MAX_NAMED_FILES: usize = 24;

pub(crate) struct Call<'a> {
    pub task: &'a Task,
    pub reference: CallRef,
    pub request: &'a ToolCall,
    /// The command that the user wrote in place of the model's.
    users_command: OnceLock<String>,
    /// `mcp:SERVER`, for a call to an MCP tool.
    server_group: Option<String>,
    outside_sandbox: AtomicBool,
    must_ask: AtomicBool,
    /// The text of the files whose secrets the user has agreed to send with this call.
    pub approved_text: OnceLock<String>,
}

/// A call that is worked out to the byte, and has done nothing yet.
pub(crate) struct Prepared<'a> {
    pub effect: Effect,
    /// Not polled until the effect is allowed and, for a write, applied.
    pub run: BoxFuture<'a, Result<Output>>,
}

/// Exactly what an approval covers.
pub(crate) enum Effect {
    /// It touches no file and starts nothing.
    None,
    /// The result reveals something of this path.
    Read(WorkspacePath),
    Write(Arc<PlannedChange>),
    /// The write cannot be worked out until the editor has saved this file.
    SaveFirst(WorkspacePath),
    Command(Box<Command>),
    /// A call to an MCP server, which may do anything.
    Mcp,
}

pub(crate) struct Command {
    pub line: String,
    pub cwd: WorkspacePath,
    pub analysis: Analysis,
}

impl Command {
    /// The files that words of the line name.
    pub fn named_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let quoted = ['"', '\''].into_iter().flat_map(|quote| self.line.split(quote).skip(1).step_by(2));
        let words = self.line.split(|c: char| c.is_whitespace() || "\"';|&<>()".contains(c)).chain(quoted);
        let words = words.filter(|word| !word.is_empty() && !word.starts_with('-')).take(MAX_NAMED_FILES);
        let paths: BTreeSet<_> = words.map(|word| self.cwd.absolute().join(word)).collect();
        paths.into_iter().filter(|path| path.is_file()).filter_map(|path| dunce::canonicalize(path).ok())
    }
}

impl Effect {
    /// Where in the workspace it acts.
    pub fn place(&self) -> Option<&WorkspacePath> {
        match self {
            Self::None | Self::Mcp => None,
            Self::Read(path) | Self::SaveFirst(path) => Some(path),
            Self::Write(change) => Some(change.path()),
            Self::Command(command) => Some(&command.cwd),
        }
    }

    pub fn only_reads(&self) -> bool {
        matches!(self, Self::None | Self::Read(_))
            || matches!(self, Self::Command(command) if command.analysis.is_read_only())
    }

    /// The paths that a command's line names.
    pub fn named(&self) -> Named {
        let Self::Command(command) = self else { return Named::default() };
        let written = command.analysis.parts.iter().flat_map(|part| part.writes.clone()).collect();
        Named { written, mentioned: command.named_files().collect() }
    }

    /// What it is known to do that restoring files cannot take back.
    pub fn irreversible(&self) -> Option<&'static str> {
        match self {
            Self::Command(command) => command.analysis.irreversible,
            Self::Mcp => Some("whatever the MCP server does outside the workspace"),
            _ => None,
        }
    }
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
        }
    }
}

impl<'a> Prepared<'a> {
    pub fn new(effect: Effect, run: impl Future<Output = Result<Output>> + Send + 'a) -> Result<Self> {
        Ok(Self { effect, run: Box::pin(run) })
    }
}

impl<'a> Call<'a> {
    pub fn new(task: &'a Task, reference: CallRef, request: &'a ToolCall) -> Self {
        Self {
            task,
            reference,
            request,
            users_command: OnceLock::new(),
            server_group: task.mcp().server_group(&request.name),
            outside_sandbox: AtomicBool::new(false),
            must_ask: AtomicBool::new(false),
            approved_text: OnceLock::new(),
        }
    }

    /// The groups by which rules and `tools` lists can name this call.
    pub fn groups(&self, tool: &super::Tool) -> Vec<&str> {
        tool.groups.iter().copied().chain(self.server_group.as_deref()).collect()
    }

    pub fn arguments<A: JsonSchema + DeserializeOwned>(&self) -> Result<A> {
        super::arguments::parse(&self.request.arguments)
    }

    /// The arguments as hooks see them, with the user's command if there is one.
    pub fn effective_arguments(&self) -> serde_json::Value {
        let mut arguments: serde_json::Value = serde_json::from_str(&self.request.arguments).unwrap_or_default();
        if let Some(command) = self.users_command() {
            arguments["command"] = command.into();
        }
        arguments
    }

    pub fn replace_command(&self, line: String) {
        self.users_command.get_or_init(|| line);
    }

    pub fn users_command(&self) -> Option<&str> {
        self.users_command.get().map(String::as_str)
    }

    pub fn insist_on_asking(&self) {
        self.must_ask.store(true, Ordering::Relaxed);
    }

    pub fn must_ask(&self) -> bool {
        self.must_ask.load(Ordering::Relaxed)
    }

    pub fn set_outside_sandbox(&self, outside: bool) {
        self.outside_sandbox.store(outside, Ordering::Relaxed);
    }

    pub fn is_outside_sandbox(&self) -> bool {
        self.outside_sandbox.load(Ordering::Relaxed)
    }

    pub fn resolve(&self, path: &str) -> Result<WorkspacePath> {
        Ok(self.task.workspace.resolve(path)?)
    }

    /// Models write an optional path that they do not need as an empty string.
    pub fn resolve_optional(&self, path: Option<String>) -> Result<Option<WorkspacePath>> {
        path.filter(|path| !path.is_empty()).map(|path| self.resolve(&path)).transpose()
    }

    pub async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Workspace) -> Result<T, harness_workspace::Error> + Send + 'static,
    ) -> Result<T> {
        let workspace = self.task.workspace.clone();
        blocking(move || Ok(work(&workspace)?)).await
    }

    /// The file on disk. The editor is asked for the encoding of one that is not UTF-8.
    pub async fn read_text(&self, path: &WorkspacePath) -> Result<TextFile> {
        let (target, max_bytes) = (path.clone(), self.task.settings().max_file_bytes);
        let file = self.on_disk(move |workspace| workspace.read_text(&target, max_bytes)).await?;
        self.task.front_end().with_named_encoding(&key_of(path), file).await
    }

    pub async fn unsaved_text(&self, path: &WorkspacePath) -> Result<Option<String>> {
        self.task.front_end().ask_editor(GetUnsavedText { path: key_of(path) }).await
    }
}

/// The name that the editor and the log know a file by.
pub(crate) fn key_of(path: &WorkspacePath) -> String {
    path.absolute().to_string_lossy().into_owned()
}
