//! Whatever a task did can be taken back, and nobody else's work goes with it. The commands are for a Unix shell.
#![cfg(unix)]

mod attribution;
mod capture;
mod collection;
mod databases;
mod full_disk;
mod git_state;
mod hints;
mod kills;
mod only_copies;
mod random;
mod random_losses;
mod reverts;
mod rewinds;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::kit::*;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n";

/// Each path under a folder, with its mode and its content or target.
type Tree = BTreeMap<String, (u32, String)>;

fn tree(root: &Path) -> Tree {
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().skip(1).map(Result::unwrap);
    let described = entries.map(|entry| {
        let (path, mode) = (entry.path(), entry.metadata().unwrap().permissions().mode());
        let content = match std::fs::read_link(path) {
            Ok(target) => target.display().to_string(),
            Err(_) if path.is_dir() => String::new(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        };
        (path.strip_prefix(root).unwrap().display().to_string(), (mode, content))
    });
    described.collect()
}

fn command(line: &str) -> Answer {
    Answer::call("run_command", json!({"command": line}))
}

/// Replaces the whole line `old`, which must not be the first.
fn edit(path: &str, old: &str, new: &str) -> Answer {
    Answer::call(
        "replace_in_file",
        json!({"path": path, "old_text": format!("\n{old}\n"), "new_text": format!("\n{new}\n")}),
    )
}

fn with_line(text: &str, old: &str, new: &str) -> String {
    text.replace(&format!("\n{old}\n"), &format!("\n{new}\n"))
}

/// A command that announces itself outside the workspace, waits for [`release`], and then runs `line`.
fn held(line: &str) -> String {
    format!("touch ../waiting; until [ -e ../go ]; do sleep 0.01; done; {line}")
}

fn await_held(project: &Project) {
    wait_until("the command to start", || project.root.join("../waiting").exists());
}

fn release(project: &Project) {
    project.write("../go", "");
}

/// Runs a line as the user, and returns what it printed.
#[track_caller]
fn sh(project: &Project, line: &str) -> String {
    project.write(
        "../user/.gitconfig",
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    );
    Process::start(project.program("sh").args(["-ec", line])).finish("").exits(0).stdout
}

/// A project that the user has set up with one line, after a task that ran the others.
#[track_caller]
fn after_commands(setup: &str, lines: &[&str]) -> Project {
    let project = Project::new();
    sh(&project, setup);
    let steps = lines.iter().map(|line| command(line)).chain([done()]);
    project.run(steps.map(Step::from).collect(), &["--auto"]).exits(0);
    project
}

fn names(project: &Project) -> String {
    sh(project, "find . -name .git -prune -o -type f -print | cut -c3- | LC_ALL=C sort | xargs").trim().to_owned()
}

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("HARNESS_TEST_SEEDS").map_or(default, |count| count.parse().unwrap())
}
