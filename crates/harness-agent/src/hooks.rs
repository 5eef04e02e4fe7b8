//! The project's hooks: commands that run before and after a call, when a message is sent, and when a task ends.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness_protocol::{Notice, Phase};
use harness_workspace::process::{Exit, Launch};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::conversation::record::CallRef;
use crate::error::Result;
use crate::jsonc;
use crate::permissions::policy::scripts_named;
use crate::task::Task;

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;
const OUTPUT_BYTES: usize = 8000;

/// The names that other agents give our tools, so that a guard copied from one still guards.
const ALIASES: &[(&str, &str)] = &[
    ("run_command", "Bash"),
    ("read_file", "Read"),
    ("replace_in_file", "Edit"),
    ("write_file", "Write"),
    ("create_file", "Write"),
    ("search_text", "Grep"),
    ("list_files", "Glob"),
];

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

#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "String")]
struct Matcher(Option<Regex>);

impl TryFrom<String> for Matcher {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        // No tool has a space in its name, so `a | b` would silently guard nothing.
        let pattern = pattern.replace(char::is_whitespace, "");
        (!["", "*"].contains(&pattern.as_str())).then(|| Regex::new(&format!("^(?:{pattern})$"))).transpose().map(Self)
    }
}

pub(crate) fn parse(path: &Path, text: &str, root: &Path) -> Result<Vec<Hook>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object with `hooks`")]
    struct File {
        hooks: BTreeMap<Event, Vec<Group>>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Group {
        #[serde(default)]
        matcher: Matcher,
        hooks: Vec<Written>,
    }
    #[derive(Deserialize)]
    struct Written {
        #[serde(rename = "type")]
        _kind: Option<Kind>,
        command: String,
        timeout: Option<f64>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Kind {
        Command,
    }
    let mut hooks = Vec::new();
    for (event, groups) in jsonc::parse::<File>(path, text)?.map(|file| file.hooks).unwrap_or_default() {
        for Group { matcher, hooks: written } in groups {
            hooks.extend(written.into_iter().map(|Written { command, timeout, .. }| Hook {
                event,
                matcher: matcher.clone(),
                command,
                timeout: Duration::from_secs_f64(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS).clamp(0.0, 86_400.0)),
                root: root.to_owned(),
                is_withdrawn: false,
            }));
        }
    }
    Ok(hooks)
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
        format!("Run on {:?}: {}", self.event, self.command)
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
        let matches = |(pattern, tool): (&Regex, &str)| {
            pattern.is_match(tool) || ALIASES.iter().any(|(ours, theirs)| *ours == tool && pattern.is_match(theirs))
        };
        self.event == event && self.matcher.0.as_ref().zip(tool).is_none_or(matches)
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
    let run_all = async {
        let (input, mut all) = (input.to_string(), Heard::default());
        for hook in hooks {
            task.conversation.set_activity(Phase::Tool, &format!("Hook {}", hook.command));
            match hook.run(task, &input).await? {
                Ok(Heard { objection: None, output }) => {
                    all.output.extend(output.lines().map(|line| format!("{line}\n")))
                }
                Ok(Heard { objection: Some(reason), .. }) => {
                    all.objection = Some(format!("The hook `{}` objects: {reason}", hook.command))
                }
                Err(failure) if hook.is_guard() => {
                    all.objection = Some(format!("The hook `{}` {failure}", hook.command))
                }
                Err(_) if task.cancel.is_cancelled() => break,
                Err(failure) => task.notify(Notice::warning(format!("The hook `{}` {failure}", hook.command)))?,
            }
            if all.objection.is_some() {
                break;
            }
        }
        Ok(all)
    };
    task.watching(call.map(|(call, _)| call), run_all).await?
}
