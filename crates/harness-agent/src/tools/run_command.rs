use harness_protocol::ToolCategory;
use harness_protocol::ToolStatus;
use harness_workspace::process::{Exit, Finished, Launch};
use std::time::Duration;

use super::{Call, Effect, Output, Prepared, Tool, live_output};
use crate::error::Error;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "run_command",
    description: "Run a shell command in the workspace, with no stdin. Returns its output and exit code.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["execute"],
    category: ToolCategory::Execute,
    title: "Run",
    subject: &["command"],
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
command: String, cwd: Option<String>, timeout_ms: Option<u64>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { command, cwd, timeout_ms } = call.arguments()?;
    if command.trim().is_empty() {
        return Err(Error::new("The command is empty."));
    }
    let cwd = call.resolve_optional(cwd)?.map_or_else(|| call.resolve("."), Ok)?;
    if !cwd.absolute().is_dir() {
        return Err(Error::new(format!("The working folder {cwd} does not exist.")));
    }
    let timeout_ms = timeout_ms.filter(|&ms| ms > 0).unwrap_or(call.task.settings().command_timeout_ms);
    let launch = Launch::shell(&command, cwd.absolute()).budget(call.task.result_budget() / 2);
    Prepared::new(Effect::Command { line: command, cwd }, async move {
        let finished = live_output::show(call, launch.spawn()?, Duration::from_millis(timeout_ms)).await;
        Ok(report(finished, timeout_ms))
    })
}

fn report(finished: Finished, timeout_ms: u64) -> Output {
    let (status, ending) = match finished.exit {
        Exit::Code(0) => (ToolStatus::Done, "Exit code 0.".to_owned()),
        Exit::Code(code) => (ToolStatus::Failed, format!("Exit code {code}.")),
        Exit::Signal(signal) => (ToolStatus::Failed, format!("Killed by signal {signal}.")),
        Exit::TimedOut => (ToolStatus::Failed, format!("Stopped after {timeout_ms} ms. Raise timeout_ms if it needs longer.")),
        Exit::Cancelled => (ToolStatus::Cancelled, "Stopped by the user.".to_owned()),
    };
    let lingering = if finished.left_running { " Processes that it left running were ended." } else { "" };
    let text = format!("{}\n[{ending}{lingering}]", finished.output.trim_end());
    Output { status, ..text.trim_start_matches('\n').to_owned().into() }
}
