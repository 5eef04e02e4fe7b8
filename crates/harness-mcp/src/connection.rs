//! One connection to a server, over whichever transport and revision it speaks.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use harness_protocol::{McpServerConfig, McpTransport, VERSION};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ClientRequest, ElicitRequestParams, ElicitResult, ErrorData, Implementation,
    ListToolsRequest, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion, SubscriptionFilter,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, RequestContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient, ServiceError};
use serde_json::{Map, Value, json};
use tokio::sync::Notify;

use crate::asker::Asker;
use crate::error::{Error, Result};
use crate::oauth::Login;
use crate::sse::{Sse, SseSender, StreamEnd};
use crate::stdio::Child;
use crate::transport::any;
use crate::{McpResult, elicitation, schema};

const MAX_TOOLS: usize = 10_000;
const MAX_DESCRIPTION_BYTES: usize = 4096;
const URL_ELICITATION_REQUIRED: i32 = -32042;
const TIME_TO_CLOSE: Duration = Duration::from_millis(500);
const PAUSE_BEFORE_LISTENING_AGAIN: Duration = Duration::from_secs(5);

/// A tool as its server lists it.
pub(crate) struct ListedTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// Answers what the server sends of its own accord.
#[derive(Clone)]
pub(crate) struct Handler {
    pub asker: Arc<Asker>,
    pub tools_changed: Arc<Notify>,
}

pub(crate) struct McpConnection {
    service: RunningService<RoleClient, Handler>,
    pub transport: McpTransport,
    child: Option<Child>,
    stream_ending: StreamEnd,
}

impl McpConnection {
    fn new(service: RunningService<RoleClient, Handler>, transport: McpTransport) -> Self {
        Self { service, transport, child: None, stream_ending: StreamEnd::default() }
    }

    /// The handshake is tried first: some older servers crash or stay silent on the newer revision's probe, and silence
    /// cannot be told from a slow start. A server that refuses the handshake is started again for the probe.
    pub async fn over_stdio(handler: &Handler, config: &McpServerConfig, folder: &std::path::Path) -> Result<Self> {
        let attempt = async |lifecycle| {
            let (child, streams) = Child::start(config, folder)?;
            match handler.clone().serve_with_lifecycle(any(streams), lifecycle).await.map_err(Error::from) {
                Ok(service) => Ok(Self { child: Some(child), ..Self::new(service, McpTransport::Stdio) }),
                Err(Error::Closed) => Err(child.explain_end().await),
                Err(error) => Err(error),
            }
        };
        match attempt(ClientLifecycleMode::Initialize).await {
            Err(first @ Error::Rejected(_)) => {
                let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                attempt(ClientLifecycleMode::Discover { preferred_versions }).await.or(Err(first))
            }
            other => other,
        }
    }

    /// The probe comes first. The SDK falls back to the handshake when it is refused, but not when an older server
    /// answers it with nonsense. A server that takes neither may speak the legacy transport.
    pub async fn over_http(handler: &Handler, config: &McpServerConfig, login: &Login) -> Result<Self> {
        let probe = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let first = match Self::over_streamable_http(handler, config, login, probe).await {
            Err(first @ Error::Rejected(_)) => first,
            other => return other,
        };
        match Self::over_streamable_http(handler, config, login, ClientLifecycleMode::Initialize).await {
            Err(Error::Rejected(_)) => match Self::over_sse(handler, config, login).await {
                Err(Error::Failed(_) | Error::Rejected(_) | Error::Closed) => Err(first),
                other => other,
            },
            other => other,
        }
    }

