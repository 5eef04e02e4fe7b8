//! Conversations as things that are kept: listed, shared between windows, moved, exported and imported.

mod archive;
mod continuing;
mod listing;
mod moving;
mod reloading;
#[cfg(unix)]
mod relocating;
mod samples;

use crate::kit::*;

/// Runs a task in the terminal, which the model answers at once.
#[track_caller]
fn say(project: &Project, message: &str, flags: &[&str]) {
    project.output(&Server::start(script![done()]), &[&["run", message], flags].concat()).exits(0);
}

/// The rows of `sessions`.
#[track_caller]
fn listed(project: &Project, flags: &[&str]) -> Vec<Value> {
    let output = project.offline(&[&["sessions", "--json"], flags].concat()).exits(0);
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn titles(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["title"].as_str().unwrap()).collect()
}
