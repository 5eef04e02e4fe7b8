//! Completes `@` in the composer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use harness_protocol::FoundPath;
use harness_workspace::{PathIndex, Workspace};

use crate::error::Result;
use crate::runtime::blocking;

/// One walk serves the letters of one name. After a pause, or at a new `@`, the tree is read again.
const PAUSE: Duration = Duration::from_secs(3);
const RESULTS: usize = 30;

#[derive(Default)]
pub(crate) struct PathSearch(tokio::sync::Mutex<Option<(Instant, Arc<PathIndex>)>>);

impl PathSearch {
    pub async fn find(&self, workspace: Workspace, query: String) -> Result<Vec<FoundPath>> {
        let mut cached = self.0.lock().await;
        let index = match cached.take().filter(|(used, _)| used.elapsed() < PAUSE && !query.is_empty()) {
            Some((_, index)) => index,
            None => Arc::new(blocking(move || workspace.index_paths()).await?),
        };
        *cached = Some((Instant::now(), index.clone()));
        drop(cached);
        Ok(blocking(move || index.best(&query, RESULTS)).await)
    }
}
