//! What the agent needs from whatever draws it.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use harness_protocol::Event;
use harness_protocol::rpc::Request;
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
}
