//! Keeps the checkpoint store bounded. What the newest conversations need goes last.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use harness_workspace::checkpoint::{Hash, STORE_BUDGET_BYTES};

use super::held::Held;
use crate::checkout::{Store, saved_in};
use crate::error::{Error, Result};
use crate::host::Agent;
use crate::log::{LOG_FILE, Record, read_log};
use crate::runtime::blocking;

/// What the logs refer to.
#[derive(Default)]
struct Needs {
    /// Images are part of a conversation, and an unfinished step's snapshot is all that can undo it.
    always: HashSet<Hash>,
    newest_first: Vec<Hash>,
}

impl Agent {
    /// Costs one `stat` unless a collection is due.
    pub async fn tidy(&self) {
        let Some(store) = self.store().ok().filter(|store| store.blobs.is_collection_due()) else { return };
        let open: Vec<_> =
            self.open_conversations().iter().map(|conversation| conversation.state().all.clone()).collect();
        let collected = blocking(move || {
            let mut needs = Needs::default();
            open.iter().for_each(|entries| needs.add(entries.iter().map(|entry| &entry.record)));
            let held = Held::for_logs(needs.add_saved(&store)?, &store)?;
            needs.always.extend(held.contents);
            let budget = STORE_BUDGET_BYTES.saturating_add(held.bytes);
            Ok::<_, Error>(store.blobs.collect(&needs.always, &needs.newest_first, budget)?)
        });
        if let Err(error) = collected.await {
            tracing::warn!(%error, "the checkpoint store was not collected");
        }
    }
}

impl Needs {
    /// Returns the logs that cannot be read. The editor and the terminal may save in different folders.
    fn add_saved(&mut self, store: &Store) -> Result<Vec<PathBuf>> {
        let mut folders = store.choices.read()?.save_folders;
        folders.insert(store.folder.join("conversations"));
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
