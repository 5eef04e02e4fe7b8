//! What a tool is given, and what it hands back.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_protocol::ToolStatus;
use harness_workspace::{PlannedChange, Workspace, WorkspacePath};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::conversation::record::{CallRef, Seen};
use crate::error::Result;
use crate::runtime::blocking;
use crate::task::Task;

pub(crate) struct Call<'a> {
    pub task: &'a Task,
    pub reference: CallRef,
    pub request: &'a harness_model::ToolCall,
}

/// A call that is worked out to the byte, and has done nothing yet.
pub(crate) struct Prepared<'a> {
    pub effect: Effect,
    /// Not polled until the effect is allowed and, for a write, applied.
    pub run: BoxFuture<'a, Result<Output>>,
}

/// Exactly what an approval covers.
pub(crate) enum Effect {
    /// Nothing that needs permission.
    None,
    /// The result reveals something of this path.
    Read(WorkspacePath),
    Write(Arc<PlannedChange>),
    Command {
        line: String,
        cwd: WorkspacePath,
    },
}

impl Effect {
    /// Where in the workspace it acts.
    pub fn place(&self) -> Option<&WorkspacePath> {
        match self {
            Self::None => None,
            Self::Read(path) | Self::Command { cwd: path, .. } => Some(path),
            Self::Write(change) => Some(change.path()),
        }
    }
}

pub(crate) struct Output {
    pub text: String,
    pub status: ToolStatus,
    pub seen: Option<Seen>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, status: ToolStatus::Done, seen: None }
    }
}

impl<'a> Prepared<'a> {
    pub fn new(effect: Effect, run: impl Future<Output = Result<Output>> + Send + 'a) -> Result<Self> {
        Ok(Self { effect, run: Box::pin(run) })
    }
}

impl Call<'_> {
    pub fn arguments<A: JsonSchema + DeserializeOwned>(&self) -> Result<A> {
        super::arguments::parse(&self.request.arguments)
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
        Ok(blocking(move || work(&workspace)).await?)
    }
}

/// The name that the editor and the log know a file by.
pub(crate) fn key_of(path: &WorkspacePath) -> String {
    path.absolute().to_string_lossy().into_owned()
}
