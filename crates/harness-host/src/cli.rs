//! The command line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use harness_protocol::{McpEntry, Mode, Settings};
use serde_json::Value;

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 stopped short, 130 cancelled.";

#[derive(Parser)]
#[command(name = "harness-host", version, about = "A coding agent that asks before it changes anything.", after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Run one task. The answer goes to stdout, and activity to stderr.
    #[command(after_help = format!("The key comes from HARNESS_API_KEY, or from OPENAI_API_KEY or ANTHROPIC_API_KEY for that vendor's own URL.\n{EXIT_CODES}"))]
    Run(RunOptions),
    /// Undo the last task's file changes, keeping what you have written since.
    Revert(RevertOptions),
    /// List a conversation's steps, or take its files and messages back to just before one.
    Rewind(RewindOptions),
    /// List, search, rename or delete this workspace's saved conversations.
    Sessions(SessionsOptions),
    /// Write a conversation as JSON or Markdown.
    Export(ExportOptions),
    /// Add an exported conversation to this workspace, and print its id.
    Import(ImportOptions),
    /// Summarise the latest conversation, to free room in the model's window.
    Compact(CompactOptions),
    /// Print what a task would send ahead of your words: the system message, the context and the tools.
    Context(ContextOptions),
    /// Check the endpoint, key, model, window and sandbox. It sends the model one tiny request.
    Doctor(SetupOptions),
    /// Review the project's files that grant power, and accept them until they change.
    Trust(SetupOptions),
    /// Print a completion script for a shell.
    Completions { shell: clap_complete::Shell },
    /// Speak JSON-RPC on stdio, for the VS Code extension.
    Serve,
    /// Speak the Agent Client Protocol on stdio, for Zed, JetBrains IDEs and Neovim.
    Acp(AcpOptions),
}

#[derive(Args)]
pub struct AcpOptions {
    #[command(flatten)]
    pub setup: SetupOptions,
    /// The mode that each session begins in: ask, accept_edits, plan, no_ask or bypass.
    #[arg(long, value_parser = parse_mode)]
    pub mode: Option<Mode>,
}

