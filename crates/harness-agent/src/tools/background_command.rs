use std::time::Duration;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};

const DEFAULT_WAIT_MS: u64 = 2 * 60 * 1000;
const MAX_WAIT_MS: u64 = 10 * 60 * 1000;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::BACKGROUND_COMMAND,
    description: "List background commands, read one's new output, wait until it ends or prints text, or stop it.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    action: JobAction,
    id: Option<String>,
    text: Option<String>,
    wait_ms: Option<u64>,
}

#[derive(serde::Deserialize, schemars::JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum JobAction {
    List,
    Read,
    Wait,
    Stop,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { action, id, text, wait_ms } = call.arguments()?;
    let background = call.context.shell.background();
    if action == JobAction::List {
        let lines: Vec<_> =
            background.all().iter().map(|job| format!("{}: `{}` {}", job.id, job.live.line, job.state())).collect();
        let list = if lines.is_empty() { "There are no background commands.".to_owned() } else { lines.join("\n") };
        return Prepared::new(Effect::None, async { Ok(list.into()) });
    }
    let job = background.get(&id.ok_or_else(|| Error::new("Give the command's id. `list` shows them."))?)?;
    let text = text.filter(|text| !text.is_empty());
    Prepared::new(Effect::None, async move {
        let (live, mut remark) = (&job.live, "");
        if action == JobAction::Stop {
            live.stop.cancel();
            live.settled().await;
        } else {
            let is_wait = action == JobAction::Wait || text.is_some();
            let wait_ms = wait_ms.filter(|&ms| ms > 0).unwrap_or(if is_wait { DEFAULT_WAIT_MS } else { 0 });
            let has_printed = tokio::select! {
                biased;
                () = live.printed(text.as_deref().unwrap_or_default()), if text.is_some() || !is_wait => true,
                () = live.settled() => false,
                () = tokio::time::sleep(Duration::from_millis(wait_ms.min(MAX_WAIT_MS))) => false,
            };
            if text.is_some() && !has_printed {
                remark = " It has not printed that text since your last read.";
            }
        }
        call.context.screen.look_for_secrets().await;
        let output = live.take_unread(&call.masker(), call.result_budget() / 2);
        let output = if output.is_empty() { "[No new output.]" } else { &output };
        job.mark_state_told();
        Ok(format!("{output}\n[Command {} {}.{remark}]", job.id, job.state()).into())
    })
}
