//! A read-only agent with a conversation of its own. Only its findings come back.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use harness_model::Message;
use harness_protocol::{Event, Item, ItemBody, Level, Mode, Outcome, ToolStatus, Update, Usage};
use harness_workspace::text::shorten;

use super::setup::set_up_subagent;
use super::{Task, agent_loop, limits};
use crate::conversation::{Conversation, ModeChoice};
use crate::error::{Error, Result};
use crate::log::{CallRef, Changed, Record, TaskRecord};

const TOOLS: &[&str] = &["list_files", "read_file", "search_text", "get_diagnostics"];

/// Hands the child's cost, and whatever hooks changed during it, to the parent. A stopped child is simply dropped.
struct SubagentLedger<'a> {
    parent: &'a Task,
    child: &'a Conversation,
    call: &'a CallRef,
    /// How many of the child's entries have been counted.
    counted: AtomicUsize,
}

impl SubagentLedger<'_> {
    /// Runs before each request, so that subagents side by side share the task's limits.
    fn settle(&self) {
        let log = self.child.log();
        for entry in &log.all()[self.counted.swap(log.all().len(), Ordering::Relaxed)..] {
            let usage = match &entry.record {
                Record::Reply { reply, .. } => {
                    self.parent.subagent_requests.fetch_add(1, Ordering::Relaxed);
                    reply.usage
                }
                Record::Spent(usage) => *usage,
                _ => continue,
            };
            if usage != Usage::default() {
                self.pass_on(Record::Spent(usage));
            }
        }
    }

    /// A failure to save resurfaces with the call's result.
    fn pass_on(&self, record: Record) {
        let _ = self.parent.record(record);
    }
}

impl Drop for SubagentLedger<'_> {
    fn drop(&mut self) {
        self.settle();
        let entries = self.child.log().all().to_vec();
        for entry in entries {
            if let Record::Changed(changed) = &entry.record {
                self.pass_on(Record::Changed(Changed { call: Some(self.call.clone()), ..changed.clone() }));
            }
        }
    }
}

pub(crate) async fn delegate(task: &Task, call: &CallRef, request: String) -> Result<String> {
    let (parent, card) = (task.conversation.clone(), call.item.clone());
    let show = move |event: Event| {
        if let Update::Item { item: Item { body: ItemBody::Tool(step), .. } } = event.update
            && step.status == ToolStatus::Running
        {
            parent.log().transcript.append(&card, &format!("{} {}\n", step.title, step.subject));
        }
    };
    // A subagent has nobody to ask.
    let mode = ModeChoice::new(Some(if task.mode() == Mode::Bypass { Mode::Bypass } else { Mode::NoAsk }));
    let conversation = Arc::new(Conversation::unsaved(task.inputs.checkout.clone(), mode, Arc::new(show)));
    let child = set_up_subagent(task, conversation.clone(), TOOLS);
    if child.prefix().tools.is_empty() {
        return Err(Error::new("No tool for reading is permitted here, so a subagent could find nothing."));
    }
    let ledger = SubagentLedger { parent: task, child: &conversation, call, counted: AtomicUsize::new(0) };
    let text = format!("{request}\n\n[You can only look. End with your findings, in full: nothing else is passed on.]");
    child.record(Record::Task(TaskRecord { text, images: Vec::new(), imported: false }))?;
    let limit_reached = || {
        ledger.settle();
        limits::limit_reached(task)
    };
    let outcome = agent_loop::converse(&child, limit_reached).await?;

    let entries = conversation.log().live().to_vec();
    let warnings = entries.iter().filter_map(|entry| match &entry.record {
        Record::Notice(notice) if notice.level != Level::Info => Some(format!("\n[Warning: {}]", notice.text)),
        _ => None,
    });
    let answer = conversation
        .log()
        .history()
        .active
        .last()
        .and_then(|last| if let Message::Assistant(reply) = last { Some(reply.text()) } else { None });
    let findings = shorten(answer.as_deref().unwrap_or_default(), task.result_budget()) + &warnings.collect::<String>();
    if outcome == Outcome::Done {
        Ok(findings)
    } else {
        Err(Error::new(format!("The subagent did not finish. {findings}")))
    }
}
