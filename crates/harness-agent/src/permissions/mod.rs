//! What a task may do: the mode, the rules and the guarded files, as they stand at each step.

mod always;
mod guarded;
mod ladder;
mod policy;
#[cfg(test)]
mod precedence;
mod rules;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use harness_protocol::{LineEndings, Mode, ModeOrigin};
use harness_workspace::{Secrets, Withhold, Workspace, WorkspacePath};

pub(crate) use self::always::Choice;
pub(crate) use self::guarded::Guarded;
use self::ladder::Ladder;
pub(crate) use self::ladder::{Action, Verdict};
pub(crate) use self::policy::PROJECT_RULES;
use self::policy::{Policy, Sources};
use self::rules::{Access, Rule, RuleEffect};
use crate::checkout::{Store, sandbox};
use crate::config::{Config, Declared};
use crate::error::Result;
use crate::runtime::lock;
use crate::tools::Effect;
use crate::{home, jsonc};

/// What lasts for a conversation, and can change while its task runs.
pub(crate) struct Standing {
    pub mode: Mode,
    /// The user has picked a mode since the conversation was opened, which overrides an agent file's.
    pub chosen_by_user: bool,
    /// The mode chosen for this conversation alone, which overrides the run's and the workspace's.
    pub own_mode: Option<Mode>,
    pub own_mode_before_plan: Option<Mode>,
    remembered: Vec<Rule>,
    /// What `--trust` accepted for the run's first task. A later task of the run gets no more.
    trusted: Option<Vec<String>>,
    pub secrets: Option<Arc<Secrets>>,
}

