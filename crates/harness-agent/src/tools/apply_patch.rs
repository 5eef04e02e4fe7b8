//! Several edits in one patch. Each file is worked out as the single-file tools would, and all are written or none.

use std::path::Path;

use harness_workspace::text::{self, FilePatch, PatchAction, PatchHunk};
use harness_workspace::{PlannedChange, WorkspacePath};
use serde_json::{Value, json};

use super::Tool;
use super::call::{Call, Output, Prepared, SubCall};
use super::editing::{self, Edited, Extent, Plan};
use crate::catalog::{self, ToolKind};
use crate::effect::Effect;
use crate::error::{Error, Result};
use crate::log::Seen;

pub(super) const TOOL: Tool = Tool {
    kind: &catalog::APPLY_PATCH,
    description: "Add, update, move or delete files with one patch, from *** Begin Patch to *** End Patch. Each hunk must match exactly, in one place.",
    schema: super::arguments::schema::<Arguments>,
    available: |context| context.writes_patches,
    prepare: |call| Box::pin(prepare(call)),
};

pub(super) const GRAMMAR: &str = r#"start: "*** Begin Patch\n" file+ "*** End Patch" "\n"?
file: "*** Add File: " LINE ("+" LINE)* | "*** Delete File: " LINE | "*** Update File: " LINE ("*** Move to: " LINE)? change*
change: ("@@" | " " | "-" | "+") LINE | "*** End of File\n"
LINE: /[^\n]*\n/"#;

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    input: String,
    // Only a patch that came as a command has this.
    #[schemars(skip)]
    cwd: Option<String>,
}

/// What the files so far come to.
struct Gathered<'a> {
    call: &'a Call<'a>,
    changes: Vec<PlannedChange>,
    sub_calls: Vec<SubCall>,
    reports: Vec<String>,
    seen: Vec<Seen>,
}

/// What happens in place of the patch: a file is saved first, or the model is told why it does not fit.
type Instead<'a> = Option<Prepared<'a>>;

async fn prepare<'a>(call: &'a Call<'a>) -> Result<Prepared<'a>> {
    let Arguments { input, cwd } = call.arguments()?;
    let in_cwd = |path: &str| Path::new(cwd.as_deref().unwrap_or_default()).join(path).to_string_lossy().into_owned();
    let mut all = Gathered { call, changes: Vec::new(), sub_calls: Vec::new(), reports: Vec::new(), seen: Vec::new() };
    let files = one_for_each_path(text::parse_patch(&input)?);
    let several = files.len() > 1;
    let none_changed =
        move |error| if several { Error::new(format!("No file of the patch was changed. {error}")) } else { error };
    for FilePatch { path, action } in files {
        let path = in_cwd(&path);
        let instead = match action {
            PatchAction::Add { content } => all.add(&path, content).await,
            PatchAction::Delete => all.delete(&path).await,
            PatchAction::Update { hunks, move_to } => all.update(&path, hunks, move_to.as_deref().map(in_cwd)).await,
        };
        if let Some(Prepared { effect, run, .. }) = instead.map_err(none_changed)? {
            return Prepared::new(effect, async move { run.await.map_err(none_changed) });
        }
    }
    let Gathered { changes, sub_calls, reports, seen, .. } = all;
    let effect = if changes.is_empty() { Effect::None } else { Effect::Write(changes.into()) };
    let prepared = Prepared::new(effect, async move { Ok(Output { printed: seen, ..reports.join("\n").into() }) })?;
    Ok(Prepared { sub_calls, ..prepared })
}

/// Models rewrite a file by deleting and adding it, and sometimes update one file in two sections.
fn one_for_each_path(sections: Vec<FilePatch>) -> Vec<FilePatch> {
    let mut files: Vec<FilePatch> = Vec::new();
    for FilePatch { path, action } in sections {
        match (files.iter_mut().find(|file| file.path == path).map(|file| &mut file.action), action) {
            (Some(earlier @ PatchAction::Delete), add @ PatchAction::Add { .. }) => *earlier = add,
            (
                Some(PatchAction::Update { hunks, move_to: None }),
                PatchAction::Update { hunks: more, move_to: None },
            ) => hunks.extend(more),
            (_, action) => files.push(FilePatch { path, action }),
        }
    }
    files
}

