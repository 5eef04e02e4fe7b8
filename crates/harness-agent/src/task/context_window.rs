//! Keeps each request inside the model's real window, which may be known only once the endpoint has been tried.

use std::sync::Arc;

use harness_model::{ModelError, Reply};
use harness_protocol::{Fix, Notice};

use super::compaction::{self, Backoff};
use super::{Task, budget, model, streaming};
use crate::connection::SMALLEST_WINDOW;
use crate::error::{Error, Result};
use crate::log::Size;

const MAX_OVERFLOWS: usize = 6;

/// Asks for the next reply, compacting first if need be, and again after an overflow. `None` means cancelled.
pub(super) async fn next_reply(task: &Task, backoff: &mut Backoff) -> Result<Option<(u64, Arc<Reply>)>> {
    // A nested instruction file that the last step reached may have a wrong `tools` list.
    task.guidance.allowed_tools()?;
    let mut overflows = 0;
    loop {
        task.cancel.run_until_cancelled(model::follow_choice(task)).await.transpose()?;
        let (steps, size) = {
            let log = task.conversation.log();
            (log.tally().task.steps, log.history().size)
        };
        // A first request that fits any window need not wait to hear this one.
        if steps > 0 || size.images > 0 || task.budget().estimate(size) > SMALLEST_WINDOW * 3 / 4 {
            task.cancel.run_until_cancelled(task.connection().discovered()).await;
        }
        check_model(task)?;
        compaction::make_room(task, backoff, overflows > 0).await?;
        budget::show_meter(task);
        if task.cancel.is_cancelled() {
            return Ok(None);
        }
        let (budget, size) = (task.budget(), task.conversation.log().history().size);
        let window_was_known = task.connection().known().model.context_window.is_some();
        if task.connection().client.truncates_silently() && budget.used(size) > budget.window {
            return Err(too_small(task, "This server would silently drop the start of the conversation."));
        }
        match streaming::next_reply(task, &budget).await? {
            Ok(reply) => {
                if !window_was_known && task.connection().client.truncates_silently() {
                    check_for_truncation(task, budget.scaled(budget.estimate(size))).await?;
                }
                return Ok(reply);
            }
            Err(ModelError::ContextOverflow { window, prompt_tokens, .. }) if overflows < MAX_OVERFLOWS => {
                overflows += 1;
                learn_from_overflow(task, budget.estimate(size), budget.output, window, prompt_tokens);
            }
            // The user has not waited for the failure, and has chosen another model.
            Err(error) if model::has_new_choice(task) => task.notify(Notice::warning(error.to_string()))?,
            Err(error) => return Err(error.into()),
        }
    }
}

/// Afterwards the refused request counts as too large, whatever the refusal did or did not say.
fn learn_from_overflow(task: &Task, estimate: u64, output: u64, window: Option<u64>, counted: Option<u64>) {
    task.connection().calibrate(estimate, counted.unwrap_or_default());
    let refused = task.budget().scaled(estimate) + output;
    match window.filter(|&window| window > output.min(256)) {
        Some(window) if window >= refused => {
            task.connection().calibrate(estimate, window);
            task.connection().learn_window(window);
        }
        Some(window) => task.connection().learn_window(window),
        None => task.connection().learn_window(task.budget().scaled(estimate) * 9 / 10),
    }
}

/// Stops a task that this model, as it is served, cannot do.
pub(super) fn check_model(task: &Task) -> Result<()> {
    let (model, budget) = (task.connection().known().model, task.budget());
    if model.supports_tools == Some(false) && !task.prefix().tools.is_empty() {
        let text = format!(
            "`{}` cannot call tools as this server runs it, so it can chat but not read or change files. Choose a model whose chat template supports tools.",
            model.id
        );
        task.notify_once(Notice::warning(text).with_fix(Fix::ChooseModel))?;
    }
    if budget.used(Size::default()) > budget.share(0.9) {
        return Err(too_small(task, "The instructions and tools alone fill it."));
    }
    Ok(())
}

/// Ollama settles on a window only when it loads the model, which the first request has just made it do.
async fn check_for_truncation(task: &Task, sent: u64) -> Result<()> {
    task.connection().discover();
    task.cancel.run_until_cancelled(task.connection().discovered()).await;
    if sent > task.budget().window {
        return Err(too_small(task, "The server dropped part of that request, so the reply above was not acted on."));
    }
    Ok(())
}

pub(crate) fn too_small(task: &Task, cause: &str) -> Error {
    let remedy = if task.connection().client.truncates_silently() {
        "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768, or set `num_ctx` in the Modelfile."
    } else {
        "Give the server a larger window, choose another model, or shorten the message and the instruction files."
    };
    Error::new(format!("The model's window of {} tokens is too small. {cause} {remedy}", task.budget().window))
        .with_fix(Fix::ChooseModel)
}
