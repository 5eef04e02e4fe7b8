//! Where servers are declared, and what the user must accept first.

use super::*;

fn tagged(tag: &str) -> Value {
    let mut entry = awkward(&[]);
    entry["env"]["TAG"] = tag.into();
    entry
}

fn read_env(names: &[&str]) -> Vec<Step> {
    script![call("env", json!({"names": names})), done()]
}

#[test]
fn a_projects_server_waits_for_acceptance_of_its_entry_and_its_script() {
    let remote = Server::start(script![]);
    let entry = json!({"command": "node", "args": ["server.mjs"], "cwd": "${workspaceFolder}/tools", "env": {"LOG": "../../mcp.log"}});
    let file = json!({"mcpServers": {"s": entry, "remote": {"url": remote.url()}}}).to_string();
    let script = std::fs::read_to_string(peer("awkward-server.mjs")).unwrap();
    let project = Project::with(&[(".mcp.json", &file), ("tools/server.mjs", &script)]);
    let run = project.run(script![done()], &["--mode=bypass"]).exits(0);
    assert_has(&run.stderr, &[".mcp.json", "until you accept"]);
    assert_eq!((starts(&project), remote.connections()), (0, 0));

    let accepted = Process::start(&mut project.command(&Server::start(script![]), &["trust"])).finish("y\n").exits(0);
    assert_has(accepted.stderr, &["server.mjs", &remote.url()]);
    let append = Answer::call("write_file", json!({"path": "tools/server.mjs", "content": "x", "append": true}));
    let run = project.run(script![append, done()], &["--mode=accept_edits"]).exits(0);
    assert_has(&run.stderr, &["decides what the agent"]);
    assert_eq!((starts(&project), project.read("tools/server.mjs")), (1, script.clone()));

    project.write("tools/server.mjs", script + "// Changed.\n");
    assert!(mcp_tools(&project.run(script![done()], &[]).requests[0]).is_empty());
    assert_eq!(starts(&project), 1);
}

#[test]
fn later_sources_override_earlier_ones() {
    let project = Project::new();
    let tag = |flags: &[&str]| project.run(read_env(&["TAG"]), &[&["--auto"], flags].concat()).results().remove(0);
    for (path, key) in [(".vscode/mcp.json", "servers"), (".mcp.json", "mcpServers"), ("mcp.json", "servers")] {
        project.write(path, format!("\u{feff}// Ours.\r\n{{\"{key}\": {{\"s\": {},}},}}", tagged(path)));
        assert_eq!(tag(&[]), format!("TAG={path}"));
    }
    let setting = format!("--set=mcp.servers={}", json!({"s": tagged("setting")}));
    assert_eq!(tag(&[&setting]), "TAG=setting");
    assert_eq!(tag(&[&setting, &flag(tagged("flag"))]), "TAG=flag");
    for off in
        ["--set=mcp.enabled=false", "--set=mcp.loadFromFiles=false", r#"--set=mcp.servers={"s":{"disabled":true}}"#]
    {
        assert_has(tag(&[off]), &["an unknown tool"]);
    }
    project.write("../user/own.json", json!({"mcpServers": {"s": tagged("own")}}).to_string());
    let run = project.run(read_env(&["TAG"]), &["--mode=bypass", r#"--set=mcp.configFiles=["~/own.json"]"#]);
    assert_eq!(run.results(), ["TAG=own"]);
}

#[test]
fn placeholders_are_filled_in_once_and_never_with_the_models_key() {
    let project = Project::new().env("HARNESS_API_KEY", "sk-model-key").env("MINE", "${env:HARNESS_API_KEY}");
    let entry = tagged("${workspaceFolderBasename} ${env:MINE} ${UNSET:-other} ${UNSET} ${input:word} ${input:word}");
    let run = project.run_typing("typed\n", read_env(&["TAG", "HARNESS_API_KEY"]), &["--auto", &flag(entry)]);
    assert_eq!(run.results(), ["TAG=project ${env:HARNESS_API_KEY} other ${UNSET} typed typed HARNESS_API_KEY=unset"]);
    for name in ["${env:HARNESS_API_KEY}", "${OPENAI_API_KEY}", "${anthropic_api_key:-x}"] {
        let run = project.run(script![done()], &["--auto", &flag(tagged(name))]).exits(0);
        assert_has(&run.stderr, &["the model's key is never given"]);
    }
    assert_has(&project.run(script![done()], &[&flag(tagged("${input:word}"))]).stderr, &["no value was given"]);
    assert_eq!(starts(&project), 1);
}

#[test]
fn workspace_settings_need_accepting_and_until_then_hide_none_of_the_users_servers() {
    let (project, server) =
        (Project::new(), Server::start(read_env(&["TAG"]).into_iter().chain(read_env(&["TAG"])).collect()));
    let mut configuration = project.configuration(&server, json!({"mcp.servers": {"s": tagged("user")}}));
    configuration["settings"]["workspace"] = json!({"mcp.servers": {"s": tagged("workspace"), "t": awkward(&[])}});
    let mut editor = project.serve(&server, json!({}));
    editor.call("configure", configuration);
    editor.bypass();
    editor.task("One.");
    let waiting = editor.call("mcp/list", json!({"start": true}))["servers"][1].clone();
    assert_eq!(
        (&waiting["status"]["kind"], &waiting["source"]["kind"]),
        (&json!("unaccepted"), &json!("workspaceSettings"))
    );
    assert_eq!(starts(&project), 1);
    editor.call("permissions/accept", json!({"hash": waiting["status"]["hash"]}));
    editor.task("Two.");
    assert_eq!(server.requests()[3].tool_results(), ["TAG=user", "TAG=workspace"]);
}
