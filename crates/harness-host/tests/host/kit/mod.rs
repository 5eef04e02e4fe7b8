//! What the tests share: a scratch [`Project`], the terminal commands run in it, and an [`Editor`] that drives `serve`.

mod editor;
mod mirror;
mod process;
mod project;

pub use editor::Editor;
pub use harness_testkit::{Answer, Api, Server, script};
pub use project::Project;
pub use serde_json::json;

/// Asserts that a text holds each of the pieces, and shows the text if it does not.
#[track_caller]
pub fn assert_has(text: impl ToString, pieces: &[&str]) {
    let text = text.to_string();
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "{piece:?} is missing from:\n{text}"));
}

#[track_caller]
pub fn assert_lacks(text: impl ToString, pieces: &[&str]) {
    let text = text.to_string();
    pieces.iter().for_each(|piece| assert!(!text.contains(piece), "{piece:?} should not be in:\n{text}"));
}
