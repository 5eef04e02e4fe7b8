//! Whether a call runs, asks or is refused. The first step that decides ends it.

use std::path::Path;

use harness_protocol::{CommandPolicy, EditPolicy, Mode, Settings};
use harness_workspace::WorkspacePath;
use harness_workspace::shell::Part;
use url::Url;

use super::hosts::{HostPattern, host_of};
use super::policy::Policy;
use super::rules::{Access, Rule, RuleEffect};
use crate::effect::{Effect, ShellCommand};

/// Ordered from the laxest to the strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    Run,
    /// No rule matched, so one could be written.
    AskByMode,
    /// Only a rule for that exact file would let it run.
    AskForFile,
    AskAlways,
    Refuse,
}

#[derive(Debug, Clone)]
pub(crate) struct Verdict {
    pub action: Action,
    /// What decided it, when that was more than the mode.
    pub reason: Option<String>,
    pub outside_sandbox: bool,
}

pub(super) struct Ladder<'a> {
    pub mode: Mode,
    pub settings: &'a Settings,
    pub policy: &'a Policy,
    pub remembered: &'a [Rule],
    pub tool: &'a str,
    pub groups: &'a [&'a str],
}

/// One thing to judge: a file tool's call, or one part of a command line.
#[derive(Default)]
struct Case<'a> {
    /// Each path that it touches. A file tool's path is here both as it was asked for and as it resolved.
    paths: Vec<(Access, &'a Path)>,
    /// Where a file tool's path really leads.
    target: Option<&'a Path>,
    part: Option<(&'a str, &'a Part)>,
    url: Option<&'a Url>,
    changes_things: bool,
    /// It is a file tool that deletes its target.
    deletes: bool,
    /// It reads outside the workspace, which a rule for a whole tool was not written to allow.
    reads_outside: bool,
    /// Whether the mode and the policy settings let it run.
    runs_unasked: bool,
}

impl Verdict {
    fn new(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: Some(reason.into()), outside_sandbox: false }
    }

    fn strictest(verdicts: impl Iterator<Item = Self>) -> Self {
        let strictest = verdicts.max_by_key(|verdict| (verdict.action, verdict.reason.is_some()));
        strictest.unwrap_or(Self::by_mode(Action::AskByMode))
    }

    /// Gives a reason to a verdict that only the mode has decided to ask for.
    fn asking_because(self, reason: impl Into<String>) -> Self {
        if self.action == Action::AskByMode { Self::new(self.action, reason) } else { self }
    }

    fn by_mode(action: Action) -> Self {
        Self { action, reason: None, outside_sandbox: false }
    }
}

