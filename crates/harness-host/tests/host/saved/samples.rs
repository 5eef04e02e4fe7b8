//! What each released format wrote must stay readable. Never make these samples again: add one for a new format.

use std::path::{Path, PathBuf};

use super::*;

fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(path)
}

/// Continues the sample conversation, and checks what the model is sent of it.
#[track_caller]
fn assert_goes_on(project: &Project) {
    assert_eq!(titles(&listed(project, &[])), ["A sample"]);
    let sent = project.run(script![done()], &["--continue"]).exits(0).requests[0].text();
    assert_has(&sent, &["Change a.txt and make b.txt.", "echo made >b.txt", "image/png"]);
    assert_lacks(&sent, &["Make c.txt."]);
}

/// `further` is added to the sample's log.
#[cfg(unix)]
fn with_store_of_format_1(further: &str) -> Project {
    let project = Project::with(&[("a.txt", "new\n"), ("b.txt", "made\n")]);
    let conversations = project.offline(&["sessions", "--location"]).exits(0).stdout;
    let (from, to) = (sample("1/store"), Path::new(conversations.trim()).parent().unwrap());
    let files = ignore::WalkBuilder::new(&from).standard_filters(false).build().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|path| path.is_file()) {
        let mut bytes = std::fs::read(&file).unwrap();
        if file.ends_with("log.jsonl") {
            bytes = (String::from_utf8(bytes).unwrap() + further)
                .replace("/project", project.root.to_str().unwrap())
                .into();
        }
        project.write(to.join(file.strip_prefix(&from).unwrap()).to_str().unwrap(), bytes);
    }
    project
}

#[cfg(unix)]
#[test]
fn the_rarer_records_of_format_1_are_read() {
    let project = with_store_of_format_1(include_str!("../../samples/1/further-records.jsonl"));
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    editor.open(listed(&project, &[])[0]["id"].as_str());
    assert_has(json!(editor.view.items), &["And this.", "Notice words.", "Revert words.", "interrupted"]);
    assert_eq!(editor.view.status["context"]["used"], 17_300);
    let sent = project.run(script![done()], &["--continue"]).exits(0).requests[0].text();
    assert_has(&sent, &["Summary words.", "Nested words."]);
    assert_lacks(&sent, &["Refused words."]);
}

#[cfg(unix)]
#[test]
fn a_store_of_format_1_opens_and_reverts() {
    let project = with_store_of_format_1("");
    project.offline(&["revert", "--undo", "--yes"]).exits(0);
    assert_eq!(project.read("c.txt"), "c\n");
    project.offline(&["revert", "--undo", "--yes"]).exits(0);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!((project.read("a.txt").as_str(), project.root.read_dir().unwrap().count()), ("old\n", 1));
    assert_goes_on(&project);
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    assert_eq!(editor.call("permissions/describe", json!({}))["mode"], "accept_edits");
}

#[cfg(unix)]
#[test]
fn a_log_of_format_2_opens_with_what_it_left_out_and_held_back() {
    let project = Project::with(&[("late", "late\n")]);
    let conversations = project.offline(&["sessions", "--location"]).exits(0).stdout;
    let log = include_str!("../../samples/2/log.jsonl").replace("/project", project.root.to_str().unwrap());
    project.write(&format!("{}/abc/log.jsonl", conversations.trim()), log);
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    editor.open(Some("abc"));
    assert_has(rows(&editor.view.last("undo")["left"]), &["a.txt heldBack", ".git notCaptured"]);
    assert_eq!(rows(&editor.preview(&last_task())["files"]), "late leftOut");
}

#[cfg(unix)]
#[test]
fn the_state_of_a_session_opens_beside_its_log() {
    let project = Project::new();
    let folder = project.offline(&["sessions", "--location"]).exits(0).stdout;
    let log = concat!(include_str!("../../samples/2/log.jsonl"), include_str!("../../samples/2/further-records.jsonl"));
    project.write(&format!("{}/abc/log.jsonl", folder.trim()), log.replace("/project", project.root.to_str().unwrap()));
    project
        .write(&format!("{}/../scratch/abc/session.json", folder.trim()), include_str!("../../samples/2/session.json"));
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    let snapshot = editor.call("conversation/open", json!({"id": "abc"}));
    assert_eq!(
        (&snapshot["draft"], &snapshot["status"]["endpoint"]["model"]),
        (&json!("Half a thought"), &json!("sample-model"))
    );
    assert_has(&snapshot["status"]["queued"], &["And then this."]);
    assert_has(&snapshot["items"], &["Model: `sample-model`"]);
    assert_eq!(editor.call("agents/list", json!({}))["active"], "reader");
    assert_eq!(editor.call("permissions/describe", json!({}))["mode"], "plan");
}

#[cfg(unix)]
#[test]
fn a_plan_in_the_choices_of_format_1_gives_way_to_the_mode_before_it() {
    let project = with_store_of_format_1("");
    std::fs::write(project.saved_path("choices.json"), r#"{"mode": "plan", "mode_before_plan": "no_ask"}"#).unwrap();
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    assert_eq!(editor.call("permissions/describe", json!({}))["mode"], "no_ask");
}

#[test]
fn an_export_of_version_1_is_imported() {
    let project = Project::new();
    project.offline(&["import", sample("1/export.json").to_str().unwrap()]).exits(0);
    assert_goes_on(&project);
}

/// The sample's log was written at `/first`. Its folder has another inode here, so it is known by a file's time.
#[cfg(unix)]
#[test]
fn the_identity_of_a_moved_project_is_read() {
    let project = with_store_of_format_1("");
    let (root, log) = (project.root.to_str().unwrap(), project.saved_path("log.jsonl"));
    let entries = std::fs::read_to_string(&log).unwrap().replace(root, "/first");
    std::fs::write(log, entries + include_str!("../../samples/1/moved/further-records.jsonl")).unwrap();
    let identity = include_str!("../../samples/1/moved/project.json").replace("/project", root);
    std::fs::write(project.saved_path("project.json"), identity).unwrap();
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_nanos(1_798_874_922_978_000_100);
    std::fs::File::open(project.root.join("a.txt")).unwrap().set_modified(time).unwrap();

    assert_eq!(titles(&listed(&project, &[])), ["After the move"]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(project.read("a.txt"), "old\n");
}
