//! The decisions that follow from the rules and a mode.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::Mode;
use harness_workspace::{Withhold, WorkspacePath};

use super::Permissions;
use super::always::{self, AllowChoice};
use super::ladder::{Action, Ladder, Verdict};
use super::rules::{Access, Rule, RuleEffect};
use crate::effect::Effect;
use crate::runtime::lock;

#[derive(Clone, Copy)]
pub(crate) struct Decider<'a> {
    pub(super) permissions: &'a Permissions,
    pub(super) mode: Mode,
}

impl Decider<'_> {
    pub fn decide(&self, tool: &str, groups: &[&str], effect: &Effect) -> Verdict {
        self.decide_with(&lock(&self.permissions.conversation.remembered), tool, groups, effect)
    }

    fn decide_with(&self, remembered: &[Rule], tool: &str, groups: &[&str], effect: &Effect) -> Verdict {
        let (settings, policy) = (&self.permissions.config.settings, &*self.permissions.policy());
        Ladder { mode: self.mode, settings, policy, remembered, tool, groups }.decide(effect)
    }

    /// The host's own folders, which no tool reads from outside.
    pub fn host_state(&self) -> &[PathBuf] {
        &self.permissions.project.private
    }

    /// The rules that would let this very call run.
    pub fn choices(&self, tool: &str, groups: &[&str], effect: &Effect, action: Action) -> Vec<AllowChoice> {
        let (permissions, remembered) = (self.permissions, lock(&self.permissions.conversation.remembered));
        let mut choices = always::candidates(tool, effect, permissions.workspace.roots().len() > 1);
        choices.retain_mut(|choice| {
            choice.is_written &= permissions.config.settings.permissions_enabled;
            // Only a written rule for the exact file lifts that file's guard.
            let lifts_guard = action == Action::AskForFile && choice.is_written && choice.is_for_one_file;
            let with_it: Vec<_> = remembered.iter().cloned().chain(permissions.to_remember(choice)).collect();
            lifts_guard || self.decide_with(&with_it, tool, groups, effect).action == Action::Run
        });
        choices
    }

    /// The files that must not be read unasked. `named` has been decided on by itself.
    pub fn withheld_except(&self, named: Option<&WorkspacePath>) -> Withhold {
        let is_outside = named.is_some_and(WorkspacePath::is_outside);
        let (named, policy) = (named.map(|path| path.absolute().to_owned()), self.permissions.policy());
        // In `bypass` the workspace's own secrets are masked instead. Those outside it are not known to the masker.
        let secrets_ask = self.mode != Mode::Bypass || is_outside;
        Arc::new(move |path| {
            let is_secret =
                || secrets_ask && policy.guarded.holds_secrets(path) && !policy.allows_exactly(Access::Read, path);
            let guards =
                |rule: &Rule| rule.guards(Access::Read, path) || (is_outside && rule.covers_outside_read(path));
            let is_restricted = || policy.rules.iter().any(|rule| rule.effect() != RuleEffect::Allow && guards(rule));
            (is_secret() || is_restricted()) && named.as_deref() != Some(path)
        })
    }

    /// For paths that are not resolved yet, and may be links to a withheld file.
    pub fn withheld_through_links(&self, named: Option<&WorkspacePath>) -> Withhold {
        let withheld = self.withheld_except(named);
        Arc::new(move |path| withheld(path) || dunce::canonicalize(path).is_ok_and(|real| withheld(&real)))
    }

    /// Whether the user has agreed beforehand to send this file as it is, whenever a call names it.
    pub fn clears_secrets_of(&self, path: &Path) -> bool {
        let policy = self.permissions.policy();
        policy.allows_exactly(Access::Read, path) || (self.mode == Mode::Bypass && policy.guarded.holds_secrets(path))
    }

    /// For what goes along with a message. No call asked for it, so not even `bypass` sends a secret.
    pub fn withholds_from_message(&self, path: &Path) -> bool {
        let (withheld, policy) = (self.withheld_except(None), self.permissions.policy());
        let is_withheld = |path: &Path| withheld(path) || policy.guarded.holds_secrets(path);
        is_withheld(path) || dunce::canonicalize(path).is_ok_and(|real| is_withheld(&real))
    }
}
