//! What may lie where a config file or an export is expected.

use std::path::Path;

use super::*;

const SKILL: &str = ".harness/skills/a/SKILL.md";
const AGENT: &str = ".harness/agents/a.yaml";
const EXPORT: &str = "../chat.json";

/// Each JSON file, what a deep list goes between so that it is read, and the exit code without the file.
const JSON_FILES: &[(&str, [&str; 2], i32)] = &[
    ("../user/.coding-harness/settings.json", [r#"{"model": "#, "}"], 1),
    (".harness/permissions.json", [r#"{"rules": "#, "}"], 1),
    (".harness/hooks.json", [r#"{"notes": "#, "}"], 1),
    (".vscode/mcp.json", [r#"{"servers": {"s": {"args": "#, "}}}"], 0),
    (
        EXPORT,
        [
            r#"{"format": "coding-harness-chat", "version": 1, "log": [{"record": {"reply": {"reply": {"blocks": [{"opaque": "#,
            "}]}}}}]}",
        ],
        1,
    ),
];

/// What the host says when it meets what `lay` has put at `path`.
#[track_caller]
fn meeting(path: &str, code: i32, lay: impl FnOnce(&Project, &Path)) -> String {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let file = project.root.join(path);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    lay(&project, &file);
    let arguments: &[_] = match path {
        EXPORT => &["import", EXPORT],
        AGENT => &["run", "--agent", "a", "Go."],
        _ => &["run", "Go."],
    };
    let said = run_capped(&project, &server, arguments, code);
    assert!(said.len() < 4096, "{path} is quoted at length: {said:.400}");
    said
}

fn holding(text: &str) -> impl FnOnce(&Project, &Path) {
    move |_, file| std::fs::write(file, text).unwrap()
}

fn pipe(project: &Project, file: &Path) {
    assert!(project.program("mkfifo").arg(file).status().unwrap().success());
}

fn endless_device(_: &Project, file: &Path) {
    std::os::unix::fs::symlink("/dev/zero", file).unwrap();
}

/// It takes no room on the disk.
fn huge(_: &Project, file: &Path) {
    std::fs::File::create(file).unwrap().set_len(8 << 30).unwrap();
}

#[test]
fn a_pipe_a_device_or_a_huge_file_is_refused_by_name() {
    for (path, code) in JSON_FILES.iter().map(|(path, _, code)| (*path, *code)).chain([(SKILL, 0), (AGENT, 1)]) {
        let name = path.rsplit('/').next().unwrap();
        assert_has(meeting(path, code, pipe), &[name, "not a regular file"]);
        assert_has(meeting(path, code, endless_device), &[name]);
        assert_has(meeting(path, code, huge), &[name, "over the limit"]);
    }
    assert_has(meeting("AGENTS.md", 1, huge), &["AGENTS.md", "not text"]);
}

#[test]
fn a_pipe_or_a_device_is_passed_over_where_a_file_is_optional() {
    for path in ["AGENTS.md", ".cursor/rules/a.mdc", "package.json", ".editorconfig", ".gitignore", "src/.ignore"] {
        for lay in [pipe, endless_device] {
            let search = Answer::call("search_text", json!({"query": "tea"}));
            let command = Answer::call("run_command", json!({"command": "touch b || rg tea ."}));
            let (project, server) =
                (Project::new(), Server::start(script![read_call("src/a"), search, command, done()]));
            project.write("src/a", b"tea\ncaf\xe9\n");
            project.write(".cursor/rules/b.mdc", "");
            lay(&project, &project.root.join(path));
            run_capped(&project, &server, &["run", "--auto", "Go."], 0);
            let results = server.requests()[3].tool_results();
            assert_has(&results[0], &["tea"]);
            assert_has(
                &results[1],
                if path == "src/.ignore" { &["skipped", "ignore file", "(src)"] } else { &["src/a"] },
            );
        }
    }
}

#[test]
fn deep_json_is_refused_with_its_line() {
    for (path, [before, after], code) in JSON_FILES {
        let name = path.rsplit('/').next().unwrap();
        assert_has(
            meeting(path, *code, holding(&format!("\n{before}{}{after}", nested(1_000_000)))),
            &[&format!("{name}:2")],
        );
    }
    let deepest = format!(r#"{{"servers": {{"s": {{"command": "x", "notes": {}}}}}}}"#, nested(509));
    assert_lacks(meeting("mcp.json", 0, holding(&deepest)), &["No MCP server is loaded"]);
}

#[test]
fn a_long_wrong_value_is_not_quoted_whole() {
    let long = "x".repeat(MIB);
    assert_has(meeting(".harness/permissions.json", 1, holding(&json!({"rules": long}).to_string())), &[".json:1"]);
    assert_has(meeting(AGENT, 1, holding(&format!("kind: Harness\ntools: [{long}]\nname: a"))), &["a.yaml:2"]);
}

#[test]
fn servers_share_what_their_file_declares_once() {
    let servers: serde_json::Map<_, _> = (0..2000).map(|n| (format!("s{n}"), json!({"disabled": true}))).collect();
    let file = json!({"servers": servers, "inputs": vec![json!({"id": "x".repeat(1000)}); 1000]});
    assert_lacks(meeting("mcp.json", 0, holding(&file.to_string())), &["mcp.json"]);
}

#[test]
fn yaml_that_is_deep_or_grows_through_aliases_is_not_expanded() {
    let levels = (1..9).map(|level| format!(", &a{level} [{}]", format!("*a{},", level - 1).repeat(9)));
    let laughs = format!("[&a0 [read]{}]", levels.collect::<String>());
    let repeats = format!("[&a {}{}]", "x".repeat(30_000), ", *a".repeat(90));
    for value in [&laughs, &repeats, &nested(10_000)] {
        assert_has(meeting(AGENT, 1, holding(&format!("kind: Harness\nname: a\ntools: {value}"))), &["a.yaml:3"]);
        assert_has(meeting("AGENTS.md", 1, holding(&format!("---\ntools: {value}\n---\n"))), &["AGENTS.md:2"]);
    }
    assert_has(meeting(AGENT, 1, holding(&format!("kind: Harness\nname: a\ntools: {repeats}"))), &["aliases"]);

    // Each field alone is within the YAML library's own limits.
    let levels = (1..6).map(|level| format!(", &a{level} [{}]", format!("*a{},", level - 1).repeat(9)));
    let fields = format!("same: [&a0 [x]{}]\n", levels.collect::<String>()).repeat(200);
    assert_lacks(meeting(SKILL, 0, holding(&format!("---\ndescription: Fine\n{fields}---\n"))), &["skipped"]);
}
