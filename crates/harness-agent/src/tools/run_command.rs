use super::Tool;
use super::call::{Call, Prepared};
use super::running::{self, Run};
use crate::catalog;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::RUN_COMMAND,
    description: "Run a command in a fresh shell in the workspace, with no stdin. Returns its output and exit code. Use background for servers and watchers.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    command: String,
    cwd: Option<String>,
    timeout_ms: Option<u64>,
    background: Option<bool>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { command, cwd, timeout_ms, background } = call.arguments()?;
    let cwd = call.resolve_optional(cwd)?.map_or_else(|| call.resolve("."), Ok)?;
    let run = Run {
        line: command,
        cwd,
        timeout_ms: timeout_ms.filter(|&ms| ms > 0),
        background: background.unwrap_or_default(),
    };
    running::prepare(call, run).await
}
