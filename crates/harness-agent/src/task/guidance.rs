//! What the user's files tell a task: its agent, instructions and skills, and the tools that these leave it.

use std::path::Path;
use std::sync::Mutex;

use harness_protocol::Notice;

use crate::catalog::{AllowedTools, BUILT_IN_KINDS};
use crate::config::{Config, InstructionSource, Instructions, Profile, Skill, skills};
use crate::error::Result;
use crate::runtime::lock;

pub(crate) struct Guidance {
    pub profile: Profile,
    pub skills: Vec<Skill>,
    /// As they stood at the start. Files that are reached later narrow what may run, but not what is offered.
    pub offered_tools: AllowedTools,
    skill_warnings: Vec<Notice>,
    instructions: Mutex<Instructions>,
}

impl Guidance {
    pub(super) fn new(profile: Profile, instructions: Instructions, config: &Config) -> Result<Self> {
        let mut offered_tools = instructions.allowed_tools()?;
        profile.narrow(&mut offered_tools);
        let (mut skills, skill_warnings) = skills::discover(config.check()?);
        skills.retain(|skill| profile.has_skill(&skill.name) && !config.settings.disabled_skills.contains(&skill.name));
        Ok(Self { profile, skills, offered_tools, skill_warnings, instructions: Mutex::new(instructions) })
    }

    /// Without skills, and with at most `tools`.
    pub(super) fn for_subagent(&self, tools: &[&str]) -> Self {
        let mut offered_tools = self.offered_tools.clone();
        offered_tools.narrow(&tools.iter().map(|&tool| tool.to_owned()).collect::<Vec<_>>());
        for helper in BUILT_IN_KINDS.iter().filter(|tool| tool.groups.is_empty() && !tool.only_looks()) {
            offered_tools.exclude(helper.name);
        }
        let (profile, instructions) = (self.profile.clone(), Mutex::new(lock(&self.instructions).clone()));
        Self { profile, skills: Vec::new(), offered_tools, skill_warnings: Vec::new(), instructions }
    }

    /// The nested instruction files above `path`.
    pub(super) fn reach(&self, path: &Path) -> Result<Vec<InstructionSource>> {
        lock(&self.instructions).reach(path)
    }

    /// What may run now.
    pub(super) fn allowed_tools(&self) -> Result<AllowedTools> {
        lock(&self.instructions).allowed_tools()
    }

    /// The instruction files' and the agent's part of the system message.
    pub(super) fn render(&self) -> String {
        lock(&self.instructions).render() + &self.profile.render()
    }

    /// What the user should know about the instruction files and the skills.
    pub fn notices(&self) -> Vec<Notice> {
        [lock(&self.instructions).notices(), self.skill_warnings.clone()].concat()
    }
}
