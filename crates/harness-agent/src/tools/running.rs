//! Runs a command line for a call: in the foreground with its output on the card, or in the background.

use std::sync::Mutex;
use std::time::Duration;

use harness_protocol::{Decision, Mode, Proposal, ToolStatus};
use harness_workspace::WorkspacePath;
use harness_workspace::process::{Exit, Finished, Launch, Process};
use harness_workspace::shell::{self, Dialect};
use harness_workspace::text::{keep_last_bytes, shorten};

use super::call::{Call, Output, Prepared};
use super::context::ToolContext;
use super::showing;
use crate::catalog::MAX_SUBJECT_BYTES;
use crate::effect::{Effect, ShellCommand};
use crate::error::{Error, Result};
use crate::runtime::{blocking, lock};

/// A flood of output is sampled: the card gets at most this much in each interval.
const BYTES_PER_UPDATE: usize = 8 << 10;
const UPDATE_INTERVAL: Duration = Duration::from_millis(50);
/// `read_file` takes a path that starts with this as the name of a command's whole output.
pub(super) const OUTPUT_SCHEME: &str = "output://";
const OUTSIDE_WARNING: &str = "The sandbox seems to have blocked this. Outside it, the command can change anything \
    that you can, and only changes in the workspace can be undone.";

pub(super) struct Run {
    pub line: String,
    pub cwd: WorkspacePath,
    pub timeout_ms: Option<u64>,
    pub background: bool,
}

pub(super) async fn prepare<'a>(call: &'a Call<'a>, mut run: Run) -> Result<Prepared<'a>> {
    let mut preface = String::new();
    if let Some(line) = call.users_command().filter(|line| *line != run.line) {
        preface = format!("[The user changed the command. This ran instead: {line}]\n");
        run.line = line.to_owned();
        call.context.user.set_subject(&call.reference.item, shorten(line, MAX_SUBJECT_BYTES));
    }
    if run.line.trim().is_empty() {
        return Err(Error::new("The command is empty."));
    }
    if !run.cwd.absolute().is_dir() {
        return Err(Error::new(format!("The working folder {} does not exist.", run.cwd)));
    }
    let (line, cwd) = (run.line.clone(), run.cwd.clone());
    let (workspace, withhold) = (call.context.workspace.clone(), call.context.screen.decider().withheld_except(None));
    let command = blocking(move || {
        let analysis = shell::analyze(&line, Dialect::system(), cwd.absolute(), &workspace, &*withhold);
        ShellCommand { line, cwd, analysis }
    });
    let command = command.await;
    let named = command.analysis.is_read_only().then(|| command.named_files());
    Prepared::new(Effect::Command(Box::new(command)), async move {
        let mut output = if run.background { run.in_background(call) } else { run.in_foreground(call).await }?;
        output.printed = showing::printed(call, named.into_iter().flatten().collect(), &output.text).await;
        output.text.insert_str(0, &preface);
        Ok(output)
    })
}

impl Run {
    fn launch(&self, call: &Call<'_>) -> Result<Launch> {
        let sandbox = if call.is_outside_sandbox() { None } else { call.context.shell.sandbox()? };
        let launch = Launch::shell(&self.line, self.cwd.absolute()).sandbox(sandbox);
        Ok(launch.budget(call.result_budget() / 2).masker(call.masker()))
    }

