//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use harness_protocol::{Mode, Settings};
use serde_json::Value;

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 stopped short, 130 cancelled.";

#[derive(Parser)]
#[command(name = "harness-host", version, about = "A coding agent that asks before it changes anything.", after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run one task. The answer goes to stdout, and activity to stderr.
    #[command(after_help = format!("The key comes from HARNESS_API_KEY, or from OPENAI_API_KEY or ANTHROPIC_API_KEY for that vendor's own URL.\n{EXIT_CODES}"))]
    Run(RunOptions),
    /// Speak JSON-RPC on stdio, for the VS Code extension.
    Serve,
}

#[derive(Args)]
pub struct RunOptions {
    /// What to do.
    pub prompt: String,
    #[command(flatten)]
    pub setup: Setup,
    /// How much runs without asking: ask, accept_edits, plan, no_ask or bypass.
    #[arg(long, value_parser = parse_mode)]
    pub mode: Option<Mode>,
    /// Ask nothing: the same as --mode bypass.
    #[arg(long, conflicts_with = "mode")]
    pub auto: bool,
    /// Go on with this workspace's latest conversation.
    #[arg(long = "continue")]
    pub continue_latest: bool,
    /// Go on with the conversation that has this id.
    #[arg(long, value_name = "ID", conflicts_with = "continue_latest")]
    pub resume: Option<String>,
    /// Print one JSON event a line instead of text.
    #[arg(long)]
    pub json: bool,
}

/// The folders and settings, which every terminal command takes.
#[derive(Args)]
pub struct Setup {
    /// A workspace folder; repeat it for several. The default is the current folder.
    #[arg(long = "dir", value_name = "DIR")]
    pub dirs: Vec<PathBuf>,
    /// The kind of endpoint. `mock` is the offline planner, which needs no key.
    #[arg(long, value_parser = ["openai", "anthropic", "mock"])]
    pub provider: Option<String>,
    /// The endpoint's URL, such as http://localhost:11434/v1.
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The model's id.
    #[arg(long)]
    pub model: Option<String>,
    /// Wait for each whole reply.
    #[arg(long)]
    pub no_stream: bool,
    /// Any setting. The value is JSON or a bare string.
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_setting)]
    pub settings: Vec<(String, Value)>,
}

impl Setup {
    /// The settings given on the command line, last word last.
    pub fn overrides(&self) -> impl Iterator<Item = (String, Value)> {
        let flags = [
            ("provider", self.provider.clone().map(Value::from)),
            ("baseUrl", self.base_url.clone().map(Value::from)),
            ("model", self.model.clone().map(Value::from)),
            ("stream", self.no_stream.then_some(false.into())),
        ];
        self.settings.iter().cloned().chain(flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))))
    }
}

fn parse_mode(text: &str) -> Result<Mode, serde_json::Error> {
    serde_json::from_value(text.into())
}

fn parse_setting(text: &str) -> Result<(String, Value), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    let key = key.trim_start_matches("codingHarness.");
    let checked = |value: Value| Settings::default().set(key, &value).map(|()| (key.to_owned(), value));
    // `model=4` is JSON, and yet means a string.
    let as_json = serde_json::from_str(value).ok().map(checked);
    match as_json {
        Some(Err(error)) => checked(value.into()).map_err(|_| error),
        other => other.unwrap_or_else(|| checked(value.into())),
    }
    .map_err(|error| error.to_string())
}
