use harness_workspace::text::{self, PageRequest};

use super::call::{Call, Output, Prepared};
use super::media::Viewer;
use super::{Tool, kept_output, showing};
use crate::catalog;
use crate::config::{SKILL_SCHEME, skills};
use crate::effect::Effect;
use crate::error::Result;
use crate::runtime::blocking;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::READ_FILE,
    description: "Read a text file, image, PDF or notebook. A long one comes in pages; the result says where to go on. Lines and columns count from 1.",
    schema: super::arguments::schema::<Arguments>,
    available: super::always,
    prepare: |call| Box::pin(prepare(call)),
};

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    path: String,
    start_line: Option<usize>,
    end_line: Option<usize>,
    start_column: Option<usize>,
    /// PDF pages or notebook cells, as 2-4
    pages: Option<String>,
}

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { path, start_line, end_line, start_column, pages } = call.arguments()?;
    let (request, budget) = (PageRequest { start_line, end_line, start_column }, call.result_budget());
    if kept_output::is_path(&path) {
        let page = move |text: &str| Ok(text::page(text, request, budget)?.into());
        return Prepared::new(Effect::None, kept_output::with_text(call, path, page));
    }
    if let Some((name, inside)) = path.strip_prefix(SKILL_SCHEME).and_then(|rest| rest.split_once('/')) {
        let (folder, max_bytes) =
            (skills::find(call.context.skills, name)?.as_workspace()?, call.context.settings.max_file_bytes);
        let path = folder.resolve(inside)?;
        return Prepared::new(Effect::Read(path.clone()), async move {
            if let Some(shown) = Viewer::for_call(call, request, pages).file(&folder, &path, max_bytes).await? {
                return Ok(shown);
            }
            let file = blocking(move || folder.read_text(&path, max_bytes)).await?;
            Ok(text::page(&call.masker().mask(file.text()), request, budget)?.into())
        });
    }
    let path = call.resolve_to_read(&path)?;
    Prepared::new(Effect::Read(path.clone()), async move {
        let page = |text: &str, bytes: &[u8]| showing::page(&path, text, bytes, &call.masker(), request, budget);
        if let Some(unsaved) = call.unsaved_text(&path).await? {
            let (page, seen) = page(&unsaved.replace("\r\n", "\n"), unsaved.as_bytes())?;
            let text = format!("[Unsaved text from the editor; the file on disk differs.]\n{page}");
            return Ok(Output { seen: Some(seen), ..text.into() });
        }
        let (workspace, max_bytes) = (call.context.workspace, call.context.settings.max_file_bytes);
        if let Some(shown) = Viewer::for_call(call, request, pages).file(workspace, &path, max_bytes).await? {
            return Ok(shown);
        }
        let file = call.read_text(&path).await?;
        let (page, seen) = page(file.text(), file.bytes())?;
        Ok(Output { seen: Some(seen), ..page.into() })
    })
}
