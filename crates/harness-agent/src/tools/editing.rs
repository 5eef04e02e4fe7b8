//! What the tools that write have in common.

use harness_protocol::{LineEndings, ToolStatus};
use harness_workspace::text::{self, counted};
use harness_workspace::{PlannedChange, TextFile, WorkspacePath};

use super::call::{Call, Output, Prepared};
use super::masks::Masks;
use super::showing;
use crate::effect::{Effect, key_of};
use crate::error::{Error, Result};
use crate::log::{Familiarity, Seen, Shown};
use crate::runtime::blocking;

/// Room for the words around the content in a refusal.
const REFUSAL_BYTES: usize = 150;

/// The file's new bytes, and what to tell the model once they are written.
pub(super) struct Edited {
    pub bytes: Vec<u8>,
    pub report: String,
}

/// How much of a file a change throws away.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Part,
    Whole,
}

/// What comes of a change to one file.
pub(super) enum Plan<'a> {
    Write {
        change: PlannedChange,
        report: String,
        seen: Option<Seen>,
    },
    Unchanged(WorkspacePath),
    /// The file has to be saved first, or the model is told why the change does not fit it.
    Instead(Prepared<'a>),
}

impl<'a> Plan<'a> {
    pub fn into_prepared(self) -> Result<Prepared<'a>> {
        match self {
            Self::Write { change, report, seen } => {
                Prepared::new(Effect::write(change), async { Ok(Output { seen, ..report.into() }) })
            }
            Self::Unchanged(path) => {
                Prepared::new(Effect::Read(path.clone()), async move { Ok(already_so(&path).into()) })
            }
            Self::Instead(prepared) => Ok(prepared),
        }
    }
}

pub(super) fn already_so(path: &WorkspacePath) -> String {
    format!("{path} already has that content.")
}

/// Works out a change to a file that exists.
pub(super) async fn plan_edit<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    extent: Extent,
    change: impl Fn(&TextFile, &Masks, LineEndings) -> Result<Edited, harness_workspace::Error> + Send + 'static,
) -> Result<Plan<'a>> {
    if let Some(save) = save_first(call, &path).await? {
        return Ok(Plan::Instead(save));
    }
    let (file, endings) = (call.read_text(&path).await?, call.context.settings.line_endings);
    let (name, masker) = (path.to_string(), call.masker());
    let (edited, file, masked) = blocking(move || {
        let masks = Masks::of(name, file.text(), masker);
        let edited = match change(&file, &masks, endings) {
            Ok(edited) => Ok(masks.check(&edited.bytes).map(|()| edited)),
            // A miss quotes pieces of the file, so it is worked out again from the text that the model may see.
            Err(miss) => {
                Err(masks.masked_file().and_then(|it| change(&it, &Masks::default(), endings).err()).unwrap_or(miss))
            }
        };
        (edited, file, masks.into_masked_text())
    })
    .await;
    let texts: Vec<_> = masked.as_deref().into_iter().chain([file.text()]).collect();
    let familiarity = call.context.memory.familiarity(&path, file.bytes(), &texts);
    if extent == Extent::Part && familiarity == Familiarity::Stale {
        return Err(stale(&path));
    }
    // Whatever depends on the file's content tells something of it, and so needs the same permission as a read.
    let answer = |error: Error| Prepared::new(Effect::Read(path.clone()), async { Err(error) }).map(Plan::Instead);
    match edited {
        Ok(Ok(edited)) if edited.bytes == file.bytes() => Ok(Plan::Unchanged(path)),
        _ if extent == Extent::Whole && familiarity != Familiarity::Whole => {
            refuse_unseen(call, path, file, familiarity).map(Plan::Instead)
        }
        Ok(Ok(edited)) => {
            if extent == Extent::Whole {
                ensure_no_placeholder(&path, file.text(), &text::display(&edited.bytes))?;
            }
            write(call, path, Some(file.bytes().to_vec()), edited, familiarity == Familiarity::Whole).await
        }
        Ok(Err(refusal)) => answer(refusal),
        Err(miss) => answer(miss.into()),
    }
}

