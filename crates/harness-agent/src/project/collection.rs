//! Keeps the checkpoint store bounded. What the newest conversations need goes last.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_workspace::checkpoint::{Hash, STORE_BUDGET_BYTES};

use super::Project;
use super::held::HeldContents;
use crate::error::{Error, Result};
use crate::log::{Entry, LOG_FILE, Record, read_log, saved_in};

/// What the logs refer to.
#[derive(Default)]
struct Needs {
    /// Images are part of a conversation, and an unfinished step's snapshot is all that can undo it.
    always: HashSet<Hash>,
    newest_first: Vec<Hash>,
}

/// `open` are the entries of the conversations in memory, and `images` those of queued messages.
pub(crate) fn collect(project: &Project, open: &[Vec<Arc<Entry>>], images: Vec<Hash>) -> Result<()> {
    let mut needs = Needs { always: images.into_iter().collect(), ..Needs::default() };
    open.iter().for_each(|entries| needs.add(entries.iter().map(|entry| &entry.record)));
    let held = HeldContents::for_logs(needs.add_saved(project)?, project)?;
    needs.always.extend(held.contents);
    Ok(project
        .blobs
        .collect(&needs.always, &needs.newest_first, STORE_BUDGET_BYTES.saturating_add(held.bytes))
        .map(drop)?)
}

impl Needs {
    /// Returns the logs that cannot be read. The editor and the terminal may save in different folders.
    fn add_saved(&mut self, project: &Project) -> Result<Vec<PathBuf>> {
        let mut folders = project.choices.read()?.save_folders;
        folders.insert(project.state.path.join("conversations"));
        let mut unreadable = Vec::new();
        for folder in &folders {
            ensure_listable(folder).map_err(|error| Error::in_file(folder, None, error))?;
            for (_, conversation) in saved_in(folder) {
                match read_log(&conversation) {
                    Ok(entries) => self.add(entries.iter().map(|entry| &entry.record)),
                    Err(_) => unreadable.push(conversation.join(LOG_FILE)),
                }
            }
        }
        Ok(unreadable)
    }

    fn add<'a>(&mut self, records: impl DoubleEndedIterator<Item = &'a Record>) {
        let mut is_confirmed = false;
        for record in records.rev() {
            self.always.extend(record.images());
            match record {
                Record::Watch(watch) if !is_confirmed => drop(self.always.insert(watch.snapshot.hash())),
                Record::Intent { changes, .. } if !is_confirmed => {
                    self.always.extend(
                        changes.iter().flat_map(|change| [change.before.hash(), change.after.hash()]).flatten(),
                    );
                }
                Record::Changed(changed) => {
                    is_confirmed = true;
                    self.newest_first.extend(
                        changed.changes.iter().flat_map(|change| [change.before.hash(), change.after.hash()]).flatten(),
                    );
                }
                _ => {}
            }
        }
    }
}

/// A listing passes over what it may not look at, and such a conversation is not gone.
fn ensure_listable(conversations: &Path) -> io::Result<()> {
    let unless_gone = |error: io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(()),
        _ => Err(error),
    };
    let look_at = |folder: io::Result<std::fs::DirEntry>| folder?.path().join(LOG_FILE).metadata().map(drop);
    let folders = std::fs::read_dir(conversations);
    folders
        .and_then(|mut folders| folders.try_for_each(|folder| look_at(folder).or_else(unless_gone)))
        .or_else(unless_gone)
}
