use harness_protocol::{Decision, Mode, PlanApproval, Proposal, ToolCategory, ToolStatus};

use super::Tool;
use super::call::{Call, Effect, Output, Prepared};
use crate::catalog::Heading;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    name: "finish_plan",
    description: "In plan mode only: present the finished plan, to start carrying it out.",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    heading: |arguments| Heading::with_prose("Plan", &arguments["plan"]),
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    plan: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { plan } = call.arguments()?;
    if call.task.permissions.mode() != Mode::Plan {
        return Err(Error::new("This is not plan mode, so go ahead with the work."));
    }
    Prepared::new(Effect::None, async move {
        let asks = call.task.plan_approval()? == PlanApproval::Ask;
        let decision =
            if asks { call.ask(Proposal::Plan { plan }, None, Vec::new(), None).await } else { Decision::Approve };
        if decision == Decision::Approve {
            call.task.leave_plan_mode()?;
            let permissions = call.task.permissions.describe();
            return Ok(format!("Plan mode is over, so carry out the plan. Permissions: {permissions}.").into());
        }
        let text = if let Decision::Reject { note } = decision
            && let Some(note) = call.task.screen_note(note).await
        {
            format!("Still in plan mode. The user said: {note}")
        } else {
            call.task.handover.at_once();
            "The user has not approved the plan. Still in plan mode.".to_owned()
        };
        Ok(Output { status: ToolStatus::Refused, is_users_words: true, ..text.into() })
    })
}
