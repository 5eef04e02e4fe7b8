//! Reads a `hooks.json`, in the shape that other agents use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::grant::scripts_named;
use crate::catalog::other_names;
use crate::error::Result;
use crate::jsonc;

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum HookEvent {
    PreToolUse,
    PostToolUse,
    UserPromptSubmit,
    Stop,
}

#[derive(Clone)]
pub(crate) struct Hook {
    event: HookEvent,
    matcher: Matcher,
    pub command: String,
    pub timeout: Duration,
    pub root: PathBuf,
    /// Its file or script changed during the task, so it may not run.
    pub is_withdrawn: bool,
}

impl Hook {
    pub fn describe(&self) -> String {
        let pattern =
            self.matcher.pattern().filter(|_| matches!(self.event, HookEvent::PreToolUse | HookEvent::PostToolUse));
        let tools = pattern.map(|pattern| format!(" of `{pattern}`")).unwrap_or_default();
        format!("Run on {:?}{tools}: {}", self.event, self.command)
    }

    pub fn scripts(&self) -> Vec<PathBuf> {
        scripts_named(&self.command, &self.root)
    }

    /// Such a hook denies when it fails, since it may be all that stands in the way.
    pub fn is_guard(&self) -> bool {
        matches!(self.event, HookEvent::PreToolUse | HookEvent::UserPromptSubmit)
    }

    pub fn withdrawn(&self) -> Self {
        Self { is_withdrawn: true, ..self.clone() }
    }

    pub fn applies(&self, event: HookEvent, tool: Option<&str>) -> bool {
        self.event == event && tool.is_none_or(|tool| self.matcher.matches(tool))
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `hooks`")]
struct HooksFile {
    hooks: BTreeMap<HookEvent, Vec<Group>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    #[serde(default)]
    matcher: Matcher,
    hooks: Vec<WrittenHook>,
}

#[derive(Deserialize)]
struct WrittenHook {
    #[serde(rename = "type")]
    _kind: Option<HookKind>,
    command: String,
    timeout: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum HookKind {
    Command,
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

impl Matcher {
    /// `None` if every tool matches.
    pub fn pattern(&self) -> Option<&str> {
        self.0.as_ref()?.as_str().strip_prefix("^(?:")?.strip_suffix(")$")
    }

    pub fn matches(&self, tool: &str) -> bool {
        let Some(pattern) = &self.0 else { return true };
        // A guard that was copied from another agent still guards.
        pattern.is_match(tool) || other_names(tool).iter().any(|theirs| pattern.is_match(theirs))
    }
}

pub(crate) fn parse(path: &Path, text: &str, root: &Path) -> Result<Vec<Hook>> {
    let mut hooks = Vec::new();
    for (event, groups) in jsonc::parse::<HooksFile>(path, text)?.map(|file| file.hooks).unwrap_or_default() {
        for Group { matcher, hooks: written } in groups {
            hooks.extend(written.into_iter().map(|WrittenHook { command, timeout, .. }| Hook {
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
