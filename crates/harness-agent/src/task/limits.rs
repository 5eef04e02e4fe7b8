//! What ends a task before the model does.

use std::sync::atomic::Ordering;

use harness_model::ToolCall;
use harness_protocol::{Fix, Notice, ToolStatus, Usage};
use harness_workspace::text::counted;

use super::Task;

const IDENTICAL_FAILURES: u32 = 5;

/// Notices a model that keeps making the same failing call.
#[derive(Default)]
pub(super) struct Repeats {
    last_failure: Option<(String, serde_json::Value)>,
    count: u32,
}

impl Repeats {
    pub fn observe(&mut self, call: &ToolCall, status: ToolStatus) {
        let failure = (status != ToolStatus::Done)
            .then(|| (call.name.clone(), serde_json::from_str(&call.arguments).unwrap_or_default()));
        self.count = if failure == self.last_failure { self.count + 1 } else { 1 };
        self.last_failure = failure;
    }

    pub fn verdict(&self) -> Option<Notice> {
        let (tool, _) = self.last_failure.as_ref().filter(|_| self.count >= IDENTICAL_FAILURES)?;
        Some(Notice::warning(format!(
            "Stopped: the same `{tool}` call failed {IDENTICAL_FAILURES} times in a row. Tell the model what to do instead."
        )))
    }
}

/// Why no further request may be made in this task.
pub(crate) fn limit_reached(task: &Task) -> Option<Notice> {
    let (settings, mut totals) = (task.settings(), task.conversation.log().tally().task);
    totals.steps += task.subagent_requests.load(Ordering::Relaxed);
    let stop = |key: &str, what: String| {
        let text = format!("Stopped at `{key}`: {what}. Send another message to go on.");
        Some(Notice::warning(text).with_fix(Fix::setting(key)))
    };
    if settings.max_steps.is_some_and(|max| totals.steps >= max) {
        let requests = counted(totals.steps as usize, "request", "requests");
        return stop("limits.maxSteps", format!("the task has made {requests}"));
    }
    if settings.max_tokens.is_some_and(|max| totals.usage.total_tokens() >= max) {
        return stop("limits.maxTokens", format!("the task has used {} tokens", totals.usage.total_tokens()));
    }
    let max = settings.max_cost_usd?;
    match totals.usage.cost_usd {
        Some(cost) if cost >= max => stop("limits.maxCostUsd", format!("the task has cost ${cost:.4}")),
        None if totals.steps > 0 && task.connection().endpoint.origin().is_some() => {
            let text = format!(
                "Stopped: `limits.maxCostUsd` cannot be kept, because the endpoint reports no cost. Add `{}` to `pricing`.",
                task.connection().model()
            );
            Some(Notice::warning(text).with_fix(Fix::setting("pricing")))
        }
        _ => None,
    }
}

/// Fills in what the endpoint left out, so that the limits hold there too: tokens from our estimates, and the cost.
pub(crate) fn account(task: &Task, model: &str, mut usage: Usage, estimates: impl FnOnce() -> (u64, u64)) -> Usage {
    let settings = task.settings();
    let price = settings.pricing.get(model);
    if usage.total_tokens() == 0 && (settings.max_tokens.is_some() || price.is_some()) {
        (usage.input_tokens, usage.output_tokens) = estimates();
    }
    usage.cost_usd = usage.cost_usd.or_else(|| price.map(|price| price.of(&usage)));
    usage
}
