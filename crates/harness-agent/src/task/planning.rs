//! The mode that a task begins in, leaving plan mode, and the todo list.

use harness_protocol::{Mode, ModeOrigin, PlanApproval, Todo, TodoProgress};

use super::setup::Task;
use crate::error::Result;
use crate::log::Record;
use crate::runtime::lock;

impl Task {
    /// An agent file that plans first does so until its plan is finished, or the user picks a mode.
    pub fn starting_mode(&self) -> Result<(Mode, ModeOrigin)> {
        let is_planning = self.conversation.state().history.mode.is_none_or(|mode| mode == Mode::Plan);
        if self.profile.plans_first() && is_planning && !lock(&self.conversation.standing).chosen_by_user {
            return Ok((Mode::Plan, ModeOrigin::AgentFile));
        }
        self.permissions.starting_mode()
    }

    pub fn enter_mode(&self, mode: Mode) {
        lock(&self.conversation.standing).mode = mode;
        self.conversation.state().transcript.update_status(|status| status.mode = Some(mode));
    }

    /// An agent file may waive the approval of its own planning, but not end a plan mode that the user is in.
    pub fn plan_approval(&self) -> Result<PlanApproval> {
        let user_plans = self.permissions.starting_mode()?.0 == Mode::Plan;
        let from_file = self.profile.plan_approval().filter(|&approval| approval == PlanApproval::Ask || !user_plans);
        Ok(from_file.unwrap_or(self.settings().plan_approval))
    }

    /// Goes to the user's own last mode other than `plan`, and so never grants more than they did.
    pub fn leave_plan_mode(&self) -> Result<Mode> {
        let (choices, given) = (&self.conversation.store().choices, self.permissions.starting_mode()?);
        let before_plan = lock(&self.conversation.standing).own_mode_before_plan;
        let own =
            [Some(given.0), before_plan, choices.read()?.mode_before_plan, self.permissions.policy().default_mode];
        let mode = own.into_iter().flatten().find(|&mode| mode != Mode::Plan).unwrap_or(Mode::Ask);
        if given == (Mode::Plan, ModeOrigin::Remembered) {
            choices.update(|choices| choices.mode = choices.mode_before_plan.take())?;
        } else if given == (Mode::Plan, ModeOrigin::CommandLine) {
            lock(&self.conversation.standing).own_mode = Some(mode);
        }
        self.enter_mode(mode);
        self.record(Record::Mode(mode)).map(|()| mode)
    }

    /// Records a new list, a new round, or both.
    pub fn record_todos(&self, todos: Option<Vec<Todo>>, round: u32) -> Result<()> {
        let (mode, max_rounds) = (self.permissions.mode(), self.profile.max_rounds());
        let mut state = self.conversation.state();
        let todos = todos.unwrap_or_else(|| state.history.todos.clone());
        let round = round.max(state.transcript.round());
        state.record(Record::Todos(TodoProgress { todos, round, max_rounds, mode }))
    }
}
