//! Signing in to a server. Nothing here runs until the server has refused a request.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harness_protocol::McpOAuthConfig;
use harness_protocol::rpc::{GetMcpCredentials, SetMcpCredentials};
use harness_workspace::lock;
use reqwest::{Client, Url};
use rmcp::transport::auth::{
    AuthClient, AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
    OAuthClientConfig, StoredCredentials, WWWAuthenticateParams,
};

use crate::asker::{Asker, web_url};
use crate::error::{Error, Result};
use crate::redirect::{Redirect, parameter};

const TIME_TO_SIGN_IN: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Login {
    pub client: Client,
    /// The SDK's own client keeps discovery off private addresses, but knows nothing of the editor's proxy.
    is_proxied: bool,
    config: McpOAuthConfig,
    store: SavedCredentials,
    signed_in: Mutex<Option<AuthClient<Client>>>,
}

/// The credentials for one URL: in memory, and in the user's secret store if there is one.
#[derive(Clone)]
struct SavedCredentials {
    url: Url,
    asker: Arc<Asker>,
    held: Arc<Mutex<Option<StoredCredentials>>>,
}

impl Login {
    pub fn new(url: Url, client: Client, is_proxied: bool, config: McpOAuthConfig, asker: Arc<Asker>) -> Self {
        let store = SavedCredentials { url, asker, held: Arc::default() };
        Self { client, is_proxied, config, store, signed_in: Mutex::default() }
    }

    pub fn url(&self) -> &Url {
        &self.store.url
    }

    /// A client that sends the token, and refreshes it.
    pub fn signed_in(&self) -> Option<AuthClient<Client>> {
        lock(&self.signed_in).clone()
    }

    pub async fn sign_out(&self) {
        self.store.replace(None).await;
    }

    /// After the first refusal this tries the stored credentials. After a later one it sends the user to sign in.
    pub async fn answer(&self, challenge: Option<&str>) -> Result<()> {
        let mut manager = AuthorizationManager::new(self.url().clone()).await?;
        if self.is_proxied {
            manager.with_client(self.client.clone())?;
        }
        manager.set_credential_store(self.store.clone());
        let metadata = manager.resolve_metadata_from_challenge(challenge).await?.metadata;
        manager.set_metadata(metadata);
        // This also discards what another authorization server issued.
        let has_stored = manager.initialize_from_store().await?;
        if has_stored && self.signed_in().is_none() {
            if let (Some(id), Some(secret)) = (&self.config.client_id, &self.config.client_secret) {
                manager.configure_client(OAuthClientConfig::new(id, self.url().as_str()).with_client_secret(secret))?;
            }
        } else {
            manager = self.sign_in(manager, challenge).await?;
        }
        *lock(&self.signed_in) = Some(AuthClient::new(self.client.clone(), manager));
        Ok(())
    }

    async fn sign_in(&self, manager: AuthorizationManager, challenge: Option<&str>) -> Result<AuthorizationManager> {
        let failed = |cause: std::io::Error| Error::Failed(format!("the sign-in page cannot be served: {cause}"));
        let redirect = Redirect::listen(self.config.callback_port.unwrap_or(0)).await.map_err(failed)?;
        let mut request =
            AuthorizationRequest::new(&redirect.url).with_client_name("Coding Harness").with_initial_scope_selection();
        request.client_id = self.config.client_id.clone();
        request.client_secret = self.config.client_secret.clone();
        request.client_metadata_url = self.config.client_metadata_url.clone();
        request.scopes = self.widened_scopes(challenge);
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;

        let state = web_url(&session.auth_url).and_then(|url| parameter(&url, "state")).unwrap_or_default();
        let asker = &self.store.asker;
        let give_up = async {
            if !asker.open_url("It needs you to sign in.".to_owned(), &session.auth_url).await {
                return Error::Declined("it needs a sign-in, which was declined".to_owned());
            }
            tokio::time::sleep(TIME_TO_SIGN_IN).await;
            Error::Declined("the sign-in was not finished within five minutes".to_owned())
        };
        let visit = asker.asking(async {
            tokio::select! {
                visit = redirect.visit(&state) => visit.map_err(failed),
                error = give_up => Err(error),
            }
        });
        let visit = visit.await?;
        if let Some(error) = parameter(&visit, "error") {
            return Err(Error::Declined(format!("the sign-in was refused ({error})")));
        }
        session.handle_callback_url(visit.as_str()).await?;
        Ok(session.auth_manager)
    }

    /// A further sign-in keeps what was granted before. Empty leaves the choice to the SDK.
    fn widened_scopes(&self, challenge: Option<&str>) -> Vec<String> {
        let Some(mut scopes) = lock(&self.store.held).as_ref().map(|held| held.granted_scopes.clone()) else {
            return Vec::new();
        };
        let wanted = challenge.and_then(|challenge| WWWAuthenticateParams::parse(challenge, self.url()).scope);
        scopes.extend(wanted.unwrap_or_default().split_whitespace().map(str::to_owned));
        scopes.sort();
        scopes.dedup();
        scopes
    }
}

impl SavedCredentials {
    async fn replace(&self, credentials: Option<StoredCredentials>) {
        let text = credentials.as_ref().map(|credentials| serde_json::json!(credentials).to_string());
        *lock(&self.held) = credentials;
        self.asker.user.set_credentials(SetMcpCredentials { url: self.url.to_string(), credentials: text }).await;
    }
}

#[async_trait::async_trait]
impl CredentialStore for SavedCredentials {
    /// The secret store comes first, because another editor window may have refreshed the token.
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let stored = self.asker.user.credentials(GetMcpCredentials { url: self.url.to_string() }).await;
        let mut held = lock(&self.held);
        *held = stored.and_then(|text| serde_json::from_str(&text).ok()).or(held.take());
        Ok(held.clone())
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.replace(Some(credentials)).await;
        Ok(())
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.replace(None).await;
        Ok(())
    }
}

impl From<AuthError> for Error {
    fn from(error: AuthError) -> Self {
        Self::Failed(format!("it needs a sign-in, which failed: {error}"))
    }
}
