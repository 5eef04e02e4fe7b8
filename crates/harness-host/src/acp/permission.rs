//! Puts an approval, a plan or the model's question to the client as a permission request.

use std::sync::Arc;

use harness_agent::Client;
use harness_protocol::{Approval, Decision, Proposal};
use serde_json::{Value, json};

use super::session::Link;
use crate::terminal::visible;

const REJECT: Decision = Decision::Reject { note: None };

struct Choice {
    id: String,
    name: String,
    kind: &'static str,
    decision: Decision,
}

/// Anything but one of the offered options is a rejection.
pub async fn ask(link: Arc<Link>, call: Value, approval: Approval) {
    let choices = choices(&approval);
    let options: Vec<_> =
        choices.iter().map(|it| json!({"optionId": it.id, "name": visible(&it.name), "kind": it.kind})).collect();
    let mut chosen = None;
    // A question without options is rejected unasked. That ends the turn, and the next prompt answers it.
    if choices.len() > 1 {
        let request = json!({"sessionId": link.id, "toolCall": call, "options": options});
        let response = link.peer.request("session/request_permission", request).await.unwrap_or_default();
        let outcome = &response["outcome"];
        chosen = choices.into_iter().find(|it| outcome["outcome"] == "selected" && outcome["optionId"] == it.id);
    }
    // The answer is refused only if the task was stopped meanwhile.
    let _ = link.agent.answer(&link.id, &approval.id, chosen.map_or(REJECT, |choice| choice.decision));
}

fn choices(approval: &Approval) -> Vec<Choice> {
    let choice = |id: &str, name: &str, kind, decision| Choice { id: id.into(), name: name.into(), kind, decision };
    let allow = |name| choice("allow", name, "allow_once", Decision::Approve);
    let reject = |name| choice("reject", name, "reject_once", REJECT);
    match &approval.proposal {
        Proposal::Question { options, .. } => {
            let answers = options.iter().enumerate().map(|(index, option)| {
                choice(
                    &format!("answer-{index}"),
                    option,
                    "allow_once",
                    Decision::Reject { note: Some(option.clone()) },
                )
            });
            answers.chain([reject("Answer in a message")]).collect()
        }
        Proposal::Plan { .. } => vec![allow("Carry out this plan"), reject("Keep planning")],
        _ => {
            let always = approval.always.iter().enumerate().map(|(option, it)| {
                let decision = Decision::AllowAlways { option, in_project: false };
                choice(&format!("always-{option}"), &format!("Always allow {}", it.label), "allow_always", decision)
            });
            [allow("Allow")].into_iter().chain(always).chain([reject("Reject")]).collect()
        }
    }
}
