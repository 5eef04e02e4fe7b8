//! Whether a call runs, asks or is refused. The first step that decides ends it.

use std::path::Path;

use harness_protocol::{CommandPolicy, EditPolicy, Mode, Settings};
use harness_workspace::WorkspacePath;
use harness_workspace::shell::Part;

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
    changes_things: bool,
    /// It is a file tool that deletes its target.
    deletes: bool,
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

    fn by_mode(action: Action) -> Self {
        Self { action, reason: None, outside_sandbox: false }
    }
}

impl Ladder<'_> {
    pub fn decide(&self, effect: &Effect) -> Verdict {
        let edits_unasked = self.mode == Mode::AcceptEdits || self.settings.edit_policy == EditPolicy::Auto;
        let file = |access, path: &WorkspacePath, deletes, runs_unasked| {
            self.judge(&Case {
                paths: vec![(access, path.absolute()), (access, path.requested())],
                target: Some(path.absolute()),
                part: None,
                changes_things: access == Access::Write,
                deletes,
                runs_unasked,
            })
        };
        let verdict = match effect {
            Effect::None => self.judge(&Case { runs_unasked: true, ..Case::default() }),
            // What a server says of its own tool proves nothing.
            Effect::Mcp => self.judge(&Case { changes_things: true, ..Case::default() }),
            Effect::Read(path) => file(Access::Read, path, false, true),
            Effect::Write(changes) => Verdict::strictest(changes.iter().map(|change| {
                let deletes = change.after().is_none();
                file(Access::Write, change.path(), deletes, edits_unasked && !deletes)
            })),
            Effect::Network { host } => match self.judge(&Case::default()) {
                Verdict { action: Action::AskByMode, .. } => {
                    Verdict::new(Action::AskByMode, format!("It connects to {host}."))
                }
                decided => decided,
            },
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
            changes_things: !part.read_only,
            deletes: false,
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
            };
            // A restriction on a path holds against any way of reaching it. One on a single file tool spares the others.
            let spared = |access| access == Access::Write && case.part.is_none() && !rule.names(self.tool, self.groups);
            let by_path = || case.paths.iter().any(|&(access, path)| rule.guards(access, path) && !spared(access));
            rule.effect() == effect
                && ((rule.names(self.tool, self.groups) && by_tool()) || (effect != RuleEffect::Allow && by_path()))
        })
    }
}
