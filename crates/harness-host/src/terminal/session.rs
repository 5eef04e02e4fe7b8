//! A host with one session open, whose events go to the terminal.

use std::io::IsTerminal;
use std::pin::pin;
use std::sync::{Arc, mpsc};

use harness_agent::{FrontEnd, Home, Host, Prompt, Session};
use harness_protocol::{Event, Outcome};
use tokio::task::JoinHandle;

use super::approval::Approver;
use super::config::load_config;
use super::exit::ExitReason;
use super::follow_up::FollowUp;
use super::keyboard::Keyboard;
use super::printer::Printer;
use super::style::Style;
use crate::cli::{SetupOptions, Which};
use crate::signals;

pub const NO_CONVERSATION: &str = "This workspace has no saved conversation yet.";

pub struct TerminalSession {
    pub host: Arc<Host>,
    pub session: Session,
    pub follow_up: FollowUp,
    /// `None` ends the printer.
    queue: mpsc::Sender<Option<Event>>,
    events: mpsc::Receiver<Option<Event>>,
}

impl TerminalSession {
    pub async fn open(setup: &SetupOptions, which: Which) -> anyhow::Result<Self> {
        let (queue, events) = mpsc::channel();
        let sender = queue.clone();
        let front_end = FrontEnd {
            events: Arc::new(move |event| drop(sender.send(Some(event)))),
            client: None,
            editor: None,
            keeps_sessions: false,
        };
        let host = Host::new(Home::locate()?, front_end, load_config(setup)?);
        host.mcp().prompt_with(Arc::new(super::mcp::Prompts));
        let none = || anyhow::Error::msg(nothing_here(&host, NO_CONVERSATION));
        let id = if which.latest { Some(host.chats().latest()?.ok_or_else(none)?) } else { which.resume };
        let session = host.open(id).await?;
        let follow_up = FollowUp::new(setup, &host.config())?;
        Ok(Self { host, session, follow_up, queue, events })
    }

    /// Starts some work and prints its events until it ends. Ctrl+C stops it, and so does a terminal or reader that goes away.
    pub async fn follow(
        self,
        json: bool,
        start: impl FnOnce(&Session) -> Result<JoinHandle<Outcome>, harness_agent::Error>,
    ) -> anyhow::Result<ExitReason> {
        let Self { host, session, follow_up, queue, events } = self;
        let on_terminal = std::io::stdout().is_terminal() || std::io::stderr().is_terminal();
        let told_to_stop = signals::stop_requested()?;
        let mut work = start(&session)?;
        let keyboard = Keyboard::listen({
            let session = session.clone();
            move |text| {
                if let Err(error) = session.queue(Prompt { text, images: Vec::new() }) {
                    Style::for_stderr().print_notice(&error.notice);
                }
            }
        });
        let approver = Approver::new(session.clone(), keyboard.clone());
        let revert_hint = if host.config().settings().chat_save_enabled {
            format!("{} takes these changes back.", follow_up.command("revert", session.id()))
        } else {
            "`chat.saveEnabled` is off, so this run cannot be reverted now that it has ended.".to_owned()
        };
        let printer = Printer::new(json, host.config().settings().show_thinking, revert_hint, approver);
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
                outcome = &mut work => match session.start_queued()? {
                    Some(next) => work = next,
                    None => break outcome?,
                },
                () = &mut stop => {
                    session.stop();
                    break work.await?;
                }
            }
        };
        keyboard.close();
        let _ = queue.send(None);
        host.shut_down().await;
        let printed = printing.join().map_err(|_| anyhow::anyhow!("The terminal front end hit a bug."))?;
        // A terminal that has closed takes no more output, and that is no failure.
        printed.or_else(|error| if on_terminal && outcome == Outcome::Cancelled { Ok(()) } else { Err(error) })?;
        host.tidy().await;
        Ok(match outcome {
            Outcome::Done | Outcome::Waiting => ExitReason::Done,
            Outcome::Failed | Outcome::Interrupted => ExitReason::Failed,
            Outcome::StoppedShort => ExitReason::StoppedShort,
            Outcome::Cancelled => ExitReason::Cancelled,
        })
    }
}

/// Adds a hint to `finding` when a parent folder has conversations, since the user may have meant that workspace.
pub fn nothing_here(host: &Host, finding: &str) -> String {
    match host.chats().enclosing_workspace() {
        Some(folder) => format!("{finding} For the workspace above it, pass --dir \"{}\".", folder.display()),
        None => finding.to_owned(),
    }
}
