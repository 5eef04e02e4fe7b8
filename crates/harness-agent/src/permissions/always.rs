//! "Always allow": the shapes of rule that fit a call, and writing the one that the user picks.

use std::path::Path;

use harness_protocol::AllowOption;
use harness_workspace::{WorkspacePath, path_text};
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use super::hosts::host_of;
use super::rules::{WrittenRule, literal};
use crate::effect::{Effect, ShellCommand};
use crate::error::{Error, Result};
use crate::jsonc;

const EMPTY_FILE: &str = "{\n  \"version\": 1,\n  \"rules\": []\n}\n";

pub(crate) struct AllowChoice {
    label: String,
    pub(super) rule: WrittenRule,
    /// Otherwise it lasts for this conversation.
    pub(super) is_written: bool,
    pub(super) is_for_one_file: bool,
}

impl AllowChoice {
    pub fn shown(&self) -> AllowOption {
        let lasting = if self.is_written { "" } else { " in this conversation" };
        AllowOption { label: format!("{}{lasting}", self.label), rule: self.is_written.then(|| self.rule.to_json()) }
    }
}

/// The choices that might fit. The caller keeps those that would really decide the call.
pub(super) fn candidates(tool: &str, effect: &Effect, has_several_roots: bool) -> Vec<AllowChoice> {
    let written = |label: String, rule| AllowChoice { label, rule, is_written: true, is_for_one_file: false };
    let for_now =
        |label: &str, rule| AllowChoice { label: label.to_owned(), rule, is_written: false, is_for_one_file: false };
    let for_file = |group, verb, path: &WorkspacePath| {
        // A relative path would name a file in every root.
        let is_absolute = path.is_outside() || has_several_roots;
        let pattern = if is_absolute { literal(path.absolute()) } else { format!("./{}", literal(path.relative())) };
        let rule = WrittenRule { path: Some(pattern), ..WrittenRule::allow(group) };
        AllowChoice { is_for_one_file: true, ..written(format!("{verb} {path}"), rule) }
    };
    match effect {
        Effect::None | Effect::SaveFirst(_) => Vec::new(),
        Effect::Network { url, .. } => vec![
            written(format!("fetching from {}", host_of(url)), WrittenRule::allow_host(host_of(url))),
            for_now("fetching from any host", WrittenRule::allow(tool)),
        ],
        Effect::Mcp => vec![
            written("this MCP tool".to_owned(), WrittenRule::allow(tool)),
            for_now("this MCP tool", WrittenRule::allow(tool)),
        ],
        Effect::Read(path) if path.is_outside() => {
            let is_folder = path.absolute().is_dir();
            let folder = path.absolute().parent().filter(|_| !is_folder).unwrap_or(path.absolute());
            let label = format!("reading in {}", path_text(folder));
            let rule = WrittenRule { path: Some(literal(folder)), ..WrittenRule::allow("read") };
            let for_the_file = (!is_folder).then(|| for_file("read", "reading", path));
            [for_now(&label, rule.clone()), written(label, rule)].into_iter().chain(for_the_file).collect()
        }
        Effect::Read(path) => vec![for_file("read", "reading", path)],
        Effect::Write(changes) => {
            let for_the_file =
                if let [only] = &changes[..] { Some(for_file("edit", "changes to", only.path())) } else { None };
            let for_the_kind = match changes.iter().all(|change| change.after().is_some()) {
                true => for_now(
                    "every create and edit",
                    WrittenRule { spares_deletions: true, ..WrittenRule::allow("edit") },
                ),
                false => for_now(&format!("every `{tool}`"), WrittenRule::allow(tool)),
            };
            for_the_file.into_iter().chain([for_the_kind]).collect()
        }
        Effect::Command(command) => {
            let ShellCommand { line, analysis, .. } = &**command;
            let exact = WrittenRule { command: Some(line.trim().to_owned()), ..WrittenRule::allow(tool) };
            let mut choices = vec![if analysis.parts.len() == 1 {
                written("this exact command".to_owned(), exact)
            } else {
                for_now("this exact line", exact)
            }];
            let mut prefixes: Vec<_> = analysis.parts.iter().filter_map(|part| part.suggested_prefix()).collect();
            prefixes.dedup();
            choices.extend(prefixes.into_iter().map(|words| {
                written(
                    format!("commands that start with “{}”", words.join(" ")),
                    WrittenRule { prefix: Some(words), ..WrittenRule::allow(tool) },
                )
            }));
            choices.push(written(
                "anything proved read-only".to_owned(),
                WrittenRule { read_only: Some(true), ..WrittenRule::allow(tool) },
            ));
            choices
        }
    }
}

/// The file's text with the rule added, and its comments and layout as they were.
pub(super) fn with_rule(path: &Path, text: Option<&str>, rule: &WrittenRule) -> Result<String> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or(EMPTY_FILE);
    let root = CstRootNode::parse(text, &jsonc::OPTIONS)
        .map_err(|error| Error::in_file(path, Some(error.line_display()), error.kind()))?;
    let rules = root.object_value_or_create().and_then(|file| file.array_value_or_create("rules"));
    rules
        .ok_or_else(|| Error::in_file(path, None, "`rules` must be a list."))?
        .append(to_input(serde_json::json!(rule)));
    Ok(root.to_string())
}

fn to_input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(to_input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.into_iter().map(|(key, value)| (key, to_input(value))).collect())
        }
    }
}
