//! One task: from the user's message until the model is done.

mod agent_loop;
mod approval;
pub(crate) mod attaching;
mod budget;
mod circling;
mod commands;
mod compaction;
pub(crate) mod context;
mod context_window;
mod guidance;
mod hooks;
mod limits;
mod masking;
pub(crate) mod mcp_tools;
mod messages;
mod model;
mod pipeline;
pub(crate) mod planning;
pub(crate) mod prefix;
pub(crate) mod run;
mod setup;
mod streaming;
mod subagent;
mod text_calls;
mod tool_context;
mod watching;

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, OnceLock};

use harness_protocol::{EditorState, Mode, Notice, Settings};
use harness_workspace::sandbox::Sandbox;
use harness_workspace::{Masker, Secrets, Workspace};
use tokio_util::sync::CancellationToken;

use self::agent_loop::Handover;
use self::budget::Budget;
pub(crate) use self::context_window::too_small;
use self::guidance::Guidance;
use self::model::ModelInUse;
use self::prefix::RequestPrefix;
pub(crate) use self::setup::{load_instructions, set_up, set_up_as};
use crate::checkout::Checkout;
use crate::config::Config;
use crate::connection::{Connection, Connections};
use crate::conversation::{Conversation, ModeDefaults};
use crate::editor::FrontEnd;
use crate::error::Result;
use crate::log::Record;
use crate::permissions::{Decider, Permissions};
use crate::runtime::lock;
use crate::tools::Toolset;

/// What a session gives a task. None of it changes while the task runs.
#[derive(Clone)]
pub(crate) struct TaskInputs {
    pub config: Arc<Config>,
    pub checkout: Arc<Checkout>,
    pub front_end: FrontEnd,
    pub connections: Arc<Connections>,
    /// The name of the agent file to run under.
    pub agent: Option<String>,
}

pub(crate) struct Task {
    pub inputs: TaskInputs,
    pub conversation: Arc<Conversation>,
    pub cancel: CancellationToken,
    pub guidance: Guidance,
    pub permissions: Permissions,
    pub editor: EditorState,
    mode_defaults: ModeDefaults,
    secrets: Arc<Secrets>,
    model: Mutex<ModelInUse>,
    /// Calls that run side by side ask the user one after another.
    asking: tokio::sync::Mutex<()>,
    handover: Handover,
    is_subagent: bool,
    sandbox: OnceLock<Result<Option<Sandbox>>>,
    mcp: OnceLock<Toolset>,
    prefix: Mutex<Arc<RequestPrefix>>,
    subagent_requests: AtomicU32,
}

impl Task {
    /// Its `model` may be out of date: the connection has the conversation's.
    pub fn settings(&self) -> &Settings {
        &self.inputs.config.settings
    }

    pub fn workspace(&self) -> &Workspace {
        self.inputs.checkout.workspace()
    }

    pub fn front_end(&self) -> &FrontEnd {
        &self.inputs.front_end
    }

    pub fn connection(&self) -> Arc<Connection> {
        lock(&self.model).connection.clone()
    }

    pub fn prefix(&self) -> Arc<RequestPrefix> {
        lock(&self.prefix).clone()
    }

    pub fn mcp(&self) -> &Toolset {
        static NONE: Toolset = Toolset::EMPTY;
        self.mcp.get().unwrap_or(&NONE)
    }

    pub fn budget(&self) -> Budget {
        Budget::of(self)
    }

    pub fn mode(&self) -> Mode {
        self.conversation.state().get().mode.resolve(self.mode_defaults).0
    }

    pub fn decider(&self) -> Decider<'_> {
        self.permissions.in_mode(self.mode())
    }

    pub fn masker(&self) -> Masker {
        self.secrets.masker()
    }

    pub fn result_budget(&self) -> usize {
        self.budget().result_bytes()
    }

    /// Picks up a mode that was chosen in another process, too.
    pub fn refresh_permissions(&self) -> Result<()> {
        self.conversation.refresh_state();
        self.conversation.show_mode(self.mode());
        self.permissions.refresh()?;
        self.permissions.policy().notices().into_iter().try_for_each(|notice| self.notify_once(notice))
    }

    pub fn record(&self, mut record: Record) -> Result<()> {
        masking::mask_record(self, &mut record);
        self.conversation.log().record(record)
    }

    pub fn notify(&self, notice: Notice) -> Result<()> {
        self.record(Record::Notice(notice))
    }

    /// For what stays true from task to task, and needs saying once in a conversation.
    pub fn notify_once(&self, notice: Notice) -> Result<()> {
        let said = self.conversation.log().tally().has_said(&notice);
        if said { Ok(()) } else { self.notify(notice) }
    }
}