    async fn in_foreground(&self, call: &Call<'_>) -> Result<Output> {
        let timeout_ms = self.timeout_ms.unwrap_or(call.context.settings.command_timeout_ms);
        let attempt = async || {
            let process = self.launch(call)?.spool(call.context.memory.output_file(&call.reference.item)).spawn()?;
            Ok::<_, Error>(show_output(call, process, Duration::from_millis(timeout_ms)).await)
        };
        let finished = attempt().await?;
        let was_blocked = !call.is_outside_sandbox()
            && call.context.shell.sandbox()?.is_some_and(|sandbox| sandbox.seems_to_have_blocked(&finished));
        if !was_blocked {
            return Ok(report(call, finished, timeout_ms, ""));
        }
        let users_note = match self.ask_to_run_outside(call).await {
            Some(Decision::Approve) => {
                call.set_outside_sandbox(true);
                call.context.user.show_running(&call.reference.item);
                let remark = " The sandbox blocked a first try, so the user ran it again outside.";
                return Ok(report(call, attempt().await?, timeout_ms, remark));
            }
            Some(Decision::Reject { note }) => note,
            _ => None,
        };
        let remark = " The sandbox may have blocked it, and it was not allowed to run outside.";
        Ok(Output { users_note, status: ToolStatus::Failed, ..report(call, finished, timeout_ms, remark) })
    }

    /// Only the user can lift the sandbox, whatever the mode.
    async fn ask_to_run_outside(&self, call: &Call<'_>) -> Option<Decision> {
        if matches!(call.context.user.mode(), Mode::NoAsk | Mode::Plan) {
            return None;
        }
        let proposal =
            Proposal::Command { command: self.line.clone(), cwd: self.cwd.to_string(), outside_sandbox: true };
        let asked = call.ask(proposal, Some(OUTSIDE_WARNING.to_owned()));
        call.context.cancel.run_until_cancelled(asked).await
    }

    fn in_background(&self, call: &Call<'_>) -> Result<Output> {
        let (ToolContext { shell, memory, .. }, item) = (call.context, &call.reference.item);
        shell.background().ensure_room()?;
        let process = self.launch(call)?.spool_from_start(memory.output_file(item)).spawn()?;
        let timeout = self.timeout_ms.map(Duration::from_millis);
        let job = shell.keep_in_background(&self.line, format!("{OUTPUT_SCHEME}{item}"), process, timeout);
        let started = format!(
            "Started as background command {}. That does not mean it is ready: read its output to check.",
            job.id
        );
        Ok(started.into())
    }
}

async fn show_output(call: &Call<'_>, process: Process, timeout: Duration) -> Finished {
    let unshown = Mutex::new(String::new());
    let mut collect = |text: &str| {
        let mut unshown = lock(&unshown);
        unshown.push_str(text);
        keep_last_bytes(&mut unshown, BYTES_PER_UPDATE);
    };
    let mut running = std::pin::pin!(process.run(Some(timeout), call.context.cancel, &mut collect));
    loop {
        let finished = tokio::time::timeout(UPDATE_INTERVAL, &mut running).await;
        let text = std::mem::take(&mut *lock(&unshown));
        if !text.is_empty() {
            call.context.user.show_output(&call.reference.item, &text);
        }
        if let Ok(finished) = finished {
            return finished;
        }
    }
}

fn report(call: &Call<'_>, finished: Finished, timeout_ms: u64, remark: &str) -> Output {
    let (status, mut ending) = match finished.exit {
        Exit::Code(0) => (ToolStatus::Done, "Exit code 0.".to_owned()),
        Exit::Code(code) => (ToolStatus::Failed, format!("Exit code {code}.")),
        Exit::Signal(signal) => (ToolStatus::Failed, format!("Killed by signal {signal}.")),
        Exit::TimedOut => {
            (ToolStatus::Failed, format!("Timed out after {timeout_ms} ms. Raise timeout_ms, or use background."))
        }
        Exit::Cancelled => (ToolStatus::Cancelled, "Stopped by the user.".to_owned()),
    };
    if finished.left_running {
        ending += " Processes that it left running were ended; use background to keep one.";
    }
    if finished.omitted_bytes > 0 {
        ending += &format!(" read_file pages the whole output at {OUTPUT_SCHEME}{}", call.reference.item);
    }
    let text = format!("{}\n[{ending}{remark}]", finished.output.trim_end());
    Output { status, ..text.trim_start_matches('\n').to_owned().into() }
}
