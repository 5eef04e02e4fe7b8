//! `harness-host serve`: turns each of the extension's requests into a call on the agent.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_agent::{Agent, Config, FrontEnd, Home, Prompt};
use harness_protocol::rpc::*;
use harness_protocol::{PROTOCOL_REVISION, VERSION};
use serde::Deserialize;
use serde_json::Value;

use crate::rpc::{self, INVALID_PARAMS, INVALID_REQUEST, Peer, RpcError, RpcResult, Service, parse};

pub async fn serve() -> anyhow::Result<()> {
    tracing::info!("harness-host {VERSION}, protocol {PROTOCOL_REVISION}");
    let home = Home::locate()?;
    rpc::listen(|peer| Methods { home, peer, agent: OnceLock::new() }).await
}

struct Methods {
    home: Home,
    peer: Arc<Peer>,
    agent: OnceLock<Arc<Agent>>,
}

impl Service for Methods {
    async fn call(&self, method: &str, params: Value) -> RpcResult {
        /// Each arm gets its typed parameters, and must give the result type that the protocol promises.
        macro_rules! dispatch {
            ($($request:ident $fields:tt => $result:expr,)*) => {
                match method {
                    $($request::METHOD => {
                        let $request $fields = parse(params)?;
                        respond::<$request>($result)
                    })*
                    _ => Err(RpcError::no_method(method)),
                }
            };
        }
        if method == Initialize::METHOD {
            return respond::<Initialize>(self.initialize(params)?);
        }
        let agent = || self.agent.get().ok_or_else(|| RpcError::new(code::NOT_INITIALIZED, "Send `initialize` first."));
        dispatch! {
            Configure { roots, settings, proxy } => {
                let (config, configured) = read_config(Configure { roots, settings, proxy });
                agent()?.configure(config);
                configured
            },
            ListModels {} => agent()?.models().await?,
            DescribeModel {} => agent()?.describe_model().await?,
            OpenConversation { id } => agent()?.open(id).await?,
            SendMessage { conversation, text, images } => {
                let images = images.into_iter().map(decode).collect::<Result<_, _>>()?;
                agent()?.send_or_queue(&conversation, Prompt { text, images })?;
            },
            GetDiffHunks { conversation, item, absolute_path } => agent()?.diff_hunks(&conversation, item, absolute_path).await?,
            PreviewUndo { conversation, target } => agent()?.preview_undo(&conversation, &target).await?,
            GetUndoSides { conversation, target, absolute_path } => agent()?.undo_sides(&conversation, &target, absolute_path).await?,
            ApplyUndo { conversation, target, fingerprint, skip } => agent()?.undo(&conversation, &target, &fingerprint, skip).await?,
            ListConversations { query } => agent()?.conversations(query).await?,
            GetStorageLocation {} => agent()?.storage_folder()?.to_string_lossy().into_owned(),
            RenameConversation { conversation, title } => agent()?.rename(&conversation, &title).await?,
            DeleteConversation { conversation } => agent()?.delete(&conversation).await?,
            ForkConversation { conversation, item } => agent()?.fork(&conversation, item.as_deref()).await?,
            ExportConversation { conversation, format, path } => agent()?.export_to(&conversation, format, path.into()).await?,
            ImportConversation { path } => agent()?.import(path.into()).await?,
            FindPaths { query } => agent()?.find_paths(query).await?,
            EditQueued { conversation, id, text } => agent()?.edit_queued(&conversation, &id, text)?,
            ListSkills {} => agent()?.skills()?,
            ListAgents {} => agent()?.agents()?,
            ChooseAgent { name } => agent()?.choose_agent(name)?,
            InspectAgent { absolute_path, text } => agent()?.inspect_agent(absolute_path.into(), &text).await?,
            DescribePermissions {} => agent()?.permission_state()?,
            SetMode { mode } => agent()?.set_mode(mode)?,
            AcceptProjectFile { hash } => agent()?.accept_project_file(&hash)?,
            ListMcpServers { start } => agent()?.list_mcp_servers(start)?,
            ReloadMcpServers {} => agent()?.reload_mcp_servers()?,
            SignOutOfMcpServer { server } => agent()?.sign_out_of_mcp_server(&server).await,
            StopBackgroundCommand { conversation, id } => agent()?.stop_background_command(&conversation, &id)?,
            Attachment { name, base64 } => decode(Attachment { name, base64 })?.check()?,
            NoteSave { path, is_written } => agent()?.note_save(path, is_written).await?,
            GetImage { conversation, image } => agent()?.image(&conversation, &image)?,
            ListInstructions {} => agent()?.instruction_files().await?,
            PinInstructions { paths } => agent()?.pin_instructions(paths.map(to_paths))?,
            PreviewContext { conversation } => agent()?.preview_context(&conversation).await?,
            GetContextMeter { conversation } => agent()?.context_meter(&conversation).await?,
            Compact { conversation, locally } => drop(agent()?.compact(&conversation, locally)?),
            GetCompactionTrace { conversation, clear } => agent()?.compaction_trace(&conversation, clear)?,
            StopTask { conversation } => agent()?.stop(&conversation)?,
            AnswerApproval { conversation, approval, decision } => agent()?.answer(&conversation, &approval, decision)?,
            GetDiffSides { conversation, item, absolute_path } => agent()?.diff_sides(&conversation, item, absolute_path).await?,
        }
    }

