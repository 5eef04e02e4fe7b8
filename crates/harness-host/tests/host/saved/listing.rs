//! The list of conversations, and searching, renaming and deleting in it.

use super::*;

#[test]
fn conversations_are_listed_searched_renamed_and_deleted() {
    let project = Project::with(&[("a.txt", "a Needle in \"Köln\"\\here")]);
    assert_has(project.offline(&["sessions"]).exits(0).stderr, &["no saved conversation yet"]);
    project.run(script![read_call("a.txt").usage(100, 10), done().usage(200, 20)], &[]).exits(0);
    say(&project, "Second\n  thing", &[]);
    let rows = listed(&project, &[]);
    assert_eq!(titles(&rows), ["Second thing", "Do the task."]);
    assert_eq!([&rows[1]["model"], &rows[1]["runs"], &rows[1]["tokens"]], [&json!("scripted"), &json!(1), &json!(330)]);

    for query in ["needle", "\"KÖLN\"\\here"] {
        let found = listed(&project, &["--search", query]);
        assert_eq!(titles(&found), ["Do the task."]);
        assert_has(&found[0]["excerpt"], &["a Needle in"]);
    }
    for query in ["reasoning_ms", "n.edle"] {
        assert_has(project.offline(&["sessions", "--search", query]).stderr, &["No saved conversation holds"]);
    }

    let id = rows[1]["id"].as_str().unwrap();
    assert_has(project.offline(&["sessions", "--rename", id, " "]).exits(1).stderr, &["empty"]);
    project.offline(&["sessions", "--rename", id, "Red \x1b[31m"]).exits(0);
    assert_eq!(listed(&project, &["--search", "red "])[0]["id"], id);
    assert_lacks(project.offline(&["sessions"]).stdout, &["\x1b"]);
    project.offline(&["sessions", "--delete", id]).exits(0);
    for gone in [id, "", "../conversations"] {
        assert_has(project.offline(&["sessions", "--delete", gone]).exits(1).stderr, &["no saved conversation"]);
    }
    assert_eq!(titles(&listed(&project, &[])), ["Second thing"]);
}

#[test]
fn the_list_follows_the_log_and_a_damaged_one_can_be_deleted() {
    let project = Project::new();
    say(&project, "One.", &[]);
    let (cache, stale) =
        (project.saved_path("summary.json"), std::fs::read(project.saved_path("summary.json")).unwrap());
    say(&project, "Two.", &["--continue"]);
    std::fs::write(cache, stale).unwrap();
    assert_eq!(listed(&project, &[])[0]["runs"], 2);

    std::fs::write(project.saved_path("log.jsonl"), "junk\n").unwrap();
    let rows = listed(&project, &[]);
    assert_eq!(titles(&rows), ["(cannot be read)"]);
    project.offline(&["sessions", "--delete", rows[0]["id"].as_str().unwrap()]).exits(0);
    assert!(listed(&project, &[]).is_empty());
}

#[cfg(unix)]
#[test]
fn deleting_ends_the_task_and_its_processes_and_leaves_nothing() {
    let gate = Gate::default();
    let serving = Answer::call("run_command", json!({"command": "echo $$ >pid; exec sleep 600", "background": true}));
    let (project, server) = (Project::new(), Server::start(script![serving, done().held(&gate)]));
    let mut editor = project.serve_unasked(&server);
    editor.send("Go.");
    let pid = || std::fs::read_to_string(project.root.join("pid")).ok()?.trim().parse().ok();
    editor.wait_until("both to run", |editor| pid().is_some() && !editor.view.all("answer").is_empty());
    assert_has(project.offline(&["sessions", "--delete", &editor.view.id]).exits(1).stderr, &["another window"]);

    editor.call_here("conversation/delete", json!({}));
    let pid = rustix::process::Pid::from_raw(pid().unwrap()).unwrap();
    wait_until("the command to end", || rustix::process::test_kill_process(pid).is_err());
    assert_eq!(editor.call("conversations/list", json!({})), json!([]));
    assert_lacks(format!("{:?}", project.saved_files()), &[&editor.view.id]);
}
