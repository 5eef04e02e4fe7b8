//! `harness-host run`: flags, output streams and exit codes.

use crate::kit::*;

#[test]
fn help_names_the_commands_the_flags_and_the_exit_codes() {
    let help = |arguments| Process::start(&mut Project::new().host(arguments)).finish("").exits(0).stdout;
    assert_has(help(&["--help"]), &["run", "serve", "doctor", "context", "130 cancelled"]);
    assert_has(help(&["run", "--help"]), &["--continue", "--json", "--image", "--set", "HARNESS_API_KEY"]);
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_mistake() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    for (arguments, cause) in [
        (&["run"][..], "PROMPT"),
        (&["run", "  "], "empty"),
        (&["run", "Go.", "--dir", "nowhere"], "nowhere"),
        (&["run", "Go.", "--mode", "wild"], "accept_edits"),
        (&["run", "Go.", "--set", "colour=red"], "no setting `colour`"),
        (&["run", "Go.", "--set", "compaction.threshold=75"], "between 0.1 and 1"),
    ] {
        assert_has(project.output(&server, arguments).exits(2).stderr, &[cause]);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_failure_exits_with_1_and_says_what_to_do() {
    let run = Project::new().run(script![Response::error(401, "Incorrect API key")], &[]).exits(1);
    assert_has(&run.stderr, &["HARNESS_API_KEY"]);
    assert_eq!((run.stdout.as_str(), run.requests.len()), ("", 1));
}

#[test]
fn without_a_model_the_endpoints_models_are_offered() {
    let server =
        Server::start(script![]).route("/v1/models", Response::json(200, &json!({"data": [{"id": "tiny-coder"}]})));
    assert_has(
        Project::new().output(&server, &["run", "Go.", "--model", ""]).exits(1).stderr,
        &["tiny-coder", "--model"],
    );
}

#[test]
fn the_settings_file_may_be_written_as_editors_write_it_and_flags_win() {
    let project = Project::new();
    let path = "../user/.coding-harness/settings.json";
    project.write(path, "\u{feff}{\r\n  // Mine.\r\n  \"codingHarness.temperature\": 0.5,\r\n}\r\n");
    assert_eq!(project.run(script![done()], &[]).exits(0).requests[0].body["temperature"], 0.5);
    assert_eq!(project.run(script![done()], &["--set", "temperature=0.25"]).requests[0].body["temperature"], 0.25);
    project.write(path, "{\n  \"temperature\": \n}");
    assert_has(&project.run(script![done()], &[]).exits(1).stderr, &["settings.json"]);
}

#[test]
fn json_prints_one_event_a_line_and_its_id_resumes_the_conversation() {
    let project = Project::new();
    let run = project.run(script![Answer::text("The first answer.")], &["--json"]).exits(0);
    let events: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(events.iter().any(|event| event["item"]["text"] == "The first answer."));
    assert!(events.iter().any(|event| event["item"]["outcome"] == "done"));

    let sent =
        |flags: &[&str]| project.run(script![Answer::text("A later answer.")], flags).exits(0).requests[0].text();
    assert_lacks(sent(&[]), &["The first answer."]);
    let latest = sent(&["--continue"]);
    assert!(latest.contains("A later answer.") && !latest.contains("The first answer."));
    assert_has(sent(&["--resume", events[0]["conversation"].as_str().unwrap()]), &["The first answer."]);
}

#[test]
fn there_must_be_something_to_continue() {
    for (flags, cause) in
        [(&["--continue"][..], "no saved conversation"), (&["--resume", "../elsewhere"], "../elsewhere")]
    {
        let run = Project::new().run(script![done()], flags).exits(1);
        assert_has(&run.stderr, &[cause]);
        assert!(run.requests.is_empty());
    }
}

#[test]
fn a_model_cannot_hide_part_of_a_diff_with_escape_codes() {
    let run = Project::new().run(script![write_call("a.txt", "seen\u{1b}[8m hidden\n"), done()], &[]).exits(0);
    assert_has(&run.stderr, &["hidden"]);
    assert_lacks(&run.stderr, &["\u{1b}"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_exits_with_130_while_streaming_and_at_a_question() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Answer::text("So far").held(&gate), write_call("a.txt", "a"), done()]);
    let mut streaming = Process::start(&mut project.command(&server, &["run", "Go."]));
    gate.wait_until_reached();
    streaming.interrupt();
    streaming.wait().exits(130);

    let mut asking = Process::start(&mut project.command(&server, &["run", "Go on.", "--continue"]));
    wait_until("the question", || asking.stderr().contains("Apply?"));
    asking.interrupt();
    asking.wait().exits(130);

    project.output(&server, &["run", "And on.", "--continue"]).exits(0);
    assert!(!project.root.join("a.txt").exists() && server.faults().is_empty());
}

#[cfg(unix)]
#[test]
fn a_diff_is_coloured_on_a_terminal_unless_no_color_is_set() {
    use std::io::Read;
    use std::process::Stdio;

    use rustix::fs::{Mode, OFlags};
    use rustix::pty;

    let screen_of = |project: Project| {
        let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(pty::ptsname(&screen, []).unwrap(), flags, Mode::empty()).unwrap();
        project.write("a.txt", "old\n");
        let read = Answer::call("read_file", json!({"path": "a.txt"}));
        let server = Server::start(script![read, write_call("a.txt", "new\n"), done()]);
        let mut host = project
            .command(&server, &["run", "Go."])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(terminal)
            .spawn()
            .unwrap();
        let mut bytes = Vec::new();
        // Linux reports the end of a terminal as an error.
        let _ = std::fs::File::from(screen).read_to_end(&mut bytes);
        assert!(host.wait().unwrap().success());
        String::from_utf8(bytes).unwrap()
    };
    assert_has(screen_of(Project::new()), &["\x1b[31m-old", "\x1b[32m+new"]);
    let plain = screen_of(Project::new().env("NO_COLOR", "1"));
    assert!(plain.contains("+new") && !plain.contains('\x1b'), "{plain}");
}

#[cfg(unix)]
#[test]
fn each_row_says_what_happened_in_plain_words() {
    let calls = Answer::call("list_files", json!({}))
        .and_call("find_symbol", json!({"name": "a"}))
        .and_call("run_command", json!({"command": "touch a; exit 4"}));
    let project = Project::new();
    let rows = ["List the workspace", "not a tool that is available", ": Exit code 4.\n", "` takes these changes back"];
    assert_has(&project.run(script![calls, done()], &["--auto"]).exits(0).stderr, &rows);
    assert_has(project.offline(&["sessions"]).stdout, &["(scripted · 1 run"]);
}

#[test]
fn successive_replies_are_on_lines_of_their_own() {
    let todo = Answer::call("update_todos", json!({"todos": [{"text": "Edit", "status": "pending"}]}));
    for flags in [&[][..], &["--no-stream"]] {
        let run = Project::new().run(script![todo.clone(), Answer::text("DONE")], flags);
        assert!(run.stdout.starts_with("DONE\nDONE\n"), "{}", run.stdout);
    }
}

#[test]
fn a_hint_names_the_settings_file_in_use_and_only_a_flag_that_would_work() {
    let project = Project::new();
    let home = project.root.with_file_name("moved");
    let (project, file) = (project.env("HARNESS_HOME", &home), home.join("settings.json").display().to_string());
    project.write("../moved/settings.json", r#"{"modle": "m"}"#);
    let unknown = project.offline(&["doctor"]).exits(1).stderr;
    assert_has(&unknown, &["no setting `modle`", &format!("Correct or remove it in {file}.")]);
    assert_lacks(&unknown, &["--set"]);
    project.write("../moved/settings.json", r#"{"temperature": "hot"}"#);
    assert_has(project.offline(&["doctor"]).exits(1).stderr, &["--set temperature=VALUE", &file]);
}

#[test]
fn a_wrong_setting_is_named_with_its_line_unless_a_flag_gave_it() {
    let project = Project::new();
    let text = "\u{feff}{\r\n  // \"temperature\": 1, é\r\n\r\n  \"codingHarness.temperature\": \"hot\"\r\n}";
    project.write("../user/.coding-harness/settings.json", text);
    assert_has(&project.run(script![], &[]).exits(1).stderr, &["settings.json:4: ", "`temperature`"]);
    assert_lacks(&project.run(script![], &["--set", "temperature=cold"]).stderr, &["settings.json:"]);
}

#[test]
fn trust_shows_which_tools_a_hook_is_for() {
    let group =
        json!([{"matcher": "Write|Edit", "hooks": [{"command": "echo one"}]}, {"hooks": [{"command": "echo all"}]}]);
    let project = Project::with(&[(".harness/hooks.json", &json!({"hooks": {"PreToolUse": group}}).to_string())]);
    let shown = project.offline(&["trust"]).exits(0).stderr;
    assert_has(shown, &["Run on PreToolUse of `Write|Edit`: echo one", "Run on PreToolUse: echo all"]);
}

#[cfg(unix)]
#[test]
fn a_rejected_command_is_not_said_to_be_beyond_undoing() {
    let push = Answer::call("run_command", json!({"command": "git push"}));
    let run = Project::new().run_typing("n\n", script![push, done()], &[]).exits(0);
    let (question, afterwards) = run.stderr.split_once("[y/N").unwrap();
    assert_has(question, &["cannot undo this"]);
    assert_lacks(afterwards, &["cannot undo this"]);
}

#[test]
fn one_request_is_counted_in_the_singular() {
    let run = Project::with(&[("a", "a")]).run(script![read_call("a"), done()], &["--set=limits.maxSteps=1"]).exits(3);
    assert_has(&run.stderr, &["has made 1 request."]);
}

#[test]
fn a_hunks_header_counts_its_lines() {
    let write = |path| Answer::call("write_file", json!({"path": path, "content": "a\nb\nc\n"}));
    let read = Answer::call("read_file", json!({"path": "old"}));
    let run = Project::with(&[("old", "a\nx\n")]).run(script![read, write("old"), write("new"), done()], &[]);
    assert_has(&run.stderr, &["@@ -1,2 +1,3 @@", "@@ -0,0 +1,3 @@"]);
}
