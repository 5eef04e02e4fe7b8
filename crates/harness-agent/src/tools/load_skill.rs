use harness_protocol::ToolCategory;

use super::Tool;
use super::call::{Call, Effect, Output, Prepared};
use crate::catalog::Heading;
use crate::config::skills;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "load_skill",
    description: "Load a skill's instructions.",
    schema: super::arguments::schema::<Arguments>,
    groups: &[],
    category: ToolCategory::Read,
    heading: |arguments| Heading::new("Load skill", &arguments["name"]),
    available: |task| !task.skills.is_empty(),
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    name: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { name } = call.arguments()?;
    let skill = skills::find(&call.task.skills, &name)?;
    Prepared::new(Effect::None, async move {
        let loaded = skill.load();
        if call.task.conversation.state().history.attached.contains(&loaded.hash) {
            return Ok(format!("The skill {} is already loaded, above.", skill.name).into());
        }
        Ok(Output { attached: vec![loaded], ..format!("Loaded the skill {}.", skill.name).into() })
    })
}
