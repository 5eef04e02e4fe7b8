//! Reads the rules and hooks. What a project's files would grant counts only once the user has accepted that content.

use std::path::{Path, PathBuf};

use harness_protocol::{Fix, Level, Mode, Notice, ProjectGrant};
use harness_workspace::Workspace;
use harness_workspace::checkpoint::Hash;

use super::guarded::Guarded;
use super::rules::{Access, Rule, RuleEffect, RulesFile, WrittenMode};
use crate::config::{Config, Hook, content_hash, grant, hooks};
use crate::error::{Error, Result};
use crate::jsonc;

pub(crate) const PROJECT_RULES: &str = ".harness/permissions.json";
const PROJECT_HOOKS: &str = ".harness/hooks.json";

pub(crate) struct Policy {
    pub(super) rules: Vec<Rule>,
    pub hooks: Vec<Hook>,
    /// Every hook in the files, accepted or not.
    declared_hooks: Vec<Hook>,
    pub guarded: Guarded,
    pub default_mode: Option<Mode>,
    /// Every file that would grant something, and whether it is accepted.
    pub grants: Vec<(ProjectGrant, bool)>,
    warnings: Vec<Notice>,
}

/// All that a policy is made from. It is cheap to read, and a policy is built again only when it differs.
#[derive(PartialEq)]
pub(super) struct Sources {
    user_rules: (PathBuf, Option<String>),
    /// For each root, its rules and its hooks.
    projects: Vec<(PathBuf, Option<String>, Option<String>)>,
    /// For each root, the folder of the checkout that its rules' paths start from.
    bases: Vec<PathBuf>,
    scripts: Vec<(PathBuf, Option<Hash>)>,
    accepted: Vec<String>,
}

impl Sources {
    /// `scripts` are the files that the last policy's hooks name.
    pub fn read(config: &Config, user_rules: &Path, scripts: &[PathBuf], accepted: Vec<String>) -> Result<Self> {
        let rules = |path: &Path| if config.settings.permissions_enabled { jsonc::read_text(path) } else { Ok(None) };
        let projects = config.project()?.roots().iter().map(|root| {
            Ok((root.clone(), rules(&root.join(PROJECT_RULES))?, jsonc::read_text(&root.join(PROJECT_HOOKS))?))
        });
        Ok(Self {
            user_rules: (user_rules.to_owned(), rules(user_rules)?),
            projects: projects.collect::<Result<_>>()?,
            bases: config.workspace()?.roots().to_vec(),
            scripts: scripts.iter().map(|script| (script.clone(), content_hash(script))).collect(),
            accepted,
        })
    }
}

impl Policy {
    /// With `trusted`, whatever the project grants just now is accepted.
    pub(super) fn build(
        sources: &Sources,
        workspace: &Workspace,
        guarded: Guarded,
        server_grants: Vec<ProjectGrant>,
        trusted: bool,
    ) -> Result<Self> {
        let (rules, hooks, declared_hooks, default_mode, grants, warnings) = Default::default();
        let mut policy = Self { rules, hooks, declared_hooks, guarded, default_mode, grants, warnings };
        let is_accepted = |grant: &ProjectGrant| trusted || sources.accepted.contains(&grant.hash);
        if let (path, Some(text)) = &sources.user_rules {
            let file = RulesFile::parse(path, text, "your rules for this workspace", &sources.bases)?;
            policy.default_mode =
                file.default_mode.and_then(|mode| policy.known(mode, path, text)).or(policy.default_mode);
            policy.rules = file.rules;
        }
        for ((root, rules, hooks), base) in sources.projects.iter().zip(&sources.bases) {
            // Either may be a link to a file with an ordinary name.
            let real = [PROJECT_RULES, PROJECT_HOOKS].map(|file| dunce::canonicalize(root.join(file)));
            policy.guarded.files.extend(real.into_iter().flatten());
            if let Some(text) = rules {
                policy.add_project_rules(workspace, root, base, text, is_accepted)?;
            }
            if let Some(text) = hooks {
                let path = root.join(PROJECT_HOOKS);
                let hooks = hooks::parse(&path, text, root)?;
                let scripts: Vec<_> = hooks.iter().flat_map(Hook::scripts).collect();
                let grant = grant(workspace, &path, text, &scripts, hooks.iter().map(Hook::describe).collect());
                policy.guarded.files.extend(scripts);
                policy.declared_hooks.extend(hooks.iter().cloned());
                if policy.note(grant, is_accepted) {
                    policy.hooks.extend(hooks);
                }
            }
        }
        for grant in server_grants {
            policy.note(grant, is_accepted);
        }
        Ok(policy)
    }

