use harness_protocol::{Decision, Mode, PlanApproval, Proposal, ToolStatus};

use super::Tool;
use super::call::{Call, Output, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::FINISH_PLAN,
    description: "In plan mode only: present the finished plan, to start carrying it out.",
    schema: super::arguments::schema::<Arguments>,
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
    if call.context.user.mode() != Mode::Plan && !call.was_waiting {
        return Err(Error::new("This is not plan mode, so go ahead with the work."));
    }
    Prepared::new(Effect::None, async move {
        let asks = call.was_waiting || call.context.user.plan_approval() == PlanApproval::Ask;
        let decision = if asks { call.ask(Proposal::Plan { plan }, None).await } else { Decision::Approve };
        if decision == Decision::Approve {
            let permissions = call.context.user.leave_plan_mode()?;
            return Ok(format!("Plan mode is over, so carry out the plan. Permissions: {permissions}.").into());
        }
        let text = if let Decision::Reject { note } = decision
            && let Some(note) = call.context.user.screen_note(note).await
        {
            format!("Still in plan mode. The user said: {note}")
        } else {
            call.context.user.hand_over();
            "The user has not approved the plan. Still in plan mode.".to_owned()
        };
        Ok(Output { status: ToolStatus::Refused, is_users_words: true, ..text.into() })
    })
}
