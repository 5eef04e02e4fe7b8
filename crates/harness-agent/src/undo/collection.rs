//! Keeps the checkpoint store bounded. What the newest conversations need goes last.

use std::collections::HashSet;

use harness_workspace::checkpoint::{Hash, STORE_BUDGET_BYTES};

use crate::agent::Agent;
use crate::conversation::record::Record;
use crate::conversation::{Store, read_log, saved_in};
use crate::error::Result;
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
            needs.add_saved(&store)?;
            Ok::<_, crate::Error>(store.blobs.collect(&needs.always, &needs.newest_first, STORE_BUDGET_BYTES)?)
        });
        if let Err(error) = collected.await {
            tracing::warn!(%error, "the checkpoint store was not collected");
        }
    }
}

impl Needs {
    /// The editor and the terminal may save in different folders. A log that cannot be read might need anything.
    fn add_saved(&mut self, store: &Store) -> Result<()> {
        let mut folders = store.choices.read()?.save_folders;
        folders.insert(store.folder.join("conversations"));
        for (_, folder) in folders.iter().flat_map(|folder| saved_in(folder)) {
            self.add(read_log(&folder)?.iter().map(|entry| &entry.record));
        }
        Ok(())
    }

    fn add<'a>(&mut self, records: impl DoubleEndedIterator<Item = &'a Record>) {
        let mut is_confirmed = false;
        for record in records.rev() {
            self.always.extend(record.images());
            match record {
                Record::Watch { snapshot, .. } if !is_confirmed => drop(self.always.insert(snapshot.hash())),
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