    fn add_project_rules(
        &mut self,
        workspace: &Workspace,
        root: &Path,
        base: &Path,
        text: &str,
        is_accepted: impl Fn(&ProjectGrant) -> bool,
    ) -> Result<()> {
        let path = root.join(PROJECT_RULES);
        let shown = workspace.display(&path);
        let file = RulesFile::parse(&path, text, &shown, &[base.to_owned()])?;
        let mut default_mode = file.default_mode.and_then(|mode| self.known(mode, &path, text));
        if default_mode.take_if(|mode| *mode == Mode::Bypass).is_some() {
            self.warnings
                .push(Notice::warning(format!("{shown} asks for `bypass`, which no project file can select.")));
        }
        let allows =
            file.rules.iter().filter(|rule| rule.effect() == RuleEffect::Allow).map(|rule| rule.written.as_grant());
        let mode = default_mode.map(|mode| format!("Start in the mode `{}`", mode.as_str()));
        let accepted =
            self.note(grant(workspace, &path, text, &[], mode.into_iter().chain(allows).collect()), is_accepted);
        self.rules.extend(file.rules.into_iter().filter(|rule| accepted || rule.effect() != RuleEffect::Allow));
        self.default_mode = self.default_mode.or(default_mode.filter(|_| accepted));
        Ok(())
    }

    /// A mode that is not known gets a warning, and `ask` stands in for it, ahead of any later file's mode.
    fn known(&mut self, WrittenMode(mode): WrittenMode, path: &Path, text: &str) -> Option<Mode> {
        let warn = |cause| {
            let line = jsonc::lines_of_keys(text, None).get("defaultMode").copied();
            let Error { notice, .. } = Error::in_file(path, line, format!("`defaultMode` is ignored: {cause}"));
            self.default_mode.get_or_insert(Mode::Ask);
            self.warnings.push(Notice { level: Level::Warning, ..notice });
        };
        mode.map_err(warn).ok()
    }

    /// Says whether the grant is accepted.
    fn note(&mut self, grant: ProjectGrant, is_accepted: impl Fn(&ProjectGrant) -> bool) -> bool {
        let accepted = grant.grants.is_empty() || is_accepted(&grant);
        self.grants.push((grant, accepted));
        accepted
    }

    /// Looked for anew, because a script that did not exist when its hook was accepted is a change too.
    pub(super) fn scripts_now(&self) -> Vec<PathBuf> {
        self.declared_hooks.iter().flat_map(Hook::scripts).collect()
    }

    /// Carries over the `deny` and `ask` rules that are gone, and the guards that no accepted hooks file replaces.
    pub(super) fn keep_restrictions_of(&mut self, old: &Self) {
        let is_gone = |rule: &&Rule| !self.rules.iter().any(|new| new.is_same_as(rule));
        let rules: Vec<_> =
            old.rules.iter().filter(|rule| rule.effect() != RuleEffect::Allow).filter(is_gone).cloned().collect();
        let is_replaced = |hook: &Hook| self.hooks.iter().any(|new| new.root == hook.root);
        let guards: Vec<_> =
            old.hooks.iter().filter(|hook| hook.is_guard() && !is_replaced(hook)).map(Hook::withdrawn).collect();
        self.rules.extend(rules);
        self.hooks.extend(guards);
    }

    pub fn unaccepted(&self) -> impl Iterator<Item = &ProjectGrant> {
        self.grants.iter().filter(|(_, accepted)| !accepted).map(|(grant, _)| grant)
    }

    pub fn notices(&self) -> Vec<Notice> {
        let waiting = self.unaccepted().map(|grant| {
            let mut text = format!("{} grants rights, and they are off until you accept it as it is now.", grant.path);
            if !grant.scripts.is_empty() {
                text += &format!(" It names {}, so a change there needs accepting too.", grant.scripts.join(", "));
            }
            Notice::warning(text).with_fix(Fix::ReviewProject)
        });
        waiting.chain(self.warnings.iter().cloned()).collect()
    }

    pub(super) fn allows_exactly(&self, access: Access, path: &Path) -> bool {
        let allows = |rule: &&Rule| rule.effect() == RuleEffect::Allow && rule.is_for_exactly(path);
        self.rules.iter().filter(allows).any(|rule| rule.guards(access, path))
    }
}
