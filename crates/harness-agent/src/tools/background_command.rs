use std::time::Duration;

use harness_workspace::Masker;
use harness_workspace::text::keep_last_bytes;

use super::Tool;
use super::call::{Call, Prepared};
use crate::background::Job;
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};

const MAX_WAIT_MS: u64 = 10 * 60 * 1000;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::BACKGROUND_COMMAND,
    description: "List background commands, read one's new output (waiting up to wait_ms for some), or stop one.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: JobAction,
    id: Option<String>,
    wait_ms: Option<u64>,
}

#[derive(serde::Deserialize, schemars::JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum JobAction {
    List,
    Read,
    Stop,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { action, id, wait_ms } = call.arguments()?;
    let background = call.context.shell.background();
    if action == JobAction::List {
        let lines: Vec<_> =
            background.all().iter().map(|job| format!("{}: `{}` {}", job.id, job.command, job.state())).collect();
        let list = if lines.is_empty() { "There are no background commands.".to_owned() } else { lines.join("\n") };
        return Prepared::new(Effect::None, async { Ok(list.into()) });
    }
    let job = background.get(&id.ok_or_else(|| Error::new("Give the command's id. `list` shows them."))?)?;
    Prepared::new(Effect::None, async move {
        if action == JobAction::Stop {
            job.stop.cancel();
            job.ended().await;
        } else {
            let mut progress = job.progress.subscribe();
            let news = progress.wait_for(|progress| !progress.unread.is_empty() || progress.settled);
            let _ = tokio::time::timeout(Duration::from_millis(wait_ms.unwrap_or(0).min(MAX_WAIT_MS)), news).await;
        }
        call.context.screen.look_for_secrets().await;
        Ok(take_unread(&job, &call.masker(), call.result_budget() / 2).into())
    })
}

fn take_unread(job: &Job, masker: &Masker, budget: usize) -> String {
    let (mut unread, mut skipped) = (String::new(), false);
    job.progress.send_modify(|progress| {
        // A secret that is still being printed waits until it is whole.
        let held = if progress.exit.is_none() { masker.unfinished(&progress.unread) } else { 0 };
        unread = progress.unread.drain(..progress.unread.len() - held).collect();
        skipped = std::mem::take(&mut progress.skipped);
    });
    masker.mask_in_place(&mut unread);
    skipped |= keep_last_bytes(&mut unread, budget);
    let gap = if skipped {
        format!("[… read_file pages the whole output at {}]\n", job.output_name)
    } else {
        String::new()
    };
    let output = if unread.is_empty() { "[No new output.]" } else { unread.trim_end() };
    format!("{gap}{output}\n[Command {} {}.]", job.id, job.state())
}
