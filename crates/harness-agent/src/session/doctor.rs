//! Checks that the endpoint, the key and the model work.

use harness_model::{Message, ModelRequest};
use harness_protocol::{Fix, Notice};

use crate::error::{Error, Result};
use crate::log::Size;
use crate::task::{Task, too_small};

/// Below this, a task spends much of its time compacting.
const COMFORTABLE_WINDOW: u64 = 16_000;

pub(super) async fn check_model(task: &Task, findings: &mut Vec<Notice>) -> Result<()> {
    let connection = task.connection();
    let model = connection.model();
    let Some(origin) = connection.endpoint.origin() else {
        findings.push(Notice::info("Endpoint: the offline planner, which needs no key and is not a model"));
        return Ok(());
    };
    let endpoint = format!("Endpoint: {origin} ({:?} API)", connection.endpoint.author().api);
    if let Err(Error { notice, .. }) = greet_model(task).await {
        return Err(Error::from(Notice { text: format!("{endpoint}. {}", notice.text), ..notice }));
    }
    findings.push(Notice::info(endpoint));
    findings.push(Notice::info(if connection.has_key() { "Key: accepted" } else { "Key: none, and none is needed" }));
    findings.push(Notice::info(format!("Model: {model} answers")));

    connection.discover();
    connection.discovered().await;
    let (described, budget) = (connection.known().model, task.budget());
    let source = match (task.settings().context_window_tokens, described.context_window) {
        (Some(_), _) => "set by `compaction.contextWindowTokens`",
        (None, Some(_)) => "as the endpoint reports",
        (None, None) => "assumed, since the endpoint reports none; an overflow corrects it",
    };
    let fixed = budget.used(Size::default());
    let window =
        format!("Window: {} tokens, {source}. Instructions, tools and the reply take about {fixed}", budget.window);
    findings.push(if budget.window < COMFORTABLE_WINDOW {
        Notice::warning(window + ", so tasks will compact often")
    } else {
        Notice::info(window)
    });
    if fixed > budget.share(0.9) {
        return Err(too_small(task, "The instructions and tools alone fill it."));
    }
    if described.supports_tools == Some(false) {
        return Err(Error::new(
            "The model cannot call tools as this server runs it. Choose one whose chat template supports them.",
        )
        .with_fix(Fix::ChooseModel));
    }
    Ok(())
}

async fn greet_model(task: &Task) -> Result<()> {
    let connection = task.connection();
    let model = connection.model();
    if model.is_empty() {
        let listed: Vec<_> = connection.client.models().await?.into_iter().map(|model| model.id).collect();
        return Err(Error::new(format!("No model is chosen. The endpoint has: {}", listed.join(", ")))
            .with_fix(Fix::ChooseModel));
    }
    let messages = [Message::user("Say OK.")];
    let request = ModelRequest {
        model,
        system: "",
        tools: &[],
        messages: &messages,
        max_output_tokens: 16,
        reasoning_from: 0,
        cache_key: ModelRequest::SUMMARY,
    };
    connection.client.complete(&request, &mut |_| {}).await?;
    Ok(())
}
