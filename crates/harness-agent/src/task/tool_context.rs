//! Gives tools the few operations of a task that they need.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use harness_model::Message;
use harness_protocol::{Decision, Mode, Phase, PlanApproval, Proposal, Todo, ToolStatus};
use harness_workspace::checkpoint::{BlobStore, Hash};
use harness_workspace::sandbox::Sandbox;
use harness_workspace::{Masker, WorkspacePath};

use super::{Task, approval, commands, masking, messages, planning, subagent};
use crate::background::{Background, Job};
use crate::catalog::BACKGROUND_COMMAND;
use crate::effect::key_of;
use crate::error::Result;
use crate::live_command::Execution;
use crate::log::{CallRef, Familiarity};
use crate::permissions::Decider;
use crate::project::Notes;
use crate::tools::{Dialogue, Processes, Recall, Screening, ToolContext};

pub(super) fn tool_context(task: &Task) -> ToolContext<'_> {
    ToolContext {
        workspace: task.workspace(),
        settings: task.settings(),
        proxy: &task.inputs.config.proxy,
        front_end: task.front_end(),
        cancel: &task.cancel,
        skills: &task.guidance.skills,
        mcp: task.mcp(),
        writes_patches: task.connection().endpoint.writes_patches(),
        screen: task,
        memory: task,
        user: task,
        shell: task,
    }
}

impl Screening for Task {
    fn decider(&self) -> Decider<'_> {
        Task::decider(self)
    }

    fn masker(&self) -> Masker {
        Task::masker(self)
    }

    fn look_for_secrets(&self) -> BoxFuture<'_, ()> {
        masking::look_for_secrets(self, &[]).boxed()
    }

    fn result_budget(&self) -> usize {
        Task::result_budget(self)
    }
}

impl Recall for Task {
    fn familiarity(&self, path: &WorkspacePath, bytes: &[u8], texts: &[&str]) -> Familiarity {
        self.conversation.log().history().familiarity(key_of(path), bytes, texts, &self.prefix().system)
    }

    fn has_attached(&self, instructions: &Hash) -> bool {
        self.conversation.log().history().attached.contains(instructions)
    }

    fn is_compacted(&self) -> bool {
        self.conversation.log().history().is_compacted()
    }

    fn original_messages(&self) -> Vec<Message> {
        self.conversation.log().history().originals.iter().map(|original| original.message.clone()).collect()
    }

    fn notes(&self) -> Notes {
        self.conversation.notes()
    }

    fn output_file(&self, item: &str) -> PathBuf {
        self.conversation.output_file(item)
    }

    fn blobs(&self) -> Arc<BlobStore> {
        self.inputs.checkout.project.blobs.clone()
    }
}

impl Dialogue for Task {
    fn mode(&self) -> Mode {
        Task::mode(self)
    }

    fn set_subject(&self, item: &str, subject: String) {
        self.conversation.log().transcript.update_card(item, |card| card.subject = subject);
    }

    fn show_running(&self, item: &str) {
        let mut label = String::new();
        self.conversation.log().transcript.update_card(item, |card| {
            (card.status, card.approval) = (ToolStatus::Running, None);
            label = format!("{} {}", card.title, card.subject);
        });
        self.conversation.set_activity(Phase::Tool, label.trim());
    }

    fn show_output(&self, item: &str, text: &str) {
        self.conversation.log().transcript.append(item, text);
    }

    fn ask<'a>(&'a self, item: &'a str, proposal: Proposal, reason: Option<String>) -> BoxFuture<'a, Decision> {
        approval::show_card(self, item, proposal, reason, Vec::new(), None).boxed()
    }

    fn screen_note(&self, note: Option<String>) -> BoxFuture<'_, Option<String>> {
        messages::screen_note(self, note).boxed()
    }

    fn hand_over(&self) {
        self.handover.at_once();
    }

    fn plan_approval(&self) -> PlanApproval {
        planning::plan_approval(self)
    }

    fn leave_plan_mode(&self) -> Result<String> {
        planning::leave_plan_mode(self).map(|()| planning::describe_permissions(self))
    }

    fn record_todos(&self, todos: Vec<Todo>) -> Result<()> {
        planning::record_todos(self, Some(todos), 0)
    }
}

impl Processes for Task {
    fn sandbox(&self) -> Result<Option<&Sandbox>> {
        commands::sandbox_of(self)
    }

    fn background(&self) -> &Background {
        &self.conversation.background
    }

    fn can_move_to_background(&self) -> bool {
        !self.is_subagent && self.prefix().offers(BACKGROUND_COMMAND.name) && self.background().ensure_room().is_ok()
    }

    fn keep_in_background(&self, execution: Execution, is_moved: bool) -> Arc<Job> {
        commands::keep_in_background(self, execution, is_moved)
    }

    fn delegate<'a>(&'a self, call: &'a CallRef, request: String) -> BoxFuture<'a, Result<String>> {
        subagent::delegate(self, call, request).boxed()
    }
}
