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

use crate::cli::{Cli, Command};
use crate::terminal::Exit;

/// The released Linux hosts are linked with musl, whose own allocator is slow and takes one lock for all threads.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = Cli::parse().command;
    start_logging(if matches!(command, Command::Serve) { Level::INFO } else { Level::ERROR });
    let exit = run(command).unwrap_or_else(|error| terminal::report(&error));
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> anyhow::Result<Exit> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(async {
        match command {
            Command::Run(options) => terminal::run(options).await,
            Command::Compact(options) => terminal::compact(options).await,
            Command::Context(options) => terminal::context(options).await,
            Command::Doctor(setup) => terminal::doctor(setup).await,
            Command::Trust(setup) => terminal::trust(setup).await,
            Command::Revert(options) => terminal::revert(options).await,
            Command::Rewind(options) => terminal::rewind(options).await,
            Command::Sessions(options) => terminal::sessions(options).await,
            Command::Export(options) => terminal::export(options).await,
            Command::Import(options) => terminal::import(options).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "harness-host", &mut script);
                Ok(std::io::Write::write_all(&mut std::io::stdout(), &script).map(|()| Exit::Done)?)
            }
            Command::Acp(options) => acp::serve(options).await.map(|()| Exit::Done),
            Command::Serve => serve::serve().await.map(|()| Exit::Done),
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
