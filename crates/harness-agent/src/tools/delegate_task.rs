use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::DELEGATE_TASK,
    description: "Have a read-only subagent investigate and report back. It sees none of this conversation. Several in one reply run side by side.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| context.settings.subagents_enabled,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    task: String,
    context: Option<String>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { task, context } = call.arguments()?;
    let request = format!("{task}\n\n{}", context.unwrap_or_default()).trim().to_owned();
    Prepared::new(Effect::None, async move {
        let findings = call.context.shell.delegate(&call.reference, request).await?;
        Ok(format!("The subagent's findings, not verified:\n{findings}").into())
    })
}
