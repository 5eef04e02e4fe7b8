//! Reverting a task, a file or a hunk, and reverting that.

use super::*;

fn edited() -> Project {
    let project = Project::with(&[("a", LINES), ("b", LINES)]);
    let script = script![edit("a", "2", "two"), edit("a", "14", "fourteen"), edit("b", "2", "two"), done()];
    project.run(script, &["--auto"]).exits(0);
    project
}

#[test]
fn a_revert_restores_everything_once_and_can_be_taken_back_and_forth() {
    let project = Project::with(&[("a", LINES), ("gone/deep/é", "x\r\n"), (".env", "KEY=1"), (".gitignore", ".env")]);
    let before = tree(&project.root);
    let line = "mv gone/deep moved; rmdir gone; chmod +x a; ln -s a link; mkdir empty; echo more >>.env";
    project.run(script![edit("a", "2", "two"), write_call("new/b", "b"), command(line), done()], &["--auto"]).exits(0);
    let after = tree(&project.root);

    assert_has(project.offline(&["revert"]).exits(0).stdout, &["restore      a\n", "delete       new/b\n"]);
    assert_eq!(tree(&project.root), after, "the end of input means no");
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(tree(&project.root), before);
    assert_has(project.offline(&["revert", "--yes"]).exits(0).stderr, &["nothing left to revert"]);
    for expected in [&after, &before, &after] {
        project.offline(&["revert", "--undo", "--yes"]).exits(0);
        assert_eq!(tree(&project.root), *expected);
    }
    assert_has(project.run(script![done()], &["--continue"]).requests[0].text(), &["The user reverted changes"]);
}

#[test]
fn later_edits_stay_and_a_conflict_is_left_without_markers() {
    let project = edited();
    project.write("a", with_line(&project.read("a"), "8", "mine"));
    project.write("b", with_line(LINES, "2", "two, improved"));
    for _ in 0..2 {
        assert_has(project.offline(&["revert", "--yes"]).exits(3).stdout, &["conflict     b"]);
        assert_eq!(project.read("a"), with_line(LINES, "8", "mine"));
        assert_eq!(project.read("b"), with_line(LINES, "2", "two, improved"));
    }
}

#[test]
fn a_moved_file_whose_old_name_was_used_again_is_kept_and_reported() {
    let project = Project::with(&[("a", "the user's first\n")]);
    let path = project.root.join("a");
    let user_writes = Step::with(move |_| {
        std::fs::write(&path, "the user's second\n").unwrap();
        command("mv a c")
    });
    project.run(script![command("mv a b"), user_writes, done()], &["--auto"]).exits(0);
    assert_has(project.offline(&["revert", "--yes"]).exits(3).stdout, &["a: it comes back, but", "held back    b"]);
    assert_eq!([project.read("a"), project.read("b")], ["the user's second\n", "the user's first\n"]);
}

#[test]
fn one_file_or_one_hunk_or_all_but_one_file() {
    let project = edited();
    project.offline(&["revert", "--yes", "--file", "a", "--hunk", "2"]).exits(0);
    assert_eq!(project.read("a"), with_line(LINES, "2", "two"));
    assert_has(project.offline(&["revert", "--yes", "--file", "a", "--hunk", "3"]).exits(1).stderr, &["no such hunk"]);
    project.offline(&["revert", "--yes", "--file", "a"]).exits(0);
    assert_eq!([project.read("a"), project.read("b")], [LINES, &with_line(LINES, "2", "two")]);

    let project = edited();
    let after = tree(&project.root);
    assert_has(project.offline(&["revert", "--yes", "--keep", "c"]).exits(1).stderr, &["--keep c names nothing"]);
    assert_eq!(tree(&project.root), after);
    project.offline(&["revert", "--yes", "--keep", "b"]).exits(0);
    assert_eq!([project.read("a"), project.read("b")], [LINES, &with_line(LINES, "2", "two")]);
}

#[test]
fn a_missing_or_damaged_copy_is_an_error_and_never_a_deletion() {
    for damage in [|path: &Path| std::fs::write(path, "junk"), |path: &Path| std::fs::remove_file(path)] {
        let project = Project::with(&[("a", LINES)]);
        project.run(script![edit("a", "2", "two"), write_call("b", "b"), done()], &["--auto"]).exits(0);
        let copy = project.saved_files().into_iter().find(|path| std::fs::read(path).unwrap() == LINES.as_bytes());
        damage(&copy.unwrap()).unwrap();
        assert_has(project.offline(&["revert", "--yes"]).exits(1).stdout, &["error        a", "delete       b"]);
        assert_eq!(
            tree(&project.root).into_values().map(|(_, text)| text).collect::<Vec<_>>(),
            [with_line(LINES, "2", "two")]
        );
    }
}

