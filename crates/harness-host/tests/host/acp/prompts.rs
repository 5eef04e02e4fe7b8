//! What goes to the model, and what streams back.

use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use super::*;

#[test]
fn text_and_thoughts_arrive_once_whether_or_not_they_stream() {
    for flags in [&[][..], &["--no-stream"]] {
        let first = Answer::text("\nÜber the ").thinking("Let me see.").cut_off();
        let (project, server) = (Project::new(), Server::start(script![first, Answer::text("limit.").usage(900, 5)]));
        let mut client = Client::connect(&project, &server, flags);
        client.begin(&project, json!([]));
        client.prompt("Go.");
        assert_eq!(client.text("agent_thought_chunk"), "Let me see.");
        assert_eq!(client.text("agent_message_chunk").trim_start(), "Über the limit.");
        let usage = client.last("usage_update");
        assert!((1..usage["size"].as_u64().unwrap()).contains(&usage["used"].as_u64().unwrap()), "{usage}");
    }
}

#[test]
fn links_embedded_text_and_images_reach_the_model_but_a_linked_secret_does_not() {
    let project = Project::with(&[("my nötes.txt", "linked words"), (".env", "TOKEN=hunter2")]);
    let server = Server::start(script![done()]);
    let uri = |path: &str| Url::from_file_path(project.root.join(path)).unwrap().to_string();
    let mut client = Client::start(&project, &server);
    let blocks = json!([
        {"type": "text", "text": "Compare"},
        {"type": "resource_link", "name": "notes", "uri": uri("my nötes.txt")},
        {"type": "resource_link", "name": "env", "uri": uri(".env")},
        {"type": "resource", "resource": {"uri": uri("b.rs") + "#L2:3", "text": "unsaved words"}},
        {"type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(PNG)},
    ]);
    client.try_prompt(blocks).unwrap();
    let sent = json!(server.requests()[0].history());
    assert_has(&sent, &["linked words", "b.rs#L2:3", "unsaved words", &BASE64_STANDARD.encode(PNG)]);
    assert_lacks(&sent, &["hunter2"]);
    assert_has(client.text("agent_message_chunk"), &[".env was not attached"]);
}

#[test]
fn a_wrong_prompt_is_refused_and_the_session_goes_on() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut client = Client::start(&project, &server);
    for (blocks, cause) in [
        (json!([]), "empty"),
        (json!([{"type": "audio", "mimeType": "audio/wav", "data": ""}]), "audio"),
        (json!([{"type": "image", "mimeType": "image/png", "data": "?"}]), "Image 1 is not valid base64"),
        (
            json!([{"type": "resource", "resource": {"uri": "file:///a.pdf", "blob": "AAAA"}}]),
            "a.pdf cannot be attached",
        ),
    ] {
        assert_has(client.try_prompt(blocks).unwrap_err(), &["-32602", cause]);
    }
    client.prompt("Go.");
}

#[test]
fn a_failed_task_is_the_prompts_error_and_says_what_to_do() {
    let (project, server) = (Project::new(), Server::start(script![Response::error(401, "Bad key.")]));
    let mut client = Client::start(&project, &server);
    let error = client.try_prompt(json!([{"type": "text", "text": "Go."}])).unwrap_err();
    assert_has(error, &["-32603", "HARNESS_API_KEY"]);
    assert_eq!(client.text("agent_message_chunk"), "");
}

#[test]
fn skills_and_compact_are_commands() {
    let skill = "---\nname: release\ndescription: Cuts a release.\n---\nTag it first.";
    let project = Project::with(&[(".agents/skills/release/SKILL.md", skill)]);
    let server = Server::start(script![done()]);
    let mut client = Client::start(&project, &server);
    assert_has(client.try_prompt(json!([{"type": "text", "text": "/compact"}])).unwrap_err(), &["nothing to compact"]);
    client.prompt("/release 1.2");
    let commands = &client.last("available_commands_update")["availableCommands"];
    assert_eq!([&commands[0]["name"], &commands[1]["name"]], ["release", "compact"]);
    assert_has(server.requests()[0].text(), &["Tag it first."]);
    let position = |word| client.editor.heard.iter().position(|message| message.to_string().contains(word));
    assert!(position("availableModes") < position("availableCommands"), "a client drops news of an unknown session");
}

#[test]
fn a_running_commands_output_is_shown_and_cancel_ends_it() {
    let project = Project::with(&[("wait.js", "console.log('waiting'); setInterval(() => {}, 1000);")]);
    let server = Server::start(script![Answer::call("run_command", json!({"command": "node wait.js"})), done()]);
    let mut client = Client::start(&project, &server);
    client.choose("allow_once");
    client.start_prompt();
    let is_output = |message: &Value| message["params"]["update"]["content"].to_string().contains("waiting");
    client.editor.wait_until("the output", |editor| editor.heard.iter().any(is_output));
    assert_eq!(client.last("tool_call_update")["status"], "in_progress");
    client.write(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": client.session}}));
    client.editor.wait_until("the response", |editor| editor.heard.last().unwrap()["id"] == "prompt");
    assert_eq!(client.editor.heard.last().unwrap()["result"], json!({"stopReason": "cancelled"}));
    assert_eq!(client.last("tool_call_update")["status"], "failed");
    client.prompt("Go on.");
}

#[test]
fn the_hint_to_revert_names_the_session() {
    let steps = script![Answer::call("run_command", json!({"command": "echo x > AGENTS.md"})), done()];
    let (project, server) = (Project::new(), Server::start(steps));
    let mut client = Client::start(&project, &server);
    client.choose("allow_once");
    client.prompt("Go.");
    let command = format!("`harness-host revert --resume {}`", client.session.as_str().unwrap());
    assert_has(client.text("agent_message_chunk"), &["AGENTS.md", &command]);
}
