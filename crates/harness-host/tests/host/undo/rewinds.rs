//! Going back to a step, with the files, the conversation or both, and forking there.

use super::*;

/// Two tasks, of which the second makes three calls in one reply.
fn two_tasks(project: &Project) -> (Editor, Server) {
    let write = |path: &str| json!({"path": path, "content": "written"});
    let three = write_call("b", "written").and_call("write_file", write("c")).and_call("write_file", write("d"));
    let server = Server::start(script![write_call("a", "written"), done(), three, done()]);
    let mut editor = project.serve_unasked(&server);
    editor.task("First.");
    editor.task("Second.");
    (editor, server)
}

fn names(project: &Project) -> String {
    tree(&project.root).into_keys().collect()
}

#[test]
fn each_form_of_rewind_takes_back_only_its_part_and_can_be_undone() {
    for (files, conversation) in [(true, true), (true, false), (false, true)] {
        let project = Project::new();
        let (mut editor, server) = two_tasks(&project);
        let items = editor.view.items.clone();
        let target = json!({"kind": "rewind", "item": editor.view.last("user")["id"], "files": files, "conversation": conversation});
        editor.undo(&target);
        assert_eq!(names(&project), if files { "a" } else { "abcd" });
        assert_eq!(editor.messages().contains(&"Second."), !conversation);

        editor.undo(&item_target(editor.view.last("undo")));
        assert_eq!((names(&project).as_str(), &editor.view.items[..items.len()]), ("abcd", &items[..]));

        editor.undo(&target);
        editor.task("Third.");
        assert_eq!(server.requests().last().unwrap().text().contains("Second."), !conversation);
        let mut reopened = project.serve(&server, json!({}));
        reopened.open(Some(&editor.view.id));
        assert_eq!((reopened.view.items, server.faults()), (editor.view.items, Vec::new()));
    }
}

#[test]
fn a_rewind_into_a_reply_leaves_a_history_that_every_api_accepts() {
    for api in [Api::Chat, Api::Responses, Api::Messages] {
        let project = Project::new().speaking(api);
        let (mut editor, server) = two_tasks(&project);
        let whole_ms = editor.view.last("taskEnd")["durationMs"].as_u64();
        editor.undo(&rewind_to(editor.view.all("tool")[2]));
        assert!(editor.view.last("taskEnd")["durationMs"].as_u64() <= whole_ms, "a part is no longer than the whole");
        assert_eq!(names(&project), "ab");
        assert_eq!(editor.task("Go on.")["outcome"], "done");
        let results = server.requests().last().unwrap().tool_results();
        assert_eq!(
            results.iter().map(|result| result.contains("Not run")).collect::<Vec<_>>(),
            [false, false, true, true]
        );
        assert_eq!((names(&project).as_str(), server.faults()), ("ab", Vec::new()));
    }
}

#[test]
fn the_files_of_a_branch_that_was_set_aside_still_rewind() {
    let project = Project::new();
    let (mut editor, _server) = two_tasks(&project);
    editor
        .undo(&json!({"kind": "rewind", "item": editor.view.last("user")["id"], "files": false, "conversation": true}));
    editor.undo(&rewind_to(editor.view.last("user")));
    assert_eq!((names(&project).as_str(), editor.messages().len()), ("", 0));
    assert_eq!(editor.task("Anew.")["outcome"], "done");
}

#[test]
fn a_fork_changes_nothing_and_brings_back_what_a_rewind_set_aside() {
    let project = Project::new();
    let (mut editor, server) = two_tasks(&project);
    let (original, second) = (editor.view.id.clone(), editor.view.last("user").clone());
    let fork = editor.call_here("conversation/fork", json!({"item": second["id"]}));
    editor.open(fork.as_str());
    editor.task("Forked.");
    assert_eq!((names(&project).as_str(), editor.messages()), ("abcd", vec!["First.", "Forked."]));
    assert_lacks(server.requests().last().unwrap().text(), &["Second."]);

    editor.open(Some(&original));
    editor.undo(&rewind_to(&second));
    let old_branch = editor.call_here("conversation/fork", json!({"item": editor.view.last("undo")["id"]}));
    editor.open(old_branch.as_str());
    assert_eq!((names(&project).as_str(), editor.messages()), ("a", vec!["First.", "Second."]));
}

#[test]
fn the_mode_goes_back_to_that_of_the_message_but_never_to_bypass() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    for mode in ["no_ask", "bypass", "accept_edits", "ask"] {
        editor.call("permissions/setMode", json!({"mode": mode}));
        editor.task(mode);
    }
    let mut mode_after = |target: fn(&Editor) -> Value| {
        editor.undo(&target(&editor));
        editor.call("permissions/describe", json!({}))["mode"].take()
    };
    assert_eq!(mode_after(|editor| rewind_to(editor.view.all("user")[2])), "accept_edits");
    assert_eq!(mode_after(|editor| item_target(editor.view.last("undo"))), "ask");
    assert_eq!(mode_after(|editor| rewind_to(editor.view.all("user")[1])), "ask");
    assert_eq!(mode_after(|editor| rewind_to(editor.view.all("user")[0])), "no_ask");
}

#[test]
fn a_rewind_takes_back_the_mode_of_its_own_conversation_alone() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![done(), done().held(&gate)]);
    let mut editor = project.serve(&server, json!({}));
    editor.call("permissions/setMode", json!({"mode": "accept_edits"}));
    editor.task("First.");
    let first = editor.view.id.clone();
    editor.call("permissions/setMode", json!({"mode": "plan"}));
    editor.open(None);
    let other = editor.view.id.clone();
    editor.call("permissions/setMode", json!({"mode": "no_ask"}));
    editor.send("Only look.");
    editor.wait_until("the held request", |_| server.requests().len() == 2);
    editor.open(Some(&first));
    assert_eq!(editor.undo(&rewind_to(editor.view.last("user")))["rewound"], true);
    let modes =
        [first, other].map(|id| editor.call("permissions/describe", json!({"conversation": id}))["mode"].take());
    assert_eq!(modes, ["accept_edits", "no_ask"]);
}

#[test]
fn the_terminal_lists_the_steps_and_takes_only_those() {
    let project = Project::new();
    drop(two_tasks(&project));
    let steps = project.offline(&["rewind"]).exits(0).stdout;
    let step = |ending| steps.lines().find(|line| line.contains(ending)).unwrap().split_whitespace().next().unwrap();
    let reply = step(" a (1 changed)").trim_end_matches(".0");
    // The entry after a reply is the note of its write, and a later reply has a second call.
    for wrong in [format!("{reply}.2"), (reply.parse::<u64>().unwrap() + 1).to_string(), "x".to_owned()] {
        assert_has(project.offline(&["rewind", &wrong, "--yes"]).exits(1).stderr, &["has no step"]);
    }
    project.offline(&["rewind", step(" d (1 changed)"), "--yes", "--files-only"]).exits(0);
    assert_eq!(names(&project), "abc");
    let both = project.offline(&["rewind", step("> Second."), "--yes", "--keep", "c"]).exits(0);
    assert_has(both.stdout, &["messages from there on are set aside"]);
    assert_eq!(names(&project), "ac");
    let fork = project.offline(&["rewind", reply, "--fork"]).exits(0).stdout;
    assert_eq!(project.offline(&["rewind", "--resume", fork.trim()]).stdout.lines().count(), 1);
}