#[test]
fn a_revert_stops_on_another_branch() {
    let project = Project::with(&[(".git/HEAD", "ref: refs/heads/main\n")]);
    project.run(script![write_call("a", "a"), done()], &["--auto"]).exits(0);
    project.write(".git/HEAD", "ref: refs/heads/other\n");
    assert_has(project.offline(&["revert", "--yes"]).exits(1).stderr, &["`main`", "`other`"]);
    assert_eq!(project.read("a"), "a");
    project.write(".git/HEAD", "ref: refs/heads/main\n");
    project.offline(&["revert", "--yes"]).exits(0);
    assert!(!project.root.join("a").exists());
}

#[test]
fn the_editor_gets_only_what_it_previewed_less_skipped_and_unsaved_files() {
    let server = Server::start(script![command("for f in a b c d; do echo new >$f; done"), done()]);
    let project = Project::with(&[("a", "old\n"), ("b", "old\n"), ("c", "old\n"), ("d", "old\n")]);
    let mut editor = project.serve_unasked(&server);
    editor.task("Go.");
    let unsaved = project.root.join("c");
    editor.on("editor/state", move |_| json!({"openFiles": [], "unsavedFiles": [unsaved]}));
    let apply = |preview: &Value| json!({"target": last_task(), "fingerprint": preview["fingerprint"], "skip": [project.root.join("b")]});

    let stale = editor.preview(&last_task());
    project.write("d", "mine\n");
    assert_has(editor.refusal("undo/apply", apply(&stale)), &["changed since that preview"]);
    assert_eq!(project.read("a"), "new\n");

    let sides = editor.call_here("undo/sides", json!({"target": last_task(), "absolutePath": project.root.join("d")}));
    assert_eq!(sides, json!({"current": "mine\n", "reverted": "old\n", "base": "new\n"}));
    let fresh = editor.preview(&last_task());
    let report = editor.call_here("undo/apply", apply(&fresh));
    assert_eq!(rows(&report["left"]).replace('?', ""), "c conflict, d conflict");
    assert_has(&report["left"][0]["reason"], &["unsaved"]);
    assert_eq!(["a", "b", "c", "d"].map(|path| project.read(path)), ["old\n", "new\n", "new\n", "mine\n"]);
}

#[test]
fn a_card_reopens_and_reverts_its_own_change_after_a_restart() {
    let server = Server::start(script![
        command("echo 2 >a"),
        command("echo 3 >a; mkdir node_modules"),
        command("echo b >b"),
        done()
    ]);
    let project = Project::with(&[("a", "1\n")]);
    let mut first = project.serve_unasked(&server);
    first.task("Go.");
    first.process.kill();

    let mut editor = project.serve_unasked(&server);
    editor.open(Some(&first.view.id));
    let cards: Vec<_> = editor.view.all("tool").into_iter().cloned().collect();
    let end = editor.view.last("taskEnd").clone();
    for (item, before, after) in [(&cards[0], "1\n", "2\n"), (&cards[1], "2\n", "3\n"), (&end, "1\n", "3\n")] {
        let sides = editor.call_here("diff/sides", json!({"item": item["id"], "absolutePath": project.root.join("a")}));
        assert_eq!(sides, json!({"before": before, "after": after}));
    }
    assert_has(&cards[1]["irreversible"], &["node_modules"]);
    assert!(!cards[1]["changes"].to_string().contains("node_modules"), "a folder has no diff to open");
    editor.undo(&item_target(&cards[1]));
    assert_eq!([project.read("a"), project.read("b")], ["2\n", "b\n"]);
    assert!(project.root.join("node_modules").is_dir());
}

#[test]
fn nothing_is_reverted_under_a_running_task() {
    let gate = Gate::default();
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done().held(&gate)]));
    let mut editor = project.serve_unasked(&server);
    editor.send("Go.");
    editor.wait_until("the answer", |editor| !editor.view.all("answer").is_empty());
    assert_has(editor.refusal("undo/preview", json!({"target": last_task()})), &["A task is running"]);
    assert_has(project.offline(&["revert", "--yes"]).exits(1).stderr, &["another window"]);
    assert_eq!(project.read("a"), "a");
}

