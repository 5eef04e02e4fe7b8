use harness_workspace::shell::quote;

use super::Tool;
use super::call::{Call, Prepared};
use super::running::{self, Run};
use crate::catalog;
use crate::config::skills;
use crate::effect::key_of;
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::RUN_SKILL_SCRIPT,
    description: "Run one of a skill's scripts, in the workspace.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| context.skills.iter().any(|skill| !skill.scripts().is_empty()),
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    skill: String,
    /// Its path inside the skill
    script: String,
    args: Option<Vec<String>>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { skill, script, args } = call.arguments()?;
    let skill = skills::find(call.context.skills, &skill)?;
    let scripts = skill.scripts();
    let exact = scripts.iter().find(|known| **known == script.trim_start_matches("./"));
    let script = exact.or_else(|| scripts.iter().find(|known| known.ends_with(&format!("/{script}"))));
    let script = script.ok_or_else(|| {
        Error::new(format!("The skill {} has no such script. It has: {}", skill.name, scripts.join(", ")))
    })?;
    let path = skill.as_workspace()?.resolve(script)?;
    let cwd = call.resolve(".")?;
    let program = match path.absolute().strip_prefix(cwd.absolute()) {
        Ok(inside) => format!("./{}", skills::slashed(inside)),
        Err(_) => key_of(&path),
    };
    let words = std::iter::once(program).chain(args.unwrap_or_default());
    let words: Vec<_> = words.map(|word| quote(&word)).collect();
    let line = format!("{} {}", skills::interpreter(script.as_ref()).unwrap_or_default(), words.join(" "))
        .trim_start()
        .to_owned();
    call.context.user.set_subject(&call.reference.item, line.clone());
    running::prepare(call, Run { line, cwd, timeout_ms: None, background: false }).await
}
