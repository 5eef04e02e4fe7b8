//! Runs the project's hooks: before and after a call, when a message is sent, and when a task ends.

use harness_protocol::{Notice, Phase};
use harness_workspace::process::{Exit, Launch};
use serde_json::{Value, json};

use super::{Task, commands, watching};
use crate::catalog::add_hook_arguments;
use crate::config::{Hook, HookEvent};
use crate::error::Result;
use crate::log::CallRef;

const OUTPUT_BYTES: usize = 8000;

/// What the hooks of one event had to say.
#[derive(Default)]
pub(crate) struct HookAnswer {
    /// A refusal, or for an event that is past, a complaint for the model.
    pub objection: Option<String>,
    pub output: String,
}

/// The inner error says how the hook itself went wrong.
async fn run(hook: &Hook, task: &Task, input: &str) -> Result<Result<HookAnswer, String>> {
    if hook.is_withdrawn {
        return Ok(Err("changed during this task, and has not been accepted since".to_owned()));
    }
    let launch = Launch::shell(&hook.command, &hook.root)
        .sandbox(commands::sandbox_of(task)?)
        .stdin(input)
        .separate_stderr()
        .masker(task.masker())
        .budget(OUTPUT_BYTES);
    let process = launch.env("HARNESS_PROJECT_DIR", &hook.root).env("CLAUDE_PROJECT_DIR", &hook.root).spawn()?;
    let finished = process.run(Some(hook.timeout), &task.cancel, &mut |_| {}).await;
    let complaint = finished.stderr.trim();
    Ok(match finished.exit {
        Exit::Code(0) => Ok(read_answer(finished.output.trim())),
        Exit::Code(2) => Ok(HookAnswer { objection: Some(complaint.to_owned()), output: String::new() }),
        Exit::Code(code) => Err(format!("failed with exit code {code}. {complaint}")),
        Exit::Signal(signal) => Err(format!("was killed by signal {signal}")),
        Exit::TimedOut => Err(format!("did not finish in {} s", hook.timeout.as_secs_f64())),
        Exit::Cancelled => Err("was stopped".to_owned()),
    })
}

/// Hooks written for other agents also refuse by printing JSON. One that wants to ask must not pass for a yes.
fn read_answer(stdout: &str) -> HookAnswer {
    let Ok(answer @ Value::Object(_)) = serde_json::from_str(stdout) else {
        return HookAnswer { objection: None, output: stdout.to_owned() };
    };
    let specific = &answer["hookSpecificOutput"];
    let refuses =
        answer["decision"] == "block" || matches!(specific["permissionDecision"].as_str(), Some("deny" | "ask"));
    let reason = answer["reason"].as_str().or(specific["permissionDecisionReason"].as_str()).unwrap_or_default();
    HookAnswer {
        objection: refuses.then(|| reason.to_owned()),
        output: specific["additionalContext"].as_str().unwrap_or_default().to_owned(),
    }
}

/// Runs the event's hooks in order, until one objects. What they change is checkpointed.
pub(crate) async fn fire(
    task: &Task,
    event: HookEvent,
    call: Option<(&CallRef, &str)>,
    details: impl FnOnce() -> Value,
) -> Result<HookAnswer> {
    let applies = |hook: &&Hook| hook.applies(event, call.map(|(_, tool)| tool));
    if task.permissions.policy().hooks.iter().any(|hook| applies(&hook)) {
        // The step that has just ended may have changed a hook's script.
        task.refresh_permissions()?;
    }
    let policy = task.permissions.policy();
    let hooks: Vec<_> = policy.hooks.iter().filter(applies).collect();
    if hooks.is_empty() {
        return Ok(HookAnswer::default());
    }
    let mut input = details();
    (input["hook_event_name"], input["session_id"]) = (json!(event), json!(task.conversation.id));
    input["cwd"] = json!(task.workspace().roots()[0].to_string_lossy());
    // Other agents' hooks look for the arguments under their own names, and expect an absolute path.
    if let Some((_, tool)) = call {
        add_hook_arguments(tool, &mut input["tool_input"]);
    }
    let resolve = |path: &str| task.workspace().resolve_to_read(path, &task.inputs.checkout.project.private).ok();
    if let Some(path) = input["tool_input"]["path"].as_str().and_then(resolve) {
        input["tool_input"]["file_path"] = json!(path.absolute().to_string_lossy());
    }
    watching::watch(
        task,
        call.map(|(call, _)| call),
        &Default::default(),
        run_in_order(task, &hooks, &input.to_string()),
    )
    .await?
}

async fn run_in_order(task: &Task, hooks: &[&Hook], input: &str) -> Result<HookAnswer> {
    let mut output = String::new();
    for hook in hooks {
        task.conversation.set_activity(Phase::Tool, &format!("Hook {}", hook.command));
        let about = |what: &str| format!("The hook `{}` {what}", hook.command);
        match run(hook, task, input).await? {
            Ok(HookAnswer { objection: None, output: added }) => {
                output.extend(added.lines().flat_map(|line| [line, "\n"]))
            }
            Ok(HookAnswer { objection: Some(reason), .. }) => {
                return Ok(HookAnswer { objection: Some(about(&format!("objects: {reason}"))), output });
            }
            Err(failure) if hook.is_guard() => return Ok(HookAnswer { objection: Some(about(&failure)), output }),
            Err(_) if task.cancel.is_cancelled() => break,
            Err(failure) => task.notify(Notice::warning(about(&failure)))?,
        }
    }
    Ok(HookAnswer { objection: None, output })
}
