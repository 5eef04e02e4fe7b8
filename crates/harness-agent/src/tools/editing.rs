//! What the tools that write have in common.

use std::sync::Arc;

use harness_protocol::LineEndings;
use harness_workspace::text::counted;
use harness_workspace::{TextFile, WorkspacePath};

use super::{Call, Effect, Prepared, key_of};
use crate::conversation::history::Known;
use crate::conversation::record::Seen;
use crate::error::{Error, Result};
use crate::runtime::blocking;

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

/// Prepares a change to a file that exists.
pub(super) async fn edit<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    extent: Extent,
    change: impl FnOnce(&TextFile, LineEndings) -> Result<Edited, harness_workspace::Error> + Send + 'static,
) -> Result<Prepared<'a>> {
    if let Some(save) = save_first(call, &path).await? {
        return Ok(save);
    }
    let (file, endings) = (call.read_text(&path).await?, call.task.settings().line_endings);
    ensure_not_stale(call, &path, file.bytes(), extent)?;
    let (edited, before) = blocking(move || (change(&file, endings), file.bytes().to_vec())).await;
    match edited {
        Ok(edited) if edited.bytes == before => {
            Prepared::new(
                Effect::Read(path.clone()),
                async move { Ok(format!("{path} already has that content.").into()) },
            )
        }
        Ok(edited) => write(call, path, Some(before), edited).await,
        // A miss quotes the file, so it needs the same permission as a read.
        Err(miss) => Prepared::new(Effect::Read(path), async { Err(miss.into()) }),
    }
}

pub(super) async fn create<'a>(call: &'a Call<'a>, path: WorkspacePath, content: String) -> Result<Prepared<'a>> {
    if let Some(save) = save_first(call, &path).await? {
        return Ok(save);
    }
    let endings = call.task.settings().line_endings;
    let (bytes, lines) =
        blocking(move || (harness_workspace::text::new_file(&content, endings), content.lines().count())).await;
    let report = format!("Created {path} ({}).", counted(lines, "line", "lines"));
    write(call, path, None, Edited { bytes, report }).await
}

/// A write would discard the editor's unsaved text, or be overwritten by it.
pub(super) async fn save_first<'a>(call: &Call<'_>, path: &WorkspacePath) -> Result<Option<Prepared<'a>>> {
    let unsaved = call.unsaved_text(path).await?;
    unsaved
        .map(|_| Prepared::new(Effect::SaveFirst(path.clone()), async { Err(Error::new("The file was not saved.")) }))
        .transpose()
}

/// An exact edit may follow the model's own formatter unread. Replacing the whole file may not.
pub(super) fn ensure_not_stale(call: &Call<'_>, path: &WorkspacePath, now: &[u8], extent: Extent) -> Result<()> {
    let key = key_of(path);
    let known = call.task.conversation.state().history.known.get(&key).copied();
    let is_current = match known {
        None => true,
        Some(Known::Text(hash)) => hash == Seen::of(key, now).hash,
        Some(Known::RewrittenByCommand(hash)) => {
            extent == Extent::Part && hash == harness_workspace::checkpoint::Hash::of(now)
        }
    };
    if !is_current {
        let text = format!("{path} has changed since you last read it, so nothing was written. Read it again first.");
        return Err(Error::new(text));
    }
    Ok(())
}

async fn write<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    before: Option<Vec<u8>>,
    Edited { bytes, report }: Edited,
) -> Result<Prepared<'a>> {
    let change = call.on_disk(move |workspace| workspace.plan(&path, before, Some(bytes))).await?;
    Prepared::new(Effect::Write(Arc::new(change)), async { Ok(report.into()) })
}
