//! Keeps secrets from the model. Text is masked once, on its way into the log, so later requests repeat it exactly.
//!
//! `pipeline` masks each call's result, `prefix` the system message, and [`Task::record`] all the rest.

use std::path::{Path, PathBuf};

use harness_workspace::{WorkspacePath, masks_in, text};

use super::Task;
use crate::effect::Effect;
use crate::error::{Error, Result};
use crate::log::{Attached, Record};
use crate::prompt::Prompt;
use crate::runtime::blocking;
use crate::tools::Call;

/// Catches up with the secret files, among which may be some of `changed`.
pub(crate) async fn look_for_secrets(task: &Task, changed: &[PathBuf]) {
    task.secrets.start_walk();
    if task.secrets.awaits_walk() {
        let secrets = task.secrets.clone();
        task.cancel.run_until_cancelled(blocking(move || secrets.wait_for_walk())).await;
    }
    task.secrets.refresh(changed.iter().map(PathBuf::as_path));
}

/// What was piped in is some program's output, and not the user's own words.
pub(super) async fn mask_piped_input(task: &Task, message: &mut String) {
    let own = Prompt::own_words(message).len();
    if own < message.len() {
        look_for_secrets(task, &[]).await;
        let piped = task.masker().mask(&message[own..]).into_owned();
        message.replace_range(own.., &piped);
    }
}

/// The user's own messages are theirs to send.
pub(super) fn mask_record(task: &Task, record: &mut Record) {
    let (text, attached): (_, &mut [Attached]) = match record {
        Record::Context { text, attached, .. } => (Some(text), attached),
        Record::Nudge { text } => (Some(text), &mut []),
        Record::Result(result) => (None, &mut result.attached),
        _ => return,
    };
    let masker = task.masker();
    let texts = text.into_iter().chain(attached.iter_mut().map(|file| &mut file.text));
    texts.for_each(|text| masker.mask_in_place(text));
}

/// For a call that is about to run. Approving a command approves only the secret files that it names.
pub(super) async fn approve_reads(task: &Task, call: &Call<'_>, effect: &Effect, was_asked: bool) {
    let is_cleared = |path: &Path| task.decider().clears_secrets_of(path);
    // A card that asked only about leaving the workspace said nothing of secrets.
    let was_about_secrets = |path: &WorkspacePath| {
        let guarded = &task.permissions.policy().guarded;
        was_asked
            && (!path.is_outside() || guarded.holds_secrets(path.absolute()) || guarded.holds_secrets(path.requested()))
    };
    let files: Vec<_> = match effect {
        Effect::Read(path)
            if was_about_secrets(path) || is_cleared(path.absolute()) || is_cleared(path.requested()) =>
        {
            vec![path.absolute().to_owned()]
        }
        Effect::Command(command) => {
            let asked_for = command.analysis.parts.iter().flat_map(|part| part.reads.clone());
            asked_for.filter(|_| was_asked).chain(command.named_files().filter(|path| is_cleared(path))).collect()
        }
        _ => Vec::new(),
    };
    if !files.is_empty() {
        let max_bytes = task.settings().max_file_bytes;
        let read = move || {
            let small = files.iter().filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() <= max_bytes));
            small.filter_map(|path| Some(text::display(&std::fs::read(path).ok()?) + "\n")).collect()
        };
        let _ = call.approved_text.set(blocking(read).await);
    }
}

/// The call may have made a secret file and printed it.
pub(super) async fn look_for_new_secrets(task: &Task, call: &Call<'_>) {
    let changes = task.inputs.checkout.changes.of_item(&task.conversation.log(), &call.reference.item);
    look_for_secrets(task, &changes.into_iter().map(|change| change.path).collect::<Vec<_>>()).await;
}

/// A program would take a mask for the value, and might write it over the real one.
pub(super) fn ensure_no_mask_leaves(call: &Call<'_>, effect: &Effect) -> Result<()> {
    let text = match effect {
        Effect::Command(command) => &command.line,
        Effect::Mcp => &call.request.arguments,
        _ => return Ok(()),
    };
    masks_in(text).next().map_or(Ok(()), |mask| {
        Err(Error::new(format!(
            "Not run: {mask} is a mask, not the secret's value. Let the program read the secret from its file or \
            variable. To change a file that holds it, use replace_in_file."
        )))
    })
}
