//! A project keeps its state when it moves, and no other project gets it.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

const TASK: &str = "Do the task.";
const NONE: [&str; 0] = [];

fn command(line: &str) -> Answer {
    Answer::call("run_command", json!({"command": line}))
}

/// A project in which a task has changed `a.txt` with a file tool, and made `b.txt` with a command.
fn worked_on() -> Project {
    let project = Project::with(&[("a.txt", "old\n"), ("src/one", "1\n"), ("src/two", "22\n")]);
    work(&project);
    project
}

fn work(project: &Project) {
    let steps = script![read_call("a.txt"), write_call("a.txt", "new\n"), command("echo made >b.txt"), done()];
    project.run(steps, &["--auto"]).exits(0);
}

/// Runs a line of `sh` beside the project. Returns the scratch folder.
#[track_caller]
fn sh(project: &Project, line: &str) -> PathBuf {
    let base = project.home.ancestors().nth(2).unwrap();
    let git = "git() { command git -c user.name=t -c user.email=t@example.invalid \"$@\"; }";
    let output = project.program("sh").current_dir(base).args(["-ec", &format!("{git}; {line}")]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    base.to_owned()
}

/// Runs `line`, and opens the folder `name` from then on.
#[track_caller]
fn go(project: &mut Project, line: &str, name: &str) {
    project.root = sh(project, line).join(name);
}

#[track_caller]
fn assert_reverts(project: &Project) {
    assert_eq!(titles(&listed(project, &[])), [TASK]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!((project.read("a.txt").as_str(), project.root.join("b.txt").exists()), ("old\n", false));
    project.offline(&["revert", "--undo", "--yes"]).exits(0);
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["new\n", "made\n"]);
}

fn state_folder(project: &Project) -> PathBuf {
    Path::new(project.offline(&["sessions", "--location"]).exits(0).stdout.trim()).parent().unwrap().to_owned()
}

/// Leaves the state as a release without identities wrote it.
fn forget_identity(project: &Project) {
    fs::remove_file(state_folder(project).join("project.json")).unwrap();
}

#[test]
fn every_kind_of_move_keeps_conversations_and_undo() {
    let mut project = worked_on();
    for (line, name) in [
        ("mv project renamed", "renamed"),
        ("mkdir up; mv renamed up/", "up/renamed"),
        ("mv up over", "over/renamed"),
        ("mv over/renamed project", "project"),
        ("mv project t; mkdir project; mv t project/src", "project/src"),
        ("mv project/src t; rmdir project; mv t project", "project"),
        ("cp -Rp project far; rm -r project", "far"),
        ("tar cf backup far; rm -r far; tar xf backup", "far"),
        ("cp -R far plain; rm -r far", "plain"),
    ] {
        eprintln!("{line}");
        go(&mut project, line, name);
        assert_reverts(&project);
    }
}

#[test]
fn a_different_project_at_the_old_path_gets_nothing_and_takes_nothing() {
    let mut project = worked_on();
    project
        .write(state_folder(&project).join("permissions.json").to_str().unwrap(), r#"{"defaultMode": "accept_edits"}"#);
    go(&mut project, "mv project moved; mkdir project; cp moved/?.txt project", "project");
    assert_eq!(titles(&listed(&project, &[])), NONE);
    project.offline(&["revert", "--yes"]);
    project.run(script![write_call("unasked", ""), done()], &[]);
    assert!(!project.root.join("unasked").exists());

    go(&mut project, "true", "moved");
    assert_reverts(&project);
    project.run(script![write_call("unasked", ""), done()], &[]).exits(0);
    assert!(project.root.join("unasked").exists());
    go(&mut project, "true", "project");
    assert_eq!((project.read("a.txt").as_str(), listed(&project, &[]).len()), ("new\n", 1));
}

#[test]
fn a_folder_that_is_made_again_starts_afresh_and_is_told_of_the_lost_one() {
    let mut project = Project::new();
    say(&project, "First.", &[]);
    let first = state_folder(&project);
    go(&mut project, "rm -r project; mkdir project", "project");
    let output = project.offline(&["sessions"]).exits(0);
    assert_eq!(output.stdout, "");
    assert_has(output.stderr, &[first.to_str().unwrap()]);
}

#[test]
fn projects_that_swap_names_keep_their_own() {
    let mut project = worked_on();
    go(&mut project, "mkdir other", "other");
    say(&project, "Other.", &[]);
    go(&mut project, "mv project t; mv other project; mv t other", "project");
    assert_eq!(titles(&listed(&project, &[])), ["Other."]);
    go(&mut project, "true", "other");
    assert_reverts(&project);
}

#[test]
fn a_copy_never_keeps_the_state_from_its_original() {
    let mut project = worked_on();
    for (line, name) in [("cp -R project plain", "plain"), ("cp -Rp project exact", "exact")] {
        go(&mut project, line, name);
        assert_eq!(titles(&listed(&project, &[])), NONE);
    }
    go(&mut project, "mv project away; cp -Rp away early", "early");
    listed(&project, &[]);
    go(&mut project, "true", "away");
    assert_reverts(&project);
    go(&mut project, "true", "early");
    assert_eq!(titles(&listed(&project, &[])), NONE);
}

#[test]
fn a_repository_is_known_by_its_own_history_and_a_clone_gets_nothing() {
    let mut project = Project::with(&[("a.txt", "old\n"), ("one", "1\n"), ("two", "2\n")]);
    sh(&project, "cd project; git init -q; git add .; git commit -qm first");
    work(&project);
    sh(&project, "cd project; git add .; git commit -qm second");
    for (line, name) in [
        ("git clone -q project clone", "clone"),
        ("cp -R project kept; rm -rf project/* project/.git; git clone -q clone project", "project"),
        ("rm -rf project; git clone -q clone elsewhere", "elsewhere"),
        ("git clone -q clone project", "project"),
    ] {
        go(&mut project, line, name);
        assert_eq!(titles(&listed(&project, &[])), NONE, "{line}");
    }
    go(&mut project, "true", "kept");
    assert_reverts(&project);
}

#[test]
fn a_conversation_goes_on_at_the_new_path() {
    let mut project = worked_on();
    let old = format!("{}/", project.root.display());
    go(&mut project, "mv project renamed", "renamed");
    let run = project.run(script![write_call("a.txt", "newer\n"), done()], &["--continue", "--auto"]).exits(0);
    assert_has(run.requests[0].text(), &[&format!("Root: {}", project.root.display())]);
    assert_eq!(project.read("a.txt"), "newer\n");

    let mut editor = project.serve(&Server::start(script![]), json!({}));
    editor.open(listed(&project, &[])[0]["id"].as_str());
    assert_lacks(json!(editor.view.items), &[&old]);
    let (item, file) = (editor.view.all("tool")[1]["id"].clone(), project.root.join("a.txt"));
    assert_eq!(editor.call_here("diff/sides", json!({"item": item, "absolutePath": file}))["before"], "old\n");
    editor.undo(&last_task());
    editor.undo(&json!({"kind": "item", "item": item, "absolutePath": file, "hunk": 0}));
    assert_eq!(project.read("a.txt"), "old\n");
    let first = editor.view.all("user")[0].clone();
    editor.undo(&rewind_to(&first));
    assert!(!project.root.join("b.txt").exists() && !Path::new(&old).exists());
}

#[test]
fn an_open_window_writes_nothing_at_the_old_path() {
    let (project, server) = (Project::with(&[("a", "old")]), Server::start(script![command("rm a"), done()]));
    let mut editor = project.serve_unasked(&server);
    editor.task("Go.");
    let fingerprint = editor.preview(&last_task())["fingerprint"].take();
    let apply = editor.here(json!({"target": last_task(), "fingerprint": fingerprint, "skip": []}));
    sh(&project, "mv project renamed");
    let _ = editor.try_call("undo/apply", apply.clone());
    assert!(!project.root.exists());
    sh(&project, "mkdir project");
    assert_has(editor.try_call("undo/apply", apply).unwrap_err(), &["no longer at"]);
    assert!(!project.root.join("a").exists());
}

#[test]
fn rules_acceptance_pins_and_the_save_folder_move_along() {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sh end.sh"}]}]}}).to_string();
    let mut project = Project::with(&[
        (".harness/permissions.json", r#"{"rules": [{"effect": "allow", "tool": "edit"}]}"#),
        (".harness/hooks.json", &hooks),
        (".mcp.json", r#"{"mcpServers": {"s": {"command": "sh", "args": ["end.sh"]}}}"#),
        ("end.sh", "true\n"),
        ("AGENTS.md", "Pinned words."),
    ]);
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    let waiting = |editor: &mut Editor| editor.call("permissions/describe", json!({}))["unaccepted"].take();
    let grants = waiting(&mut editor);
    assert_eq!(grants.as_array().unwrap().len(), 3);
    for grant in grants.as_array().unwrap() {
        editor.call("permissions/accept", json!({"hash": grant["hash"]}));
    }
    editor.call("instructions/pin", json!({"paths": [project.root.join("AGENTS.md")]}));
    let rule = json!({"effect": "deny", "tool": "edit", "path": project.root.join("kept/**")});
    let rules = state_folder(&project).join("permissions.json");
    project.write(rules.to_str().unwrap(), format!("// Mine.\n{{\"rules\": [{rule}]}}"));
    let flags = ["--set=chat.saveFolder=chats", "--set=mcp.enabled=false"];
    say(&project, "First.", &flags);

    go(&mut project, "mv project 'new [1]'", "new [1]");
    let steps = script![write_call("kept/a", ""), write_call("free", ""), done()];
    let run = project.run(steps, &[&flags[..], &["--continue"]].concat()).exits(0);
    assert_has(run.requests[0].text(), &["First.", "Pinned words."]);
    assert!(project.root.join("free").exists() && !project.root.join("kept").exists());
    assert_has(fs::read_to_string(rules).unwrap(), &["// Mine."]);
    assert_eq!(waiting(&mut project.serve(&Server::start(script![]), json!({}))), json!([]));

    go(&mut project, "mv 'new [1]' last; echo changed >last/end.sh", "last");
    assert_eq!(waiting(&mut project.serve(&Server::start(script![]), json!({}))).as_array().unwrap().len(), 2);
}

#[test]
fn a_step_that_a_crash_left_unconfirmed_is_found_at_the_new_path() {
    let mut project = Project::with(&[("a", "old")]);
    project.run(script![command("rm a"), done()], &["--auto"]).exits(0);
    let log = project.saved_path("log.jsonl");
    let text = fs::read_to_string(&log).unwrap();
    fs::write(log, &text[..text.find(r#"{"changed""#).unwrap()]).unwrap();
    go(&mut project, "mv project renamed", "renamed");
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    editor.open(listed(&project, &[])[0]["id"].as_str());
    assert_eq!(editor.preview(&last_task())["files"][0]["absolutePath"], json!(project.root.join("a")));
}

#[test]
fn several_roots_move_together_or_alone() {
    let mut project = Project::new();
    go(&mut project, "mkdir -p up/app up/lib; echo old >up/lib/a; touch up/app/b", "up/app");
    project.run(script![command("echo new >../lib/a"), done()], &["--auto", "--dir=.", "--dir=../lib"]).exits(0);
    for (line, name, second) in [
        ("mv up over", "over/app", "../lib"),
        ("cp -Rp over far; rm -r over", "far/app", "../lib"),
        ("mv far/lib library", "far/app", "../../library"),
    ] {
        go(&mut project, line, name);
        for (flags, text) in [(&["--yes"][..], "old\n"), (&["--yes", "--undo"], "new\n")] {
            project.offline(&[&["revert", "--dir=.", "--dir", second], flags].concat()).exits(0);
            assert_eq!(project.read(&format!("{second}/a")), text, "{line}");
        }
    }
}

#[test]
fn state_without_an_identity_is_found_by_its_logs_and_its_snapshot() {
    for (line, name) in [
        ("true", "project"),
        ("cp -R project t; rm -r project; mv t project", "project"),
        ("mv project renamed", "renamed"),
        ("cp -Rp project far; rm -r project", "far"),
    ] {
        let mut project = worked_on();
        forget_identity(&project);
        go(&mut project, line, name);
        assert_reverts(&project);
    }
}

#[test]
fn state_without_an_identity_waits_for_its_project_when_another_has_the_path() {
    let mut project = Project::new();
    project.run(script![write_call("README.md", "The first project.\n"), done()], &["--auto"]).exits(0);
    forget_identity(&project);
    go(&mut project, "mv project moved; mkdir project; echo Second. >project/README.md", "project");
    assert_eq!(titles(&listed(&project, &[])), NONE);
    go(&mut project, "true", "moved");
    assert_eq!(titles(&listed(&project, &[])), [TASK]);
}

#[test]
fn state_without_an_identity_or_evidence_is_pointed_to() {
    let mut project = Project::with(&[("first", "")]);
    say(&project, "First.", &[]);
    let old = project.root.display().to_string();
    forget_identity(&project);
    for (line, name) in [("mv project renamed; mkdir project; touch project/second", "project"), ("true", "renamed")] {
        go(&mut project, line, name);
        let output = project.offline(&["sessions"]).exits(0);
        assert_eq!(output.stdout, "");
        assert_has(output.stderr, &[&format!("was at {old} ")]);
    }
}

#[test]
fn processes_that_start_at_once_agree() {
    let (mut project, server) = (worked_on(), Server::start(script![]));
    for (line, name) in [("mv project renamed", "renamed"), ("mkdir project", "project")] {
        go(&mut project, line, name);
        let start = |_| Process::start(&mut project.command(&server, &["sessions", "--location"]));
        let mut started: Vec<_> = (0..6).map(start).collect();
        let mut locations: Vec<_> = started.iter_mut().map(|host| host.finish("").exits(0).stdout).collect();
        locations.dedup();
        assert_eq!(locations.len(), 1);
    }
    go(&mut project, "true", "renamed");
    assert_reverts(&project);
}
