//! A read-only agent with a conversation of its own. Only its findings come back.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use harness_model::Message;
use harness_protocol::{Event, Item, ItemBody, Level, Outcome, ToolStatus, Update, Usage};
use harness_workspace::text::shorten;

use super::agent_loop;
use super::setup::Task;
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, Record, TaskRecord};

const TOOLS: &[&str] = &["list_files", "read_file", "search_text", "get_diagnostics"];

/// Hands the child's cost, and whatever hooks changed during it, to the parent. A stopped child is simply dropped.
struct Accounts<'a> {
    parent: &'a Task,
    child: &'a Conversation,
    call: &'a CallRef,
}

impl Accounts<'_> {
    /// Runs before each request, so that subagents side by side share the task's limits.
    fn settle(&self) {
        let spent = std::mem::take(&mut self.child.state().transcript.task);
        self.parent.subagent_requests.fetch_add(spent.steps, Ordering::Relaxed);
        if spent.usage != Usage::default() {
            self.pass_on(Record::Spent(spent.usage));
        }
    }

    /// A failure to save resurfaces with the call's result.
    fn pass_on(&self, record: Record) {
        let _ = self.parent.record(record);
    }
}

impl Drop for Accounts<'_> {
    fn drop(&mut self) {
        self.settle();
        let entries = self.child.state().all.clone();
        for entry in entries {
            if let Record::Changed(changed) = &entry.record {
                self.pass_on(Record::Changed(Changed { call: Some(self.call.clone()), ..changed.clone() }));
            }
        }
    }
}

impl Task {
    pub async fn delegate(&self, call: &CallRef, request: String) -> Result<String> {
        let (parent, card) = (self.conversation.clone(), call.item.clone());
        let show = move |event: Event| {
            if let Update::Item { item: Item { body: ItemBody::Tool(step), .. } } = event.update
                && step.status == ToolStatus::Running
            {
                parent.state().transcript.append(&card, &format!("{} {}\n", step.title, step.subject));
            }
        };
        let conversation = Arc::new(Conversation::unsaved(self.conversation.store(), Arc::new(show)));
        let child = self.for_subagent(conversation.clone(), TOOLS);
        if child.offer().tools.is_empty() {
            return Err(Error::new("No tool for reading is permitted here, so a subagent could find nothing."));
        }
        let accounts = Accounts { parent: self, child: &conversation, call };
        let text =
            format!("{request}\n\n[You can only look. End with your findings, in full: nothing else is passed on.]");
        child.record(Record::Task(TaskRecord { text, images: Vec::new(), imported: false }))?;
        let limit_reached = || {
            accounts.settle();
            self.limit_reached()
        };
        let outcome = agent_loop::converse(&child, limit_reached).await?;

        let warnings = conversation.snapshot().items.into_iter().filter_map(|item| match item.body {
            ItemBody::Notice(notice) if notice.level != Level::Info => Some(format!("\n[Warning: {}]", notice.text)),
            _ => None,
        });
        let answer = conversation
            .state()
            .history
            .active
            .last()
            .and_then(|last| if let Message::Assistant(reply) = last { Some(reply.text()) } else { None });
        let findings =
            shorten(answer.as_deref().unwrap_or_default(), self.result_budget()) + &warnings.collect::<String>();
        if outcome == Outcome::Done {
            Ok(findings)
        } else {
            Err(Error::new(format!("The subagent did not finish. {findings}")))
        }
    }
}
