use harness_protocol::rpc::Reveal;

use super::Tool;
use super::call::{Call, Prepared};
use crate::catalog;
use crate::effect::{Effect, key_of};
use crate::error::{Error, Result};

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::OPEN_FILE,
    description: "Show a file to the user in the editor.",
    schema: super::arguments::schema::<Arguments>,
    available: super::in_an_editor,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    line: Option<u32>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, line } = call.arguments()?;
    let path = call.resolve(&path)?;
    if !path.absolute().is_file() {
        return Err(Error::new(format!("There is no file {path}.")));
    }
    Prepared::new(Effect::None, async move {
        call.context.front_end.ask(Reveal { path: key_of(&path), line }).await?;
        Ok(format!("Opened {path} in the editor.").into())
    })
}
