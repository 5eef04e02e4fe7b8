//! What stops a task short, and what it is said to cost.

use crate::kit::*;

const PRICING: &str = r#"pricing={"scripted": {"input": 2, "output": 10, "cacheRead": 0.5}}"#;

fn endless() -> Vec<Step> {
    script![Answer::call("list_files", json!({})).usage(1000, 100)]
}

#[test]
fn each_limit_stops_the_task_with_3_and_the_next_task_starts_afresh() {
    // A request is 1,100 tokens and $0.003.
    for (limit, requests) in [("limits.maxSteps=2", 2), ("limits.maxTokens=3000", 3), ("limits.maxCostUsd=0.01", 4)] {
        let project = Project::new();
        for which in ["--no-stream", "--continue"] {
            let run = project.run(endless(), &["--set", limit, "--set", PRICING, which]).exits(3);
            assert_eq!(run.requests.len(), requests, "{limit}");
            assert_has(&run.stderr, &[limit.split_once('=').unwrap().0]);
        }
    }
}

#[test]
fn a_cost_limit_without_a_price_stops_instead_of_being_ignored() {
    let run = Project::new().run(endless(), &["--set", "limits.maxCostUsd=5"]).exits(3);
    assert_has(&run.stderr, &["`pricing`"]);
    assert_eq!(run.requests.len(), 1);
}

fn chat_reply(message: Value, usage: Value) -> Response {
    Response::json(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}))
}

#[test]
fn a_token_limit_holds_where_the_endpoint_reports_no_usage() {
    let call = json!({"tool_calls": [{"id": "a", "function": {"name": "list_files", "arguments": "{}"}}]});
    let run = Project::new().run(script![chat_reply(call, Value::Null)], &["--set", "limits.maxTokens=100"]).exits(3);
    assert_eq!(run.requests.len(), 1);
}

#[test]
fn cached_tokens_are_priced_apart_and_the_endpoints_own_cost_wins() {
    let mut usage =
        json!({"prompt_tokens": 10_000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 8000}});
    let summary = |usage: &Value| {
        Project::new()
            .run(script![chat_reply(json!({"content": "Hi."}), usage.clone())], &["--set", PRICING])
            .exits(0)
            .stderr
            .clone()
    };
    assert_has(summary(&usage), &["10000 tokens in (8000 cached), 100 out", "$0.0090"]);
    usage["cost"] = json!(0.25);
    assert_has(summary(&usage), &["$0.2500"]);
}

#[test]
fn five_identical_failing_calls_stop_the_task_but_other_repeats_do_not() {
    let project = Project::with(&[("a.txt", "a")]);
    let run = project.run(script![read_call("gone.txt")], &[]).exits(3);
    assert_eq!(run.requests.len(), 5);
    assert_has(&run.stderr, &["failed 5 times"]);

    let paths = [&["a.txt"; 6][..], &["gone.txt"; 4], &["lost.txt"], &["gone.txt"; 4]].concat();
    project.run(paths.into_iter().map(read_call).chain([done()]).map(Step::from).collect(), &[]).exits(0);
}

#[test]
fn a_model_that_never_answers_or_never_finishes_is_given_up_on() {
    assert_eq!(Project::new().run(script![Answer::text(" ")], &[]).exits(3).requests.len(), 2);
    assert_has(
        &Project::new().run(script![Answer::text("And on ").cut_off()], &[]).exits(3).stderr,
        &["maxOutputTokens"],
    );
}

#[test]
fn a_task_that_goes_round_is_warned_and_then_stopped() {
    let project = Project::with(&[("a.txt", "a")]);
    let edit = |old, new| Answer::call("replace_in_file", json!({"path": "a.txt", "old_text": old, "new_text": new}));
    let rounds: [Box<dyn Fn(usize) -> Answer + Send + Sync>; 3] = [
        Box::new(|_| read_call("a.txt")),
        Box::new(move |step| if step % 2 == 0 { edit("absent", "b") } else { read_call("a.txt") }),
        Box::new(move |step| if step % 2 == 0 { edit("a", "b") } else { edit("b", "a") }),
    ];
    for round in rounds {
        let run = project.run(script![numbered(300, round)], &["--auto"]).exits(3);
        assert!(run.requests.len() < 25, "{}", run.requests.len());
        assert_eq!(run.requests.last().unwrap().text().matches("You are repeating calls").count(), 1);
        assert_has(&run.stderr, &["kept making the same calls"]);
    }
}

#[test]
fn polling_what_changes_is_no_loop_unless_only_a_timing_does() {
    for (form, code) in [("N of 30 done", 0), ("1 failed in 0.Ns", 3)] {
        let project = Project::new();
        let status = project.root.join("status");
        let poll = numbered(30, move |step| {
            std::fs::write(&status, form.replace('N', &step.to_string())).unwrap();
            read_call("status")
        });
        project.run(script![poll], &[]).exits(code);
    }
}

#[test]
fn a_model_that_heeds_the_warning_goes_on() {
    let project = Project::with(&[("a", "a"), ("b", "b"), ("c", "c")]);
    let run = project.run(script![numbered(21, |step| read_call(["a", "b", "c"][step / 7]))], &[]).exits(0);
    assert_eq!(run.requests.last().unwrap().text().matches("You are repeating calls").count(), 3);
}
