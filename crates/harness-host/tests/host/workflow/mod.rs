//! Working through a task: todos, plans, questions, queued messages, memory, skills, subagents and agent files.

mod agent_files;
mod memory;
mod planning;
mod queue;
mod skills;
mod subagents;
mod todos;
#[cfg(unix)]
mod typing;

use crate::kit::*;

const SKILL: (&str, &str) =
    (".agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Use when: greeting\n---\nAlways say ahoy.\n");
const AGENT: &str = ".harness/agents/helper.yaml";

fn agent(rest: &str) -> String {
    format!("kind: Harness\nname: helper\n{rest}\n")
}

/// Todos named `step-0`, `step-1` and so on.
fn todos(statuses: &[&str]) -> Answer {
    let todos = statuses.iter().enumerate().map(|(n, status)| json!({"text": format!("step-{n}"), "status": status}));
    Answer::call("update_todos", json!({"todos": todos.collect::<Value>()}))
}

fn finish_plan() -> Answer {
    Answer::call("finish_plan", json!({"plan": "# Rename it\n\n1. Write a.txt."}))
}

fn note(arguments: Value) -> Answer {
    Answer::call("memory", arguments)
}

fn texts(editor: &Editor, kind: &str, field: &str) -> Vec<String> {
    editor.view.all(kind).iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

fn rewind_to(editor: &mut Editor, item: &Value) {
    let target = json!({"kind": "rewind", "item": item["id"], "files": false, "conversation": true});
    let preview = editor.call_here("undo/preview", json!({"target": target}));
    editor.call_here("undo/apply", json!({"target": target, "fingerprint": preview["fingerprint"], "skip": []}));
    editor.open(Some(&editor.view.id.clone()));
}

fn planned_work() -> Vec<Step> {
    script![
        Answer::call("load_skill", json!({"name": "greet"})),
        todos(&["in_progress", "pending"]),
        note(json!({"name": "idea", "content": "Keep it short."})),
        Answer::call("ask_user", json!({"question": "Which?", "options": ["Tea", "Coffee"]})),
        finish_plan(),
        Answer::text("Half way."),
        todos(&["done", "done"]),
        done()
    ]
}

#[test]
fn every_request_begins_with_the_one_before_it_also_after_a_restart() {
    for api in Api::ALL {
        let project = Project::with(&[SKILL]).speaking(api);
        let server = Server::start(planned_work());
        Process::start(&mut project.command(&server, &["run", "Go.", "--mode", "plan"])).finish("2\ny\n").exits(0);
        project.output(&server, &["run", "Go on.", "--continue"]).exits(0);
        let requests = server.requests();
        assert_eq!(requests.len(), 9);
        requests.windows(2).for_each(|pair| assert_extends(&pair[1], &pair[0]));
    }
}

#[test]
fn the_terminal_says_what_each_step_did() {
    let run = Project::with(&[SKILL]).run_typing("2\ny\n", planned_work(), &["--mode", "plan"]).exits(0);
    let rows = ["Load skill greet", "Todos 0 of 2 done, now: step-0", "Save note idea", "Ask Which?", "Plan Rename it"];
    assert_has(&run.stderr, &rows);
    assert_has(&run.stderr, &["[>] step-0", "[x] step-1", "todos 2/2 done, round 1/10"]);
    assert_has(&run.stdout, &["Which?", "1. Write a.txt."]);
    assert_has(&run.results()[3], &["Coffee"]);
}
