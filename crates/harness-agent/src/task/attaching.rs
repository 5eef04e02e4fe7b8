//! The nested instruction files that a task reaches, which travel with its messages.

use std::path::Path;

use harness_protocol::Notice;
use harness_workspace::WorkspacePath;

use super::Task;
use crate::config::InstructionSource;
use crate::error::Result;
use crate::log::Attached;

/// The instruction files above the open and the mentioned files, as far as the model does not have them.
pub(crate) fn nested_instructions(task: &Task, mentioned: &[WorkspacePath]) -> Result<Vec<Attached>> {
    let mut reached = Vec::new();
    for path in task.editor.open_files.iter().map(Path::new).chain(mentioned.iter().map(WorkspacePath::absolute)) {
        reached.extend(task.guidance.reach(path)?);
    }
    Ok(not_yet_attached(task, &reached))
}

pub(super) fn not_yet_attached(task: &Task, files: &[InstructionSource]) -> Vec<Attached> {
    let mut fresh: Vec<Attached> = Vec::new();
    for file in files {
        let hash = file.hash();
        if !task.conversation.log().history().attached.contains(&hash) && !fresh.iter().any(|other| other.hash == hash)
        {
            fresh.push(Attached { path: file.shown.clone(), hash, text: file.render(), lasting: false });
        }
    }
    fresh
}

pub(super) fn tell_about_instructions(task: &Task, attached: &[Attached]) -> Result<()> {
    let nested = attached.iter().map(|file| Notice::info(format!("Instructions: {}", file.path)));
    task.guidance.notices().into_iter().chain(nested).try_for_each(|notice| task.notify_once(notice))
}
