//! What the agent needs from whatever draws it.

mod mcp_prompts;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_protocol::Event;
use harness_protocol::rpc::{GetEncoding, Request};
use harness_workspace::{TextFile, text};
use serde_json::Value;

use crate::error::{Error, Result};

/// The far side of a connection that can answer the host's requests.
pub trait Client: Send + Sync {
    fn request(&self, method: &'static str, params: Value) -> BoxFuture<'_, Result<Value, String>>;
}

#[derive(Clone)]
pub struct FrontEnd {
    /// Gets each event in order. It is called with a lock held, so it must only queue the event.
    pub events: Arc<dyn Fn(Event) + Send + Sync>,
    /// Holds the user's keys. A terminal has no client, and its keys come from the environment.
    pub client: Option<Arc<dyn Client>>,
    /// The editor's name, when the client answers the `editor/*` requests.
    pub editor: Option<String>,
    /// Whether it shows its conversations again after a restart. If so, each keeps its model, agent, draft, queue
    /// and waiting card. If not, those last for this run.
    pub keeps_sessions: bool,
}

impl FrontEnd {
    pub(crate) async fn ask<R: Request>(&self, request: R) -> Result<R::Result> {
        let failed = |cause: String| Error::new(format!("The editor did not answer {}: {cause}", R::METHOD));
        let client = self.client.as_ref().ok_or_else(|| failed("none is connected".into()))?;
        let answer = client.request(R::METHOD, serde_json::json!(request)).await.map_err(failed)?;
        serde_json::from_value(answer).map_err(|cause| failed(cause.to_string()))
    }

    /// Asks the editor. Without one there is nothing unsaved, open or diagnosed, which is the default answer.
    pub(crate) async fn ask_editor<R: Request<Result: Default>>(&self, request: R) -> Result<R::Result> {
        if self.editor.is_some() { self.ask(request).await } else { Ok(R::Result::default()) }
    }

    /// Reads a file that is not UTF-8 in the encoding that the user has named for it.
    pub(crate) async fn with_named_encoding(&self, path: &str, file: TextFile) -> Result<TextFile> {
        if self.editor.is_none() || str::from_utf8(file.bytes()).is_ok() {
            return Ok(file);
        }
        let label = self.ask_editor(GetEncoding { path: path.to_owned() }).await?;
        Ok(if let Some(label) = label { file.with_encoding(&label) } else { file })
    }

    /// One side of a diff. The user may edit it and send it back, so no character may be lost on the way.
    pub(crate) async fn display(&self, path: &str, side: Option<Vec<u8>>) -> Result<Option<String>> {
        let Some(bytes) = side else { return Ok(None) };
        let shown = text::display(&bytes);
        let is_lossy = str::from_utf8(&bytes).is_err() && shown.contains(char::REPLACEMENT_CHARACTER);
        Ok(Some(match is_lossy.then(|| TextFile::decode(path.to_owned(), bytes, None)) {
            Some(Ok(file)) => self.with_named_encoding(path, file).await?.text().to_owned(),
            _ => shown,
        }))
    }
}