#[test]
fn collection_keeps_what_any_saved_conversation_needs_and_drops_the_rest() {
    let project = Project::with(&[("a", "first a"), ("b", "first b"), ("c", "first c")]);
    let elsewhere = ["--set", "chat.saveFolder=~/chats"];
    let edit = |path| Answer::call("replace_in_file", json!({"path": path, "old_text": "first ", "new_text": ""}));
    project.run(script![edit("a"), done()], &["--auto"]).exits(0);
    project.run(script![edit("b"), done()], &["--auto", elsewhere[0], elsewhere[1]]).exits(0);
    project.run(script![edit("c"), done()], &["--auto", "--set", "chat.saveEnabled=false"]).exits(0);
    let is_stored =
        |text: &str| project.saved_files().iter().any(|path| std::fs::read(path).unwrap() == text.as_bytes());
    assert!(is_stored("first c"));
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3 * 24 * 60 * 60);
    project.saved_files().iter().for_each(|path| std::fs::File::open(path).unwrap().set_modified(long_ago).unwrap());

    project.run(script![done()], &[]).exits(0);
    assert!(!is_stored("first c"));
    project.offline(&["revert", "--yes"]).exits(0);
    project.offline(&["revert", "--yes", elsewhere[0], elsewhere[1]]).exits(0);
    assert_eq!([project.read("a"), project.read("b")], ["first a", "first b"]);
}

#[test]
fn a_named_file_is_reverted_from_the_last_task_that_changed_it_and_a_typo_is_an_error() {
    let project = Project::with(&[("a", "old\n"), ("b", "old\n")]);
    project.run(script![command("echo new >a"), done()], &["--auto"]).exits(0);
    project.run(script![command("echo new >b"), done()], &["--auto", "--continue"]).exits(0);
    assert_has(project.offline(&["revert", "--yes", "--file", "typo"]).exits(1).stderr, &["typo"]);
    project.offline(&["revert", "--yes", "--file", "a"]).exits(0);
    assert_eq!(["a", "b"].map(|name| std::fs::read_to_string(project.root.join(name)).unwrap()), ["old\n", "new\n"]);
}

#[test]
fn a_message_whose_task_could_not_be_set_up_is_never_sent() {
    let project = Project::with(&[("AGENTS.md", "---\ntools: [wirte]\n---\n")]);
    let server = Server::start(script![done()]);
    project.output(&server, &["run", "never-screened"]).exits(1);
    std::fs::remove_file(project.root.join("AGENTS.md")).unwrap();
    project.output(&server, &["run", "second", "--continue"]).exits(0);
    assert!(!server.requests()[0].body.to_string().contains("never-screened"));
}

#[test]
fn naming_one_side_of_a_rename_reverts_both() {
    for named in ["old/a", "newer"] {
        let project = Project::with(&[("old/a", LINES), ("other", "old")]);
        let script = script![
            command("mv old/a new; rmdir old"),
            edit("new", "2", "two"),
            command("mv new newer; echo new >other"),
            done()
        ];
        project.run(script, &["--auto"]).exits(0);
        assert_has(project.offline(&["revert", "--yes", "--file", named]).exits(0).stdout, &["old/a", "newer"]);
        assert_eq!(Vec::from_iter(tree(&project.root).into_keys()), ["old", "old/a", "other"]);
        assert_eq!([project.read("old/a"), project.read("other")], [LINES, "new\n"]);
    }
}

#[test]
fn equal_files_that_moved_together_are_not_mixed_up() {
    let project = Project::with(&[("old/a", "same"), ("old/b", "same")]);
    project.run(script![command("mv old new"), done()], &["--auto"]).exits(0);
    project.offline(&["revert", "--yes", "--file", "new/b"]).exits(0);
    assert_eq!(Vec::from_iter(tree(&project.root).into_keys()), ["new", "new/a", "old", "old/b"]);
}

#[test]
fn taking_back_an_undo_is_called_a_redo() {
    let project = edited();
    project.offline(&["revert", "--yes"]).exits(0);
    for verb in ["Undo", "Redo", "Undo"] {
        let preview = project.offline(&["revert", "--undo", "--yes"]).exits(0).stdout;
        assert_eq!(preview.lines().next().unwrap(), format!("{verb}: Revert “Do the task.”"));
    }
}

