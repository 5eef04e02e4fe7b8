//! The project's hooks: commands that run before and after a call, when a message is sent, and when a task ends.

mod file;

use std::path::PathBuf;
use std::time::Duration;

use harness_protocol::{Notice, Phase};
use harness_workspace::process::{Exit, Launch};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::file::Matcher;
pub(crate) use self::file::parse;
use crate::conversation::record::CallRef;
use crate::error::Result;
use crate::permissions::grant::scripts_named;
use crate::task::Task;

const OUTPUT_BYTES: usize = 8000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Event {
    PreToolUse,
    PostToolUse,
    UserPromptSubmit,
    Stop,
}

#[derive(Clone)]
pub(crate) struct Hook {
    event: Event,
    matcher: Matcher,
    command: String,
    timeout: Duration,
    pub root: PathBuf,
    /// Its file or script changed during the task, so it may not run.
    is_withdrawn: bool,
}

/// What the hooks of one event had to say.
#[derive(Default)]
pub(crate) struct Heard {
    /// A refusal, or for an event that is past, a complaint for the model.
    pub objection: Option<String>,
    pub output: String,
}

impl Hook {
    pub fn describe(&self) -> String {
        let pattern = self.matcher.pattern().filter(|_| matches!(self.event, Event::PreToolUse | Event::PostToolUse));
        let tools = pattern.map(|pattern| format!(" of `{pattern}`")).unwrap_or_default();
        format!("Run on {:?}{tools}: {}", self.event, self.command)
    }

    pub fn scripts(&self) -> Vec<PathBuf> {
        scripts_named(&self.command, &self.root)
    }

    /// Such a hook denies when it fails, since it may be all that stands in the way.
    pub fn is_guard(&self) -> bool {
        matches!(self.event, Event::PreToolUse | Event::UserPromptSubmit)
    }

    pub fn withdrawn(&self) -> Self {
        Self { is_withdrawn: true, ..self.clone() }
    }

    fn applies(&self, event: Event, tool: Option<&str>) -> bool {
        self.event == event && tool.is_none_or(|tool| self.matcher.matches(tool))
    }

    /// The inner error says how the hook itself went wrong.
    async fn run(&self, task: &Task, input: &str) -> Result<Result<Heard, String>> {
        if self.is_withdrawn {
            return Ok(Err("changed during this task, and has not been accepted since".to_owned()));
        }
        let launch = Launch::shell(&self.command, &self.root)
            .sandbox(task.sandbox()?)
            .stdin(input)
            .separate_stderr()
            .masker(task.masker())
            .budget(OUTPUT_BYTES);
        let process = launch.env("HARNESS_PROJECT_DIR", &self.root).env("CLAUDE_PROJECT_DIR", &self.root).spawn()?;
        let finished = process.run(Some(self.timeout), &task.cancel, &mut |_| {}).await;
        let complaint = finished.stderr.trim();
        Ok(match finished.exit {
            Exit::Code(0) => Ok(read_answer(finished.output.trim())),
            Exit::Code(2) => Ok(Heard { objection: Some(complaint.to_owned()), output: String::new() }),
            Exit::Code(code) => Err(format!("failed with exit code {code}. {complaint}")),
            Exit::Signal(signal) => Err(format!("was killed by signal {signal}")),
            Exit::TimedOut => Err(format!("did not finish in {} s", self.timeout.as_secs_f64())),
            Exit::Cancelled => Err("was stopped".to_owned()),
        })
    }
}

/// Hooks written for other agents also refuse by printing JSON. One that wants to ask must not pass for a yes.
fn read_answer(stdout: &str) -> Heard {
    let Ok(answer @ Value::Object(_)) = serde_json::from_str(stdout) else {
        return Heard { objection: None, output: stdout.to_owned() };
    };
    let specific = &answer["hookSpecificOutput"];
    let refuses =
        answer["decision"] == "block" || matches!(specific["permissionDecision"].as_str(), Some("deny" | "ask"));
    let reason = answer["reason"].as_str().or(specific["permissionDecisionReason"].as_str()).unwrap_or_default();
    Heard {
        objection: refuses.then(|| reason.to_owned()),
        output: specific["additionalContext"].as_str().unwrap_or_default().to_owned(),
    }
}

/// Runs the event's hooks in order, until one objects. What they change is checkpointed.
pub(crate) async fn fire(
    task: &Task,
    event: Event,
    call: Option<(&CallRef, &str)>,
    details: impl FnOnce() -> Value,
) -> Result<Heard> {
    let applies = |hook: &&Hook| hook.applies(event, call.map(|(_, tool)| tool));
    if task.permissions.policy().hooks.iter().any(|hook| applies(&hook)) {
        // The step that has just ended may have changed a hook's script.
        task.refresh_permissions()?;
    }
    let policy = task.permissions.policy();
    let hooks: Vec<_> = policy.hooks.iter().filter(applies).collect();
    if hooks.is_empty() {
        return Ok(Heard::default());
    }
    let mut input = details();
    (input["hook_event_name"], input["session_id"]) = (json!(event), json!(task.conversation.id));
    input["cwd"] = json!(task.workspace.roots()[0].to_string_lossy());
    // Other agents' hooks look for the file under this name.
    if let Some(path) = input["tool_input"]["path"].as_str().and_then(|path| task.workspace.resolve(path).ok()) {
        input["tool_input"]["file_path"] = json!(path.absolute().to_string_lossy());
    }
    task.watching(call.map(|(call, _)| call), &Default::default(), run_in_order(task, &hooks, &input.to_string()))
        .await?
}

async fn run_in_order(task: &Task, hooks: &[&Hook], input: &str) -> Result<Heard> {
    let mut output = String::new();
    for hook in hooks {
        task.conversation.set_activity(Phase::Tool, &format!("Hook {}", hook.command));
        let about = |what: &str| format!("The hook `{}` {what}", hook.command);
        match hook.run(task, input).await? {
            Ok(Heard { objection: None, output: added }) => output.extend(added.lines().flat_map(|line| [line, "\n"])),
            Ok(Heard { objection: Some(reason), .. }) => {
                return Ok(Heard { objection: Some(about(&format!("objects: {reason}"))), output });
            }
            Err(failure) if hook.is_guard() => return Ok(Heard { objection: Some(about(&failure)), output }),
            Err(_) if task.cancel.is_cancelled() => break,
            Err(failure) => task.notify(Notice::warning(about(&failure)))?,
        }
    }
    Ok(Heard { objection: None, output })
}