#[derive(Args)]
pub struct RunOptions {
    /// What to do. Piped input is added to it.
    pub prompt: String,
    #[command(flatten)]
    pub setup: SetupOptions,
    /// How much runs without asking: ask, accept_edits, plan, no_ask or bypass.
    #[arg(long, value_parser = parse_mode)]
    pub mode: Option<Mode>,
    /// Accept, for this run, the project's allow rules, hooks and MCP servers.
    #[arg(long)]
    pub trust: bool,
    /// The same as --mode bypass --trust.
    #[arg(long, conflicts_with = "mode")]
    pub auto: bool,
    #[command(flatten)]
    pub conversation: Which,
    /// Attach a PNG, JPEG, GIF or WebP of up to 5 MB; repeat it for up to eight.
    #[arg(long = "image", value_name = "FILE")]
    pub images: Vec<PathBuf>,
    /// Print one JSON event a line instead of text.
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct RevertOptions {
    #[command(flatten)]
    pub setup: SetupOptions,
    /// Do not ask after showing the preview.
    #[arg(long, short)]
    pub yes: bool,
    /// Only this file or folder.
    #[arg(long, value_name = "PATH")]
    pub file: Option<PathBuf>,
    /// Only this hunk of that file, counted from 1.
    #[arg(long, value_name = "N", requires = "file", conflicts_with = "undo")]
    pub hunk: Option<std::num::NonZeroUsize>,
    /// Leave this file or folder as it is; repeat it for several.
    #[arg(long, value_name = "PATH")]
    pub keep: Vec<PathBuf>,
    /// Also take back this file or folder, though it changed while no step ran; repeat it for several.
    #[arg(long, value_name = "PATH")]
    pub include: Vec<PathBuf>,
    /// Take back the last revert or rewind instead.
    #[arg(long)]
    pub undo: bool,
    /// The conversation with this id, instead of the last to change a file.
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
}

#[derive(Args)]
pub struct RewindOptions {
    /// A step from the list that this command prints without one.
    pub step: Option<String>,
    #[command(flatten)]
    pub setup: SetupOptions,
    /// Do not ask after showing the preview.
    #[arg(long, short)]
    pub yes: bool,
    /// Leave this file or folder as it is; repeat it for several.
    #[arg(long, value_name = "PATH")]
    pub keep: Vec<PathBuf>,
    /// Also take back this file or folder, though it changed while no step ran; repeat it for several.
    #[arg(long, value_name = "PATH")]
    pub include: Vec<PathBuf>,
    /// Leave the conversation as it is.
    #[arg(long, conflicts_with = "conversation_only")]
    pub files_only: bool,
    /// Leave the files as they are.
    #[arg(long)]
    pub conversation_only: bool,
    /// Change nothing, but copy the conversation up to the step, and print the copy's id.
    #[arg(long, requires = "step")]
    pub fork: bool,
    /// The conversation with this id, instead of the latest.
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
}

#[derive(Args)]
pub struct SessionsOptions {
    #[command(flatten)]
    pub setup: SetupOptions,
    /// List only those that hold this text.
    #[arg(long, value_name = "TEXT", group = "action")]
    pub search: Option<String>,
    /// Give a conversation a title.
    #[arg(long, num_args = 2, value_names = ["ID", "TITLE"], group = "action")]
    pub rename: Option<Vec<String>>,
    /// Delete a conversation. Its changes can no longer be reverted.
    #[arg(long, value_name = "ID", group = "action")]
    pub delete: Option<String>,
    /// Print the folder in which they are saved.
    #[arg(long, group = "action")]
    pub location: bool,
    /// Print one JSON object a line.
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct ExportOptions {
    /// The file to write, instead of stdout. One that ends in .md gets Markdown.
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub setup: SetupOptions,
    /// Write Markdown, which is for reading and cannot be imported.
    #[arg(long)]
    pub markdown: bool,
    /// Replace the file if it exists.
    #[arg(long)]
    pub force: bool,
    /// The conversation with this id, instead of the latest.
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
}

#[derive(Args)]
pub struct ImportOptions {
    /// A file that `export` wrote as JSON.
    pub file: PathBuf,
    #[command(flatten)]
    pub setup: SetupOptions,
}

#[derive(Args)]
pub struct CompactOptions {
    #[command(flatten)]
    pub setup: SetupOptions,
    /// The conversation with this id, instead of the latest.
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,
    /// Make a lossy extract, without the model. It needs `compaction.localFallback`.
    #[arg(long)]
    pub local: bool,
}

#[derive(Args)]
pub struct ContextOptions {
    #[command(flatten)]
    pub setup: SetupOptions,
    #[command(flatten)]
    pub conversation: Which,
    /// From now on send only this instruction file in this workspace; repeat it for several.
    #[arg(long = "pin", value_name = "FILE")]
    pub pins: Vec<PathBuf>,
    /// From now on send every instruction file that is found.
    #[arg(long, conflicts_with = "pins")]
    pub unpin: bool,
}

/// Which conversation. With neither flag, a new one.
#[derive(Args, Default)]
pub struct Which {
    /// Go on with this workspace's latest conversation, on the endpoint and model that it last had.
    #[arg(long = "continue")]
    pub latest: bool,
    /// Go on with the conversation that has this id.
    #[arg(long, value_name = "ID", conflicts_with = "latest")]
    pub resume: Option<String>,
}

impl Which {
    pub fn or_latest(resume: Option<String>) -> Self {
        Self { latest: resume.is_none(), resume }
    }
}

/// The folders and settings, which every terminal command takes.
#[derive(Args)]
pub struct SetupOptions {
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
    /// Run under this agent from .harness/agents.
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Wait for each whole reply.
    #[arg(long)]
    pub no_stream: bool,
    /// Further MCP servers, as a JSON object by id: {"ID": {"command": "…", "args": […]}}.
    #[arg(long, value_name = "JSON", value_parser = parse_servers)]
    pub mcp: Vec<BTreeMap<String, McpEntry>>,
    /// Any setting. The value is JSON or a bare string.
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = parse_setting)]
    pub settings: Vec<(String, Value)>,
    /// Read answers to questions from piped input, one a line. Otherwise `run` adds that input to the prompt.
    #[arg(long)]
    pub answers_on_stdin: bool,
}

impl SetupOptions {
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

/// Also takes the map as a config file wraps it.
fn parse_servers(text: &str) -> Result<BTreeMap<String, McpEntry>, String> {
    let wrong = |cause: serde_json::Error| format!("it must be a JSON object of servers by id: {cause}");
    let json: Value = serde_json::from_str(text).map_err(wrong)?;
    serde_json::from_value(json.get("mcpServers").or(json.get("servers")).unwrap_or(&json).clone()).map_err(wrong)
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
