use harness_protocol::{Decision, Mode, Proposal, ToolCategory};

use super::Tool;
use super::call::{Call, Effect, Output, Prepared};
use crate::catalog::Heading;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "ask_user",
    description: "Ask the user something that you cannot find out, and wait for the answer.",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Other,
    heading: |arguments| Heading::with_prose("Ask", &arguments["question"]),
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    question: String,
    options: Option<Vec<String>>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { question, options } = call.arguments()?;
    let proposal = Proposal::Question { question, options: options.unwrap_or_default() };
    Prepared::new(Effect::None, async move {
        if call.task.permissions.mode() != Mode::NoAsk
            && let Decision::Reject { note } = call.ask(proposal, None, Vec::new(), None).await
            && let Some(answer) = call.task.screen_note(note).await
        {
            return Ok(Output { is_users_words: true, ..format!("The user answered: {answer}").into() });
        }
        call.task.handover.at_once();
        Ok("No answer yet. The user's next message may give it.".to_owned().into())
    })
}
