//! A change is this conversation's only if it made it. Where that cannot be known, the preview says so.

use super::*;

/// An editor whose task is in the middle of a command that will write `own`.
fn in_a_command(project: &Project, later: Vec<Step>) -> (Editor, Server) {
    let server = Server::start([script![command(&held("echo own >own"))], later, script![done()]].concat());
    let mut editor = project.serve_unasked(&server);
    editor.send("Go.");
    editor.wait_until("the command", |_| project.root.join("../waiting").exists());
    (editor, server)
}

fn finish(project: &Project, editor: &mut Editor) -> String {
    release(project);
    editor.settle();
    rows(&editor.preview(&last_task())["files"])
}

fn in_background(line: &str) -> Answer {
    Answer::call("run_command", json!({"command": line, "background": true}))
}

#[test]
fn what_the_user_writes_between_steps_is_in_no_diff_hunk_or_revert() {
    let project = Project::with(&[("a", LINES)]);
    let root = project.root.clone();
    let user_edits = Step::with(move |_| {
        std::fs::write(root.join("a"), with_line(&with_line(LINES, "2", "two"), "8", "mine")).unwrap();
        std::fs::write(root.join("notes"), "mine").unwrap();
        command("echo 16 >>a")
    });
    let server = Server::start(script![edit("a", "2", "two"), user_edits, done()]);
    let mut editor = project.serve_unasked(&server);
    let (end, path) = (editor.task("Go."), project.root.join("a"));
    assert_eq!(
        end["changes"],
        json!([{"path": "a", "absolutePath": path, "kind": "modify", "added": 2, "removed": 1}])
    );
    let sides = editor.call_here("diff/sides", json!({"item": end["id"], "absolutePath": path}));
    assert_eq!(sides["before"], with_line(LINES, "8", "mine"));
    for hunk in [1, 0] {
        editor.undo(&json!({"kind": "item", "item": end["id"], "absolutePath": path, "hunk": hunk}));
    }
    assert_eq!([project.read("a"), project.read("notes")], [&with_line(LINES, "8", "mine"), "mine"]);
}

#[test]
fn what_the_user_saves_or_moves_in_the_editor_during_a_command_is_not_the_commands() {
    let project = Project::with(&[("old/inner", "mine")]);
    let (mut editor, _server) = in_a_command(&project, Vec::new());
    project.write("saved", "mine");
    std::fs::rename(project.root.join("old"), project.root.join("new")).unwrap();
    let saved = ["saved", "old", "new"].map(|path| project.root.join(path));
    editor.on("editor/savedFiles", move |_| json!(saved));
    assert_eq!(finish(&project, &mut editor).replace('?', ""), "own restore");
}

#[test]
fn a_file_that_a_command_and_the_user_both_change_loses_only_the_commands_lines() {
    // Each edit replaces one line. The user's are saved in the editor, and the others stand for the command's.
    type Edits = &'static [(&'static str, &'static str)];
    let cases: [(Edits, &str, Edits); 5] = [
        (&[("8", "mine")], "own restore", &[("8", "mine")]),
        (&[("2", "two"), ("8", "mine")], "a merge, own restore", &[("8", "mine")]),
        (&[("8", "mine"), ("2", "two")], "a restore, own restore", &[("8", "mine")]),
        (&[("2", "two"), ("8", "mine"), ("14", "late")], "a restore, own restore", &[("8", "mine")]),
        (
            &[("2", "two"), ("two", "mine"), ("14", "late")],
            "a notCaptured, own restore",
            &[("2", "mine"), ("14", "late")],
        ),
    ];
    for (edits, preview, kept) in cases {
        let project = Project::with(&[("a", LINES)]);
        let (mut editor, _server) = in_a_command(&project, Vec::new());
        let path = project.root.join("a");
        for &(old, new) in edits {
            for is_written in [false, true] {
                if is_written {
                    project.write("a", with_line(&project.read("a"), old, new));
                }
                if new == "mine" {
                    editor.call("file/noteSave", json!({"path": path, "isWritten": is_written}));
                }
            }
        }
        editor.on("editor/savedFiles", move |_| json!([path]));
        assert_eq!(finish(&project, &mut editor).replace('?', ""), preview, "{edits:?}");
        assert_eq!(editor.view.last("tool")["irreversible"].is_string(), preview.contains("notCaptured"));
        editor.undo(&last_task());
        assert_eq!(
            project.read("a"),
            kept.iter().fold(LINES.to_owned(), |text, (old, new)| with_line(&text, old, new))
        );
    }
}

#[test]
fn a_change_during_a_long_command_is_marked() {
    let project = Project::new();
    project.run(script![write_call("a", "a"), command("sleep 2.1; touch b"), done()], &["--auto"]).exits(0);
    assert_has(project.offline(&["revert"]).stdout, &[" a\n", " b (uncertain"]);
}

#[test]
fn another_conversations_write_in_the_same_host_stays_its_own() {
    let project = Project::new();
    let (mut editor, _server) = in_a_command(&project, script![write_call("other", "other")]);
    let first = editor.view.id.clone();
    editor.open(None);
    assert_eq!(editor.task("Meanwhile.")["changes"][0]["path"], "other");
    editor.open(Some(&first));
    assert_eq!(finish(&project, &mut editor), "own restore?");
}

