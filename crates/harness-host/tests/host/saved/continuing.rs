//! Where `--continue` sends a conversation, and the key.

use super::*;

const KEY: &str = "sk-test-4f9a1c77e2b8";

/// A project whose settings file leads to the server, which is where a command without flags would go.
fn with_default_endpoint() -> (Project, Server) {
    let (project, server) = (Project::new().env("HARNESS_API_KEY", KEY), Server::start(script![done()]));
    project.write("../user/.coding-harness/settings.json", json!({"baseUrl": server.url()}).to_string());
    (project, server)
}

fn go_on(project: &Project, flags: &[&str]) -> Process {
    Process::start(project.host(&["run", "Go on.", "--continue"]).args(flags))
}

#[test]
fn the_flags_for_the_endpoint_and_the_model_need_not_be_repeated() {
    let ((project, default), own) = (with_default_endpoint(), Server::start(script![done()]));
    project.output(&own, &["run", "Go."]).exits(0);
    assert_has(go_on(&project, &[]).finish("").exits(0).stderr, &["As before", own.url().trim_end_matches("/v1")]);
    go_on(&project, &["--model", "larger"]).finish("").exits(0);
    go_on(&project, &[]).finish("").exits(0);
    let models: Vec<_> = own.requests().iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(models, ["scripted", "scripted", "larger", "larger"]);
    assert_eq!(default.connections(), 0);
    for path in project.saved_files() {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(path).unwrap()), &[KEY]);
    }

    go_on(&project, &["--base-url", &default.url(), "--model", "other"]).finish("").exits(0);
    assert_eq!((own.requests().len(), default.requests().len()), (4, 1));
}

#[test]
fn a_secret_in_the_remembered_url_is_not_printed() {
    let ((project, _default), own) = (with_default_endpoint(), Server::start(script![done()]));
    let url = format!("{}?token=hush", own.url());
    Process::start(&mut project.host(&["run", "Go.", "--base-url", &url, "--model", "m"])).finish("").exits(0);
    assert_lacks(go_on(&project, &[]).finish("").exits(0).stderr, &["hush"]);
    assert_eq!(own.requests().len(), 2);
}

#[test]
fn another_key_is_not_sent_to_the_remembered_endpoint() {
    let ((project, default), own) = (with_default_endpoint(), Server::start(script![done()]));
    project.output(&own, &["run", "Go."]).exits(0);
    let project = project.env("HARNESS_API_KEY", "sk-for-another-service");
    assert_has(go_on(&project, &[]).finish("").exits(1).stderr, &["not with the key"]);
    assert_eq!((own.requests().len(), default.connections()), (1, 0));
}

#[test]
fn an_import_is_marked_and_chooses_neither_endpoint_nor_model() {
    let ((project, default), theirs) = (with_default_endpoint(), Server::start(script![done()]));
    project.output(&theirs, &["run", "Go."]).exits(0);
    project.offline(&["export", "../chat.json"]).exits(0);
    let id = project.offline(&["import", "../chat.json"]).exits(0).stdout;
    for row in project.offline(&["sessions"]).exits(0).stdout.lines() {
        assert_eq!(row.contains("imported"), row.starts_with(id.trim()), "{row}");
    }

    let resumed = Process::start(&mut project.host(&["run", "Go on.", "--resume", id.trim()])).finish("");
    assert_has(resumed.exits(1).stderr, &["No model is chosen"]);
    assert_eq!((theirs.requests().len(), default.connections()), (1, 0));
}

#[test]
fn in_a_subfolder_the_workspace_above_is_named() {
    let project = Project::with(&[("src/a", "")]);
    say(&project, "Go.", &[]);
    for command in ["sessions", "revert", "rewind", "export"] {
        let hint = format!("--dir \"{}\"", project.root.display());
        assert_has(project.offline(&[command, "--dir", "src"]).stderr, &[&hint]);
    }
}
