//! The offline planner: a few fixed recipes that drive the real tools, for trying the product without a model.
//!
//! It keeps no state. Each step is worked out again from the last prompt and the tool results since.

mod intent;
mod recipes;
mod starters;

use std::time::Duration;

use harness_protocol::ModelInfo;

use self::intent::Intent;
use self::recipes::{CallOutcome, PlannedCall, PlannerStep};
use crate::draft::Draft;
use crate::error::ModelError;
use crate::message::{Author, Message, Reply};
use crate::request::{Listener, ModelRequest};

pub(crate) const MODEL: &str = "offline-planner";
const WORD_PAUSE: Duration = Duration::from_millis(8);
/// Quoted output follows the narration, and is not worth waiting for.
const PACED_WORDS: usize = 60;

pub(crate) fn describe(model: &str) -> ModelInfo {
    ModelInfo { id: model.to_owned(), supports_tools: Some(true), supports_images: Some(false), ..ModelInfo::default() }
}

pub(crate) async fn complete(
    author: Author,
    request: &ModelRequest<'_>,
    on: &mut Listener<'_>,
) -> Result<Reply, ModelError> {
    if request.is_summary() {
        return Err(ModelError::PlannerCannotSummarize);
    }
    let PlannerStep { thought, text, action } = next_step(request);
    let mut draft = Draft::new(on);
    for (position, words) in [(draft.open_reasoning(), thought), (draft.open_text(), text)] {
        for (count, word) in words.split_inclusive(' ').enumerate() {
            draft.append(position, word);
            if count < PACED_WORDS {
                tokio::time::sleep(WORD_PAUSE).await;
            }
        }
    }
    if let Some(PlannedCall { tool, arguments }) = action {
        let position = draft.open_call("", tool);
        draft.append(position, &arguments.to_string());
    }
    Ok(draft.finish(author, request.messages))
}

fn next_step(request: &ModelRequest<'_>) -> PlannerStep {
    let mut prompts = request.messages.iter().enumerate().rev().filter_map(|(index, message)| match message {
        Message::User(content) => Some((index, without_context(&content.text))),
        _ => None,
    });
    // A message that holds only context adds to the task before it.
    let (start, prompt) = prompts.find(|(_, prompt)| !prompt.is_empty()).unwrap_or((0, ""));
    let results = request.messages[start..].iter().filter_map(|message| match message {
        Message::ToolResult(result) => Some(CallOutcome { text: &result.content.text, failed: result.is_error }),
        _ => None,
    });
    let outcomes: Vec<_> = results.collect();
    let mut step = recipes::next(&Intent::of(prompt), &outcomes);
    if let Some(PlannedCall { tool, .. }) = step.action
        && !request.tools.iter().any(|offered| offered.name == tool)
    {
        step.action = None;
        step.text = format!("{} That needs the `{tool}` tool, which is not available here, so I stopped.", step.text);
    }
    if outcomes.is_empty() {
        step.text.insert_str(0, "I am the offline planner, not a model: I follow a few fixed recipes. ");
    }
    step
}

fn without_context(text: &str) -> &str {
    let text = text.trim();
    // Quoted files may hold the closing tag too, so the last one ends the block.
    let prompt = text.strip_prefix("<context>").and_then(|rest| rest.rsplit_once("</context>"));
    prompt.map_or(text, |(_, prompt)| prompt.trim())
}
