//! The mode that a task begins in, leaving plan mode, and the todo list.

use harness_protocol::{Mode, ModeOrigin, Notice, PlanApproval, Todo, TodoProgress};

use super::Task;
use crate::checkout::sandbox;
use crate::conversation::ModeDefaults;
use crate::error::Result;
use crate::log::Record;

/// Shows the mode, and says where it comes from if the user may not know.
pub(super) fn announce_mode(task: &Task) -> Result<()> {
    let (choice, has_flag) = {
        let state = task.conversation.state();
        (state.get().mode, state.has_mode_flag())
    };
    let (mode, origin) = choice.resolve(task.mode_defaults);
    task.conversation.show_mode(mode);
    let source = match origin {
        ModeOrigin::Project => "from the rules file",
        ModeOrigin::AgentFile => "as the agent begins",
        // The panel shows the mode all the time, and the terminal does not.
        ModeOrigin::Remembered if !has_flag && !task.front_end().keeps_sessions => "as last chosen",
        _ => return Ok(()),
    };
    task.notify_once(Notice::info(format!("Mode: `{}`, {source}.", mode.as_str())))
}

/// The permissions in force, for the model.
pub(super) fn describe_permissions(task: &Task) -> String {
    let mode = match task.mode() {
        Mode::Ask => "the user approves changes and commands",
        Mode::AcceptEdits => "edits apply at once; the user approves deletes and commands",
        Mode::Plan => "plan mode, so look but change nothing, and end with finish_plan",
        Mode::NoAsk => "whatever would need approval is refused",
        Mode::Bypass => "calls run without approval",
    };
    format!("{mode}; sandbox {}", sandbox::state(task.settings()).detail)
}

/// An agent file may waive the approval of its own planning, but not end a plan mode that the user is in.
pub(crate) fn plan_approval(task: &Task) -> PlanApproval {
    let without_agent = ModeDefaults { agent_plans_first: false, ..task.mode_defaults };
    let user_plans = task.conversation.state().get().mode.resolve(without_agent).0 == Mode::Plan;
    let from_file =
        task.guidance.profile.plan_approval().filter(|&approval| approval == PlanApproval::Ask || !user_plans);
    from_file.unwrap_or(task.settings().plan_approval)
}

pub(super) fn leave_plan_mode(task: &Task) -> Result<()> {
    let saved = task.conversation.update_state(|state| state.mode.end_planning());
    let mode = task.mode();
    task.conversation.show_mode(mode);
    task.record(Record::Mode(mode)).and(saved)
}

/// Records a new list, a new round, or both.
pub(super) fn record_todos(task: &Task, todos: Option<Vec<Todo>>, round: u32) -> Result<()> {
    let (mode, max_rounds) = (task.mode(), task.guidance.profile.max_rounds());
    let mut log = task.conversation.log();
    let todos = todos.unwrap_or_else(|| log.history().todos.clone());
    let round = round.max(log.tally().round);
    log.record(Record::Todos(TodoProgress { todos, round, max_rounds, mode }))
}
