//! The saved conversations of a workspace: listing, searching, renaming, forking and deleting them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness_protocol::{ConversationSummary, ExportFormat};

use super::Host;
use crate::changes::UndoTargets;
use crate::conversation::Conversation;
use crate::error::{Error, Result};
use crate::log::{Entry, LOG_FILE, Record, delete_log, live_entries, saved_in, summary, title_of};
use crate::project::chats::search;
use crate::project::{self, Export, Project, read_export};
use crate::runtime::{blocking, lock};
use crate::session::{Session, opening};

pub struct Chats<'a>(pub(super) &'a Host);

impl Chats<'_> {
    /// The latest first. With a query, only those that hold it.
    pub async fn list(&self, query: Option<String>) -> Result<Vec<ConversationSummary>> {
        let project = self.0.services.project()?;
        let open = self.0.in_memory();
        let mut rows = blocking(move || match query.filter(|query| !query.trim().is_empty()) {
            Some(query) => search::find(&project.saved(), query.trim()),
            None => Ok(rows(&project, &open)),
        })
        .await?;
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated_ms));
        Ok(rows)
    }

    /// The conversation that was last written to.
    pub fn latest(&self) -> Result<Option<String>> {
        Ok(self.0.services.project()?.saved().into_iter().next().map(|(id, _)| id))
    }

    pub fn folder(&self) -> Result<PathBuf> {
        Ok(self.0.services.project()?.conversations.clone())
    }

    /// The nearest folder above this workspace that has been a workspace itself.
    pub fn enclosing_workspace(&self) -> Option<PathBuf> {
        let config = self.0.config();
        let mut above = config.check().ok()?.roots()[0].ancestors().skip(1);
        above.find(|root| project::has_state(&project::folder_at(&self.0.services.home, root))).map(Path::to_owned)
    }

    /// The projects with conversations that are no longer where they were, the last used first: each with that
    /// path, and the folder that holds its conversations.
    pub fn lost_projects(&self) -> Vec<(PathBuf, PathBuf)> {
        let lost = project::lost(&self.0.services.home).into_iter().filter_map(|(folder, root)| {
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
        self.0.load(conversation.to_owned()).await?.conversation.record_at_any_time(Record::Title(title_of(title)))
    }

    /// Ends its task and its processes, and removes what was saved. The workspace stays as it is.
    pub async fn delete(&self, id: &str) -> Result<()> {
        let project = self.0.services.project()?;
        let open = lock(&self.0.sessions).get(id);
        if let Some(session) = &open {
            session.conversation.end().await;
        }
        match project.saved_folder(id) {
            Ok(folder) => blocking(move || delete_log(&folder)).await?,
            Err(_) if open.is_some() => {}
            Err(error) => return Err(error),
        }
        lock(&self.0.sessions).forget(id);
        let id = id.to_owned();
        blocking(move || project.remove_scratch(&id)).await;
        Ok(())
    }

    /// A new conversation with what came before `item`, or with all of this one. No file changes.
    pub async fn fork(&self, conversation: &str, item: Option<&str>) -> Result<String> {
        let conversation = self.0.load(conversation.to_owned()).await?.conversation;
        let (entries, title) = {
            let (log, changes) = (conversation.log(), conversation.changes());
            let targets = UndoTargets { log: &log, store: &changes };
            let cut = item.map_or(Ok(log.all().len()), |item| targets.cut_at(item).map(|(cut, _)| cut))?;
            (live_entries(&log.all()[..cut]), format!("Fork of {}", log.summary().title))
        };
        // A step that is still running belongs to the original alone.
        let settled = entries.into_iter().filter(|entry| {
            !matches!(
                entry.record,
                Record::Intent { .. } | Record::Watch { .. } | Record::Undo { .. } | Record::Suspended
            )
        });
        self.create(settled.map(Arc::unwrap_or_clone).collect(), title, Some(conversation)).await
    }

    /// Adds the file as a new conversation, and returns its id.
    pub async fn import(&self, path: PathBuf) -> Result<String> {
        let project = self.0.services.project()?;
        let (entries, title) = blocking(move || read_export(&path, &project.blobs)).await?;
        self.create(entries, title, None).await
    }

    pub async fn export(&self, conversation: &str, format: ExportFormat) -> Result<Export> {
        let conversation = self.0.load(conversation.to_owned()).await?.conversation;
        let (project, secrets) = (conversation.project(), conversation.secrets());
        Ok(Export::new(&conversation.log(), format, project, secrets))
    }

    async fn create(&self, entries: Vec<Entry>, title: String, original: Option<Arc<Conversation>>) -> Result<String> {
        let services = self.0.services.clone();
        let session = blocking(move || opening::copy(&services, entries, &title, original.as_deref())).await?;
        Ok(self.0.adopt(session).id().to_owned())
    }
}

/// A conversation with a running task, or one that is not being saved, is known best from memory.
fn rows(project: &Project, open: &[Session]) -> Vec<ConversationSummary> {
    let in_memory = open
        .iter()
        .map(|session| &session.conversation)
        .filter(|conversation| conversation.is_busy() || !project.saves);
    let in_memory = in_memory.map(|conversation| ConversationSummary {
        id: conversation.id.clone(),
        ..conversation.log().summary().clone()
    });
    let mut rows: Vec<_> = in_memory.filter(|row| row.runs > 0).collect();
    let saved = project.saved().into_iter().filter(|(id, _)| !rows.iter().any(|row| row.id == *id));
    let saved: Vec<_> = saved.map(|(id, folder)| summary::read(&id, &folder)).collect();
    rows.extend(saved);
    rows
}
