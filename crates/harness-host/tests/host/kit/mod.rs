//! What the tests share: a scratch [`Project`], the terminal commands run in it, and an [`Editor`] that drives `serve`.

mod editor;
mod mirror;
mod process;
mod project;
mod small_model;
#[cfg(unix)]
mod terminal;
mod undoing;

pub use editor::Editor;
pub use harness_testkit::{Answer, Api, Gate, Recorded, Response, Server, Step, script, wait_until};
pub use process::Process;
pub use project::Project;
pub use serde_json::{Value, json};
pub use small_model::{SUMMARY, filler, is_summary, numbered, small_model};
#[cfg(unix)]
pub use terminal::{Terminal, in_own_session};
pub use undoing::{item_target, last_task, rewind_to, rows};

/// Enough of a PNG to be taken for one.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0";

pub fn read_call(path: &str) -> Answer {
    Answer::call("read_file", json!({"path": path}))
}

pub fn write_call(path: &str, content: &str) -> Answer {
    Answer::call("write_file", json!({"path": path, "content": content}))
}

pub fn done() -> Answer {
    Answer::text("All done.")
}

/// Asserts that a text holds each of the pieces, and shows the text if it does not.
#[track_caller]
pub fn assert_has(text: impl ToString, pieces: &[&str]) {
    let text = text.to_string();
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "{piece:?} is missing from:\n{text}"));
}

/// Asserts that a prompt cache would find all of `earlier` in `later`, and shows where they part if not.
#[track_caller]
pub fn assert_extends(later: &Recorded, earlier: &Recorded) {
    let (now, before) = (later.text(), earlier.text());
    let parting = now.lines().zip(before.lines()).find(|(now, before)| now != before);
    assert!(later.extends(earlier), "{:?} no longer begins as before: {parting:#?}", later.api());
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, pieces: &[&str]) {
    let text = text.to_string();
    pieces.iter().for_each(|piece| assert!(!text.contains(piece), "{piece:?} should not be in:\n{text}"));
}