/// The refusal shows a file that fits in one result, so that the next try can succeed.
fn refuse_unseen<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    file: TextFile,
    familiarity: Familiarity,
) -> Result<Prepared<'a>> {
    let cause = match familiarity {
        Familiarity::Stale | Familiarity::RewrittenByCommand => {
            format!("{path} has changed since you last read it, so nothing was written.")
        }
        _ => format!("{path} has content that you have not seen, so nothing was written."),
    };
    let budget = call.result_budget().saturating_sub(cause.len() + REFUSAL_BYTES);
    if file.text().len() + REFUSAL_BYTES > budget {
        return Err(Error::new(format!("{cause} Change it with replace_in_file, or read all of it first.")));
    }
    Prepared::new(Effect::Read(path.clone()), async move {
        let (page, seen) = showing::page(&path, file.text(), file.bytes(), &call.masker(), Default::default(), budget)?;
        let text = format!("{cause} Read it again here, then write it with what should stay, or edit it.\n{page}");
        Ok(Output { status: ToolStatus::Failed, seen: Some(seen), ..text.into() })
    })
}

fn ensure_no_placeholder(path: &WorkspacePath, old: &str, new: &str) -> Result<()> {
    let Some(comment) = text::placeholder_for_dropped_text(old, new) else { return Ok(()) };
    Err(Error::new(format!(
        "Nothing was written: `{comment}` would take the place of much of {path}, which would be lost. \
        Give the whole content, or change the part with replace_in_file."
    )))
}

pub(super) async fn plan_creation<'a>(call: &'a Call<'a>, path: WorkspacePath, content: String) -> Result<Plan<'a>> {
    if let Some(save) = save_first(call, &path).await? {
        return Ok(Plan::Instead(save));
    }
    Masks::of(path.to_string(), "", call.masker()).check(content.as_bytes())?;
    let endings = call.context.settings.line_endings;
    let (bytes, lines) = blocking(move || (text::new_file(&content, endings), content.lines().count())).await;
    let report = format!("Created {path} ({}).", counted(lines, "line", "lines"));
    write(call, path, None, Edited { bytes, report }, true).await
}

pub(super) async fn plan_deletion<'a>(call: &'a Call<'a>, path: &str) -> Result<Plan<'a>> {
    let path = call.context.workspace.resolve_entry(path)?;
    if let Some(save) = save_first(call, &path).await? {
        return Ok(Plan::Instead(save));
    }
    let (target, max_bytes) = (path.clone(), call.context.settings.max_file_bytes);
    let change = call.on_disk(move |workspace| workspace.plan_delete(&target, max_bytes)).await?;
    ensure_not_stale(call, &path, change.before().unwrap_or_default())?;
    Ok(Plan::Write { change, report: format!("Deleted {path}."), seen: None })
}

/// A write would discard the editor's unsaved text, or be overwritten by it.
pub(super) async fn save_first<'a>(call: &Call<'_>, path: &WorkspacePath) -> Result<Option<Prepared<'a>>> {
    let unsaved = call.unsaved_text(path).await?;
    unsaved
        .map(|_| Prepared::new(Effect::SaveFirst(path.clone()), async { Err(Error::new("The file was not saved.")) }))
        .transpose()
}

fn ensure_not_stale(call: &Call<'_>, path: &WorkspacePath, now: &[u8]) -> Result<()> {
    let text = text::display(now);
    match call.context.memory.familiarity(path, now, &[&call.masker().mask(&text::to_lf(&text))]) {
        Familiarity::Stale => Err(stale(path)),
        _ => Ok(()),
    }
}

fn stale(path: &WorkspacePath) -> Error {
    Error::new(format!("{path} has changed since you last read it, so nothing was written. Read it again first."))
}

async fn write<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    before: Option<Vec<u8>>,
    Edited { bytes, report }: Edited,
    knows_all: bool,
) -> Result<Plan<'a>> {
    let seen = knows_all.then(|| Seen { shown: Some(Shown::Written), ..Seen::of(key_of(&path), &bytes) });
    let change = call.on_disk(move |workspace| workspace.plan(&path, before, Some(bytes))).await?;
    Ok(Plan::Write { change, report, seen })
}
