//! The environment, workspace and tools sections of the system message.

use std::path::Path;

use harness_model::ToolSpec;
use harness_protocol::Settings;
use harness_workspace::checkpoint::Hash;
use harness_workspace::process::Shell;
use harness_workspace::text::shorten;
use harness_workspace::{Workspace, is_secret};
use serde_json::Value;

const HOW_TO_WORK: &str = "Read a file before you change it, and make changes with the tools. `cd` and variables do not \
last from one command to the next. A sandbox lets commands write only in the workspace, temp folders and package caches. \
Work is done when the change is made and, where a quick test can show it, checked.\n";
const MAX_LAYOUT_ENTRIES: usize = 40;
const MAX_MANIFEST_BYTES: u64 = 256 << 10;

/// A conversation keeps its facts, so that a new top-level file costs no cache. They are renewed when this changes.
pub(crate) fn facts_key(workspace: &Workspace, settings: &Settings) -> Hash {
    let inputs = (environment(), workspace.roots(), settings.context_environment, settings.context_workspace);
    Hash::of(format!("{inputs:?}").as_bytes())
}

pub(crate) fn facts(workspace: &Workspace, settings: &Settings) -> String {
    let mut text = if settings.context_environment { environment() } else { String::new() };
    if settings.context_workspace {
        text += "# Workspace\n";
        for (place, root) in workspace.roots().iter().enumerate() {
            text += &match place {
                0 => format!("Root: {} (relative paths start here)\n", root.display()),
                _ => format!("Root: {} (its paths start with {}/)\n", root.display(), workspace.display(root)),
            };
            text += &format!("Top level: {}\n", layout(root));
            text.extend(manifests(workspace, root));
        }
    }
    text
}

pub(crate) fn tool_catalogue(tools: &[ToolSpec]) -> String {
    let lines = tools.iter().map(|tool| format!("- {}: {}\n", tool.name, tool.description));
    std::iter::once("# Tools\n".to_owned()).chain(lines).collect()
}

fn environment() -> String {
    use std::env::consts::{ARCH, OS};
    format!("# Environment\nOS: {OS} {ARCH}\nShell: {}\n{HOW_TO_WORK}", Shell::system().name())
}

fn layout(root: &Path) -> String {
    let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter(|entry| entry.file_name() != ".git" && !is_secret(&entry.path()))
        .map(|entry| {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let name = entry.file_name().to_string_lossy().replace(char::is_control, "?");
            (name.starts_with('.'), !is_folder, if is_folder { name + "/" } else { name })
        })
        .collect();
    names.sort();
    let mut shown: Vec<_> = names.iter().take(MAX_LAYOUT_ENTRIES).map(|(.., name)| name.clone()).collect();
    match names.len() {
        0 => shown.push("(empty)".to_owned()),
        count if count > MAX_LAYOUT_ENTRIES => shown.push(format!("and {} more", count - MAX_LAYOUT_ENTRIES)),
        _ => {}
    }
    shown.join(", ")
}

/// The project's name and scripts, from each manifest that it has.
fn manifests(workspace: &Workspace, root: &Path) -> impl Iterator<Item = String> {
    ["package.json", "Cargo.toml", "pyproject.toml", "go.mod"].into_iter().filter_map(move |name| {
        let path = Some(root.join(name)).filter(|path| path.is_file())?;
        let path = workspace.resolve(path.to_str()?).ok().filter(|path| !is_secret(path.absolute()))?;
        let file = workspace.read_text(&path, MAX_MANIFEST_BYTES).ok()?;
        let facts = if name == "package.json" {
            node_facts(&serde_json::from_str(file.text()).ok()?)
        } else {
            declared_name(file.text())?
        };
        Some(format!("{name}: {}\n", shorten(&facts, 400)))
    })
}

fn node_facts(manifest: &Value) -> String {
    let scripts = manifest["scripts"].as_object().map(|scripts| scripts.keys().cloned().collect::<Vec<_>>().join(", "));
    let text = |key: &str| manifest[key].as_str().map(str::to_owned);
    let facts = [text("name"), text("packageManager"), scripts.map(|scripts| format!("scripts {scripts}"))];
    facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn declared_name(manifest: &str) -> Option<String> {
    manifest.lines().find_map(|line| {
        let name =
            line.strip_prefix("module ").or_else(|| line.strip_prefix("name")?.trim_start().strip_prefix('='))?;
        Some(name.trim().trim_matches(['"', '\'']).to_owned())
    })
}
