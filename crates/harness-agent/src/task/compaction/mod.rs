//! Makes the history smaller: first by collapsing old tool results, which is free, then by a summary.
//!
//! Each is one appended record, written only when it is complete. A failed or cancelled compaction changes nothing.

mod extract;
mod plan;
mod summarizer;

use harness_protocol::{Fix, Notice, Phase};

use self::plan::Cut;
use self::summarizer::Summarizer;
use super::context_window::too_small;
use super::{Task, budget, prefix};
use crate::error::{Error, Result};
use crate::log::{Record, Summary};

/// Collapsing breaks the prompt cache, so it waits until it frees this share of the window.
const WORTHWHILE: f64 = 0.1;
const COLLAPSE_AT: f64 = 0.5;

/// After a summary that failed or gained little, the next waits until the history has grown past this.
#[derive(Default)]
pub(crate) struct Backoff(u64);

/// Compacts as far as the settings ask before a request, or as far as it takes after the endpoint `refused` one.
pub(crate) async fn make_room(task: &Task, backoff: &mut Backoff, refused: bool) -> Result<()> {
    let (settings, budget) = (task.settings(), task.budget());
    let used = || task.budget().used(task.conversation.log().history().size);
    if !(settings.compaction_enabled && settings.auto_compact) {
        let key = if settings.compaction_enabled { "compaction.autoCompact" } else { "compaction.enabled" };
        let full = Error::new(format!("The conversation no longer fits the model's window, and `{key}` is off."));
        return if refused && used() > budget.window { Err(full.with_fix(Fix::setting(key))) } else { Ok(()) };
    }
    let threshold = budget.share(settings.compaction_threshold.0);
    // The room that is kept for the reply is still free, so it does not count towards the first share.
    if used().saturating_sub(budget.output) >= budget.share(COLLAPSE_AT) || used() >= threshold {
        collapse(task)?;
    }
    let overflowing = used() > budget.window;
    if used() < threshold || (used() < backoff.0 && !overflowing) {
        return Ok(());
    }
    let summarized = summarize(task, false).await;
    backoff.0 = if summarized.is_ok() && used() < threshold { 0 } else { used() + budget.share(WORTHWHILE) };
    match summarized {
        _ if task.cancel.is_cancelled() => Ok(()),
        Err(error) if refused && overflowing => Err(error),
        Err(Error { notice, .. }) => task.notify(Notice { fixes: notice.fixes, ..Notice::warning(notice.text) }),
        Ok(_) if refused && used() > task.budget().window + budget.output => {
            Err(too_small(task, "Not even a summary makes this request fit."))
        }
        Ok(_) => Ok(()),
    }
}

/// The user's own request for a compaction.
pub(crate) async fn compact_now(task: &Task, locally: bool) -> Result<()> {
    let settings = task.settings();
    for (on, key) in [
        (settings.compaction_enabled, "compaction.enabled"),
        (settings.local_fallback || !locally, "compaction.localFallback"),
    ] {
        if !on {
            return Err(Error::new(format!("Turn on `{key}` first.")).with_fix(Fix::setting(key)));
        }
    }
    if !locally {
        task.connection().discover();
        task.cancel.run_until_cancelled(task.connection().discovered()).await;
    }
    if !summarize(task, locally).await? && !task.cancel.is_cancelled() {
        task.notify(Notice::info("There is too little to compact yet."))?;
    }
    budget::show_meter(task);
    Ok(())
}

fn collapse(task: &Task) -> Result<()> {
    let budget = task.budget();
    let (before, freed) = plan::collapsible(task.conversation.log().history(), &budget);
    if budget.scaled(freed) >= budget.share(WORTHWHILE) {
        task.record(Record::Collapse { before })?;
        prefix::renew(task)?;
    }
    Ok(())
}

/// Says whether the history changed.
async fn summarize(task: &Task, locally: bool) -> Result<bool> {
    let (budget, history) = (task.budget(), task.conversation.log().history().clone());
    let Some(cut) = Cut::choose(&history, &budget, task.settings()) else { return Ok(false) };
    task.conversation.set_activity(Phase::Compacting, "Compacting");
    let groups = cut.groups(&history);
    let extract = || extract::from(&groups, budget.bytes_for(cut.allowance));
    let (text, local) = if locally {
        (extract(), true)
    } else {
        match task.cancel.run_until_cancelled(Summarizer::new(task, cut.allowance).summarize(&groups)).await {
            None => return Ok(false),
            Some(Ok(text)) => (text, false),
            Some(Err(error)) if task.settings().local_fallback => {
                task.notify(Notice::warning(format!(
                    "The summary failed, so a local extract, which loses more, stands in. {error}"
                )))?;
                (extract(), true)
            }
            Some(Err(Error { notice, .. })) => {
                return Err(Error::from(Notice {
                    text: format!("The conversation was not compacted. {}", notice.text),
                    ..notice
                }));
            }
        }
    };
    let mut after = history.clone();
    after.summarize(cut.before, &text);
    let [tokens_before, tokens_after] = [&history, &after].map(|history| budget.scaled(budget.estimate(history.size)));
    if tokens_after >= tokens_before {
        return Err(Error::new(
            "The conversation was not compacted: its summary came out no shorter than the messages.",
        ));
    }
    task.record(Record::Summary(Summary { before: cut.before, text, local, tokens_before, tokens_after }))?;
    if budget.used(after.size) >= budget.share(task.settings().compaction_threshold.0) {
        task.notify_once(Notice::warning(
            "Even compacted, the conversation nearly fills the window. A larger one would serve this task better.",
        ))?;
    }
    prefix::renew(task).map(|()| true)
}
