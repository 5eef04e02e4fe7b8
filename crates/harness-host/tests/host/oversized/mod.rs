//! The limits on size and nesting, in a host whose memory is capped. Real use fits, and the rest is refused by name.
#![cfg(target_os = "linux")]

mod files;
mod messages;
mod real_use;

use std::process::Command;

use harness_protocol::{PROTOCOL_REVISION, VERSION};

use crate::kit::*;

const MIB: usize = 1 << 20;

/// Starts a terminal command, `serve` or `acp` with 512 MiB to write to. A host that needs more is aborted.
fn start_capped(project: &Project, host: &Command) -> Process {
    let mut shell = project.program("sh");
    Process::start(
        shell.args(["-c", "ulimit -d 524288 && exec \"$@\"", "sh"]).arg(host.get_program()).args(host.get_args()),
    )
}

/// What a terminal command says on stderr, having checked how it ends.
#[track_caller]
fn run_capped(project: &Project, server: &Server, arguments: &[&str], code: i32) -> String {
    start_capped(project, &project.command(server, arguments)).finish("").exits(code).stderr
}

fn serve_capped(project: &Project, server: &Server, settings: Value) -> Editor {
    let mut editor = Editor::talking_to(start_capped(project, &project.host(&["serve"])));
    let configuration = project.configuration(server, settings);
    let hello =
        json!({"protocol": PROTOCOL_REVISION, "version": VERSION, "editor": "Test", "configuration": configuration});
    editor.call("initialize", hello);
    editor.call("permissions/setMode", json!({"mode": "bypass"}));
    editor.open(None);
    editor
}

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

/// A list that takes little text and much memory.
fn wide() -> String {
    format!("[{}0]", "0,".repeat(8 * MIB))
}
