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

#[test]
fn a_timeout_says_what_to_do() {
    let call = ("run_command", json!({"command": "sleep 600", "timeout_ms": 50}));
    assert_has(&Project::new().run(task_of(&[call]), &["--auto"]).exits(0).results()[0], &["Timed out after 50 ms"]);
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
