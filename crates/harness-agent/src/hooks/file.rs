//! Reads a `hooks.json`, in the shape that other agents use.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use super::{Event, Hook};
use crate::error::Result;
use crate::jsonc;

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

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

#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Matcher(Option<Regex>);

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
        pattern.is_match(tool) || ALIASES.iter().any(|(ours, theirs)| *ours == tool && pattern.is_match(theirs))
    }
}

pub(crate) fn parse(path: &Path, text: &str, root: &Path) -> Result<Vec<Hook>> {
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
