//! Nothing runs that was not allowed, and no write loses anything. The commands here are written for a Unix shell.
#![cfg(unix)]

mod accepting;
mod always_allow;
mod amending;
mod commands;
mod editor_help;
mod failed_writes;
mod foreign_calls;
mod git_hooks;
mod hooks;
mod ladder;
mod masking;
mod outside;
mod overwrites;
mod patches;
mod rules;
mod sandbox;
mod secrets;
mod stale_writes;
mod subfolder;

use harness_testkit::Step;
use serde_json::Value;

use crate::kit::*;

const RULES: &str = ".harness/permissions.json";
const HOOKS: &str = ".harness/hooks.json";

/// A tool's name and arguments.
type Call = (&'static str, Value);

fn read(path: &str) -> Call {
    ("read_file", json!({"path": path}))
}

fn write(path: &str, content: &str) -> Call {
    ("write_file", json!({"path": path, "content": content}))
}

fn replace(path: &str, old: &str, new: &str) -> Call {
    ("replace_in_file", json!({"path": path, "old_text": old, "new_text": new}))
}

fn delete(path: &str) -> Call {
    ("delete_file", json!({"path": path}))
}

fn search(query: &str) -> Call {
    ("search_text", json!({"query": query}))
}

fn shell(line: &str) -> Call {
    ("run_command", json!({"command": line}))
}

/// One task: a reply for each call, and then an answer.
fn task_of(calls: &[Call]) -> Vec<Step> {
    let replies = calls.iter().map(|(tool, arguments)| Answer::call(tool, arguments.clone()));
    replies.chain([Answer::text("Done.")]).map(Step::from).collect()
}

fn rules(rules: Value) -> String {
    json!({"version": 1, "rules": rules}).to_string()
}

fn hook(event: &str, matcher: &str, command: &str) -> String {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}}).to_string()
}

/// What the model has been told of its calls so far.
fn results(server: &Server) -> Vec<String> {
    server.requests().last().unwrap().tool_results()
}

fn notices(editor: &Editor) -> String {
    editor.view.all("notice").iter().map(|notice| notice["text"].as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

/// The status that each tool call ended with, from the events of `run --json`.
fn final_statuses(events: &str) -> Vec<String> {
    let events = events.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut calls = serde_json::Map::new();
    for item in events.map(|mut event| event["item"].take()).filter(|item| item["kind"] == "tool") {
        calls.insert(item["id"].to_string(), item["status"].clone());
    }
    calls.values().map(|status| status.as_str().unwrap().to_owned()).collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    /// It ran unasked, and succeeded.
    Runs,
    Asks,
    Refused,
}

impl Project {
    fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    fn link(&self, path: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    /// Makes the calls in the terminal, where every question gets a no, and checks what became of each.
    #[track_caller]
    fn expect_fates(&self, flags: &[&str], expected: &[(Call, Fate)]) -> Vec<String> {
        let calls: Vec<_> = expected.iter().map(|(call, _)| call.clone()).collect();
        let run = self.run(task_of(&calls), &[flags, &["--json"]].concat()).exits(0);
        let (results, statuses) = (run.results(), final_statuses(&run.stdout));
        assert_eq!([results.len(), statuses.len()], [expected.len(); 2]);
        for (((call, fate), result), status) in expected.iter().zip(&results).zip(&statuses) {
            let found = match status.as_str() {
                "done" => Fate::Runs,
                "refused" if result.contains("The user rejected") => Fate::Asks,
                "refused" if result.contains("Refused. ") => Fate::Refused,
                _ => panic!("{call:?} with {flags:?} ended as {status}, which is no fate: {result}"),
            };
            assert_eq!(found, *fate, "{call:?} with {flags:?}: {result}");
        }
        results
    }

    /// An editor whose model makes these calls, a list for each task.
    #[track_caller]
    fn editor_for(&self, settings: Value, tasks: &[&[Call]]) -> (Editor, Server) {
        let server = Server::start(tasks.iter().flat_map(|calls| task_of(calls)).collect());
        (self.serve(&server, settings), server)
    }
}

#[test]
#[should_panic(expected = "ended as failed")]
fn a_call_that_fails_does_not_count_as_run() {
    Project::new().expect_fates(&[], &[(read("missing.txt"), Fate::Runs)]);
}

impl Editor {
    #[track_caller]
    fn permissions(&mut self) -> Value {
        self.call("permissions/describe", json!({}))
    }

    #[track_caller]
    fn accept_project(&mut self) {
        for grant in self.permissions()["unaccepted"].as_array().unwrap() {
            self.call("permissions/accept", json!({"hash": grant["hash"]}));
        }
    }

    #[track_caller]
    fn approve(&mut self) -> Value {
        self.decide(json!({"kind": "approve"}))["approval"].take()
    }

    #[track_caller]
    fn reject(&mut self) -> Value {
        self.decide(json!({"kind": "reject"}))["approval"].take()
    }
}
