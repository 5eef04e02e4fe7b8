//! `harness-host`: the agent behind JSON-RPC servers for editors, and behind a terminal front end.

mod acp;
mod cli;
mod rpc;
mod serve;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tracing::Level;

use crate::cli::{Cli, CliCommand};
use crate::terminal::ExitReason;

/// The released Linux hosts are linked with musl, whose own allocator is slow and takes one lock for all threads.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == harness_media::WORKER_ARGUMENT) {
        return harness_media::work().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let command = Cli::parse().command;
    start_logging(if matches!(command, CliCommand::Serve) { Level::INFO } else { Level::ERROR });
    let exit = run(command).unwrap_or_else(|error| terminal::report(&error));
    ExitCode::from(exit as u8)
}

fn run(command: CliCommand) -> anyhow::Result<ExitReason> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            CliCommand::Run(options) => terminal::run(options).await,
            CliCommand::Compact(options) => terminal::compact(options).await,
            CliCommand::Context(options) => terminal::context(options).await,
            CliCommand::Doctor(setup) => terminal::doctor(setup).await,
            CliCommand::Trust(setup) => terminal::trust(setup).await,
            CliCommand::Revert(options) => terminal::revert(options).await,
            CliCommand::Rewind(options) => terminal::rewind(options).await,
            CliCommand::Sessions(options) => terminal::sessions(options).await,
            CliCommand::Export(options) => terminal::export(options).await,
            CliCommand::Import(options) => terminal::import(options).await,
            CliCommand::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "harness-host", &mut script);
                Ok(std::io::Write::write_all(&mut std::io::stdout(), &script).map(|()| ExitReason::Done)?)
            }
            CliCommand::Acp(options) => acp::serve(options).await.map(|()| ExitReason::Done),
            CliCommand::Serve => serve::serve().await.map(|()| ExitReason::Done),
        }
    });
    // A thread that is blocked on stdin would otherwise keep the process alive.
    runtime.shutdown_background();
    exit
}

/// Only our own crates log. An HTTP library's debug output could hold a key.
fn start_logging(default: Level) {
    use tracing_subscriber::prelude::*;
    let level = std::env::var("HARNESS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(default);
    let ours = tracing_subscriber::filter::Targets::new().with_target("harness", level);
    // Reporting a failed write would panic once the terminal has closed.
    let log = tracing_subscriber::fmt().with_writer(terminal::screen::stderr).log_internal_errors(false);
    log.with_max_level(level).finish().with(ours).init();
}
