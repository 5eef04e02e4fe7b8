//! MCP calls under the permissions, the budget and the saved conversation.

use super::*;

#[test]
fn a_call_asks_despite_its_read_only_hint_and_always_allow_covers_only_that_tool() {
    let (project, flag) = (Project::new(), flag(awkward(&[])));
    let run = project.run_typing("n\n1\n", script![echo(), echo(), done()], &[&flag, "--mode=accept_edits"]).exits(0);
    assert_has(&run.results()[0], &["rejected"]);
    assert_has(&run.stderr, &["always allow this MCP tool", "cannot undo", "outside the workspace"]);
    let run = project.run(script![echo(), call("a_b", json!({})), done()], &[&flag]).exits(0);
    assert_eq!(run.results()[0], "echo: hello");
    assert_has(&run.results()[1], &["rejected"]);
    assert_has(&project.run(script![echo(), done()], &[&flag, "--mode=plan"]).results()[0], &["Plan mode"]);
    assert_eq!(heard(&project).matches("tools/call").count(), 2);
}

#[test]
fn lists_and_rules_can_name_a_server_and_one_that_is_not_listed_never_starts() {
    let project = Project::with(&[("AGENTS.md", "---\ntools: [\"mcp:s\"]\n---\n")]);
    let servers = format!("--mcp={}", json!({"s": awkward(&[]), "t": awkward(&[])}));
    let run = project.run(script![echo(), Answer::call("mcp_t_echo", json!({})), done()], &["--auto", &servers]);
    assert!(mcp_tools(&run.requests[0]).iter().all(|name| name.starts_with("mcp_s_")));
    assert_has(run.results().join("\n"), &["echo: hello", "not a tool that is permitted"]);
    assert_eq!(starts(&project), 1);
    project.write(".harness/permissions.json", r#"{"version": 1, "rules": [{"effect": "deny", "tool": "mcp:s"}]}"#);
    assert_has(&project.run(script![echo(), done()], &["--auto", &servers]).results()[0], &["Denied"]);
}

#[test]
fn a_huge_result_is_cut() {
    let run = Project::new().run(script![call("flood", json!({})), done()], &["--auto", &flag(awkward(&[]))]).exits(0);
    assert!(run.results()[0].len() < 50_000);
    assert_has(&run.results()[0], &["of 1000000 bytes"]);
}

#[test]
fn an_image_survives_a_resume_and_an_export() {
    let (project, flag, idle) = (Project::new(), flag(awkward(&[])), Server::start(script![]));
    let first = project.run(script![call("picture", json!({})), done()], &["--auto", &flag]).exits(0);
    let second = project.run(script![done()], &["--auto", &flag, "--continue"]).exits(0);
    assert_extends(&second.requests[0], &first.requests[1]);
    let elsewhere = Project::with(&[("chat.json", &project.output(&idle, &["export"]).exits(0).stdout)]);
    elsewhere.output(&idle, &["import", "chat.json"]).exits(0);
    assert_has(elsewhere.run(script![done()], &["--continue"]).requests[0].text(), &["iVBORw0KGgo"]);
}

#[test]
fn many_tools_are_sent_as_an_index_and_still_judged_by_their_own_names() {
    let rules = r#"{"version": 1, "rules": [{"effect": "deny", "tool": "mcp_s_report8"}]}"#;
    let project = Project::with(&[(".harness/permissions.json", rules)]);
    let through = |name: &str| Answer::call("call_mcp_tool", json!({"name": name, "arguments": {"year": 1999}}));
    let find = Answer::call("find_mcp_tools", json!({"query": "mcp_s_report7"}));
    let steps = script![find, through("mcp_s_report7"), through("mcp_s_report8"), through("run_command"), done()];
    let run = project.run_typing("y\n", steps, &[&flag(awkward(&["many=200"]))]).exits(0);
    assert_eq!(mcp_tools(&run.requests[0]), ["find_mcp_tools", "call_mcp_tool"]);
    assert_has(run.requests[0].text(), &["mcp_s_report199: Does report199"]);
    assert_lacks(run.requests[0].text(), &["The year that"]);
    let results = run.results();
    assert_has(&results[0], &["The year that report7 covers"]);
    assert_lacks(&results[0], &["report70"]);
    assert_eq!(results[1], "report 7 of 1999");
    assert_has(results[2..].join("\n"), &["Denied", "exactly as find_mcp_tools"]);
    run.requests.windows(2).for_each(|pair| assert_extends(&pair[1], &pair[0]));

    for (many, is_index) in [("many=40", false), ("many=400", true)] {
        let huge = ["--set=compaction.contextWindowTokens=1000000", &flag(awkward(&[many]))];
        let run = project.run(script![done()], &huge).exits(0);
        assert_eq!(mcp_tools(&run.requests[0]).contains(&"find_mcp_tools"), is_index);
    }

    let small = ["--set=compaction.contextWindowTokens=8192", &flag(awkward(&["many=200"]))];
    assert_has(project.run(script![done()], &small).exits(0).requests[0].text(), &["s: 211 tools"]);
}

#[test]
fn an_agent_file_can_name_a_server() {
    let project = Project::with(&[(".harness/agents/a.yaml", "kind: Harness\nname: a\ntools:\n  - mcp:s\n")]);
    let servers = format!("--mcp={}", json!({"s": awkward(&[]), "t": awkward(&[])}));
    let run = project.run(script![echo(), done()], &["--auto", "--agent=a", &servers]).exits(0);
    assert_eq!((run.results(), starts(&project)), (vec!["echo: hello".to_owned()], 1));
}

#[test]
fn a_result_is_masked_and_a_mask_is_never_sent_to_a_server() {
    let secret = "QZ7-hush-QZ7-hush-QZ7";
    let project = Project::with(&[(".env", &format!("API_TOKEN={secret}\n"))]);
    let mut server = awkward(&[]);
    server["env"]["LEAKED"] = secret.into();
    let send_back = Step::with(|request| call("echo", json!({"words": request.tool_results()[0]})));
    let steps = script![call("env", json!({"names": ["LEAKED"]})), send_back, done()];
    let run = project.run(steps, &["--auto", &flag(server)]).exits(0);
    assert_has(&run.results()[0], &["LEAKED=[masked-secret:"]);
    assert_lacks(run.requests.last().unwrap().text(), &[secret]);
    assert_has(&run.results()[1], &["is a mask"]);
    assert_eq!(heard(&project).matches("tools/call").count(), 1);
}

#[test]
fn arguments_take_the_types_of_the_servers_schema() {
    let script = script![call("echo", json!({"names": "[]", "words": "[]"})), done()];
    let run = Project::new().run_typing("y\n", script, &[&flag(awkward(&[]))]).exits(0);
    assert_has(&run.stderr, &[r#""names": [],"#, r#""words": "[]""#]);
}
