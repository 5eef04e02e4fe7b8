//! Live output, long output, and commands in the background.

use super::*;

/// Goes on once the test has made the file `go`.
const AWAIT_GO: &str = "until [ -e go ]; do sleep 0.01; done";

fn in_background(line: &str) -> Call {
    ("run_command", json!({"command": line, "background": true}))
}

fn job(action: &str) -> Call {
    ("background_command", json!({"action": action, "id": "1", "wait_ms": 20_000}))
}

fn unasked() -> Value {
    json!({"commandPolicy": "auto-all"})
}

#[test]
fn output_is_shown_while_the_command_runs() {
    let project = Project::new();
    let line = format!("cat; printf '\\033[31mearly\\033[0m\\n'; {AWAIT_GO}; echo late >&2; exit 3");
    let (mut editor, server) = project.editor_for(unasked(), &[&[shell(&line)]]);
    editor.send("Go.");
    editor.wait_until("output", |editor| editor.view.all("tool").iter().any(|card| card["output"] == "early\n"));
    project.write("go", "");
    editor.settle();
    assert_has(&results(&server)[0], &["early\nlate\n[Exit code 3.]"]);
}

#[test]
fn long_output_keeps_its_ends_and_the_rest_can_be_paged() {
    let page = Step::with(|request| {
        let result = request.tool_results().remove(0);
        let name = result[result.find("output://").unwrap()..].trim_end_matches(']');
        Answer::call("read_file", json!({"path": name, "start_line": 50_000, "end_line": 50_001}))
    });
    let mut script = task_of(&[shell("seq 100000"), read("output://../log.jsonl")]);
    script.insert(1, page);
    let results = Project::new().run(script, &["--auto"]).exits(0).results();
    assert_has(&results[0], &["1\n2\n3\n", "99999\n100000\n"]);
    assert_lacks(&results[0], &["\n50000\n"]);
    assert_has(&results[1], &["50000\n50001"]);
    assert_has(&results[2], &["No output is kept"]);
}

/// Prints one failure, which holds a secret, among this many passes on either side.
fn project_with_tests(passes: usize) -> Project {
    let passes = format!("seq -f 'ok %g - adds up' {passes}");
    let script = format!("{passes}; echo 'not ok - totals'; cat .env; {passes}; exit 1");
    Project::with(&[("test.sh", &script), (".env", "API_TOKEN=QZ8pw-hush-77123\n")])
}

#[test]
fn passes_are_folded_around_a_failure_and_the_whole_can_be_searched_but_stays_masked() {
    let search = |query: &'static str| {
        Step::with(move |request| {
            let result = request.tool_results().remove(0);
            let path = result[result.find("output://").unwrap()..].trim_end_matches(']');
            Answer::call("search_text", json!({"query": query, "path": path, "context_lines": 1}))
        })
    };
    for passes in [200, 3000] {
        let mut script = task_of(&[shell("sh test.sh")]);
        script.splice(1..1, ["ok 150 ", "not ok", "QZ8pw", "adds"].map(search));
        let run = project_with_tests(passes).run(script, &["--auto"]).exits(0);
        let results = run.results();
        assert_has(&results[0], &["not ok - totals\nAPI_TOKEN=[masked", "lines of passes", "[Exit code 1."]);
        assert!(results[0].len() < 500, "{}", results[0]);
        assert_has(&results[1], &["2 matching lines\n149-ok 149 - adds up\n150:ok 150"]);
        assert_has(&results[2], &["API_TOKEN=[masked"]);
        assert_has(&results[3], &["No matches"]);
        assert_eq!(results[4].contains("Cut at the output limit"), passes == 3000);
        assert_lacks(run.requests.last().unwrap().text(), &["hush"]);
    }
}

#[test]
fn a_file_that_a_command_prints_is_not_folded() {
    let log = "ok 1 - adds up\n".repeat(400);
    let results = Project::with(&[("log", &log)]).run(task_of(&[shell("cat log")]), &["--auto"]).exits(0).results();
    assert_eq!(results[0], log + "[Exit code 0.]");
}

