use harness_protocol::ToolCategory;
use harness_protocol::rpc::GetUnsavedText;
use harness_workspace::checkpoint::Hash;
use harness_workspace::text::{self, PageRequest};

use super::call::key_of;
use super::{Call, Effect, Output, Prepared, Tool};
use crate::conversation::record::Seen;
use crate::error::Result;

pub(super) const TOOL: Tool = Tool {
    name: "read_file",
    description: "Read a text file. A long one comes in pages; the result says where to go on. Lines and columns count from 1.",
    schema: super::arguments::schema::<Arguments>,
    groups: &["read"],
    category: ToolCategory::Read,
    title: "Read",
    subject: &["path"],
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
path: String, start_line: Option<usize>, end_line: Option<usize>, start_column: Option<usize>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, start_line, end_line, start_column } = call.arguments()?;
    let path = call.resolve(&path)?;
    let request = PageRequest { start_line, end_line, start_column };
    let (budget, max_bytes) = (call.task.result_budget(), call.task.settings().max_file_bytes);
    Prepared::new(Effect::Read(path.clone()), async move {
        let key = key_of(&path);
        if let Some(unsaved) = call.task.front_end().ask_editor(GetUnsavedText { path: key.clone() }).await? {
            let page = text::page(&unsaved.replace("\r\n", "\n"), request, budget)?;
            return Ok(format!("[Unsaved text from the editor; the file on disk differs.]\n{page}").into());
        }
        call.on_disk(move |workspace| {
            let file = workspace.read_text(&path, max_bytes)?;
            let seen = Seen { path: key, hash: Hash::of(file.bytes()) };
            Ok(Output { seen: Some(seen), ..text::page(file.text(), request, budget)?.into() })
        })
        .await
    })
}
