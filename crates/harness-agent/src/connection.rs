//! The link to the model endpoint, kept across tasks so that its sockets and what it has learned are too.

use std::sync::{Arc, Mutex};

use harness_model::{ApiKey, Client, Endpoint, Proxy};
use harness_protocol::Settings;
use harness_protocol::rpc::GetApiKey;

use crate::error::Result;
use crate::front_end::FrontEnd;
use crate::runtime::lock;

pub(crate) struct Connection {
    pub client: Client,
    pub endpoint: Endpoint,
    settings: Settings,
    key: Option<String>,
}

#[derive(Default)]
pub(crate) struct Connections(Mutex<Option<Arc<Connection>>>);

impl Connections {
    pub async fn get(&self, settings: &Settings, front_end: &FrontEnd) -> Result<Arc<Connection>> {
        let endpoint = Endpoint::from_settings(settings)?;
        let key = find_key(&endpoint, front_end).await?;
        let mut last = lock(&self.0);
        if let Some(last) = last.as_ref().filter(|last| last.settings == *settings && last.key == key) {
            return Ok(last.clone());
        }
        let client = Client::new(endpoint.clone(), key.as_deref().map(ApiKey::new), Proxy::default());
        Ok(last.insert(Arc::new(Connection { client, endpoint, settings: settings.clone(), key })).clone())
    }
}

/// `HARNESS_API_KEY` belongs to no origin, so it serves only the terminal, where the user names both together.
async fn find_key(endpoint: &Endpoint, front_end: &FrontEnd) -> Result<Option<String>> {
    let Some(origin) = endpoint.origin() else { return Ok(None) };
    let own = match front_end.client {
        Some(_) => front_end.ask(GetApiKey { origin }).await?,
        None => std::env::var("HARNESS_API_KEY").ok(),
    };
    let vendors = endpoint.key_variable().and_then(|name| std::env::var(name).ok());
    Ok(own.into_iter().chain(vendors).find(|key| !key.trim().is_empty()))
}
