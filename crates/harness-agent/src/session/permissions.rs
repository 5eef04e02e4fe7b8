//! What the user can see and set about permissions, outside any task.

use std::sync::Arc;

use harness_protocol::{CommandPolicy, EditPolicy, Mode, ModeOrigin, PermissionState, Settings};

use crate::checkout::sandbox;
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::permissions::{PROJECT_RULES, Permissions};
use crate::runtime::lock;

impl Agent {
    pub fn permission_state(&self) -> Result<PermissionState> {
        let (config, store) = (self.config(), self.store()?);
        let chosen = store.choices.read()?.mode;
        let mut state = PermissionState {
            mode: chosen.unwrap_or(Mode::Ask),
            origin: if chosen.is_some() { ModeOrigin::Remembered } else { ModeOrigin::Default },
            workspace_default: Mode::Ask,
            adjustments: adjustments(&config.settings),
            sandbox: sandbox::state(&config.settings),
            unaccepted: Vec::new(),
            project_rules_path: store.workspace.roots()[0].join(PROJECT_RULES).to_string_lossy().into_owned(),
            user_rules_path: store.user_rules.to_string_lossy().into_owned(),
            problem: None,
        };
        match Permissions::load(config, store, Arc::default(), Vec::new()) {
            Ok(permissions) => {
                (state.mode, state.origin) = permissions.starting_mode()?;
                state.workspace_default = permissions.policy().default_mode.unwrap_or(Mode::Ask);
                state.unaccepted = permissions.policy().unaccepted().cloned().collect();
            }
            Err(Error(problem)) => state.problem = Some(problem),
        }
        Ok(state)
    }

    /// Remembers the mode for this workspace, or forgets it. Running tasks follow from their next call.
    pub fn set_mode(&self, mode: Option<Mode>) -> Result<PermissionState> {
        self.store()?.choices.update(|choices| {
            let before = std::mem::replace(&mut choices.mode, mode);
            if before != Some(Mode::Plan) || mode != before {
                choices.mode_before_plan = if mode == Some(Mode::Plan) { before } else { mode };
            }
        })?;
        let state = self.permission_state()?;
        self.open_conversations().iter().for_each(|conversation| switch_mode(conversation, state.mode));
        Ok(state)
    }

    /// Sets the mode of one open conversation. Nothing is remembered for the workspace.
    pub fn set_conversation_mode(&self, conversation: &str, mode: Mode) -> Result<()> {
        let (conversation, given) = (self.conversation(conversation)?, self.config().mode);
        {
            let mut standing = lock(&conversation.standing);
            let before = standing.own_mode.replace(mode).or(given);
            if before != Some(Mode::Plan) {
                standing.own_mode_before_plan = before;
            }
        }
        switch_mode(&conversation, mode);
        Ok(())
    }

    /// Accepts a project file, if it still has the content that the user was shown.
    pub fn accept_project_file(&self, hash: &str) -> Result<PermissionState> {
        let shown = self.permission_state()?.unaccepted.into_iter().find(|grant| grant.hash == hash);
        self.store()?
            .choices
            .accept(&shown.ok_or_else(|| Error::new("That file has changed since it was shown. Review it again."))?)?;
        self.refresh_mcp_servers();
        self.permission_state()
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

fn switch_mode(conversation: &Conversation, mode: Mode) {
    lock(&conversation.standing).chosen_by_user = true;
    conversation.state().transcript.update_status(|status| {
        status.mode = status.mode.and(Some(mode));
        status.todos.iter_mut().for_each(|progress| progress.mode = mode);
    });
    if std::mem::replace(&mut lock(&conversation.standing).mode, mode) != mode && conversation.is_busy() {
        conversation.tell_model(format!("[The user changed the mode to `{}`.]", mode.as_str()));
    }
}
