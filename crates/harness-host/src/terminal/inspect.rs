//! `context`, `doctor` and `trust`: the commands that show how things are set up.

use std::io::Write;

use harness_protocol::{InstructionState, Level, Notice};

use super::session::{Session, load_config};
use super::style::{Colour, Style, visible};
use super::{Exit, approval};
use crate::cli::{ContextOptions, Setup, Which};

pub async fn context(options: ContextOptions) -> anyhow::Result<Exit> {
    let config = load_config(&options.setup)?;
    let root = config.check()?.roots()[0].clone();
    let Session { agent, conversation, .. } = Session::open(config, options.conversation).await?;
    if options.unpin || !options.pins.is_empty() {
        let pins: Vec<_> =
            options.pins.iter().map(|pin| root.join(pin).components().collect::<std::path::PathBuf>()).collect();
        if let Some(missing) = pins.iter().find(|pin| !pin.is_file()) {
            return Err(super::UsageError(format!("--pin {} is not a file.", missing.display())).into());
        }
        agent.pin_instructions((!options.unpin).then_some(pins))?;
    }
    for file in agent.instruction_files().await?.files {
        let state = match file.state {
            InstructionState::Sent => "sent",
            InstructionState::Cut => "cut short",
            InstructionState::Skipped => "skipped for size",
            InstructionState::Duplicate => "the same as an earlier file",
            InstructionState::NotPinned => "not pinned",
        };
        Style::for_stderr().print_notice(&Notice::info(format!("{} ({} bytes): {state}", file.path, file.bytes)));
    }
    std::io::stdout().write_all(visible(&agent.preview_context(&conversation).await?).as_bytes())?;
    Ok(Exit::Done)
}

pub async fn doctor(setup: Setup) -> anyhow::Result<Exit> {
    let Session { agent, conversation, .. } = Session::open(load_config(&setup)?, Which::default()).await?;
    let (findings, style) = (agent.doctor(&conversation).await, Style::for_stdout());
    for finding in &findings {
        let line = match finding.level {
            Level::Info => format!("{} {}\n", style.paint(Colour::Green, "✓"), visible(&finding.text)),
            _ => style.notice(finding),
        };
        std::io::stdout().write_all(line.as_bytes())?;
    }
    Ok(if findings.iter().any(|finding| finding.level == Level::Error) { Exit::Failed } else { Exit::Done })
}

pub async fn trust(setup: Setup) -> anyhow::Result<Exit> {
    let Session { agent, .. } = Session::open(load_config(&setup)?, Which::default()).await?;
    let (state, style) = (agent.permission_state()?, Style::for_stderr());
    if let Some(problem) = state.problem {
        return Err(harness_agent::Error(problem).into());
    }
    if state.unaccepted.is_empty() {
        style.print_notice(&Notice::info("Nothing is waiting to be accepted."));
    }
    for grant in state.unaccepted {
        let lines: String = grant.grants.iter().map(|line| format!("  {}\n", visible(line))).collect();
        if approval::confirm(&format!("{}\n{lines}Accept it?", style.paint(Colour::Bold, &grant.path))) {
            agent.accept_project_file(&grant.hash)?;
        }
    }
    Ok(Exit::Done)
}
