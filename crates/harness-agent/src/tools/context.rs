//! All that a tool can reach. A task provides it, and a tool knows nothing more of the task.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_model::{Message, Proxy};
use harness_protocol::{Decision, Mode, PlanApproval, Proposal, Settings, Todo};
use harness_workspace::checkpoint::{BlobStore, Hash};
use harness_workspace::sandbox::Sandbox;
use harness_workspace::{Masker, Workspace, WorkspacePath};
use tokio_util::sync::CancellationToken;

use super::toolset::Toolset;
use crate::background::{Background, Job};
use crate::config::Skill;
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::live_command::Execution;
use crate::log::{CallRef, Familiarity};
use crate::permissions::Decider;
use crate::project::Notes;

#[derive(Clone, Copy)]
pub(crate) struct ToolContext<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub proxy: &'a Proxy,
    pub front_end: &'a FrontEnd,
    pub cancel: &'a CancellationToken,
    pub skills: &'a [Skill],
    pub mcp: &'a Toolset,
    /// The model was trained on `apply_patch`.
    pub writes_patches: bool,
    pub screen: &'a dyn Screening,
    pub memory: &'a dyn Recall,
    pub user: &'a dyn Dialogue,
    pub shell: &'a dyn Processes,
}

/// What the model may be shown, and how much of it.
pub(crate) trait Screening: Sync {
    fn decider(&self) -> Decider<'_>;
    fn masker(&self) -> Masker;
    /// Catches up with the secret files.
    fn look_for_secrets(&self) -> BoxFuture<'_, ()>;
    /// The most bytes in one result.
    fn result_budget(&self) -> usize;
}

/// What the model has been shown, and what is kept for it.
pub(crate) trait Recall: Sync {
    /// `texts` are the forms in which the model may have been sent `bytes`.
    fn familiarity(&self, path: &WorkspacePath, bytes: &[u8], texts: &[&str]) -> Familiarity;
    fn has_attached(&self, instructions: &Hash) -> bool;
    fn is_compacted(&self) -> bool;
    /// Every message as it was first sent.
    fn original_messages(&self) -> Vec<Message>;
    fn notes(&self) -> Notes;
    /// Where the whole output of a call is kept.
    fn output_file(&self, item: &str) -> PathBuf;
    fn blobs(&self) -> Arc<BlobStore>;
}

/// The user's side of a call: its card, questions, plans and todos.
pub(crate) trait Dialogue: Sync {
    fn mode(&self) -> Mode;
    fn set_subject(&self, item: &str, subject: String);
    fn show_running(&self, item: &str);
    fn show_output(&self, item: &str, text: &str);
    fn ask<'a>(&'a self, item: &'a str, proposal: Proposal, reason: Option<String>) -> BoxFuture<'a, Decision>;
    /// What the user typed on a card, as the model is to get it. `None` if it is blank, or if a hook refuses it.
    fn screen_note(&self, note: Option<String>) -> BoxFuture<'_, Option<String>>;
    /// Ends the task after this call, to wait for the user's next message.
    fn hand_over(&self);
    fn plan_approval(&self) -> PlanApproval;
    /// Returns the permissions from then on, in words.
    fn leave_plan_mode(&self) -> Result<String>;
    fn record_todos(&self, todos: Vec<Todo>) -> Result<()>;
}

/// The commands and subagents that a call can start.
pub(crate) trait Processes: Sync {
    fn sandbox(&self) -> Result<Option<&Sandbox>>;
    fn background(&self) -> &Background;
    /// Whether the model could wait for one more background command.
    fn can_move_to_background(&self) -> bool;
    /// Watches the command until it ends, which may be after the task. `is_moved` if it began in the foreground.
    fn keep_in_background(&self, execution: Execution, is_moved: bool) -> Arc<Job>;
    fn delegate<'a>(&'a self, call: &'a CallRef, request: String) -> BoxFuture<'a, Result<String>>;
}
