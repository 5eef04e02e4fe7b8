//! Puts an approval, a plan or the model's question to the client as a permission request.

use std::sync::Arc;

use agent_client_protocol_schema::v1::PermissionOptionKind::{AllowAlways, AllowOnce, RejectOnce};
use agent_client_protocol_schema::v1::{
    PermissionOption, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate,
};
use harness_agent::Client;
use harness_protocol::{Approval, Decision, Proposal};
use serde_json::json;

use super::link::SessionLink;
use crate::terminal::visible;

const REJECT: Decision = Decision::Reject { note: None };

/// Anything but one of the offered options is a rejection.
pub async fn ask(link: Arc<SessionLink>, call: ToolCallUpdate, approval: Approval) {
    let choices = choices(&approval);
    let mut chosen = None;
    // A question without options is rejected unasked. That ends the turn, and the next prompt answers it.
    if choices.len() > 1 {
        let options = choices.iter().map(|(option, _)| option.clone()).collect();
        let request = RequestPermissionRequest::new(link.id.clone(), call, options);
        let response = link.peer.request("session/request_permission", json!(request)).await.unwrap_or_default();
        let outcome = serde_json::from_value(response).map(|it: RequestPermissionResponse| it.outcome);
        if let Ok(RequestPermissionOutcome::Selected(selected)) = outcome {
            chosen = choices.into_iter().find(|(option, _)| option.option_id == selected.option_id);
        }
    }
    // The answer is refused only if the task was stopped meanwhile.
    let _ = link.session.answer(&approval.id, chosen.map_or(REJECT, |(_, decision)| decision));
}

fn choices(approval: &Approval) -> Vec<(PermissionOption, Decision)> {
    let choice =
        |id: &str, name: &str, kind, decision| (PermissionOption::new(id.to_owned(), visible(name), kind), decision);
    let allow = |name| choice("allow", name, AllowOnce, Decision::Approve);
    let reject = |name| choice("reject", name, RejectOnce, REJECT);
    match &approval.proposal {
        Proposal::Question { options, .. } => {
            let answers = options.iter().enumerate().map(|(index, option)| {
                choice(&format!("answer-{index}"), option, AllowOnce, Decision::Reject { note: Some(option.clone()) })
            });
            answers.chain([reject("Answer in a message")]).collect()
        }
        Proposal::Plan { .. } => vec![allow("Carry out this plan"), reject("Keep planning")],
        _ => {
            let always = approval.always.iter().enumerate().map(|(option, it)| {
                let decision = Decision::AllowAlways { option, in_project: false };
                choice(&format!("always-{option}"), &format!("Always allow {}", it.label), AllowAlways, decision)
            });
            [allow("Allow")].into_iter().chain(always).chain([reject("Reject")]).collect()
        }
    }
}
