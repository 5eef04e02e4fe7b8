//! Runs a command line for a call: in the foreground with its output on the card, or in the background, where a slow
//! one also goes.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use harness_protocol::{Decision, Mode, Proposal, ToolStatus};
use harness_workspace::WorkspacePath;
use harness_workspace::process::{Exit, Finished, Launch, folder_off_path};
use harness_workspace::shell::{self, Dialect};
use harness_workspace::text::shorten;

use super::call::{Call, Output, Prepared};
use super::{kept_output, showing};
use crate::background::Job;
use crate::catalog::MAX_SUBJECT_BYTES;
use crate::effect::{Effect, ShellCommand};
use crate::error::{Error, Result};
use crate::live_command::{Execution, LiveCommand};
use crate::runtime::blocking;

/// A flood of output is sampled: the card gets at most this much in each interval.
const BYTES_PER_UPDATE: usize = 8 << 10;
const UPDATE_INTERVAL: Duration = Duration::from_millis(50);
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
    let only_prints = command.analysis.is_read_only();
    let named = only_prints.then(|| command.named_files());
    Prepared::new(Effect::Command(Box::new(command)), async move {
        let mut output =
            if run.background { run.in_background(call) } else { run.in_foreground(call, only_prints).await }?;
        output.printed = showing::printed(call, named.into_iter().flatten().collect(), &output.text).await;
        output.text.insert_str(0, &preface);
        Ok(output)
    })
}

/// How a command's time in the foreground ended.
enum Attempt {
    Ended(Arc<LiveCommand>, Finished),
    Moved(Arc<Job>),
}

impl Run {
    fn start(&self, call: &Call<'_>, timeout_ms: Option<u64>) -> Result<Execution> {
        let sandbox = if call.is_outside_sandbox() { None } else { call.context.shell.sandbox()? };
        let launch = Launch::shell(&self.line, self.cwd.absolute()).sandbox(sandbox);
        let launch = launch.budget(output_budget(call)).masker(call.masker());
        let file = call.context.memory.output_file(&call.reference.item);
        let process = if self.background { launch.spool_from_start(file) } else { launch.spool(file) }.spawn()?;
        let timeout = timeout_ms.map(Duration::from_millis);
        Ok(Execution::start(self.line.clone(), kept_output::path_of(call), process, timeout))
    }

    /// A limit that the model or the user has set, or the usual time for a command that has nowhere to move to.
    fn time_limit_ms(&self, call: &Call<'_>) -> Option<u64> {
        let (settings, shell) = (call.context.settings, call.context.shell);
        let unmovable = || (!shell.can_move_to_background()).then_some(settings.command_foreground_ms);
        self.timeout_ms.or(settings.command_timeout_ms).or_else(unmovable)
    }

    async fn attempt(&self, call: &Call<'_>) -> Result<Attempt> {
        let (limit_ms, context) = (self.time_limit_ms(call), call.context);
        let mut execution = self.start(call, limit_ms)?;
        let mut outlasted = pin!(tokio::time::sleep(Duration::from_millis(context.settings.command_foreground_ms)));
        let (live, mut shown) = (execution.live.clone(), 0);
        loop {
            let is_stopping = live.stop.is_cancelled();
            let finished = tokio::select! {
                biased;
                () = context.cancel.cancelled(), if !is_stopping => {
                    live.stop.cancel();
                    continue;
                }
                () = &mut outlasted, if limit_ms.is_none() && !is_stopping => {
                    return Ok(Attempt::Moved(context.shell.keep_in_background(execution, true)));
                }
                finished = tokio::time::timeout(UPDATE_INTERVAL, &mut execution.finished) => finished,
            };
            let text = live.sample_after(&mut shown, BYTES_PER_UPDATE);
            if !text.is_empty() {
                context.user.show_output(&call.reference.item, &text);
            }
            if let Ok(finished) = finished {
                return Ok(Attempt::Ended(live, finished));
            }
        }
    }

