//! The rules of a `permissions.json`, and what each matches.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use harness_protocol::{Mode, ToolCategory};
use harness_workspace::shell::Part;
use icu_normalizer::ComposingNormalizerBorrowed;
use serde::de::{IntoDeserializer, value};
use serde::{Deserialize, Serialize};
use url::Url;

use super::hosts::HostPattern;
use crate::catalog::{AllowedTools, ToolKind};
use crate::error::Result;
use crate::jsonc;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RuleEffect {
    Allow,
    Ask,
    Deny,
}

/// A rule as it is written. An unknown key is an error, because ignoring a misspelt `prefix` would allow everything.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a rule with `effect` and `tool`")]
pub(crate) struct WrittenRule {
    pub effect: RuleEffect,
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Only a choice for the conversation has this. No file can spell it.
    #[serde(skip)]
    pub spares_deletions: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub(crate) struct Rule {
    pub written: WrittenRule,
    globs: GlobSet,
    host: Option<HostPattern>,
    /// The folders that its path is relative to.
    bases: Vec<PathBuf>,
    /// Such as "rule 2 of .harness/permissions.json".
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object with `rules`")]
pub(super) struct RulesFile {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "version")]
    _version: Option<Version>,
    pub default_mode: Option<WrittenMode>,
    #[serde(default)]
    pub rules: Vec<Rule>,
}

/// A word that names no mode may come from a later release, so it does not cost the user the file's rules.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct WrittenMode(pub Result<Mode, value::Error>);

impl TryFrom<String> for WrittenMode {
    type Error = value::Error;

    fn try_from(text: String) -> Result<Self, value::Error> {
        let is_word = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let mode = Mode::deserialize(text.into_deserializer());
        if is_word { Ok(Self(mode)) } else { mode.map(|mode| Self(Ok(mode))) }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("this release reads version 1, not {version}")) }
    }
}

impl RulesFile {
    pub fn parse(path: &Path, text: &str, shown: &str, bases: &[PathBuf]) -> Result<Self> {
        let mut file: Self = jsonc::parse(path, text)?.unwrap_or_default();
        for (rule, number) in file.rules.iter_mut().zip(1..) {
            (rule.name, rule.bases) = (format!("rule {number} of {shown}"), bases.to_vec());
        }
        Ok(file)
    }
}

impl WrittenRule {
    pub fn allow(tool: &str) -> Self {
        Self {
            effect: RuleEffect::Allow,
            tool: tool.to_owned(),
            command: None,
            prefix: None,
            read_only: None,
            path: None,
            host: None,
            sandbox: None,
            reason: None,
            spares_deletions: false,
        }
    }

    pub fn allow_host(host: String) -> Self {
        Self { host: Some(host), ..Self::allow("web") }
    }

    pub fn to_json(&self) -> String {
        // Indented JSON with its lines joined, since a line break inside a string is always escaped.
        format!("{:#}", serde_json::json!(self)).lines().map(str::trim).collect::<Vec<_>>().join(" ")
    }

    /// What it covers, in words.
    fn subject(&self) -> String {
        if self.spares_deletions {
            return "every create and edit".to_owned();
        }
        let Self { tool, command, prefix, read_only, path, host, .. } = self;
        let prefix = prefix.as_ref().map(|words| format!("{} …", words.join(" ")));
        let read_only = read_only.map(|_| "read-only commands".to_owned());
        let place = path.as_ref().or(host.as_ref()).map(|place| format!("{tool} {place}"));
        command.clone().or(prefix).or(read_only).or(place).unwrap_or_else(|| format!("every `{tool}` call"))
    }

    pub fn as_grant(&self) -> String {
        let place = if self.sandbox == Some(false) { ", outside the sandbox" } else { "" };
        format!("Allow without asking{place}: {}", self.subject())
    }

    fn is_about_commands(&self) -> bool {
        self.command.is_some() || self.prefix.is_some() || self.read_only.is_some()
    }
}

