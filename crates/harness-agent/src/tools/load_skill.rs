use super::Tool;
use super::call::{Call, Output, Prepared};
use crate::catalog;
use crate::config::skills;
use crate::effect::Effect;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::LOAD_SKILL,
    description: "Load a skill's instructions.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| !context.skills.is_empty(),
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    name: String,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { name } = call.arguments()?;
    let skill = skills::find(call.context.skills, &name)?;
    Prepared::new(Effect::None, async move {
        let loaded = skill.load();
        if call.context.memory.has_attached(&loaded.hash) {
            return Ok(format!("The skill {} is already loaded, above.", skill.name).into());
        }
        Ok(Output { attached: vec![loaded], ..format!("Loaded the skill {}.", skill.name).into() })
    })
}
