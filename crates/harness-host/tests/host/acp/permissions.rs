//! Approvals, modes, plans and questions.

use super::*;

fn plan() -> Answer {
    Answer::call("finish_plan", json!({"plan": "First write a.txt."}))
}

#[test]
fn anything_but_an_offered_yes_is_a_rejection() {
    let outcomes = [
        Some(json!({"outcome": "selected", "optionId": "reject"})),
        Some(json!({"outcome": "selected", "optionId": "always-99"})),
        Some(json!({"outcome": "cancelled", "optionId": "allow"})),
        Some(Value::Null),
        None,
    ];
    for outcome in outcomes {
        let (project, server) = (Project::new(), Server::start(script![write_call("a.txt", "a"), done()]));
        let mut client = Client::start(&project, &server);
        if let Some(outcome) = outcome.clone() {
            client.editor.on("session/request_permission", move |_| json!({"outcome": outcome}));
        }
        client.prompt("Go.");
        assert!(!project.root.join("a.txt").exists(), "{outcome:?}");
        assert_has(&server.requests()[1].tool_results()[0], &["rejected"]);
        assert_eq!(client.last("tool_call_update")["status"], "failed");
    }
}

#[test]
fn always_allow_is_not_asked_again() {
    let project = Project::new();
    let server = Server::start(script![write_call("a.txt", "one"), write_call("a.txt", "two"), done()]);
    let mut client = Client::start(&project, &server);
    client.choose("allow_always");
    client.prompt("Go.");
    assert_eq!((client.questions().len(), project.read("a.txt").as_str()), (1, "two"));
    let diff = json!({"type": "diff", "path": project.root.join("a.txt"), "oldText": "one", "newText": "two"});
    assert_eq!(client.last("tool_call_update")["content"], json!([diff]));
}

#[test]
fn a_fetch_and_its_redirect_each_show_their_address() {
    let second = Server::start(script![]).route("/b", Response::chunks(200, "text/plain", ["Arrived"]));
    let moved = Response::chunks(302, "text/plain", ["Moved"]).header("location", &(second.url() + "/b"));
    let first = Server::start(script![]).route("/a", moved);
    let fetch = Answer::call("web_fetch", json!({"url": first.url() + "/a"}));
    let (project, server) = (Project::new(), Server::start(script![fetch, done()]));
    let mut client = Client::start(&project, &server);
    client.choose("allow_once");
    client.prompt("Go.");
    let questions = client.questions();
    assert_eq!((questions.len(), &questions[0]["toolCall"]["kind"]), (2, &json!("fetch")));
    assert_has(questions[0], &[&(first.url() + "/a"), "Always allow fetching from 127.0.0.1:"]);
    assert_has(questions[1], &["redirects", &(second.url() + "/b")]);
    assert_has(&server.requests()[1].tool_results()[0], &["Arrived"]);
}

#[test]
fn a_command_is_shown_whole_and_as_text() {
    let command = format!("mkdir {}\n```\nmkdir \u{202e}last", "a".repeat(400));
    let server = Server::start(script![Answer::call("run_command", json!({"command": command})), done()]);
    let project = Project::new();
    let mut client = Client::start(&project, &server);
    client.choose("reject_once");
    client.prompt("Go.");
    let shown = format!("````\n{}\n````", command.replace('\u{202e}', "\\u202e"));
    assert_eq!(client.questions()[0]["toolCall"]["content"][0]["content"]["text"], shown);
}

#[test]
fn a_mode_belongs_to_its_session_alone() {
    let project = Project::new();
    let server = Server::start(script![write_call("a.txt", "a"), done(), write_call("b.txt", "b"), done()]);
    let mut client = Client::start(&project, &server);
    client.set_mode("accept_edits");
    client.prompt("Go.");
    assert_eq!(client.begin(&project, json!([])), "ask");
    project.serve(&server, json!({})).call("permissions/setMode", json!({"mode": "bypass"}));
    client.prompt("Go.");
    assert_eq!((project.root.join("a.txt").exists(), project.root.join("b.txt").exists()), (true, false));
}

#[test]
fn an_approved_plan_returns_to_the_sessions_own_mode_for_good() {
    let project = Project::new();
    let server = Server::start(script![plan(), done(), write_call("a.txt", "a"), done()]);
    project.serve(&server, json!({})).call("permissions/setMode", json!({"mode": "bypass"}));
    let mut client = Client::start(&project, &server);
    client.set_mode("accept_edits");
    client.set_mode("plan");
    client.choose("allow_once");
    client.prompt("Plan it.");
    assert_has(client.text("agent_message_chunk"), &["First write a.txt."]);
    assert_eq!(client.last("current_mode_update")["currentModeId"], "accept_edits");
    client.prompt("Go on.");
    assert_eq!((client.questions().len(), project.read("a.txt").as_str()), (1, "a"));
}

#[test]
fn a_rejected_plan_ends_the_turn_in_plan_mode() {
    let (project, server) = (Project::new(), Server::start(script![plan()]));
    let mut client = Client::connect(&project, &server, &["--mode", "plan"]);
    assert_eq!(client.begin(&project, json!([])), "plan");
    client.choose("reject_once");
    client.prompt("Plan it.");
    assert_eq!(client.last("current_mode_update")["currentModeId"], "plan");
}

#[test]
fn a_question_is_answered_by_an_option_or_by_the_next_prompt() {
    let closed = Answer::call("ask_user", json!({"question": "Which indent?", "options": ["Tabs", "Spaces"]}));
    let open = Answer::call("ask_user", json!({"question": "Which name?"}));
    let (project, server) = (Project::new(), Server::start(script![closed, open, done()]));
    let mut client = Client::start(&project, &server);
    client.choose("allow_once");
    client.prompt("Go.");
    assert_eq!(client.text("agent_message_chunk"), "Which indent?Which name?");
    assert_eq!((client.questions().len(), server.requests().len()), (1, 2));
    client.prompt("Call it widget.");
    assert_has(server.requests()[2].text(), &["The user answered: Tabs", "Call it widget."]);
}

#[test]
fn a_patch_is_one_question_with_a_diff_for_each_file() {
    let project = Project::with(&[("a", "old\n")]);
    let patch = "*** Begin Patch\n*** Update File: a\n-old\n+new\n*** Add File: b\n+b\n*** End Patch";
    let server = Server::start(script![Answer::call("shell", json!({"command": ["apply_patch", patch]})), done()]);
    let mut client = Client::start(&project, &server);
    client.choose("allow_once");
    client.prompt("Go.");
    let [question] = client.questions()[..] else { panic!("{:#?}", client.questions()) };
    let diffs =
        question["toolCall"]["content"].as_array().unwrap().iter().map(|diff| diff["newText"].as_str().unwrap());
    assert_eq!(Vec::from_iter(diffs), [project.read("a"), project.read("b")]);
    assert_eq!((project.read("a").as_str(), &question["toolCall"]["kind"]), ("new\n", &json!("edit")));
}