impl TryFrom<WrittenRule> for Rule {
    type Error = String;

    fn try_from(written: WrittenRule) -> Result<Self, String> {
        AllowedTools::check_entry(&written.tool)?;
        let runs_commands = written.tool == "execute"
            || ToolKind::in_entry(&written.tool).is_some_and(|tool| tool.category == ToolCategory::Execute);
        let fetches = written.tool == "web"
            || ToolKind::in_entry(&written.tool).is_some_and(|tool| tool.category == ToolCategory::Fetch);
        let host = written.host.as_deref().and_then(HostPattern::parse);
        let takes_paths = !runs_commands && !fetches && !written.tool.starts_with("mcp");
        let conditions =
            [written.command.is_some(), written.prefix.is_some(), written.read_only.is_some(), written.path.is_some()];
        let flaws = [
            (
                conditions.iter().filter(|&&given| given).count() > 1,
                "a rule takes only one of `command`, `prefix`, `readOnly` and `path`",
            ),
            (
                !runs_commands && (written.is_about_commands() || written.sandbox.is_some()),
                "`command`, `prefix`, `readOnly` and `sandbox` are for `run_command`",
            ),
            (
                !takes_paths && written.path.is_some(),
                "`path` is for the file tools; a `read` or `edit` rule also covers the files that a command names",
            ),
            (!fetches && written.host.is_some(), "`host` is for `web_fetch`"),
            (
                written.host.is_some() && host.is_none(),
                "`host` takes a name with an optional port, as in example.com, *.example.com or localhost:3000",
            ),
            (written.prefix.as_ref().is_some_and(Vec::is_empty), "`prefix` is empty"),
            (written.command.as_ref().is_some_and(|command| command.trim().is_empty()), "`command` is empty"),
            (
                written.path.as_ref().is_some_and(|path| path.trim_matches(['.', '/', ' ']).is_empty()),
                "`path` is empty; leave it out to cover every file",
            ),
            (
                written.prefix.iter().flatten().take(1).any(|word| word.contains(' ') && !word.contains(['/', '\\'])),
                "`prefix` takes each word by itself, as in [\"cargo\", \"test\"]",
            ),
            (written.read_only == Some(false), "`readOnly` can only be true"),
            (written.sandbox.is_some() && written.effect != RuleEffect::Allow, "only an `allow` rule takes `sandbox`"),
        ];
        if let Some((_, flaw)) = flaws.iter().find(|(found, _)| *found) {
            return Err((*flaw).to_owned());
        }
        let globs = written.path.as_ref().map_or(Ok(GlobSet::empty()), |path| compile(path, written.effect));
        Ok(Self {
            globs: globs.map_err(|error| error.to_string())?,
            host,
            written,
            bases: Vec::new(),
            name: String::new(),
        })
    }
}

/// A pattern also covers all that lies under it. One that restricts is read generously: in any letter case and, when
/// it has no slash, at any depth.
fn compile(pattern: &str, effect: RuleEffect) -> Result<GlobSet, globset::Error> {
    let restricts = effect != RuleEffect::Allow;
    let pattern = composed(pattern);
    let plain = pattern.trim_start_matches("./").trim_end_matches('/');
    let anywhere = !pattern.trim_end_matches('/').contains('/') && (restricts || plain.contains('*'));
    let start = if anywhere { format!("**/{plain}") } else { plain.to_owned() };
    let mut forms = vec![format!("{start}/**"), start.trim_start_matches('/').to_owned(), start.clone()];
    forms.push(format!("{}/**", forms[1]));
    // Removing the folder itself removes what is in it.
    forms.extend(start.strip_suffix("/**").filter(|_| restricts).map(str::to_owned));
    let mut set = GlobSetBuilder::new();
    for form in forms {
        set.add(GlobBuilder::new(&form).literal_separator(true).case_insensitive(restricts).build()?);
    }
    set.build()
}

/// An accent can be stored with its letter or after it. The two look the same, and on macOS name the same file.
fn composed(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).into_owned()
}

