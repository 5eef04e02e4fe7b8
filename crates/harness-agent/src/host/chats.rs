//! The saved conversations of a workspace: listing, searching, renaming, forking and deleting them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::ConversationSummary;

use super::Agent;
use crate::checkout::{Store, saved_in};
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::log::{Entry, LOG_FILE, Record, delete_log, live_entries, summary};
use crate::project;
use crate::project::chats::search;
use crate::runtime::blocking;

impl Agent {
    /// The latest first. With a query, only those that hold it.
    pub async fn conversations(&self, query: Option<String>) -> Result<Vec<ConversationSummary>> {
        let store = self.store()?;
        let open = self.open_conversations();
        let mut rows = blocking(move || match query.filter(|query| !query.trim().is_empty()) {
            Some(query) => search::find(&store.saved(), query.trim()),
            None => Ok(list(&store, &open)),
        })
        .await?;
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated_ms));
        Ok(rows)
    }

    /// The conversation that was last written to.
    pub fn latest_conversation(&self) -> Result<Option<String>> {
        Ok(self.store()?.saved().into_iter().next().map(|(id, _)| id))
    }

    pub fn storage_folder(&self) -> Result<PathBuf> {
        Ok(self.store()?.conversations.clone())
    }

    /// Where a front end may keep what goes with a conversation. No project and no import can write there.
    pub fn scratch_folder(&self, conversation: &str) -> Result<PathBuf> {
        Ok(self.store()?.scratch(&self.conversation(conversation)?.id))
    }

    /// The nearest folder above this workspace that has been a workspace itself.
    pub fn enclosing_workspace(&self) -> Option<PathBuf> {
        let config = self.config();
        let mut above = config.check().ok()?.roots()[0].ancestors().skip(1);
        above.find(|root| project::has_state(&project::folder_at(&self.home, root))).map(Path::to_owned)
    }

    /// The projects with conversations that are no longer where they were, the last used first: each with that
    /// path, and the folder that holds its conversations.
    pub fn lost_projects(&self) -> Vec<(PathBuf, PathBuf)> {
        let lost = project::lost(&self.home).into_iter().filter_map(|(folder, root)| {
            let conversations = folder.join("conversations");
            let (_, latest) = saved_in(&conversations).into_iter().next()?;
            Some((latest.join(LOG_FILE).metadata().ok()?.modified().ok()?, root, conversations))
        });
        let mut lost: Vec<_> = lost.collect();
        lost.sort_unstable_by(|a, b| b.cmp(a));
        lost.into_iter().map(|(_, root, conversations)| (root, conversations)).collect()
    }

    pub async fn rename(&self, conversation: &str, title: &str) -> Result<()> {
        if title.trim().is_empty() {
            return Err(Error::new("The title is empty."));
        }
        self.load(conversation).await?.record_aside(Record::Title(summary::title_of(title)))
    }

    /// Ends its task and its processes, and removes what was saved. The workspace stays as it is.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let store = self.store()?;
        let open = self.conversation(id).ok();
        if let Some(conversation) = &open {
            conversation.end().await;
        }
        match store.saved_folder(id) {
            Ok(folder) => blocking(move || delete_log(&folder)).await?,
            Err(_) if open.is_some() => {}
            Err(error) => return Err(error),
        }
        self.forget(id);
        let id = id.to_owned();
        blocking(move || store.remove_scratch(&id)).await;
        Ok(())
    }

    /// A new conversation with what came before `item`, or with all of this one. No file changes.
    pub async fn fork(&self, conversation: &str, item: Option<&str>) -> Result<String> {
        let conversation = self.load(conversation).await?;
        let (entries, title) = {
            let state = conversation.state();
            let cut = item.map_or(Ok(state.all.len()), |item| state.cut_at(item).map(|(cut, _)| cut))?;
            (live_entries(&state.all[..cut]), format!("Fork of {}", state.summary.title))
        };
        // A step that is still running belongs to the original alone.
        let settled = entries.into_iter().filter(|entry| {
            !matches!(
                entry.record,
                Record::Intent { .. } | Record::Watch { .. } | Record::Undo { .. } | Record::Suspended
            )
        });
        let id = self.create(settled.map(Arc::unwrap_or_clone).collect(), title).await?;
        let fork = self.conversation(&id)?;
        blocking(move || conversation.notes().copy_to(&fork.notes())).await.map(|()| id)
    }

    pub(crate) async fn create(&self, entries: Vec<Entry>, title: String) -> Result<String> {
        let (store, events, title) = (self.store()?, self.front_end.events.clone(), summary::title_of(&title));
        Ok(self.adopt(blocking(move || Conversation::copy(store, entries, title, events)).await?).id.clone())
    }
}

/// A conversation with a running task, or one that is not being saved, is known best from memory.
fn list(store: &Store, open: &[Arc<Conversation>]) -> Vec<ConversationSummary> {
    let in_memory = open.iter().filter(|conversation| conversation.is_busy() || !store.saves);
    let in_memory = in_memory.map(|conversation| ConversationSummary {
        id: conversation.id.clone(),
        ..conversation.state().summary.clone()
    });
    let mut rows: Vec<_> = in_memory.filter(|row| row.runs > 0).collect();
    let saved = store.saved().into_iter().filter(|(id, _)| !rows.iter().any(|row| row.id == *id));
    let saved: Vec<_> = saved.map(|(id, folder)| summary::read(&id, &folder)).collect();
    rows.extend(saved);
    rows
}
