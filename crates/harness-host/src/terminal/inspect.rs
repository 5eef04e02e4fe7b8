//! `context`, `doctor` and `trust`: the commands that show how things are set up.

use std::io::Write;

use harness_protocol::{InstructionState, Level, Notice};

use super::exit::{ExitReason, UsageError};
use super::session::TerminalSession;
use super::style::{Colour, Style, visible};
use super::{api_key, approval, endpoint, screen};
use crate::cli::{ContextOptions, SetupOptions, Which};

pub async fn context(mut options: ContextOptions) -> anyhow::Result<ExitReason> {
    let terminal = TerminalSession::open(&options.setup, options.conversation).await?;
    endpoint::recall(&terminal, &mut options.setup)?;
    let TerminalSession { host, session, .. } = terminal;
    let root = host.config().check()?.roots()[0].clone();
    if options.unpin || !options.pins.is_empty() {
        let pins: Vec<_> =
            options.pins.iter().map(|pin| root.join(pin).components().collect::<std::path::PathBuf>()).collect();
        if let Some(missing) = pins.iter().find(|pin| !pin.is_file()) {
            return Err(UsageError(format!("--pin {} is not a file.", missing.display())).into());
        }
        host.files().pin_instructions((!options.unpin).then_some(pins))?;
    }
    for file in host.files().instructions().await?.files {
        let state = match file.state {
            InstructionState::Sent => "sent",
            InstructionState::Cut => "cut short",
            InstructionState::Skipped => "skipped for size",
            InstructionState::Duplicate => "the same as an earlier file",
            InstructionState::NotPinned => "not pinned",
        };
        Style::for_stderr().print_notice(&Notice::info(format!("{} ({} bytes): {state}", file.path, file.bytes)));
    }
    // The preview starts the MCP servers, so the warnings after it know which have failed.
    let preview = session.inspect().context().await?;
    for warning in session.inspect().warnings().await? {
        Style::for_stderr().print_notice(&warning);
    }
    screen::stdout().write_all(preview.as_bytes())?;
    Ok(ExitReason::Done)
}

pub async fn doctor(setup: SetupOptions) -> anyhow::Result<ExitReason> {
    let TerminalSession { host, session, .. } = TerminalSession::open(&setup, Which::default()).await?;
    api_key::ensure_key_has_endpoint(&host.config())?;
    let (findings, style) = (session.inspect().doctor().await, Style::for_stdout());
    for finding in &findings {
        let line = match finding.level {
            Level::Info => format!("{} {}\n", style.paint(Colour::Green, "✓"), visible(&finding.text)),
            _ => style.notice(finding),
        };
        screen::stdout().write_all(line.as_bytes())?;
    }
    Ok(if findings.iter().any(|finding| finding.level == Level::Error) { ExitReason::Failed } else { ExitReason::Done })
}

pub async fn trust(setup: SetupOptions) -> anyhow::Result<ExitReason> {
    let TerminalSession { host, session, .. } = TerminalSession::open(&setup, Which::default()).await?;
    let (state, style) = (session.choices().permissions()?, Style::for_stderr());
    if let Some(problem) = state.problem {
        return Err(harness_agent::Error::from(problem).into());
    }
    host.mcp().list(false)?.problems.iter().for_each(|problem| style.print_notice(problem));
    if state.unaccepted.is_empty() {
        style.print_notice(&Notice::info("Nothing is waiting to be accepted."));
    }
    for grant in state.unaccepted {
        let lines: String = grant.grants.iter().map(|line| format!("  {line}\n")).collect();
        if approval::confirm(&format!("{}\n{lines}Accept it?", style.paint(Colour::Bold, &grant.path))) {
            session.choices().accept_project_file(&grant.hash)?;
        }
    }
    Ok(ExitReason::Done)
}