    async fn shut_down(&self) {
        if let Some(agent) = self.agent.get() {
            agent.shut_down().await;
        }
    }
}

impl Methods {
    fn initialize(&self, params: Value) -> Result<Initialized, RpcError> {
        check_versions(&params)?;
        let Initialize { editor, configuration, .. } = parse(params)?;
        let (config, configured) = read_config(configuration);
        let peer = self.peer.clone();
        let front_end = FrontEnd {
            events: Arc::new(move |event| peer.notify(EVENT, &event)),
            client: Some(self.peer.clone()),
            editor,
        };
        let agent = Agent::new(self.home.clone(), front_end, config);
        self.agent
            .set(agent.clone())
            .map_err(|_| RpcError::new(INVALID_REQUEST, "The host is already initialized."))?;
        tokio::spawn(relay_mcp_changes(agent, self.peer.clone()));
        Ok(Initialized { protocol: PROTOCOL_REVISION, version: VERSION.to_owned(), configured })
    }
}

/// The future holds the state of this moment, so that no change before its first poll is missed.
fn relay_mcp_changes(agent: Arc<Agent>, peer: Arc<Peer>) -> impl Future<Output = ()> {
    let (mut changes, mut told) = (agent.mcp_changes(), agent.mcp_state());
    async move {
        while changes.changed().await.is_ok() {
            let state = agent.mcp_state();
            if state != told {
                peer.notify(MCP_CHANGED, &state);
                told = state;
            }
        }
    }
}

/// Reads the two version fields alone, because another revision may shape the rest differently.
fn check_versions(params: &Value) -> Result<(), RpcError> {
    #[derive(Deserialize)]
    struct Versions {
        protocol: u32,
        version: String,
    }
    let Versions { protocol, version } = parse(params.clone())?;
    let same_line = version.split('.').take(2).eq(VERSION.split('.').take(2));
    if protocol == PROTOCOL_REVISION && same_line {
        return Ok(());
    }
    let message = format!(
        "The extension is {version} with protocol {protocol}, and the host is {VERSION} with protocol \
         {PROTOCOL_REVISION}. Reinstall the extension, or point `codingHarness.hostPath` at a matching host."
    );
    Err(RpcError::new(code::MISMATCH, message))
}

fn decode(Attachment { name, base64 }: Attachment) -> Result<harness_agent::Attachment, RpcError> {
    let bytes =
        BASE64_STANDARD.decode(base64).map_err(|error| RpcError::new(INVALID_PARAMS, format!("{name}: {error}")))?;
    Ok(harness_agent::Attachment { name, bytes })
}

fn to_paths(paths: Vec<String>) -> Vec<PathBuf> {
    paths.into_iter().map(PathBuf::from).collect()
}

fn read_config(Configure { roots, settings, proxy }: Configure) -> (Config, Configured) {
    let config = Config::new(&to_paths(roots), &settings, proxy);
    let configured = Configured { endpoint: config.endpoint(), problems: config.problems.clone() };
    (config, configured)
}

fn respond<R: Request>(result: R::Result) -> RpcResult {
    rpc::encode(&result)
}
