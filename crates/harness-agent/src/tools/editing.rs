//! What the tools that write text have in common.

use std::sync::Arc;

use harness_protocol::LineEndings;
use harness_workspace::checkpoint::Hash;
use harness_workspace::{TextFile, WorkspacePath};

use super::call::key_of;
use super::{Call, Effect, Output, Prepared};
use crate::conversation::record::Seen;
use crate::error::{Error, Result};

/// The file's new bytes, and what to tell the model once they are written.
pub(super) struct Edited {
    pub bytes: Vec<u8>,
    pub report: String,
}

type WorkspaceResult<T> = Result<T, harness_workspace::Error>;

/// Prepares a change to a file that exists.
pub(super) async fn edit<'a>(
    call: &'a Call<'a>,
    path: WorkspacePath,
    change: impl FnOnce(&TextFile, LineEndings) -> WorkspaceResult<Edited> + Send + 'static,
) -> Result<Prepared<'a>> {
    let settings = call.task.settings();
    let (max_bytes, endings, target) = (settings.max_file_bytes, settings.line_endings, path.clone());
    let (before, hash, edited) = call
        .on_disk(move |workspace| {
            let file = workspace.read_text(&target, max_bytes)?;
            Ok((file.bytes().to_vec(), Hash::of(file.bytes()), change(&file, endings)))
        })
        .await?;
    ensure_not_stale(call, &path, hash)?;
    match edited {
        Ok(edited) => write(call, path, Some(before), edited),
        // A miss quotes the file, so it needs the same permission as a read.
        Err(miss) => Prepared::new(Effect::Read(path), async { Err(miss.into()) }),
    }
}

pub(super) fn create<'a>(call: &'a Call<'a>, path: WorkspacePath, content: &str) -> Result<Prepared<'a>> {
    let bytes = harness_workspace::text::new_file(content, call.task.settings().line_endings);
    let report = format!("Created {path} ({}).", super::plural(content.lines().count(), "line"));
    write(call, path, None, Edited { bytes, report })
}

pub(super) fn ensure_not_stale(call: &Call<'_>, path: &WorkspacePath, now: Hash) -> Result<()> {
    match call.task.conversation.state().history.seen.get(&key_of(path)) {
        Some(seen) if *seen != now => Err(Error::new(format!(
            "{path} has changed since you last read it, so nothing was written. Read it again first."
        ))),
        _ => Ok(()),
    }
}

fn write<'a>(call: &'a Call<'a>, path: WorkspacePath, before: Option<Vec<u8>>, edited: Edited) -> Result<Prepared<'a>> {
    let seen = Seen { path: key_of(&path), hash: Hash::of(&edited.bytes) };
    let change = call.task.workspace.plan(&path, before, Some(edited.bytes))?;
    Prepared::new(Effect::Write(Arc::new(change)), async { Ok(Output { seen: Some(seen), ..edited.report.into() }) })
}