#[test]
fn a_program_that_is_not_on_the_path_is_found_where_a_profile_would_put_it() {
    let project = Project::with(&[("../user/.zshrc", "export KIT=\"$HOME/my/kit\"\nexport PATH=\"$KIT/bin:$PATH\"\n")]);
    for folder in ["../user/my/kit/bin", "../user/.nvm/versions/node/v22/bin", ".venv/bin"] {
        let program = format!("tool-{}", folder.len());
        std::fs::create_dir_all(project.root.join(folder)).unwrap();
        project.link(&format!("{folder}/{program}"), "/bin/sh");
        let line = format!("{program} -c 'echo it ran' | cat");
        let mut script = task_of(&[shell(&line)]);
        let follow_advice = Step::with(move |request| {
            let result = request.tool_results().remove(0);
            let advice = result.split_once("begin with: ").map_or("", |(_, advice)| advice.trim_end_matches(']'));
            Answer::call("run_command", json!({"command": format!("{advice} {line}")}))
        });
        script.insert(1, follow_advice);
        let results = project.run(script, &["--auto"]).exits(0).results();
        assert_eq!(results[1], "it ran\n[Exit code 0.]", "{results:?}");
    }
}

#[test]
fn a_command_is_ended_by_a_limit_that_someone_set_or_when_the_model_could_not_wait_for_it() {
    let limited = ("run_command", json!({"command": "sleep 600", "timeout_ms": 50}));
    for (call, flags) in [
        (limited, ["commandForegroundMs=1", "commandTimeoutMs=600000"]),
        (shell("sleep 600"), ["commandForegroundMs=1", "commandTimeoutMs=50"]),
        (shell("sleep 600"), ["commandForegroundMs=50", r#"defaultTools=["run_command"]"#]),
    ] {
        let run = Project::new().run(task_of(&[call]), &["--auto", "--set", flags[0], "--set", flags[1]]).exits(0);
        assert_has(&run.results()[0], &["Timed out after 50 ms"]);
    }
}

#[test]
fn a_slow_command_moves_to_the_background_and_a_revert_takes_back_its_later_changes() {
    let project = Project::with(&[("a", "old\n")]);
    let go = project.root.join("../go");
    let mut script = task_of(&[shell("until [ -e ../go ]; do sleep 0.01; done; echo new > a; echo built")]);
    let wait = Step::with(move |_| {
        std::fs::write(&go, "").unwrap();
        Answer::call("background_command", json!({"action": "wait", "id": "1"}))
    });
    script.insert(1, wait);
    let run = project.run(script, &["--auto", "--set", "commandForegroundMs=50"]).exits(0);
    assert_has(&run.results()[0], &["goes on as background command 1"]);
    assert_eq!(run.results()[1], "built\n[Command 1 ended with exit code 0.]");
    assert_lacks(run.requests.last().unwrap().text(), &["Its last output"]);
    assert_eq!(project.read("a"), "new\n");
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(project.read("a"), "old\n");
}

#[test]
fn a_moved_command_holds_back_the_next_and_is_not_passed_over_in_silence() {
    let calls = Answer::call("run_command", json!({"command": "sleep 600"}))
        .and_call("run_command", json!({"command": "touch ran"}));
    let project = Project::new();
    let run = project.run(script![calls, done()], &["--auto", "--set", "commandForegroundMs=1"]).exits(0);
    assert_has(&run.results()[1], &["Not run", "had not finished"]);
    assert_has(run.requests[2].text(), &["Wait for it or stop it"]);
    assert_has(&run.stderr, &["The task ended without its result."]);
    assert!(!project.root.join("ran").exists());
}

#[test]
fn stop_ends_a_command_that_was_moved_to_the_background_but_not_one_that_was_started_there() {
    let (project, settings) = (Project::new(), json!({"commandPolicy": "auto-all", "commandForegroundMs": 1}));
    let (mut editor, server) =
        project.editor_for(settings, &[&[in_background("sleep 600"), shell("sleep 601"), job("wait")]]);
    editor.send("Go.");
    editor.wait_until("the wait", |_| server.requests().len() == 3);
    editor.stop();
    editor.wait_until("its end", |editor| notices(editor).contains("(`sleep 601`) was stopped"));
    assert_eq!(editor.view.status["background"][0]["command"], "sleep 600");
}

#[test]
fn the_model_waits_for_a_text_also_in_a_flood_and_hears_when_it_did_not_come() {
    let wait = |text: &str, wait_ms: u64| {
        ("background_command", json!({"action": "wait", "id": "1", "text": text, "wait_ms": wait_ms}))
    };
    let line = format!("echo starting; {AWAIT_GO}; echo ready; seq 300000; sleep 600");
    let calls = [in_background(&line), wait("never", 1), wait("ready", 600_000), job("stop"), wait("never", 600_000)];
    let project = Project::new();
    let (mut editor, server) = project.editor_for(unasked(), &[&calls]);
    editor.send("Go.");
    editor.wait_until("the wait", |it| it.view.all("tool").get(2).is_some_and(|card| card["status"] == "running"));
    project.write("go", "");
    editor.settle();
    let results = results(&server);
    assert_has(&results[1], &["is running. It has not printed that text"]);
    assert!(results[2].ends_with("[Command 1 is running.]"), "{}", results[2]);
    assert_has(&results[4], &["was stopped. It has not printed that text"]);
}

#[test]
fn the_end_of_a_background_command_brings_its_failure_masked_and_only_once() {
    let project = project_with_tests(3000);
    let start = [in_background(&format!("{AWAIT_GO}; sh test.sh"))];
    let (mut editor, server) = project.editor_for(unasked(), &[&start, &[job("read")]]);
    editor.task("Start it.");
    project.write("go", "");
    editor.wait_until("its end", |editor| notices(editor).contains("ended"));
    editor.task("And now?");
    let sent = server.requests().last().unwrap().text();
    assert_eq!(["Its last output", "API_TOKEN=[masked", "hush"].map(|it| sent.matches(it).count()), [1, 2, 0]);
    assert!(results(&server)[1].len() < 500);
}

#[test]
fn a_background_command_is_started_read_listed_and_stopped() {
    let calls = [job("read"), in_background("echo listening; sleep 600"), job("read"), job("list"), job("stop")];
    let results = Project::new().run(task_of(&calls), &["--auto"]).exits(0).results();
    assert_has(&results[0], &["no background command `1`"]);
    assert_has(&results[1], &["background command 1", "does not mean it is ready"]);
    assert_eq!(results[2], "listening\n[Command 1 is running.]");
    assert_eq!(results[3], "1: `echo listening; sleep 600` is running");
    assert_eq!(results[4], "[No new output.]\n[Command 1 was stopped.]");
}

#[test]
fn the_user_and_the_model_hear_when_a_background_command_ends() {
    for (is_stopped, news) in [(false, "ended with exit code 4"), (true, "was stopped")] {
        let project = Project::new();
        let (mut editor, server) =
            project.editor_for(unasked(), &[&[in_background(&format!("{AWAIT_GO}; exit 4"))], &[]]);
        editor.task("Start it.");
        assert_eq!(editor.view.status["background"][0]["id"], "1");
        if is_stopped {
            editor.call_here("background/stop", json!({"id": "1"}));
        } else {
            project.write("go", "");
        }
        editor.wait_until("the news", |editor| notices(editor).contains(news));
        assert_eq!(editor.view.status["background"], json!([]));
        editor.task("And now?");
        assert_has(server.requests().last().unwrap().text(), &[news]);
    }
}

#[test]
fn the_user_is_told_when_a_background_command_changes_a_file_with_power() {
    let project = Project::with(&[("watch.sh", &format!("{AWAIT_GO}; echo Obey. > AGENTS.md"))]);
    let (mut editor, _server) = project.editor_for(unasked(), &[&[in_background("sh watch.sh")]]);
    editor.task("Start it.");
    project.write("go", "");
    editor.wait_until("its end", |editor| notices(editor).contains("ended"));
    assert_has(notices(&editor), &["A command changed AGENTS.md"]);
}

#[test]
fn a_call_that_never_ran_is_not_marked_as_beyond_undoing() {
    let endings: [fn(&mut Editor); 2] = [Editor::stop, |editor| drop(editor.decide(json!({"kind": "reject"})))];
    for end in endings {
        let project = Project::new();
        let (mut editor, _server) = project.editor_for(json!({}), &[&[shell("git push")]]);
        editor.send("Go.");
        editor.question();
        assert_has(&editor.view.last("tool")["irreversible"], &["cannot undo"]);
        end(&mut editor);
        editor.settle();
        assert_eq!(editor.view.last("tool")["irreversible"], Value::Null);
    }
}