/// The pattern that matches just this path.
pub(super) fn literal(path: &Path) -> String {
    globset::escape(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// How a call touches a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Rule {
    pub fn for_conversation(written: WrittenRule, bases: &[PathBuf]) -> Option<Self> {
        Some(Self {
            name: "your choice for this conversation".to_owned(),
            bases: bases.to_vec(),
            ..written.try_into().ok()?
        })
    }

    pub fn effect(&self) -> RuleEffect {
        self.written.effect
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.written == other.written && self.bases == other.bases
    }

    pub fn describe(&self) -> String {
        let reason = self.written.reason.as_ref().map_or_else(|| ".".to_owned(), |reason| format!(": {reason}"));
        format!("{} ({}){reason}", self.name, self.written.subject())
    }

    pub fn names(&self, name: &str, groups: &[&str]) -> bool {
        AllowedTools::entry_covers(&self.written.tool, name, groups)
    }

    /// Whether it covers every call of the tools that it names.
    pub fn is_unconditional(&self) -> bool {
        self.written.path.is_none() && self.host.is_none() && !self.written.is_about_commands()
    }

    pub fn covers_host(&self, url: &Url) -> bool {
        self.host.as_ref().is_some_and(|host| host.covers(url))
    }

    pub fn covers_path(&self, path: &Path) -> bool {
        let mut forms = self.bases.iter().filter_map(|base| path.strip_prefix(base).ok());
        let is_absolute = self.written.path.as_ref().is_some_and(|pattern| Path::new(pattern).is_absolute());
        let matches = |path: &Path| !self.globs.is_empty() && self.globs.is_match(composed(&path.to_string_lossy()));
        forms.any(matches) || (is_absolute && matches(path))
    }

    /// Whether it guards this kind of access to the path, whichever tool or command makes it.
    pub fn guards(&self, access: Access, path: &Path) -> bool {
        self.access() == access && self.covers_path(path)
    }

    /// An `allow` must name the place by its absolute path. A restriction such as `*.pem` holds there too.
    pub fn covers_outside_read(&self, path: &Path) -> bool {
        let restricts = self.effect() != RuleEffect::Allow && self.globs.is_match(composed(&path.to_string_lossy()));
        self.access() == Access::Read && (restricts || self.covers_path(path))
    }

    fn access(&self) -> Access {
        let tool = self.written.tool.as_str();
        let groups = ToolKind::in_entry(tool).map_or(std::slice::from_ref(&tool), |tool| tool.groups);
        if groups.contains(&"edit") { Access::Write } else { Access::Read }
    }

    pub fn is_for_exactly(&self, path: &Path) -> bool {
        let mut forms = self.bases.iter().filter_map(|base| path.strip_prefix(base).ok()).chain([path]).map(literal);
        self.written.path.as_ref().is_some_and(|pattern| forms.any(|form| form == pattern.trim_start_matches("./")))
    }

    /// An `allow` must fit the part to the letter. A `deny` or an `ask` also sees through wrappers and added words.
    pub fn covers_part(&self, line: &str, part: &Part) -> bool {
        let WrittenRule { command, prefix, read_only, .. } = &self.written;
        match (command.as_deref().map(str::trim), prefix, self.effect()) {
            (Some(command), ..) if command == line.trim() => true,
            // A part's text leaves out its redirections, and a part that has any has no prefix.
            (Some(command), _, RuleEffect::Allow) => command == part.text && part.has_prefix(&words(command)[..1]),
            (Some(command), ..) => {
                (command.starts_with(&part.text) && line.contains(command)) || part.may_run(&words(command))
            }
            (_, Some(prefix), RuleEffect::Allow) => part.has_prefix(prefix),
            (_, Some(prefix), _) => part.may_run(prefix),
            _ => read_only.is_some() && part.read_only,
        }
    }
}

fn words(command: &str) -> Vec<String> {
    command.split_whitespace().map(str::to_owned).collect()
}