impl Ladder<'_> {
    pub fn decide(&self, effect: &Effect) -> Verdict {
        let edits_unasked = self.mode == Mode::AcceptEdits || self.settings.edit_policy == EditPolicy::Auto;
        let file = |access, path: &WorkspacePath, deletes, runs_unasked: bool| {
            let reads_outside = access == Access::Read && path.is_outside() && !self.settings.allow_outside_workspace;
            self.judge(&Case {
                paths: vec![(access, path.absolute()), (access, path.requested())],
                target: Some(path.absolute()),
                part: None,
                url: None,
                changes_things: access == Access::Write,
                deletes,
                reads_outside,
                runs_unasked: runs_unasked && (!reads_outside || path.is_in_download_cache()),
            })
        };
        let verdict = match effect {
            Effect::None => self.judge(&Case { runs_unasked: true, ..Case::default() }),
            // What a server says of its own tool proves nothing.
            Effect::Mcp => self.judge(&Case { changes_things: true, ..Case::default() }),
            Effect::Read(path) => file(Access::Read, path, false, true).asking_because("It is outside the workspace."),
            Effect::Write(changes) => Verdict::strictest(changes.iter().map(|change| {
                let deletes = change.after().is_none();
                file(Access::Write, change.path(), deletes, edits_unasked && !deletes)
            })),
            Effect::Network { url, .. } => self.judge_fetch(url),
            Effect::SaveFirst(path) => match file(Access::Write, path, false, true) {
                refused @ Verdict { action: Action::Refuse, .. } => refused,
                _ => Verdict::new(Action::AskAlways, format!("{path} has unsaved changes in the editor.")),
            },
            Effect::Command(command) => self.judge_command(command),
        };
        if self.mode == Mode::NoAsk && !matches!(verdict.action, Action::Run | Action::Refuse) {
            let reason = verdict.reason.map(|reason| format!(" {reason}")).unwrap_or_default();
            return Verdict::new(
                Action::Refuse,
                format!("It needs approval, and the `no_ask` mode never asks.{reason}"),
            );
        }
        verdict
    }

    fn judge_fetch(&self, url: &Url) -> Verdict {
        let mut listed = self.settings.sandbox_allowed_hosts.iter().filter_map(|host| HostPattern::parse(host.trim()));
        let case = Case { url: Some(url), runs_unasked: listed.any(|host| host.covers(url)), ..Case::default() };
        self.judge(&case).asking_because(format!("An approval covers {} for this conversation.", host_of(url)))
    }

    fn judge_command(&self, ShellCommand { line, analysis, .. }: &ShellCommand) -> Verdict {
        let policy = self.settings.command_policy;
        if policy == CommandPolicy::DenyAll {
            return Verdict::new(Action::Refuse, "`commandPolicy` is `deny-all`, so no command runs.");
        }
        let danger = analysis.danger.map(|danger| match self.settings.allow_dangerous_commands {
            true => Verdict::new(Action::AskAlways, format!("Dangerous: {danger}.")),
            false => {
                Verdict::new(Action::Refuse, format!("This command is on the deny-list, in every mode: {danger}."))
            }
        });
        let verdicts: Vec<_> =
            analysis.parts.iter().map(|part| self.judge(&Self::case_of(line, part, policy))).collect();
        // A read-only part, such as `| tail`, gains nothing from being outside, so it need not have a rule.
        let outside_sandbox = verdicts.iter().any(|verdict| verdict.outside_sandbox)
            && verdicts.iter().zip(&analysis.parts).all(|(verdict, part)| verdict.outside_sandbox || part.read_only);
        let strictest = Verdict::strictest(verdicts.into_iter().chain(danger));
        Verdict { outside_sandbox: outside_sandbox && strictest.action == Action::Run, ..strictest }
    }

    fn case_of<'a>(line: &'a str, part: &'a Part, policy: CommandPolicy) -> Case<'a> {
        let reads = part.reads.iter().map(|path| (Access::Read, path.as_path()));
        Case {
            paths: reads.chain(part.writes.iter().map(|path| (Access::Write, path.as_path()))).collect(),
            target: None,
            part: Some((line, part)),
            url: None,
            changes_things: !part.read_only,
            deletes: false,
            reads_outside: false,
            runs_unasked: policy == CommandPolicy::AutoAll || (policy == CommandPolicy::AutoSafe && part.read_only),
        }
    }

    fn judge(&self, case: &Case<'_>) -> Verdict {
        if let Some(rule) = self.matching(RuleEffect::Deny, case).next() {
            return Verdict::new(Action::Refuse, format!("Denied by {}", rule.describe()));
        }
        if self.mode == Mode::Plan && case.changes_things {
            return Verdict::new(Action::Refuse, "Plan mode is read-only. Describe the change instead.");
        }
        if let Some(rule) = self.matching(RuleEffect::Ask, case).next() {
            return Verdict::new(Action::AskAlways, format!("Asked for by {}", rule.describe()));
        }
        let is_cleared = |&&(access, path): &&(Access, &Path)| {
            self.mode == Mode::Bypass || self.policy.allows_exactly(access, case.target.unwrap_or(path))
        };
        if let Some(reason) = case
            .paths
            .iter()
            .filter(|path| !is_cleared(path))
            .find_map(|&(access, path)| self.policy.guarded.concern(access, path))
        {
            return Verdict::new(Action::AskForFile, reason);
        }
        if let Some(rule) =
            self.matching(RuleEffect::Allow, case).min_by_key(|rule| rule.written.sandbox != Some(false))
        {
            let outside_sandbox = rule.written.sandbox == Some(false);
            let place = if outside_sandbox { " outside the sandbox" } else { "" };
            return Verdict {
                outside_sandbox,
                ..Verdict::new(Action::Run, format!("Allowed{place} by {}", rule.describe()))
            };
        }
        Verdict::by_mode(if self.mode == Mode::Bypass || case.runs_unasked { Action::Run } else { Action::AskByMode })
    }

    fn matching<'r>(&'r self, effect: RuleEffect, case: &'r Case<'_>) -> impl Iterator<Item = &'r Rule> {
        self.policy.rules.iter().chain(self.remembered).filter(move |rule| {
            let by_tool = || {
                (rule.is_unconditional() && !(rule.written.spares_deletions && case.deletes))
                    || case.part.is_some_and(|(line, part)| rule.covers_part(line, part))
                    || case.target.is_some_and(|target| rule.covers_path(target))
                    || case.url.is_some_and(|url| rule.covers_host(url))
            };
            // A restriction on a path holds against any way of reaching it. One on a single file tool spares the others.
            let spared = |access| access == Access::Write && case.part.is_none() && !rule.names(self.tool, self.groups);
            let by_path = || case.paths.iter().any(|&(access, path)| rule.guards(access, path) && !spared(access));
            let by_place = || case.reads_outside && case.target.is_some_and(|target| rule.covers_outside_read(target));
            rule.effect() == effect
                && match effect {
                    RuleEffect::Allow if case.reads_outside => by_place(),
                    RuleEffect::Allow => rule.names(self.tool, self.groups) && by_tool(),
                    _ => (rule.names(self.tool, self.groups) && by_tool()) || by_path() || by_place(),
                }
        })
    }
}
