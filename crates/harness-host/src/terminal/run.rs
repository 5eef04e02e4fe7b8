//! `harness-host run`: one task.

use std::sync::mpsc;

use harness_agent::{Home, Prompt};
use harness_protocol::{Mode, Outcome};

use super::approval::Approver;
use super::printer::Printer;
use super::{Exit, UsageError};
use crate::cli::RunOptions;
use crate::signals;

pub async fn run(options: RunOptions) -> anyhow::Result<Exit> {
    if options.prompt.trim().is_empty() {
        return Err(UsageError("The prompt is empty.".to_owned()).into());
    }
    let home = Home::locate()?;
    let mut config = super::load_config(&home, &options.setup)?;
    config.mode = if options.auto { Some(Mode::Bypass) } else { options.mode };
    let show_thinking = config.settings().show_thinking;
    let (queue, events) = mpsc::channel();
    let sender = queue.clone();
    let agent = super::start_agent(home, config, move |event| drop(sender.send(Some(event))));

    let id = if options.continue_latest {
        let none = || anyhow::anyhow!("This workspace has no conversation to continue. Run it without --continue.");
        Some(agent.latest_conversation()?.ok_or_else(none)?)
    } else {
        options.resume
    };
    let conversation = agent.open(id).await?.conversation;
    let told_to_stop = signals::stop_requested()?;
    let mut task = agent.send(&conversation, Prompt { text: options.prompt })?;

    let printer = Printer::new(options.json, show_thinking, Approver::new(agent.clone(), &conversation));
    let mut printing = tokio::task::spawn_blocking(move || printer.print_all(&events));
    let mut printed = None;
    tokio::select! {
        outcome = &mut task => {
            let _ = queue.send(None);
            printing.await??;
            return Ok(exit_for(outcome?));
        }
        () = told_to_stop => {}
        // Nobody is reading the answer any more.
        ended = &mut printing => printed = Some(ended),
    }
    agent.stop(&conversation)?;
    let outcome = task.await?;
    let _ = queue.send(None);
    match printed {
        Some(ended) => ended??,
        None => printing.await??,
    }
    Ok(exit_for(outcome))
}

fn exit_for(outcome: Outcome) -> Exit {
    match outcome {
        Outcome::Done => Exit::Done,
        Outcome::Failed | Outcome::Interrupted => Exit::Failed,
        Outcome::StoppedShort => Exit::StoppedShort,
        Outcome::Cancelled => Exit::Cancelled,
    }
}
