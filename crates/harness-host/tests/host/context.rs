//! The context sections, their preview, and the unchanging start of every request.

use crate::kit::*;

fn editor_with(project: &Project, server: &Server, settings: Value, active: &str) -> Editor {
    let mut editor = project.serve(server, settings);
    let (active, outside) = (project.root.join(active), project.root.with_file_name("diary.txt"));
    let problems =
        json!([{"path": active, "line": 3, "column": 1, "severity": "error", "message": "x is not defined"}]);
    let state = json!({
        "activeFile": active,
        "selection": {"startLine": 2, "endLine": 3, "text": "let chosen = '</context>';"},
        "openFiles": [active, outside],
        "unsavedFiles": [active],
    });
    editor.on("editor/state", move |_| state.clone());
    editor.on("editor/diagnostics", move |_| problems.clone());
    editor
}

#[test]
fn each_section_has_its_own_switch() {
    let sections = [
        ("context.environment", &["OS: ", "Shell: ", "Time: ", "Test Editor 1.0"][..]),
        ("context.workspace", &["Top level: src/, package.json", "shop; scripts lint"]),
        ("context.files", &["Active file: src/a.js", "let chosen", "Unsaved: src/a.js"]),
        ("context.diagnostics", &["x is not defined"]),
        ("context.tools", &["# Tools\n"]),
    ];
    let project = Project::with(&[
        ("package.json", "\u{feff}{\"name\": \"shop\", \"scripts\": {\"lint\": \"x\"}}"),
        ("src/a.js", ""),
    ]);
    for (off, _) in sections {
        let server = Server::start(script![done()]);
        let settings = sections.iter().map(|&(key, _)| (key, key != off)).collect();
        editor_with(&project, &server, settings, "src/a.js").task("Go.");
        let sent = server.requests()[0].text();
        for (key, pieces) in sections {
            if key == off { assert_lacks(&sent, pieces) } else { assert_has(&sent, pieces) }
        }
        assert_lacks(&sent, &["diary.txt"]);
        assert_eq!(sent.matches("</context>").count(), 1);
    }
}

#[test]
fn a_selection_in_a_secret_file_is_not_sent() {
    let (project, server) = (Project::with(&[(".env", "TOKEN=1")]), Server::start(script![done()]));
    for mode in ["ask", "bypass"] {
        let mut editor = editor_with(&project, &server, json!({}), ".env");
        editor.call("permissions/setMode", json!({"mode": mode}));
        editor.task("Go.");
        assert_lacks(server.requests().last().unwrap().text(), &["let chosen", "x is not defined"]);
    }
}

#[test]
fn the_git_state_travels_with_the_users_turn() {
    let project = Project::with(&[("notes.txt", "")]);
    assert!(
        project
            .program("git")
            .args(["init", "--quiet", "--initial-branch", "feature/cart"])
            .status()
            .unwrap()
            .success()
    );
    let run = project.run(script![done()], &[]).exits(0);
    assert_lacks(&run.requests[0].history()[0], &["feature/cart", "Time: "]);
    assert_has(&run.requests[0].history()[1], &["Git branch: feature/cart"]);
}

#[test]
fn the_preview_is_what_is_sent() {
    let (project, server) =
        (Project::with(&[("AGENTS.md", "Be brief."), ("src/AGENTS.md", "Use tabs.")]), Server::start(script![done()]));
    // The clock would differ between the two.
    let settings = json!({"context.environment": false});
    let mut editor = editor_with(&project, &server, settings, "src/a.js");
    for task in 0..2 {
        let preview = editor.call_here("context/preview", json!({}));
        editor.task("Go.");
        assert_eq!(preview, as_previewed(&server.requests()[task]));
        project.write("later.txt", "");
    }
    let preview = project.output(&server, &["context", "--set", "context.environment=false"]).exits(0).stdout;
    project.output(&server, &["run", "Go.", "--set", "context.environment=false"]).exits(0);
    assert_eq!(preview, as_previewed(&server.requests()[2]));
}