    async fn over_streamable_http(
        handler: &Handler,
        config: &McpServerConfig,
        login: &Login,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self> {
        let mut options = StreamableHttpClientTransportConfig::with_uri(login.url().as_str());
        options.custom_headers = headers(config)?.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let transport = match login.signed_in() {
            Some(client) => any(StreamableHttpClientTransport::with_client(client, options)),
            None => any(StreamableHttpClientTransport::with_client(login.client.clone(), options)),
        };
        let service = handler.clone().serve_with_lifecycle(transport, lifecycle).await?;
        Ok(Self::new(service, McpTransport::Http))
    }

    pub async fn over_sse(handler: &Handler, config: &McpServerConfig, login: &Login) -> Result<Self> {
        let sender =
            SseSender { client: login.client.clone(), headers: headers(config)?, signed_in: login.signed_in() };
        let stream_ending = StreamEnd::default();
        let transport = Sse::open(sender, login.url(), &stream_ending).await?;
        let service = handler.clone().serve_with_lifecycle(any(transport), ClientLifecycleMode::Initialize).await?;
        Ok(Self { stream_ending, ..Self::new(service, McpTransport::Sse) })
    }

    pub fn revision(&self) -> String {
        self.service.peer_info().map(|info| info.protocol_version.to_string()).unwrap_or_default()
    }

    /// By name. The pages are read here, since the SDK would drop the whole list for one malformed tool.
    pub async fn list_tools(&self) -> Result<Vec<ListedTool>> {
        let (mut tools, mut cursors, mut cursor) = (BTreeMap::new(), HashSet::new(), None);
        loop {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let mut page = match self.service.send_request(ClientRequest::ListToolsRequest(request)).await {
                Ok(page) => json!(page),
                Err(ServiceError::McpError(_)) if self.declares_no_tools() => return Ok(Vec::new()),
                Err(error) => return Err(self.explain(error).await),
            };
            for tool in page["tools"].as_array_mut().into_iter().flatten() {
                let Some(name) = tool["name"].as_str().map(str::to_owned) else { continue };
                let description = tool["description"].as_str().or(tool["title"].as_str()).unwrap_or_default().trim();
                let description = description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)].to_owned();
                let schema = schema::mend(tool["inputSchema"].take());
                tools.entry(name.clone()).or_insert(ListedTool { name, description, schema });
            }
            if tools.len().max(cursors.len()) > MAX_TOOLS {
                return Err(Error::Failed(format!("it lists more than {MAX_TOOLS} tools or pages")));
            }
            cursor = page["nextCursor"].as_str().map(str::to_owned).filter(|next| cursors.insert(next.clone()));
            if cursor.is_none() {
                return Ok(tools.into_values().collect());
            }
        }
    }

    fn declares_no_tools(&self) -> bool {
        self.service.peer_info().is_some_and(|info| info.capabilities.tools.is_none())
    }

    /// Dropping the future tells the server that the call is cancelled.
    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<McpResult> {
        match self.service.call_tool(CallToolRequestParams::new(name.to_owned()).with_arguments(arguments)).await {
            Ok(result) => Ok(McpResult::read(&json!(result))),
            Err(ServiceError::McpError(error)) if error.code.0 == URL_ELICITATION_REQUIRED => {
                let data = error.data.unwrap_or_default();
                let mut answers = Vec::new();
                for request in data["elicitations"].as_array().into_iter().flatten() {
                    answers.push(elicitation::answer(&self.service.service().asker, request).await);
                }
                Err(Error::Failed(match answers.iter().all(|answer| answer["action"] == "accept") {
                    true => "it sent the user to a web page. Call again once they have finished there".to_owned(),
                    false => "it needs the user to visit a web page, and they declined".to_owned(),
                }))
            }
            Err(error) => Err(self.explain(error).await),
        }
    }

    async fn explain(&self, error: ServiceError) -> Error {
        match (Error::from(error), &self.child) {
            (Error::Closed, Some(child)) => child.explain_end().await,
            // The SDK ends a stream of events at the limit, and does not say why.
            (Error::Closed, None) if self.transport == McpTransport::Http => {
                Error::Failed("the connection closed, or its answer was over the limit of 16 MiB".to_owned())
            }
            (Error::Closed, None) => self.stream_ending.cause(),
            (error, _) => error,
        }
    }

    /// Passes on changes to the tool list, and returns when the server has gone.
    pub async fn watch(&self) -> Error {
        let gone = async {
            let Some(child) = &self.child else {
                return self.stream_ending.wait().await;
            };
            child.wait().await;
            child.explain_end().await
        };
        let listen = async {
            self.subscribe().await;
            std::future::pending().await
        };
        tokio::select! { error = gone => error, error = listen => error }
    }

    /// In the stateless revision, a server sends changes only to clients that subscribe.
    async fn subscribe(&self) {
        let Some(info) = self.service.peer_info().filter(|info| !info.protocol_version.has_initialize()) else {
            return;
        };
        if info.capabilities.tools.as_ref().and_then(|tools| tools.list_changed) != Some(true) {
            return;
        }
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        let changed = &self.service.service().tools_changed;
        while let Ok(mut subscription) = self.service.listen(filter.clone()).await {
            while let Ok(Some(_)) = subscription.next().await {
                changed.notify_one();
            }
            tokio::time::sleep(PAUSE_BEFORE_LISTENING_AGAIN).await;
            changed.notify_one();
        }
    }

    pub async fn close(mut self) {
        let _ = self.service.close_with_timeout(TIME_TO_CLOSE).await;
        if let Some(child) = &self.child {
            child.let_finish().await;
        }
    }
}

fn headers(config: &McpServerConfig) -> Result<HeaderMap> {
    let parsed = config.headers.iter().map(|(name, value)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value.trim()).ok());
        pair.ok_or_else(|| Error::Failed(format!("the header `{name}` has a character that HTTP does not allow")))
    });
    parsed.collect()
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let capabilities = serde_json::from_value(json!({ "elicitation": { "form": {}, "url": {} } }));
        ClientConfig::new(capabilities.unwrap_or_default(), Implementation::new("coding-harness", VERSION))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = context.ct.run_until_cancelled(elicitation::answer(&self.asker, &json!(request))).await;
        serde_json::from_value(answer.unwrap_or(json!({ "action": "cancel" })))
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn on_progress(&self, _: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.asker.note_progress();
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}
