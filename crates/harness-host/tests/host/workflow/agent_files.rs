//! YAML agents tune and narrow a task, and never widen it.

use super::*;

const CHOSEN: [&str; 2] = ["--agent", "helper"];

#[test]
fn an_agent_sets_the_model_instructions_tools_and_skills() {
    let text = agent(
        "model: {id: other}\ninstructions:\n  agent: |\n    Be brief, señor.\ntools: [search, function:read_file, skill:greet]\nmemory: false",
    );
    for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let wave = (".agents/skills/wave/SKILL.md", "---\ndescription: Waving\n---\n");
        let run = Project::with(&[(AGENT, &text), SKILL, wave]).run(script![done()], &CHOSEN).exits(0);
        let expected =
            ["read_file", "list_files", "search_text", "update_todos", "ask_user", "finish_plan", "load_skill"];
        assert_eq!(run.requests[0].tool_names(), expected);
        assert_eq!(run.requests[0].body["model"], "other");
        assert_has(run.requests[0].text(), &["Be brief, señor.", "- greet:"]);
        assert_lacks(run.requests[0].text(), &["Waving"]);
    }
}

#[test]
fn an_agent_gets_no_tool_that_the_user_has_not_allowed() {
    let project = Project::with(&[(AGENT, &agent("tools: [read, edit, execute, subagent]"))]);
    let run = project.run(script![done()], &[CHOSEN, ["--set", r#"defaultTools=["read", "subagent"]"#]].concat());
    assert_lacks(run.exits(0).requests[0].tool_names().join(" "), &["write_file", "run_command", "delegate_task"]);
}

#[test]
fn without_writing_not_even_a_command_writes_in_bypass() {
    let project = Project::with(&[(AGENT, &agent("fileWrite: false"))]);
    let calls = write_call("made", "a").and_call("run_command", json!({"command": "mkdir made"}));
    let results = project.run(script![calls, done()], &["--agent", "helper", "--auto"]).exits(0).results();
    assert!(results.iter().all(|result| result.contains("Refused.")) && !project.root.join("made").exists());
}

#[test]
fn a_round_has_forty_model_calls_and_the_file_sets_the_rounds() {
    let project = Project::with(&[(AGENT, &agent("loop: {maxIterations: 2}"))]);
    assert_eq!(project.run(script![todos(&["pending"]), done()], &CHOSEN).exits(3).requests.len(), 4);
    for mode in ["ask", "plan"] {
        let status = if mode == "plan" { "pending" } else { "done" };
        let work = numbered(100, move |step| todos(&vec![status; step + 1]));
        let run = project.run(script![work], &[CHOSEN, ["--mode", mode]].concat()).exits(3);
        assert_eq!(run.requests.len(), 40);
    }
}

#[test]
fn a_wrong_file_is_listed_with_its_error_and_cannot_be_chosen() {
    for (line, cause) in [
        ("baseUrl: http://127.0.0.1:1", "baseUrl"),
        ("model: {apiKey: x}", "apiKey"),
        ("mode: {initial: bypass}", "bypass"),
        ("tools: [teleport]", "`teleport` is not a tool"),
        ("tools: [skill:wave]", "no skill `wave`"),
        ("loop: {maxIterations: 11}", "from 1 to 10"),
        ("compaction: {maxContextWindowTokens: 8000, maxOutputTokens: 5000}", "half the window"),
    ] {
        let (project, server) = (Project::with(&[(AGENT, &agent(line))]), Server::start(script![done()]));
        let mut editor = project.serve(&server, json!({}));
        let listed = editor.call("agents/list", json!({}));
        assert_has(&listed["agents"][0]["problem"]["text"], &["helper.yaml", cause]);
        assert!(editor.try_call("agents/choose", json!({"name": "helper"})).is_err());
        assert_has(&project.output(&server, &["run", "Go.", "--agent", "helper"]).exits(1).stderr, &[cause]);
        assert!(server.requests().is_empty());
    }
}

#[test]
fn the_editors_choice_runs_its_tasks_and_not_the_terminals() {
    let project = Project::with(&[(AGENT, &agent("model: {id: other}"))]);
    let server = Server::start(script![done()]);
    let mut editor = project.serve(&server, json!({}));
    assert_eq!(editor.call("agents/choose", json!({"name": "helper"}))["active"], "helper");
    editor.task("Go.");
    project.output(&server, &["run", "Go."]).exits(0);
    assert_eq!(server.requests().iter().map(|it| it.body["model"].clone()).collect::<Vec<_>>(), ["other", "scripted"]);
}

#[test]
fn the_overview_says_what_a_task_could_do() {
    let text = agent("model: {id: other}\ntools: [search, execute]\nmemory: false");
    let (project, server) = (Project::with(&[(AGENT, &text)]), Server::start(script![]));
    let mut editor = project.serve(&server, json!({}));
    assert_eq!(editor.call("agents/list", json!({}))["agents"][0]["model"], "other");
    let overview = editor.call("agents/inspect", json!({"absolutePath": project.root.join(AGENT), "text": text}));
    assert_eq!(overview["choosableTools"], json!(["list_files", "search_text", "run_command", "background_command"]));
    let abilities = ["writesFiles", "runsCommands", "memory", "todos"].map(|key| overview[key] == true);
    assert_eq!(abilities, [false, true, false, true]);
}
