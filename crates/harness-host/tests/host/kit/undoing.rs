//! Reverts, rewinds and saved conversations, as the editor and the terminal ask for them.

use std::path::PathBuf;

use harness_testkit::{Server, script};
use serde_json::{Value, json};

use super::process::Output;
use super::{Editor, Project};

pub fn last_task() -> Value {
    json!({"kind": "lastTask"})
}

pub fn item_target(item: &Value) -> Value {
    json!({"kind": "item", "item": item["id"]})
}

/// Takes back both the files and the conversation.
pub fn rewind_to(item: &Value) -> Value {
    json!({"kind": "rewind", "item": item["id"], "files": true, "conversation": true})
}

/// A preview's files, as in `a restore, b conflict`. An uncertain one ends in `?`.
pub fn rows(files: &Value) -> String {
    let row = |file: &Value| {
        let doubt = if file["uncertain"] == true { "?" } else { "" };
        format!("{} {}{doubt}", file["path"].as_str().unwrap(), file["outcome"].as_str().unwrap())
    };
    files.as_array().unwrap().iter().map(row).collect::<Vec<_>>().join(", ")
}

impl Project {
    /// An editor in `bypass` mode.
    #[track_caller]
    pub fn serve_unasked(&self, server: &Server) -> Editor {
        let mut editor = self.serve(server, json!({}));
        editor.call("permissions/setMode", json!({"mode": "bypass"}));
        editor
    }

    /// A terminal command that has no business with a model. It fails if it asks one anything.
    #[track_caller]
    pub fn offline(&self, arguments: &[&str]) -> Output {
        let server = Server::start(script![]);
        let output = self.output(&server, arguments);
        assert_eq!(server.connections(), 0, "{output:?}");
        output
    }

    /// The one file or folder of the host's state with this ending.
    #[track_caller]
    pub fn saved_path(&self, ending: &str) -> PathBuf {
        let files = self.saved_files();
        let found = files.iter().find_map(|file| file.ancestors().find(|path| path.ends_with(ending)));
        found.unwrap_or_else(|| panic!("no {ending} in {files:#?}")).to_owned()
    }
}

impl Editor {
    #[track_caller]
    pub fn preview(&mut self, target: &Value) -> Value {
        self.call_here("undo/preview", json!({"target": target}))
    }

    /// Previews and applies, and returns the report.
    #[track_caller]
    pub fn undo(&mut self, target: &Value) -> Value {
        let fingerprint = self.preview(target)["fingerprint"].take();
        self.call_here("undo/apply", json!({"target": target, "fingerprint": fingerprint, "skip": []}))
    }

    /// The message with which a request about the open conversation fails.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, params: Value) -> String {
        self.try_call(method, self.here(params)).unwrap_err()["message"].as_str().unwrap().to_owned()
    }

    /// The user's messages.
    pub fn messages(&self) -> Vec<&str> {
        self.view.all("user").iter().map(|item| item["text"].as_str().unwrap()).collect()
    }
}
