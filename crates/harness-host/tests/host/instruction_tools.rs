//! The `tools` lists of instruction files, when tools are offered and when they run.

use crate::kit::*;

fn declaring(tools: &str) -> String {
    format!("---\ntools: {tools}\n---\nMind {tools}.\n")
}

fn offered(project: &Project, flags: &[&str]) -> Vec<String> {
    let run = project.run(script![done()], flags).exits(0);
    let watched = ["read_file", "list_files", "search_text", "write_file", "run_command"];
    watched.into_iter().filter(|name| run.requests[0].tool_names().contains(name)).map(str::to_owned).collect()
}

#[test]
fn without_a_declaration_the_default_tools_apply() {
    let project = Project::with(&[("AGENTS.md", "No front matter.")]);
    assert_eq!(offered(&project, &[]).len(), 5);
    assert_eq!(offered(&project, &["--set", r#"defaultTools=["search"]"#]), ["list_files", "search_text"]);
    assert!(project.run(script![done()], &["--set", "defaultTools=[]"]).requests[0].tool_names().is_empty());
    project.write("AGENTS.md", declaring("[execute]"));
    assert_eq!(offered(&project, &["--set", "defaultTools=[]"]), ["run_command"]);
}

#[test]
fn declarations_intersect_even_from_files_that_are_cut_or_skipped() {
    let project = Project::with(&[
        ("AGENTS.md", &declaring("[read, edit, execute]")),
        (".agents/a.md", &declaring("\n  - search\n  - read_file\n  - run_command")),
        (".agents/b.md", "Declares nothing."),
    ]);
    for limit in ["agentFiles.enabled=true", "agentFiles.maxBytes=5", "agentFiles.maxTotalBytes=1"] {
        assert_eq!(offered(&project, &["--set", limit]), ["read_file", "list_files", "run_command"], "{limit}");
    }
}

#[test]
fn a_call_that_was_not_offered_is_refused_in_every_mode() {
    for (api, tools) in Api::ALL.into_iter().flat_map(|api| [(api, "[read]"), (api, "[]")]) {
        let project = Project::with(&[("AGENTS.md", &declaring(tools))]).speaking(api);
        let run = project.run(script![write_call("a.txt", "a"), done()], &["--auto"]).exits(0);
        assert_has(run.requests[1].text(), &["Refused"]);
        assert!(!project.root.join("a.txt").exists());
    }
}

#[test]
fn a_nested_declaration_holds_from_the_very_call_that_reaches_it() {
    let project = Project::with(&[("vault/AGENTS.md", &declaring("[read]"))]);
    let run = project
        .run(script![write_call("vault/new/a.txt", "a"), write_call("b.txt", "b"), done()], &["--auto"])
        .exits(0);
    run.results().iter().for_each(|result| assert_has(result, &["do not permit"]));
    assert!(!project.root.join("vault/new").exists() && !project.root.join("b.txt").exists());
}

#[test]
fn a_wrong_or_unreadable_list_stops_the_task_with_its_file_and_line() {
    for (content, place, cause) in [
        ("---\ndescription: x\ntools:\n  - read\n  - teleport\n---\n", "AGENTS.md:5", "`teleport`"),
        ("---\ntools: read\n---\n", "AGENTS.md:2", "must be a list"),
        ("---\nname: x\ntools: [read\n---\n", "AGENTS.md:3", "must be a list"),
        ("---\ntools: [read]\ntools: [edit]\n---\n", "AGENTS.md:2", "more than once"),
        ("---\ntools: [read]\n", "AGENTS.md:2", "closing"),
        ("---\ntools: [read]\n---\nText\0\n", "AGENTS.md", "not text"),
    ] {
        let run = Project::with(&[("AGENTS.md", content)]).run(script![done()], &[]).exits(1);
        assert_has(&run.stderr, &[place, cause]);
        assert!(run.requests.is_empty());
    }
}

#[test]
fn a_wrong_list_in_a_nested_file_stops_the_task_when_it_is_reached() {
    let project = Project::with(&[("pkg/AGENTS.md", &declaring("[teleport]")), ("pkg/a.txt", "a")]);
    let run = project.run(script![read_call("pkg/a.txt"), done()], &[]).exits(1);
    assert_has(&run.stderr, &["AGENTS.md:2", "`teleport`"]);
    assert_eq!(run.requests.len(), 1);
}

#[test]
fn hosted_web_search_needs_both_the_setting_and_the_group() {
    let project = Project::new().speaking(Api::Responses);
    let searches = |flags: &[&str]| {
        project.run(script![done()], flags).exits(0).requests[0].body["tools"].to_string().contains("web_search")
    };
    assert!(!searches(&[]) && searches(&["--set", "webSearch=true"]));
    project.write("AGENTS.md", declaring("[read]"));
    assert!(!searches(&["--set", "webSearch=true"]));
}

#[test]
fn a_project_can_switch_web_search_off_but_not_on() {
    for (users, projects, searches) in [(false, true, false), (true, false, false), (true, true, true)] {
        let agent = format!("kind: Harness\nname: a\nwebSearch: {projects}\n");
        let project = Project::with(&[(".harness/agents/a.yaml", &agent)]).speaking(Api::Responses);
        let server = Server::start(script![done()]);
        project.output(&server, &["run", "Go.", "--agent", "a", "--set", &format!("webSearch={users}")]).exits(0);

        let mut editor = project.serve(&server, json!({}));
        let mut configuration = project.configuration(&server, json!({"webSearch": users}));
        configuration["settings"]["workspace"] = json!({"webSearch": projects});
        let problems = editor.call("configure", configuration)["problems"].to_string();
        assert_eq!(problems.contains("is ignored"), projects && !users);
        editor.task("Go.");
        let offered: Vec<_> =
            server.requests().iter().map(|it| it.body["tools"].to_string().contains("web_search")).collect();
        assert_eq!(offered, [searches; 2]);
    }
}