    async fn in_foreground(&self, call: &Call<'_>, only_prints: bool) -> Result<Output> {
        let attempt = self.attempt(call).await?;
        let was_blocked = !call.is_outside_sandbox()
            && matches!((&attempt, call.context.shell.sandbox()?), (Attempt::Ended(_, finished), Some(sandbox))
                if sandbox.seems_to_have_blocked(finished));
        if !was_blocked {
            return Ok(self.report(call, attempt, only_prints, "").await);
        }
        let users_note = match self.ask_to_run_outside(call).await {
            Some(Decision::Approve) => {
                call.set_outside_sandbox(true);
                call.context.user.show_running(&call.reference.item);
                let remark = " The sandbox blocked a first try, so the user ran it again outside.";
                return Ok(self.report(call, self.attempt(call).await?, only_prints, remark).await);
            }
            Some(Decision::Reject { note }) => note,
            _ => None,
        };
        let remark = " The sandbox may have blocked it, and it was not allowed to run outside.";
        Ok(Output { users_note, status: ToolStatus::Failed, ..self.report(call, attempt, only_prints, remark).await })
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
        call.context.shell.background().ensure_room()?;
        let id = &call.context.shell.keep_in_background(self.start(call, self.timeout_ms)?, false).id;
        Ok(format!("Started as background command {id}. That does not mean it is ready: wait for its output.").into())
    }

    /// What a command that `only_prints` gives is a file, a diff or a listing. Every line of that counts, so none is folded.
    async fn report(&self, call: &Call<'_>, attempt: Attempt, only_prints: bool, remark: &str) -> Output {
        let (status, output, ending) = match attempt {
            Attempt::Moved(job) => {
                call.context.screen.look_for_secrets().await;
                let ending = format!(
                    "Not finished after {} ms, so it goes on as background command {}. Use background_command to wait for it or stop it.",
                    call.context.settings.command_foreground_ms, job.id
                );
                (ToolStatus::Done, job.live.take_unread(&call.masker(), output_budget(call)), ending)
            }
            Attempt::Ended(live, finished) => {
                let (status, mut ending) = self.describe_end(call, &finished);
                let digest =
                    if only_prints { None } else { kept_output::digest_of(call, &finished, output_budget(call)).await };
                if digest.is_some() || finished.omitted_bytes > 0 {
                    ending += &format!(" {}", live.where_whole_is());
                }
                (status, digest.unwrap_or(finished.output), ending)
            }
        };
        let text = format!("{}\n[{ending}{remark}]", output.trim_end());
        Output { status, ..text.trim_start_matches('\n').to_owned().into() }
    }

    fn describe_end(&self, call: &Call<'_>, finished: &Finished) -> (ToolStatus, String) {
        let (status, mut ending) = match finished.exit {
            Exit::Code(0) => (ToolStatus::Done, "Exit code 0.".to_owned()),
            Exit::Code(code) => (ToolStatus::Failed, format!("Exit code {code}.")),
            Exit::Signal(signal) => (ToolStatus::Failed, format!("Killed by signal {signal}.")),
            Exit::TimedOut => {
                let limit_ms = self.time_limit_ms(call).unwrap_or(call.context.settings.command_foreground_ms);
                (ToolStatus::Failed, format!("Timed out after {limit_ms} ms. Raise timeout_ms, or use background."))
            }
            Exit::Cancelled => (ToolStatus::Cancelled, "Stopped by the user.".to_owned()),
        };
        if finished.left_running {
            ending += " Processes that it left running were ended; use background to keep one.";
        }
        let home = std::env::home_dir().unwrap_or_default();
        if let Some(folder) = folder_off_path(&finished.output, self.cwd.absolute(), &home) {
            ending += &format!(
                " Commands read no shell profile. The program is there if you begin with: export PATH={}:\"$PATH\";",
                shell::quote(&folder.to_string_lossy())
            );
        }
        (status, ending)
    }
}

fn output_budget(call: &Call<'_>) -> usize {
    call.result_budget() / 2
}