#[test]
fn what_another_host_writes_during_a_command_is_marked() {
    for call in [write_call("other", "other"), command("touch other")] {
        let project = Project::new();
        let (mut editor, _server) = in_a_command(&project, Vec::new());
        project.run(script![call, done()], &["--auto"]).exits(0);
        assert_eq!(finish(&project, &mut editor), "other restore?, own restore?");
    }
}

#[test]
fn a_command_beside_another_conversations_background_command_is_marked() {
    let (project, server) = (Project::new(), Server::start(script![in_background(&held("true")), done()]));
    let mut editor = project.serve_unasked(&server);
    editor.task("Serve.");
    project.run(script![command("touch own"), done()], &["--auto"]).exits(0);
    assert_has(project.offline(&["revert"]).stdout, &["own (uncertain"]);
}

#[test]
fn a_background_commands_changes_are_marked_and_end_with_it() {
    let server = Server::start(script![in_background(&held("echo late >late")), write_call("a", "a"), done()]);
    let project = Project::new();
    let mut editor = project.serve_unasked(&server);
    editor.task("Go.");
    await_held(&project);
    release(&project);
    editor.wait_until("its end", |editor| editor.view.notices().contains("ended with exit code 0"));
    project.write("mine", "mine");
    // After the task's end a change is as likely the user's, so it starts unticked.
    for target in [last_task(), item_target(editor.view.last("taskEnd"))] {
        assert_eq!(rows(&editor.preview(&target)["files"]), "a restore, late leftOut");
    }
    let rewind =
        json!({"kind": "rewind", "item": editor.view.all("user")[0]["id"], "files": true, "conversation": false});
    assert_eq!(rows(&editor.preview(&rewind)["files"]), "a restore, late leftOut");
    let ticked = json!({"kind": "including", "target": rewind, "absolutePaths": [project.root.join("late")]});
    assert_eq!(rows(&editor.preview(&ticked)["files"]), "a restore, late restore?");
}

#[test]
fn a_folder_that_joins_the_workspace_is_nobodys_change_and_is_tracked_from_then_on() {
    let change = command("echo changed >../second/kept");
    let server = Server::start(script![in_background(&held("true")), done(), change, done()]);
    let project = Project::with(&[("../second/kept", "mine"), ("nested/kept", "mine")]);
    let mut editor = project.serve_unasked(&server);
    editor.task("Serve.");
    let mut configuration = project.configuration(&server, json!({}));
    configuration["roots"] = json!([project.root, project.root.with_file_name("second"), project.root.join("nested")]);
    editor.call("configure", configuration);
    editor.task("Change.");
    let report = editor.undo(&rewind_to(editor.view.all("user")[0]));
    assert_eq!((report["changes"].as_array().unwrap().len(), &report["left"]), (1, &json!([])), "{report}");
    assert_eq!([project.read("../second/kept"), project.read("nested/kept")], ["mine"; 2]);
}

#[test]
fn what_a_killed_hosts_command_did_is_found_and_marked() {
    let server = Server::start(script![command(&format!("touch early; {}", held("true"))), done()]);
    let project = Project::with(&[("../second/kept", "mine")]);
    let mut host =
        Process::start(&mut project.command(&server, &["run", "Go.", "--auto", "--dir", ".", "--dir", "../second"]));
    await_held(&project);
    host.kill();
    // The next command names one folder fewer, which must not read as that folder's removal.
    project.write("mine", "written after the crash");
    let unasked = project.offline(&["revert", "--yes"]).exits(0);
    assert_has(unasked.stdout + &unasked.stderr, &["left out     early", "left out     mine", "--include"]);
    assert_eq!(names(&project), "early mine");
    let preview = project.offline(&["revert", "--yes", "--include", "early"]).exits(0).stdout;
    assert_has(&preview, &["early (uncertain"]);
    assert_eq!((preview.lines().count(), names(&project).as_str()), (3, "mine"), "{preview}");
}

#[test]
fn what_the_user_writes_beside_a_server_stays_also_in_a_file_that_the_agent_edited() {
    let server = Server::start(script![in_background(&held("true")), edit("a", "2", "two"), done(), done()]);
    let project = Project::with(&[("a", LINES)]);
    let mut editor = project.serve_unasked(&server);
    editor.task("Serve.");
    project.write("a", with_line(&project.read("a"), "8", "mine"));
    project.write("notes/mine", "mine");
    editor.task("Go on.");
    let report = editor.undo(&rewind_to(editor.view.all("user")[0]));
    assert_eq!(rows(&report["left"]), "a leftOut, notes/mine leftOut");
    assert_eq!([project.read("a"), project.read("notes/mine")], [&with_line(LINES, "8", "mine"), "mine"]);
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_unicode_are_told_apart() {
    use std::os::unix::ffi::OsStrExt;
    let project = after_commands("", &[r"mkdir d; echo 1 >d/$'caf\xe9'; echo 2 >d/$'caf\xe8'"]);
    let [kept, other] = [b"d/caf\xe9", b"d/caf\xe8"].map(|name| Path::new(std::ffi::OsStr::from_bytes(name)));
    let mut host = project.command(&Server::start(script![]), &["revert", "--yes", "--keep"]);
    Process::start(host.arg(kept)).finish("");
    assert_eq!([kept, other].map(|path| project.root.join(path).exists()), [true, false]);
}