impl Default for Standing {
    fn default() -> Self {
        Self {
            mode: Mode::Ask,
            chosen_by_user: false,
            own_mode: None,
            own_mode_before_plan: None,
            remembered: Vec::new(),
            trusted: None,
            secrets: None,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Permissions {
    config: Arc<Config>,
    store: Arc<Store>,
    workspace: Workspace,
    standing: Arc<Mutex<Standing>>,
    guarded: Guarded,
    /// As they were declared at the start, since a task's servers do not change.
    pub mcp_servers: Arc<Declared>,
    /// What `--trust` accepted: the content at the start, and not what the task makes of it.
    trusted: Vec<String>,
    current: Arc<Mutex<(Sources, Arc<Policy>)>>,
}

impl Permissions {
    pub fn load(
        config: Arc<Config>,
        store: Arc<Store>,
        standing: Arc<Mutex<Standing>>,
        instruction_files: Vec<PathBuf>,
    ) -> Result<Self> {
        let workspace = config.check()?.clone();
        let mut guarded = Guarded::new(&workspace, &config.settings, &store.private);
        let mcp_servers = Arc::new(Declared::read(&config, &workspace));
        guarded.files = [instruction_files, mcp_servers.power_files.clone()].concat();
        let earlier = lock(&standing).trusted.clone();
        let accepted = store.choices.read()?.accepted.into_values().chain(earlier.iter().flatten().cloned()).collect();
        let trusts_now = config.trust && earlier.is_none();
        let sources = Sources::read(&workspace, config.settings.permissions_enabled, &store.user_rules, &[], accepted)?;
        let policy = Policy::build(&sources, &workspace, guarded.clone(), mcp_servers.grants(), trusts_now)?;
        let as_they_are =
            || policy.grants.iter().filter(|_| config.trust).map(|(grant, _)| grant.hash.clone()).collect();
        let trusted = lock(&standing).trusted.get_or_insert_with(as_they_are).clone();
        Ok(Self {
            config,
            store,
            workspace,
            standing,
            guarded,
            mcp_servers,
            trusted,
            current: Arc::new(Mutex::new((sources, Arc::new(policy)))),
        })
    }

    /// Picks up a rule that was written or a file that was accepted. A restriction stays until the task ends, so that
    /// the task cannot lift it by removing the file.
    pub fn refresh(&self) -> Result<()> {
        let old = self.policy();
        let accepted = self.store.choices.read()?.accepted.into_values().chain(self.trusted.iter().cloned()).collect();
        let sources = Sources::read(
            &self.workspace,
            self.config.settings.permissions_enabled,
            &self.store.user_rules,
            &old.scripts_now(),
            accepted,
        )?;
        let mut current = lock(&self.current);
        if current.0 != sources {
            let mut policy =
                Policy::build(&sources, &self.workspace, self.guarded.clone(), self.mcp_servers.grants(), false)?;
            policy.keep_restrictions_of(&old);
            *current = (sources, Arc::new(policy));
        }
        Ok(())
    }

    /// The same rules for a subagent, which has nobody to ask.
    pub fn unattended(&self) -> Self {
        let mode = if self.mode() == Mode::Bypass { Mode::Bypass } else { Mode::NoAsk };
        Self { standing: Arc::new(Mutex::new(Standing { mode, ..Standing::default() })), ..self.clone() }
    }

    pub fn policy(&self) -> Arc<Policy> {
        lock(&self.current).1.clone()
    }

    pub fn mode(&self) -> Mode {
        lock(&self.standing).mode
    }

    /// The mode that a task starts in, and where that comes from.
    pub fn starting_mode(&self) -> Result<(Mode, ModeOrigin)> {
        let given = lock(&self.standing).own_mode.or(self.config.mode);
        let sources = [
            (given, ModeOrigin::CommandLine),
            (self.store.choices.read()?.mode, ModeOrigin::Remembered),
            (self.policy().default_mode, ModeOrigin::Project),
        ];
        Ok(sources
            .into_iter()
            .find_map(|(mode, origin)| Some((mode?, origin)))
            .unwrap_or((Mode::Ask, ModeOrigin::Default)))
    }

    pub fn decide(&self, tool: &str, groups: &[&str], effect: &Effect) -> Verdict {
        let standing = lock(&self.standing);
        let (settings, policy) = (&self.config.settings, &*self.policy());
        Ladder { mode: standing.mode, settings, policy, remembered: &standing.remembered, tool, groups }.decide(effect)
    }

    /// The rules that would let this very call run.
    pub fn choices(&self, tool: &str, groups: &[&str], effect: &Effect, action: Action) -> Vec<Choice> {
        let (standing, settings, policy) = (lock(&self.standing), &self.config.settings, &*self.policy());
        let mut choices = always::candidates(tool, effect, self.workspace.roots().len() > 1);
        choices.retain_mut(|choice| {
            choice.is_written &= settings.permissions_enabled;
            // Only a written rule for the exact file lifts that file's guard.
            let lifts_guard = action == Action::AskForFile && choice.is_written && choice.rule.path.is_some();
            let remembered: Vec<_> = standing.remembered.iter().cloned().chain(self.to_remember(choice)).collect();
            let ladder = Ladder { mode: standing.mode, settings, policy, remembered: &remembered, tool, groups };
            lifts_guard || ladder.decide(effect).action == Action::Run
        });
        choices
    }

    fn to_remember(&self, choice: &Choice) -> Option<Rule> {
        Rule::for_conversation(choice.rule.clone(), self.workspace.roots())
    }

    pub fn keep(&self, choice: &Choice, in_project: bool) -> Result<()> {
        if !choice.is_written {
            lock(&self.standing).remembered.extend(self.to_remember(choice));
        } else if in_project {
            self.add_to_project(choice)?;
        } else {
            let path = &self.store.user_rules;
            home::write_private(
                path,
                always::with_rule(path, jsonc::read_text(path)?.as_deref(), &choice.rule)?.as_bytes(),
            )?;
        }
        self.refresh()
    }

    /// The new content is accepted only if the old was: adding one rule must not switch on others unseen.
    fn add_to_project(&self, choice: &Choice) -> Result<()> {
        self.refresh()?;
        let path = self.workspace.resolve(&format!("./{PROJECT_RULES}"))?;
        let is_this_file = |absolute_path: &str| Path::new(absolute_path) == path.requested();
        let was_accepted = !self.policy().unaccepted().any(|grant| is_this_file(&grant.absolute_path));
        let old = path.absolute().exists().then(|| self.workspace.read_text(&path, u64::MAX)).transpose()?;
        let text = always::with_rule(path.absolute(), old.as_ref().map(|file| file.text()), &choice.rule)?;
        let bytes = old
            .as_ref()
            .map_or_else(|| Ok(text.clone().into_bytes()), |file| file.overwrite(&text, LineEndings::Auto))?;
        self.workspace.plan(&path, old.map(|file| file.bytes().to_vec()), Some(bytes))?.apply()?;
        self.refresh()?;
        match self.policy().unaccepted().find(|grant| was_accepted && is_this_file(&grant.absolute_path)) {
            Some(grant) => self.store.choices.accept(grant),
            None => Ok(()),
        }
    }

    /// The files that must not be read unasked. `named` has been decided on by itself.
    pub fn withheld_except(&self, named: Option<&WorkspacePath>) -> Withhold {
        let (named, policy, secrets_ask) =
            (named.map(|path| path.absolute().to_owned()), self.policy(), self.mode() != Mode::Bypass);
        Arc::new(move |path| {
            let is_secret =
                || secrets_ask && policy.guarded.holds_secrets(path) && !policy.allows_exactly(Access::Read, path);
            let is_restricted = || {
                policy.rules.iter().any(|rule| rule.effect() != RuleEffect::Allow && rule.guards(Access::Read, path))
            };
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
        let policy = self.policy();
        policy.allows_exactly(Access::Read, path) || (self.mode() == Mode::Bypass && policy.guarded.holds_secrets(path))
    }

    /// For what goes along with a message. No call asked for it, so not even `bypass` sends a secret.
    pub fn withholds_from_message(&self, path: &Path) -> bool {
        let (withheld, policy) = (self.withheld_except(None), self.policy());
        let is_withheld = |path: &Path| withheld(path) || policy.guarded.holds_secrets(path);
        is_withheld(path) || dunce::canonicalize(path).is_ok_and(|real| is_withheld(&real))
    }

    /// The policy in force, for the model.
    pub fn describe(&self) -> String {
        let mode = match self.mode() {
            Mode::Ask => "the user approves changes and commands",
            Mode::AcceptEdits => "edits apply at once; the user approves deletes and commands",
            Mode::Plan => "plan mode, so look but change nothing, and end with finish_plan",
            Mode::NoAsk => "whatever would need approval is refused",
            Mode::Bypass => "calls run without approval",
        };
        format!("{mode}; sandbox {}", sandbox::state(&self.config.settings).detail)
    }
}
