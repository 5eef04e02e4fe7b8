//! Keeps secrets from the model. Text is masked once, on its way into the log, so later requests repeat it exactly.
//!
//! `pipeline` masks each call's result, `offer` the system message, and [`Task::record`] all the rest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_workspace::{Masker, Secrets, masks_in, text};

use super::setup::Task;
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::log::{Attached, Record};
use crate::prompt::Prompt;
use crate::runtime::{blocking, lock};
use crate::tools::{Call, Effect};

const SALT_FILE: &str = "mask-salt";

/// They are kept with the conversation, so that only its first task has to wait for a walk.
pub(crate) fn secrets_of(conversation: &Conversation) -> Arc<Secrets> {
    let store = conversation.store();
    let (roots, kept) = (store.workspace.roots(), &mut lock(&conversation.standing).secrets);
    kept.take_if(|secrets| secrets.roots() != roots);
    kept.get_or_insert_with(|| Arc::new(Secrets::new(roots, store.private[0].join(SALT_FILE)))).clone()
}

impl Task {
    pub fn masker(&self) -> Masker {
        self.secrets.masker()
    }

    /// Catches up with the secret files, among which may be some of `changed`.
    pub async fn look_for_secrets(&self, changed: &[PathBuf]) {
        self.secrets.start_walk();
        if self.secrets.awaits_walk() {
            let secrets = self.secrets.clone();
            self.cancel.run_until_cancelled(blocking(move || secrets.wait_for_walk())).await;
        }
        self.secrets.refresh(changed.iter().map(PathBuf::as_path));
    }

    /// What was piped in is some program's output, and not the user's own words.
    pub(super) async fn mask_piped_input(&self, message: &mut String) {
        let own = Prompt::own_words(message).len();
        if own < message.len() {
            self.look_for_secrets(&[]).await;
            let piped = self.masker().mask(&message[own..]).into_owned();
            message.replace_range(own.., &piped);
        }
    }

    /// The user's own messages are theirs to send.
    pub(super) fn mask_record(&self, record: &mut Record) {
        let (text, attached): (_, &mut [Attached]) = match record {
            Record::Context { text, attached, .. } => (Some(text), attached),
            Record::Nudge { text } => (Some(text), &mut []),
            Record::Result(result) => (None, &mut result.attached),
            _ => return,
        };
        let masker = self.masker();
        let texts = text.into_iter().chain(attached.iter_mut().map(|file| &mut file.text));
        texts.for_each(|text| masker.mask_in_place(text));
    }
}

impl Call<'_> {
    /// Spares the secrets of the files that the user has approved for this call.
    pub fn masker(&self) -> Masker {
        let masker = self.task.masker();
        self.approved_text.get().map(|text| masker.except(text)).unwrap_or(masker)
    }

    /// For a call that is about to run. Approving a command approves only the secret files that it names.
    pub(super) async fn approve_reads(&self, effect: &Effect, was_asked: bool) {
        let is_cleared = |path: &Path| self.task.permissions.clears_secrets_of(path);
        let files: Vec<_> = match effect {
            Effect::Read(path) if was_asked || is_cleared(path.absolute()) || is_cleared(path.requested()) => {
                vec![path.absolute().to_owned()]
            }
            Effect::Command(command) => {
                let asked_for = command.analysis.parts.iter().flat_map(|part| part.reads.clone());
                asked_for.filter(|_| was_asked).chain(command.named_files().filter(|path| is_cleared(path))).collect()
            }
            _ => Vec::new(),
        };
        if !files.is_empty() {
            let max_bytes = self.task.settings().max_file_bytes;
            let read = move || {
                let small =
                    files.iter().filter(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() <= max_bytes));
                small.filter_map(|path| Some(text::display(&std::fs::read(path).ok()?) + "\n")).collect()
            };
            let _ = self.approved_text.set(blocking(read).await);
        }
    }

    /// The call may have made a secret file and printed it.
    pub(super) async fn look_for_new_secrets(&self) {
        let changes = self.task.conversation.state().changes_of_item(&self.reference.item);
        self.task.look_for_secrets(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>()).await;
    }

    /// A program would take a mask for the value, and might write it over the real one.
    pub(super) fn ensure_no_mask_leaves(&self, effect: &Effect) -> Result<()> {
        let text = match effect {
            Effect::Command(command) => &command.line,
            Effect::Mcp => &self.request.arguments,
            _ => return Ok(()),
        };
        masks_in(text).next().map_or(Ok(()), |mask| {
            Err(Error::new(format!(
                "Not run: {mask} is a mask, not the secret's value. Let the program read the secret from its file or \
                variable. To change a file that holds it, use replace_in_file."
            )))
        })
    }
}