impl<'a> Gathered<'a> {
    async fn add(&mut self, path: &str, content: String) -> Result<Instead<'a>> {
        let (path, arguments) = (self.call.resolve(path)?, json!({ "path": path, "content": content }));
        if !path.absolute().exists() {
            let plan = editing::plan_creation(self.call, path, content).await?;
            return self.take(plan, &catalog::CREATE_FILE, arguments);
        }
        let report = format!("Wrote {path}.");
        let plan = editing::plan_edit(self.call, path, Extent::Whole, move |file, masks, endings| {
            Ok(Edited { bytes: file.overwrite(&masks.restore(&content), endings)?, report: report.clone() })
        });
        self.take(plan.await?, &catalog::WRITE_FILE, arguments)
    }

    async fn delete(&mut self, path: &str) -> Result<Instead<'a>> {
        self.take(editing::plan_deletion(self.call, path).await?, &catalog::DELETE_FILE, json!({ "path": path }))
    }

    async fn update(&mut self, given: &str, hunks: Vec<PatchHunk>, move_to: Option<String>) -> Result<Instead<'a>> {
        let (call, path) = (self.call, self.call.resolve(given)?);
        let side = |text: fn(&PatchHunk) -> String| hunks.iter().map(text).collect::<String>();
        let arguments =
            json!({ "path": given, "old_text": side(PatchHunk::old_text), "new_text": side(PatchHunk::new_text) });
        let report = format!("Updated {path}.");
        let plan = editing::plan_edit(call, path.clone(), Extent::Part, move |file, masks, endings| {
            let hunks: Vec<_> = hunks.iter().map(|hunk| hunk.map_text(|text| masks.restore(text))).collect();
            Ok(Edited { bytes: file.patch(&hunks, endings)?, report: report.clone() })
        });
        let target = move_to.map(|to| call.resolve(&to)).transpose()?.filter(|to| to.absolute() != path.absolute());
        match (plan.await?, target) {
            (Plan::Write { change, .. }, Some(target)) => self.relocate(given, target, change.after()).await,
            (Plan::Unchanged(_), Some(target)) => self.relocate(given, target, None).await,
            (plan, _) => self.take(plan, &catalog::REPLACE_IN_FILE, arguments),
        }
    }

    /// A move reads one file, makes another and deletes the first. `edited` is its content, if that changes too.
    async fn relocate(&mut self, from: &str, to: WorkspacePath, edited: Option<&[u8]>) -> Result<Instead<'a>> {
        let call = self.call;
        let removal = match editing::plan_deletion(call, from).await? {
            Plan::Write { change, .. } => change,
            other => return other.into_prepared().map(Some),
        };
        let source = removal.path().clone();
        if source.absolute().is_symlink() {
            let cause = "is a link, which a patch cannot move as it is. Move it with a command";
            return Err(Error::new(format!("{source} {cause}.")));
        }
        if let Some(save) = editing::save_first(call, &to).await? {
            return Ok(Some(save));
        }
        let bytes = edited.or(removal.before()).unwrap_or_default().to_vec();
        let arguments = json!({ "path": to.absolute().to_string_lossy(), "content": text::display(&bytes) });
        let moved = removal.clone();
        let creation =
            call.on_disk(move |workspace| workspace.plan(&to, None, Some(bytes))?.with_mode_of(&moved)).await?;
        self.reports.push(format!("Moved {source} to {}.", creation.path()));
        self.note_read(source);
        self.push(creation, &catalog::CREATE_FILE, arguments)?;
        self.push(removal, &catalog::DELETE_FILE, json!({ "path": from })).map(|()| None)
    }

    fn take(&mut self, plan: Plan<'a>, tool: &'static ToolKind, arguments: Value) -> Result<Instead<'a>> {
        match plan {
            Plan::Write { change, report, seen } => {
                self.push(change, tool, arguments)?;
                self.reports.push(report);
                self.seen.extend(seen);
            }
            Plan::Unchanged(path) => {
                self.reports.push(editing::already_so(&path));
                self.note_read(path);
            }
            Plan::Instead(prepared) => return Ok(Some(prepared)),
        }
        Ok(None)
    }

    fn note_read(&mut self, path: WorkspacePath) {
        let arguments = json!({ "path": path.absolute().to_string_lossy() });
        self.sub_calls.push(SubCall { tool: &catalog::READ_FILE, arguments, effect: Effect::Read(path) });
    }

    fn push(&mut self, change: PlannedChange, tool: &'static ToolKind, arguments: Value) -> Result<()> {
        if self.changes.iter().any(|earlier| earlier.path().absolute() == change.path().absolute()) {
            return Err(Error::new(format!("{} is in the patch twice. Give it one section.", change.path())));
        }
        self.sub_calls.push(SubCall { tool, arguments, effect: Effect::write(change.clone()) });
        self.changes.push(change);
        Ok(())
    }
}
