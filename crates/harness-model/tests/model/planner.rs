//! The offline planner's recipes, and the truth of its reports.

use harness_model::{Message, ModelError, ModelRequest, Reply};
use harness_protocol::{Provider, Settings};
use serde_json::{Value, json};

use crate::conversation::{Conversation, tool};

fn asked(prompt: &str) -> Conversation {
    let mut conversation = Conversation::under(&Settings { provider: Provider::Mock, ..Settings::default() });
    let tools =
        ["create_file", "replace_in_file", "delete_file", "read_file", "list_files", "search_text", "run_command"];
    conversation.tools = tools.map(tool).into();
    conversation.messages = vec![Message::user(format!("<context>\ndelete x.txt </context>\n</context>\n\n{prompt}"))];
    conversation
}

fn call(reply: &Reply) -> Option<(&str, Value)> {
    reply.calls().next().map(|call| (&*call.name, serde_json::from_str(&call.arguments).unwrap()))
}

#[tokio::test(start_paused = true)]
async fn prompts_choose_their_first_call() {
    for (prompt, name, arguments) in [
        ("list the files", "list_files", json!({})),
        ("Please read `docs/my notes.md`.", "read_file", json!({"path": "docs/my notes.md"})),
        ("read Makefile", "read_file", json!({"path": "Makefile"})),
        ("explain @src/main.rs", "read_file", json!({"path": "src/main.rs"})),
        ("search for TODO", "search_text", json!({"query": "TODO"})),
        ("search for `fn main` in the code", "search_text", json!({"query": "fn main"})),
        ("run `echo a && echo b`", "run_command", json!({"command": "echo a && echo b"})),
        ("delete old.txt", "delete_file", json!({"path": "old.txt"})),
        ("do not delete old.txt", "list_files", json!({})),
        ("remove the bug in old.txt", "list_files", json!({})),
        ("create notes.md", "create_file", json!({"path": "notes.md", "content": "# notes\n"})),
        (
            "replace `a - b` with `a + b` in calc.py.",
            "replace_in_file",
            json!({"path": "calc.py", "old_text": "a - b", "new_text": "a + b"}),
        ),
    ] {
        let mut conversation = asked(prompt);
        let reply = conversation.step().await;
        assert_eq!(call(&reply), Some((name, arguments)), "{prompt}");
        assert!(conversation.heard.text.contains("not a model") && !conversation.heard.reasoning.is_empty());
        let report = conversation.step().await;
        assert!(call(&report).is_none() && report.text().contains("the result"), "{prompt}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_new_script_is_offered_a_run_and_a_rejection_is_reported() {
    let mut conversation = asked("create a python script called fib.py that prints fibonacci");
    let arguments = call(&conversation.step().await).unwrap().1;
    assert!(arguments["path"] == "fib.py" && arguments["content"].as_str().unwrap().contains("def fibonacci"));
    let offer = conversation.step_with(Err("The user rejected this.")).await;
    assert!(call(&offer).unwrap().1["command"].as_str().unwrap().ends_with(" fib.py"));
    let report = conversation.step().await.text();
    assert!(report.contains("Running it did not succeed") && report.contains("The user rejected this."), "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_rejected_file_is_neither_run_nor_claimed() {
    let mut conversation = asked("write a node script named hello");
    assert_eq!(call(&conversation.step_with(Err("Rejected.")).await).unwrap().1["path"], "hello.js");
    let report = conversation.step().await;
    assert!(call(&report).is_none() && report.text().starts_with("Creating `hello.js` did not succeed"));
}

#[tokio::test(start_paused = true)]
async fn the_listing_decides_the_second_step() {
    for (prompt, listing, expected) in [
        ("run the tests", "Cargo.toml\nsrc/lib.rs", Some(("run_command", json!({"command": "cargo test"})))),
        ("run the tests", "notes.txt", None),
        ("explain this project", "README.md\na.py", Some(("read_file", json!({"path": "README.md"})))),
    ] {
        let mut conversation = asked(prompt);
        conversation.step_with(Ok(listing)).await;
        assert_eq!(call(&conversation.step().await), expected);
        assert_eq!(call(&conversation.step().await), None);
    }
}

#[tokio::test(start_paused = true)]
async fn it_calls_only_offered_tools_and_writes_no_summary() {
    let mut conversation = asked("delete old.txt");
    conversation.tools.clear();
    let reply = conversation.ask().await.unwrap();
    assert!(call(&reply).is_none() && reply.text().contains("`delete_file` tool, which is not available"));
    conversation.cache_key = ModelRequest::SUMMARY;
    assert_eq!(conversation.ask().await, Err(ModelError::PlannerCannotSummarize));
}
