use harness_protocol::{Decision, Mode, Proposal};

use super::Tool;
use super::call::{Call, Output, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::ASK_USER,
    description: "Ask the user something that you cannot find out, and wait for the answer.",
    schema: super::arguments::schema::<Arguments>,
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
        if (call.was_waiting || call.context.user.mode() != Mode::NoAsk)
            && let Decision::Reject { note } = call.ask(proposal, None).await
            && let Some(answer) = call.context.user.screen_note(note).await
        {
            return Ok(Output { is_users_words: true, ..format!("The user answered: {answer}").into() });
        }
        call.context.user.hand_over();
        Ok("No answer yet. The user's next message may give it.".to_owned().into())
    })
}
