//! Whether an effect is allowed: the rules and the guarded files, as they stand at each step.

mod always;
mod decider;
mod guarded;
mod hosts;
mod ladder;
mod policy;
#[cfg(test)]
mod precedence;
mod rules;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use harness_protocol::{LineEndings, Mode};
use harness_workspace::Workspace;

pub(crate) use self::always::AllowChoice;
pub(crate) use self::decider::Decider;
pub(crate) use self::guarded::Guarded;
pub(crate) use self::hosts::host_of;
pub(crate) use self::ladder::{Action, Verdict};
pub(crate) use self::policy::PROJECT_RULES;
use self::policy::{Policy, Sources};
use self::rules::{Rule, WrittenRule};
use crate::config::{Config, DeclaredServers};
use crate::error::Result;
use crate::project::Project;
use crate::runtime::lock;
use crate::{home, jsonc};

/// What the user has allowed for one conversation, until the host ends.
#[derive(Default)]
pub(crate) struct ConversationRules {
    remembered: Mutex<Vec<Rule>>,
    /// What `--trust` accepted for the run's first task. A later task of the run gets no more.
    trusted: OnceLock<Vec<String>>,
}

#[derive(Clone)]
pub(crate) struct Permissions {
    config: Arc<Config>,
    project: Arc<Project>,
    /// The checkout, which rules are matched against. They are read from the project's own folders.
    workspace: Workspace,
    conversation: Arc<ConversationRules>,
    guarded: Guarded,
    /// As they were declared at the start, since a task's servers do not change.
    pub mcp_servers: Arc<DeclaredServers>,
    /// What `--trust` accepted: the content at the start, and not what the task makes of it.
    trusted: Vec<String>,
    current: Arc<Mutex<(Sources, Arc<Policy>)>>,
}

impl Permissions {
    pub fn load(
        config: Arc<Config>,
        project: Arc<Project>,
        conversation: Arc<ConversationRules>,
        instruction_files: Vec<PathBuf>,
    ) -> Result<Self> {
        let workspace = config.check()?.clone();
        let mut guarded = Guarded::new(&workspace, &config.settings, &project.private);
        let mcp_servers = Arc::new(DeclaredServers::read(&config, config.project()?));
        guarded.files = [instruction_files, mcp_servers.power_files.clone()].concat();
        let earlier = conversation.trusted.get();
        let accepted = project.choices.read()?.accepted.into_values().chain(earlier.into_iter().flatten().cloned());
        let trusts_now = config.trust && earlier.is_none();
        let sources = Sources::read(&config, &project.user_rules, &[], accepted.collect())?;
        let policy = Policy::build(&sources, config.project()?, guarded.clone(), mcp_servers.grants(), trusts_now)?;
        let as_they_are =
            || policy.grants.iter().filter(|_| config.trust).map(|(grant, _)| grant.hash.clone()).collect();
        let trusted = conversation.trusted.get_or_init(as_they_are).clone();
        let current = Arc::new(Mutex::new((sources, Arc::new(policy))));
        Ok(Self { config, project, workspace, conversation, guarded, mcp_servers, trusted, current })
    }

    /// Picks up a rule that was written or a file that was accepted. A restriction stays until the task ends, so that
    /// the task cannot lift it by removing the file.
    pub fn refresh(&self) -> Result<()> {
        let old = self.policy();
        let accepted =
            self.project.choices.read()?.accepted.into_values().chain(self.trusted.iter().cloned()).collect();
        let sources = Sources::read(&self.config, &self.project.user_rules, &old.scripts_now(), accepted)?;
        let mut current = lock(&self.current);
        if current.0 != sources {
            let mut policy = Policy::build(
                &sources,
                self.config.project()?,
                self.guarded.clone(),
                self.mcp_servers.grants(),
                false,
            )?;
            policy.keep_restrictions_of(&old);
            *current = (sources, Arc::new(policy));
        }
        Ok(())
    }

    /// The same rules for a subagent, without what the user has allowed for its parent alone.
    pub fn for_subagent(&self) -> Self {
        Self { conversation: Arc::default(), ..self.clone() }
    }

    pub fn in_mode(&self, mode: Mode) -> Decider<'_> {
        Decider { permissions: self, mode }
    }

    pub fn policy(&self) -> Arc<Policy> {
        lock(&self.current).1.clone()
    }

    fn to_remember(&self, choice: &AllowChoice) -> Option<Rule> {
        Rule::for_conversation(choice.rule.clone(), self.workspace.roots())
    }

    /// For the rest of the conversation.
    pub fn allow_host(&self, host: String) {
        lock(&self.conversation.remembered).extend(Rule::for_conversation(WrittenRule::allow_host(host), &[]));
    }

    pub fn keep(&self, choice: &AllowChoice, in_project: bool) -> Result<()> {
        if !choice.is_written {
            lock(&self.conversation.remembered).extend(self.to_remember(choice));
        } else if in_project {
            self.add_to_project(choice)?;
        } else {
            let path = &self.project.user_rules;
            home::write_private(
                path,
                always::with_rule(path, jsonc::read_text(path)?.as_deref(), &choice.rule)?.as_bytes(),
            )?;
        }
        self.refresh()
    }

    /// The new content is accepted only if the old was: adding one rule must not switch on others unseen.
    fn add_to_project(&self, choice: &AllowChoice) -> Result<()> {
        self.refresh()?;
        let project = self.config.project()?;
        let path = project.resolve(&format!("./{PROJECT_RULES}"))?;
        let is_this_file = |absolute_path: &str| Path::new(absolute_path) == path.requested();
        let was_accepted = !self.policy().unaccepted().any(|grant| is_this_file(&grant.absolute_path));
        let old = path.absolute().exists().then(|| project.read_text(&path, u64::MAX)).transpose()?;
        let text = always::with_rule(path.absolute(), old.as_ref().map(|file| file.text()), &choice.rule)?;
        let bytes = old
            .as_ref()
            .map_or_else(|| Ok(text.clone().into_bytes()), |file| file.overwrite(&text, LineEndings::Auto))?;
        project.plan(&path, old.map(|file| file.bytes().to_vec()), Some(bytes))?.apply()?;
        self.refresh()?;
        match self.policy().unaccepted().find(|grant| was_accepted && is_this_file(&grant.absolute_path)) {
            Some(grant) => self.project.choices.accept(grant),
            None => Ok(()),
        }
    }
}
