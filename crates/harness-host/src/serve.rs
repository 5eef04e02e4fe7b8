//! `harness-host serve`: turns each of the extension's requests into a call on the host.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use harness_agent::{Config, FrontEnd, Home, Host, Prompt};
use harness_protocol::rpc::*;
use harness_protocol::{PROTOCOL_REVISION, VERSION};
use serde::Deserialize;
use serde_json::Value;

use crate::rpc::{self, INVALID_PARAMS, INVALID_REQUEST, Peer, RpcError, RpcResult, Service, parse};

pub async fn serve() -> anyhow::Result<()> {
    tracing::info!("harness-host {VERSION}, protocol {PROTOCOL_REVISION}");
    let home = Home::locate()?;
    rpc::listen(|peer| Methods { home, peer, host: OnceLock::new() }).await
}

struct Methods {
    home: Home,
    peer: Arc<Peer>,
    host: OnceLock<Arc<Host>>,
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
        let host = || self.host.get().ok_or_else(|| RpcError::new(code::NOT_INITIALIZED, "Send `initialize` first."));
        let session = async |id: Option<String>| Ok::<_, RpcError>(host()?.session_or_last(id).await?);
        let named = async |id: String| session(Some(id)).await;
        dispatch! {
            Configure { roots, settings, proxy, keep_models } => {
                let (config, configured) = read_config(Configure { roots, settings, proxy, keep_models });
                if keep_models { host()?.configure(config) } else { host()?.configure_with_model(config) }
                configured
            },
            ListModels { conversation } => match conversation {
                Some(id) => named(id).await?.inspect().models().await?,
                None => host()?.models().await?,
            },
            DescribeModel { conversation } => session(conversation).await?.inspect().model().await?,
            ChooseModel { conversation, model } => named(conversation).await?.choices().set_model(model)?,
            OpenConversation { id } => host()?.open(id).await?.snapshot(),
            SendMessage { conversation, text, images } => {
                let images = images.into_iter().map(decode).collect::<Result<_, _>>()?;
                named(conversation).await?.send_or_queue(Prompt { text, images })?;
            },
            SetDraft { conversation, text } => named(conversation).await?.choices().set_draft(text)?,
            EditQueued { conversation, id, text } => named(conversation).await?.edit_queued(&id, text)?,
            StopTask { conversation } => named(conversation).await?.stop(),
            StopBackgroundCommand { conversation, id } => named(conversation).await?.stop_background_command(&id)?,
            AnswerApproval { conversation, approval, decision } => named(conversation).await?.answer(&approval, decision)?,
            Compact { conversation, locally } => drop(named(conversation).await?.compact(locally)?),

            GetDiffSides { conversation, item, absolute_path } => named(conversation).await?.review().diff_sides(item, absolute_path).await?,
            GetDiffHunks { conversation, item, absolute_path } => named(conversation).await?.review().diff_hunks(item, absolute_path).await?,
            PreviewUndo { conversation, target } => named(conversation).await?.review().preview_undo(&target).await?,
            GetUndoSides { conversation, target, absolute_path } => named(conversation).await?.review().undo_sides(&target, absolute_path).await?,
            ApplyUndo { conversation, target, fingerprint, skip } => named(conversation).await?.review().undo(&target, &fingerprint, skip).await?,

            ListConversations { query } => host()?.chats().list(query).await?,
            GetStorageLocation {} => host()?.chats().folder()?.to_string_lossy().into_owned(),
            RenameConversation { conversation, title } => host()?.chats().rename(&conversation, &title).await?,
            DeleteConversation { conversation } => host()?.chats().delete(&conversation).await?,
            ForkConversation { conversation, item } => host()?.chats().fork(&conversation, item.as_deref()).await?,
            ExportConversation { conversation, format, path } => host()?.chats().export(&conversation, format).await?.save_as(path.into()).await?,
            ImportConversation { path } => host()?.chats().import(path.into()).await?,

            ListAgents { conversation } => session(conversation).await?.choices().agents()?,
            ChooseAgent { conversation, name } => session(conversation).await?.choices().set_agent(name)?,
            InspectAgent { absolute_path, text } => session(None).await?.inspect().agent_file(absolute_path.as_ref(), &text).await?,
            DescribePermissions { conversation } => session(conversation).await?.choices().permissions()?,
            SetMode { conversation, mode } => session(conversation).await?.choices().set_and_remember_mode(mode)?,
            AcceptProjectFile { conversation, hash } => session(conversation).await?.choices().accept_project_file(&hash)?,
            GetImage { conversation, image } => named(conversation).await?.inspect().image(&image)?,
            PreviewContext { conversation } => named(conversation).await?.inspect().context().await?,
            GetContextMeter { conversation } => named(conversation).await?.inspect().meter().await?,
            GetCompactionTrace { conversation, clear } => named(conversation).await?.inspect().compaction_trace(clear),

            ListMcpServers { start } => host()?.mcp().list(start)?,
            ReloadMcpServers {} => host()?.mcp().reload()?,
            SignOutOfMcpServer { server } => host()?.mcp().sign_out(&server).await,
            FindPaths { query } => host()?.files().find_paths(query).await?,
            ListSkills {} => host()?.files().skills()?,
            ListInstructions {} => host()?.files().instructions().await?,
            PinInstructions { paths } => host()?.files().pin_instructions(paths.map(to_paths))?,
            NoteSave { path, is_written } => host()?.files().note_save(path, is_written).await?,
            Attachment { name, base64 } => decode(Attachment { name, base64 })?.check()?,
        }
    }

    async fn shut_down(&self) {
        if let Some(host) = self.host.get() {
            host.shut_down().await;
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
            keeps_sessions: true,
        };
        let host = Host::new(self.home.clone(), front_end, config);
        self.host.set(host.clone()).map_err(|_| RpcError::new(INVALID_REQUEST, "The host is already initialized."))?;
        tokio::spawn(host.clone().tidy_after_each_task());
        tokio::spawn(relay_mcp_changes(host, self.peer.clone()));
        Ok(Initialized { protocol: PROTOCOL_REVISION, version: VERSION.to_owned(), configured })
    }
}

/// The future holds the state of this moment, so that no change before its first poll is missed.
fn relay_mcp_changes(host: Arc<Host>, peer: Arc<Peer>) -> impl Future<Output = ()> {
    let (mut changes, mut told) = (host.mcp().changes(), host.mcp().state());
    async move {
        while changes.changed().await.is_ok() {
            let state = host.mcp().state();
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

fn decode(Attachment { name, base64 }: Attachment) -> Result<harness_agent::PromptImage, RpcError> {
    let bytes =
        BASE64_STANDARD.decode(base64).map_err(|error| RpcError::new(INVALID_PARAMS, format!("{name}: {error}")))?;
    Ok(harness_agent::PromptImage { name, bytes })
}

fn to_paths(paths: Vec<String>) -> Vec<PathBuf> {
    paths.into_iter().map(PathBuf::from).collect()
}

fn read_config(Configure { roots, settings, proxy, .. }: Configure) -> (Config, Configured) {
    let config = Config::new(&to_paths(roots), &settings, proxy);
    let configured = Configured { endpoint: config.endpoint(), problems: config.problems.clone() };
    (config, configured)
}

fn respond<R: Request>(result: R::Result) -> RpcResult {
    rpc::encode(&result)
}
