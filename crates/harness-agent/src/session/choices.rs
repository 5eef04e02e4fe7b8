//! What the user chooses for one conversation. No choice reaches another that already exists.

use std::sync::Arc;

use harness_protocol::{Agents, CommandPolicy, EditPolicy, Mode, ModeOrigin, PermissionState, Settings};

use super::Session;
use crate::checkout::sandbox;
use crate::config::{ModelChoice, agent_files, endpoint_info};
use crate::conversation::ModeDefaults;
use crate::error::{Error, Result};
use crate::permissions::{PROJECT_RULES, Permissions};
use crate::task::TaskInputs;

pub struct SessionChoices<'a>(pub(super) &'a Session);

impl SessionChoices<'_> {
    pub fn permissions(&self) -> Result<PermissionState> {
        let TaskInputs { config, checkout, agent, .. } = self.0.task_inputs()?;
        let project = &checkout.project;
        let loaded = Permissions::load(config.clone(), project.clone(), Arc::default(), Vec::new());
        let (policy, problem) = (loaded.as_ref().ok().map(Permissions::policy), loaded.err().map(|error| error.notice));
        let profile = agent_files::find(checkout.workspace(), agent.as_deref()).unwrap_or_default();
        let of_rules = policy.as_ref().and_then(|policy| policy.default_mode);
        let state = self.0.conversation.state();
        let (mode, origin) =
            state.get().mode.resolve(ModeDefaults { of_rules, agent_plans_first: profile.plans_first() });
        Ok(PermissionState {
            mode,
            origin: if origin == ModeOrigin::Remembered && state.has_mode_flag() {
                ModeOrigin::CommandLine
            } else {
                origin
            },
            workspace_default: of_rules.unwrap_or(Mode::Ask),
            adjustments: adjustments(&config.settings),
            sandbox: sandbox::state(&config.settings),
            unaccepted: policy.iter().flat_map(|policy| policy.unaccepted().cloned()).collect(),
            project_rules_path: project.roots[0].join(PROJECT_RULES).to_string_lossy().into_owned(),
            user_rules_path: project.user_rules.to_string_lossy().into_owned(),
            problem,
        })
    }

    /// A running task follows from its next call, and a card that waits goes on waiting. `None` is the default.
    pub fn set_mode(&self, mode: Option<Mode>) -> Result<PermissionState> {
        let (conversation, before) = (&self.0.conversation, self.permissions()?.mode);
        let saved = conversation.state().choose_mode(&conversation.project(), mode);
        let now = self.permissions()?;
        conversation.show_mode(now.mode);
        if now.mode != before && conversation.is_busy() {
            conversation.tell_model(format!("[The user changed the mode to `{}`.]", now.mode.as_str()));
        }
        saved.map(|()| now)
    }

    /// Also makes it the mode that new conversations begin in, unless it is `plan`.
    pub fn set_and_remember_mode(&self, mode: Option<Mode>) -> Result<PermissionState> {
        let state = self.set_mode(mode)?;
        if mode != Some(Mode::Plan) {
            self.0.services.project()?.choices.update(|choices| choices.last_mut().mode = mode)?;
        }
        Ok(state)
    }

    /// For a flag. The conversation keeps its own mode for the next run.
    pub fn set_mode_for_run(&self, mode: Mode) {
        self.0.conversation.state().set_mode_flag(mode);
    }

    /// Accepts a project file, if it still has the content that the user was shown.
    pub fn accept_project_file(&self, hash: &str) -> Result<PermissionState> {
        let shown = self.permissions()?.unaccepted.into_iter().find(|grant| grant.hash == hash);
        let shown = shown.ok_or_else(|| Error::new("That file has changed since it was shown. Review it again."))?;
        self.0.services.project()?.choices.accept(&shown)?;
        self.0.services.refresh_mcp_servers();
        self.permissions()
    }

    pub fn agents(&self) -> Result<Agents> {
        let TaskInputs { config, agent, .. } = self.0.task_inputs()?;
        Ok(agent_files::list(config.check()?, agent))
    }

    /// From the next task on. New conversations begin with it too.
    pub fn set_agent(&self, name: Option<String>) -> Result<Agents> {
        let TaskInputs { config, checkout, .. } = self.0.task_inputs()?;
        agent_files::find(config.check()?, name.as_deref())?;
        self.0.conversation.update_state(|state| state.agent.clone_from(&name))?;
        checkout.project.choices.update(|choices| choices.last_mut().agent = name)?;
        self.agents()
    }

    /// From the next step. A name is a model of its own endpoint, and `None` takes the settings' endpoint and model.
    pub fn set_model(&self, name: Option<String>) -> Result<()> {
        let model = match name {
            Some(model) => ModelChoice::chosen_in(&Settings { model, ..self.settings() }),
            None => ModelChoice::chosen_in(&self.0.services.config().settings),
        };
        let saved = self.0.conversation.update_state(|state| state.model = model);
        self.show_model();
        saved
    }

    /// For new settings. Only a conversation without a model takes theirs.
    pub(crate) fn follow_settings(&self) {
        self.0.conversation.state().set_saving(self.0.services.config().settings.chat_save_enabled);
        self.adopt_model_if(|own| own.is_none());
    }

    /// For a conversation that has just been read. Its model may be served at another port by now, but an endpoint that
    /// was picked for another conversation is no such move.
    pub(super) fn follow_moved_model(&self, last_picked: Option<ModelChoice>) {
        let config = self.0.services.config();
        let has_moved =
            |own: &ModelChoice| last_picked.is_none_or(|it| it == *own) && own.is_served_as_in(&config.settings);
        self.adopt_model_if(|own| own.is_none_or(has_moved));
    }

    fn adopt_model_if(&self, is_due: impl FnOnce(Option<&ModelChoice>) -> bool) {
        if self.0.services.front_end.keeps_sessions {
            let (model, mut state) =
                (ModelChoice::chosen_in(&self.0.services.config().settings), self.0.conversation.state());
            if is_due(state.get().model.as_ref()) {
                state.set_model_lazily(model);
            }
        }
        self.show_model();
    }

    pub fn set_draft(&self, text: String) -> Result<()> {
        self.0.conversation.update_state(|state| state.draft = text)
    }

    /// The settings, with the conversation's own endpoint and model.
    pub(super) fn settings(&self) -> Settings {
        let (config, state) = (self.0.services.config(), self.0.conversation.state());
        state.get().model.as_ref().map_or_else(|| config.settings.clone(), |model| model.applied_to(&config.settings))
    }

    pub(super) fn show_model(&self) {
        let endpoint = endpoint_info(&self.settings());
        self.0.conversation.log().transcript.update_status(|status| status.endpoint = Some(endpoint));
    }
}

fn adjustments(settings: &Settings) -> Vec<String> {
    let commands = settings.command_policy;
    let possible = [
        (settings.edit_policy == EditPolicy::Auto, "Creates and edits apply unasked (editPolicy: auto)."),
        (commands == CommandPolicy::AutoAll, "Every command runs unasked (commandPolicy: auto-all)."),
        (commands == CommandPolicy::Ask, "Read-only commands ask too (commandPolicy: ask)."),
        (commands == CommandPolicy::DenyAll, "No command runs (commandPolicy: deny-all)."),
        (settings.allow_dangerous_commands, "Commands on the deny-list can be approved (allowDangerousCommands)."),
        (settings.allow_outside_workspace, "File tools reach outside the workspace (allowOutsideWorkspace)."),
        (!settings.permissions_enabled, "The rules files are ignored (permissions.enabled: false)."),
    ];
    possible.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
}
