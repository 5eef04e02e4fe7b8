//! An agent with one conversation open, whose events go to the terminal.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, mpsc};

use harness_agent::{Agent, Config, FrontEnd, Home, Prompt};
use harness_protocol::rpc::ProxySettings;
use harness_protocol::{Event, Level, Outcome, SettingLayers};
use tokio::task::JoinHandle;

use super::approval::Approver;
use super::keyboard::Keyboard;
use super::printer::Printer;
use super::style::Style;
use super::{Exit, UsageError};
use crate::cli::{Setup, Which};
use crate::signals;

pub struct Session {
    pub agent: Arc<Agent>,
    pub conversation: String,
    /// `None` ends the printer.
    queue: mpsc::Sender<Option<Event>>,
    events: mpsc::Receiver<Option<Event>>,
}

pub fn load_config(setup: &Setup) -> anyhow::Result<Config> {
    load_config_in(if setup.dirs.is_empty() { vec![std::env::current_dir()?] } else { Vec::new() }, setup)
}

/// The folders of `--dir` come after `roots`.
pub fn load_config_in(mut roots: Vec<PathBuf>, setup: &Setup) -> anyhow::Result<Config> {
    if let Some(missing) = setup.dirs.iter().find(|dir| !dir.is_dir()) {
        return Err(UsageError(format!("--dir {} is not a folder.", missing.display())).into());
    }
    roots.extend_from_slice(&setup.dirs);
    let mut user = Home::locate()?.settings()?;
    user.extend(setup.overrides());
    let mut config = Config::new(&roots, &SettingLayers { user, ..SettingLayers::default() }, ProxySettings::default());
    config.agent.clone_from(&setup.agent);
    config.add_mcp_servers(setup.mcp.iter().flat_map(BTreeMap::clone));
    let style = Style::for_stderr();
    config
        .problems
        .iter()
        .filter(|problem| problem.level != Level::Error)
        .for_each(|problem| style.print_notice(problem));
    config.check()?;
    Ok(config)
}

impl Session {
    pub async fn open(config: Config, which: Which) -> anyhow::Result<Self> {
        let (queue, events) = mpsc::channel();
        let sender = queue.clone();
        let front_end =
            FrontEnd { events: Arc::new(move |event| drop(sender.send(Some(event)))), client: None, editor: None };
        let agent = Agent::new(Home::locate()?, front_end, config);
        agent.prompt_for_mcp_with(Arc::new(super::mcp::Prompts));
        let none = || anyhow::anyhow!("This workspace has no saved conversation yet.");
        let id = if which.latest { Some(agent.latest_conversation()?.ok_or_else(none)?) } else { which.resume };
        let conversation = agent.open(id).await?.conversation;
        Ok(Self { agent, conversation, queue, events })
    }

    /// Starts some work and prints its events until it ends. Ctrl+C stops it, and so does a reader that goes away.
    pub async fn follow(
        self,
        json: bool,
        start: impl FnOnce(&Arc<Agent>, &str) -> Result<JoinHandle<Outcome>, harness_agent::Error>,
    ) -> anyhow::Result<Exit> {
        let Self { agent, conversation, queue, events } = self;
        let told_to_stop = signals::stop_requested()?;
        let mut work = start(&agent, &conversation)?;
        let keyboard = Keyboard::listen({
            let (agent, conversation) = (agent.clone(), conversation.clone());
            move |text| {
                if let Err(error) = agent.queue(&conversation, Prompt { text, images: Vec::new() }) {
                    Style::for_stderr().print_notice(&error.0);
                }
            }
        });
        let approver = Approver::new(agent.clone(), &conversation, keyboard.clone());
        let printer = Printer::new(json, agent.config().settings().show_thinking, approver);
        let (printer_alive, printer_gone) = tokio::sync::oneshot::channel::<()>();
        let printing = std::thread::spawn(move || {
            let _alive = printer_alive;
            printer.print_all(&events)
        });
        let mut stop = pin!(async {
            tokio::select! { () = told_to_stop => {}, _ = printer_gone => {} }
        });
        let outcome = loop {
            tokio::select! {
                // A message that came after the task's last step begins the next.
                outcome = &mut work => match agent.start_queued(&conversation)? {
                    Some(next) => work = next,
                    None => break outcome?,
                },
                () = &mut stop => {
                    agent.stop(&conversation)?;
                    break work.await?;
                }
            }
        };
        keyboard.close();
        let _ = queue.send(None);
        agent.shut_down().await;
        printing.join().map_err(|_| anyhow::anyhow!("The terminal front end hit a bug."))??;
        agent.tidy().await;
        Ok(match outcome {
            Outcome::Done | Outcome::Waiting => Exit::Done,
            Outcome::Failed | Outcome::Interrupted => Exit::Failed,
            Outcome::StoppedShort => Exit::StoppedShort,
            Outcome::Cancelled => Exit::Cancelled,
        })
    }
}