fn as_previewed(request: &Recorded) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (system, user) = (text(&request.history()[0]["content"]), text(&request.history().last().unwrap()["content"]));
    let tools = request.body["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]);
    let tools: Vec<_> = tools
        .map(|tool| format!("{}: {}\n{}\n", text(&tool["name"]), text(&tool["description"]), tool["parameters"]))
        .collect();
    let (context, tools) = (user.strip_suffix("Go.").unwrap(), tools.join("\n"));
    format!(
        "===== System message =====\n{system}\n===== Before your next message =====\n{context}\n===== Tools =====\n{tools}"
    )
}

/// Every request pays for the system message and the tools. At about 4.4 bytes a token, this is under 1,900 tokens.
#[test]
fn the_first_request_stays_small() {
    for api in Api::ALL {
        let run = Project::new().speaking(api).run(script![done()], &[]).exits(0);
        let request = &run.requests[0];
        assert!(request.tool_names().contains(&"run_command"));
        assert!(request.body_bytes < 8000, "{api:?}: {} bytes", request.body_bytes);
    }
}

#[test]
fn a_request_only_grows_across_steps_tasks_and_restarts() {
    for api in Api::ALL {
        let project = Project::with(&[("AGENTS.md", "Be brief."), ("pkg/AGENTS.md", "Use tabs."), ("pkg/a.txt", "a")])
            .speaking(api);
        let steps = script![
            read_call("pkg/a.txt").thinking("Look first."),
            write_call("new.txt", "b"),
            done().thinking("Fine.")
        ];
        let server = Server::start([&steps[..]; 3].concat());
        for flags in [&["--auto"][..], &["--continue"], &["--continue", "--mode", "accept_edits"]] {
            project.output(&server, &[&["run", "Go."], flags].concat()).exits(0);
        }
        let requests = server.requests();
        requests.windows(2).for_each(|pair| assert_extends(&pair[1], &pair[0]));
        assert_eq!((requests[8].text().matches("Use tabs.").count(), server.faults().len()), (1, 0));
    }
}

#[test]
fn signed_reasoning_causes_no_error_after_the_instructions_tools_or_model_change() {
    let project = Project::with(&[("a.txt", "a")]).speaking(Api::Messages);
    let steps = script![read_call("a.txt").thinking("Look first."), done().thinking("Fine.")];
    let server = Server::start([&steps[..]; 4].concat());
    project.output(&server, &["run", "Go."]).exits(0);
    project.write("AGENTS.md", "Be brief.");
    for change in ["stream=true", r#"defaultTools=["read"]"#, "model=another"] {
        project.output(&server, &["run", "Go on.", "--continue", "--set", change]).exits(0);
        assert_has(server.requests().last().unwrap().text(), &["Look first."]);
    }
    assert_eq!(server.faults(), [""; 0]);
}

#[test]
fn the_context_command_prints_what_a_task_would_warn_of() {
    let rules = r#"{"rules": [{"effect": "allow", "tool": "edit"}]}"#;
    let project =
        Project::with(&[(".agents/skills/mute/SKILL.md", "No front matter."), (".harness/permissions.json", rules)]);
    assert_has(project.offline(&["context"]).exits(0).stderr, &["A skill was skipped", "until you accept"]);
}

#[test]
fn a_meter_is_to_be_had_before_any_request() {
    let (project, server) = (Project::new(), Server::start(script![]));
    let meter = project.serve(&server, json!({})).call_here("context/meter", json!({}));
    assert!(meter["tools"].as_u64() > Some(0) && meter["conversation"] == 0, "{meter}");
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_small_model_gets_fewer_tools_and_their_names_last() {
    let first = |flags: &[&str]| Project::new().run(script![done()], flags).exits(0).requests[0].clone();
    let (small, large) = (first(&["--model", "coder:3b"]), first(&["--model", "coder:30b"]));
    let tools = [
        "read_file",
        "list_files",
        "search_text",
        "write_file",
        "replace_in_file",
        "run_command",
        "background_command",
    ];
    assert_eq!(small.tool_names(), tools);
    assert_has(small.history().last().unwrap(), &[&tools.join(", ")]);
    assert_lacks(large.text(), &["Act by calling"]);
    assert!(large.tool_names().contains(&"memory"));
    let listed = first(&["--model", "coder:3b", "--set", r#"defaultTools=["read", "create_file"]"#]);
    assert!(listed.tool_names().contains(&"create_file"));
    assert!(first(&["--model", "coder:3b", "--mode", "plan"]).tool_names().contains(&"finish_plan"));
}