#[test]
fn the_last_revert_can_be_undone_after_a_newer_conversation() {
    let project = edited();
    let after = tree(&project.root);
    project.offline(&["revert", "--yes"]).exits(0);
    project.run(script![done()], &[]).exits(0);
    project.offline(&["revert", "--undo", "--yes"]).exits(0);
    assert_eq!(tree(&project.root), after);
}

#[test]
fn a_preview_is_no_activity() {
    let (project, server) = (Project::new(), Server::start(script![write_call("a", "a"), done()]));
    let mut editor = project.serve_unasked(&server);
    editor.task("Go.");
    let before = editor.heard.len();
    editor.preview(&last_task());
    assert!(!editor.heard[before..].iter().any(|message| message["method"] == "conversation/event"));
}

#[test]
fn a_conflict_can_be_merged_or_reverted_later_even_after_a_rewind_and_another_task() {
    let project = Project::with(&[("a", LINES), ("b", LINES)]);
    let script = script![edit("a", "2", "two"), edit("b", "2", "two"), done(), edit("a", "9", "nine"), done()];
    let server = Server::start(script);
    let mut editor = project.serve_unasked(&server);
    editor.task("Spell it out");
    project.write("b", with_line(LINES, "2", "mine"));
    let message = editor.view.all("user")[0].clone();
    let remainder = editor.undo(&rewind_to(&message))["remainder"].take();
    editor.task("Go on");

    let sides =
        editor.call_here("undo/sides", json!({"target": remainder, "absolutePath": remainder["absolutePaths"][0]}));
    assert_eq!(sides, json!({"base": with_line(LINES, "2", "two"), "current": project.read("b"), "reverted": LINES}));
    project.write("b", with_line(LINES, "2", "two"));
    assert_eq!(editor.undo(&remainder)["remainder"], Value::Null);
    assert_eq!([project.read("a"), project.read("b")], [&with_line(LINES, "9", "nine"), LINES]);
}

#[cfg(unix)]
#[test]
fn a_named_change_deep_in_an_uncaptured_folder_is_marked_and_left() {
    let lines = [
        ("echo 22 > node_modules/p/i", true),
        ("cd node_modules/p && rm j", true),
        ("touch node_modules/p/new", true),
        ("false && rm node_modules/p/i", false),
    ];
    let project = Project::with(&[("node_modules/p/i", "1\n"), ("node_modules/p/j", "1\n")]);
    for (line, is_marked) in lines {
        let server = Server::start(script![Answer::call("run_command", json!({"command": line})), done()]);
        let mut editor = project.serve_unasked(&server);
        editor.task("Go.");
        let mark = editor.view.last("tool")["irreversible"].as_str().unwrap_or_default().to_owned();
        assert_eq!(mark.contains("node_modules/p/"), is_marked, "{line}: {mark}");
    }
    let revert = project.output(&Server::start(script![]), &["revert", "--yes"]).exits(0);
    assert_has(&revert.stdout, &["not captured node_modules/p/new"]);
    assert_eq!([project.read("node_modules/p/i"), project.read("node_modules/p/new")], ["22\n", ""]);
}

#[cfg(unix)]
#[test]
fn the_model_hears_of_reverted_links_and_empty_folders_and_of_how_many_more() {
    let line = "ln -s nowhere a-link; mkdir an-empty many; cd many; touch $(seq 25)";
    let (project, server) =
        (Project::new(), Server::start(script![Answer::call("run_command", json!({"command": line})), done()]));
    for words in [&["run", "Go.", "--auto"][..], &["revert", "--yes"], &["run", "Again.", "--continue"]] {
        project.output(&server, words).exits(0);
    }
    assert_has(&server.requests().last().unwrap().body, &["/a-link", "/an-empty", "and 7 more]"]);
}

#[cfg(unix)]
#[test]
fn a_tools_edit_in_an_uncaptured_folder_is_reverted_though_a_command_touched_the_file() {
    let (old, new) = ("node_modules/p/old", "node_modules/p/new");
    let shell = |line: String| Answer::call("run_command", json!({"command": line}));
    let steps = script![
        shell(format!("touch {old}")),
        write_call(old, "2\n"),
        write_call(new, "2\n"),
        shell(format!("touch {old}; chmod +x {new}")),
        done()
    ];
    let project = Project::with(&[(old, "1\n")]);
    assert_has(&project.run(steps, &["--auto"]).exits(0).stderr, &["harness-host revert"]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!((project.read(old).as_str(), project.root.join(new).exists()), ("1\n", false));
}
