//! What one agent file does to a task.

use std::path::Path;

use harness_protocol::{AgentFile, InitialMode, MAX_ROUNDS, PlanApproval, Settings};
use harness_workspace::Workspace;

use crate::catalog::AllowedTools;
use crate::config::{front_matter, skills};
use crate::error::{Error, Result};

/// An agent file that has been checked. The default is no agent, which changes nothing.
#[derive(Default, Clone)]
pub(crate) struct Profile(pub(super) Option<AgentFile>);

impl Profile {
    pub fn parse(path: &Path, text: &str, workspace: &Workspace) -> Result<Self> {
        let file: AgentFile =
            front_matter::parse_yaml(text).map_err(|(line, cause)| Error::in_file(path, line, cause))?;
        let wrong = |word: &str, cause: String| {
            Error::in_file(path, text.lines().position(|line| line.contains(word)).map(|index| index + 1), cause)
        };
        for entry in file.tools.iter().flatten() {
            match entry.strip_prefix("skill:") {
                Some(name) if skills::discover(workspace).0.iter().any(|skill| skill.name == name) => {}
                Some(name) => return Err(wrong(entry, format!("there is no skill `{name}`."))),
                None => AllowedTools::check_entry(entry.trim_start_matches("function:"))
                    .map_err(|cause| wrong(entry, cause))?,
            }
        }
        let compaction = file.compaction.clone().unwrap_or_default();
        let (window, output) = (compaction.max_context_window_tokens, compaction.max_output_tokens);
        let rounds = file.rounds.as_ref().and_then(|rounds| rounds.max_iterations);
        let flaws = [
            (file.name.trim().is_empty(), "name", "must not be empty"),
            (rounds.is_some_and(|rounds| !(1..=MAX_ROUNDS).contains(&rounds)), "maxIterations", "must be from 1 to 10"),
            (window.is_some_and(|window| window < 4096), "maxContextWindowTokens", "must be at least 4096"),
            (
                output.is_some_and(|output| output < 256 || output > window.unwrap_or(u64::MAX) / 2),
                "maxOutputTokens",
                "must be from 256 to half the window",
            ),
        ];
        match flaws.iter().find(|(found, ..)| *found) {
            Some((_, key, rule)) => Err(wrong(key, format!("`{key}` {rule}."))),
            None => Ok(Self(Some(file))),
        }
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub fn apply_to(&self, settings: &mut Settings) {
        let Some(file) = &self.0 else { return };
        let (model, compaction) = (file.model.clone().unwrap_or_default(), file.compaction.clone().unwrap_or_default());
        settings.model = model.id.unwrap_or_else(|| settings.model.clone());
        settings.reasoning_effort = model.options.and_then(|options| options.effort).or(settings.reasoning_effort);
        // A search sends the model's words to a further service, so a file can only switch it off.
        settings.web_search &= file.web_search != Some(false);
        settings.compaction_enabled = compaction.disabled.map_or(settings.compaction_enabled, |disabled| !disabled);
        settings.max_output_tokens = compaction.max_output_tokens.or(settings.max_output_tokens);
    }

    pub fn window_cap(&self) -> u64 {
        self.0.as_ref().and_then(|file| file.compaction.as_ref()?.max_context_window_tokens).unwrap_or(u64::MAX)
    }

    pub fn narrow(&self, allowed: &mut AllowedTools) {
        let Some(file) = &self.0 else { return };
        let tools = file.tools.iter().flatten().filter(|entry| !entry.starts_with("skill:"));
        let tools: Vec<_> = tools.map(|entry| entry.trim_start_matches("function:").to_owned()).collect();
        if !tools.is_empty() || file.tools.as_ref().is_some_and(Vec::is_empty) {
            allowed.narrow(&tools);
        }
        let switches = [(file.file_write, "edit"), (file.memory, "memory"), (file.todos, "update_todos")];
        switches.into_iter().filter(|(switch, _)| *switch == Some(false)).for_each(|(_, entry)| allowed.exclude(entry));
    }

    pub fn has_skill(&self, name: &str) -> bool {
        let entries = self.0.iter().flat_map(|file| file.tools.iter().flatten());
        let named: Vec<_> = entries.filter_map(|entry| entry.strip_prefix("skill:")).collect();
        named.is_empty() || named.contains(&name)
    }

    pub fn is_read_only(&self) -> bool {
        self.0.as_ref().is_some_and(|file| file.file_write == Some(false))
    }

    pub fn plans_first(&self) -> bool {
        self.0.as_ref().and_then(|file| file.mode.as_ref()?.initial) == Some(InitialMode::Plan)
    }

    pub fn plan_approval(&self) -> Option<PlanApproval> {
        self.0.as_ref()?.mode.as_ref()?.plan_approval
    }

    pub fn max_rounds(&self) -> u32 {
        self.0.as_ref().and_then(|file| file.rounds.as_ref()?.max_iterations).unwrap_or(MAX_ROUNDS)
    }

    /// Its part of the system message.
    pub fn render(&self) -> String {
        let text = self.0.as_ref().and_then(|file| Some((&file.name, file.instructions.as_ref()?.agent.as_ref()?)));
        text.map(|(name, text)| format!("# Instructions for the agent {name}\n{}\n", text.trim())).unwrap_or_default()
    }
}
