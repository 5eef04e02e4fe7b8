//! A key goes to its own origin and nowhere else: not to another server, a log, a file or a child.

use crate::kit::*;

const KEY: &str = "sk-test-4f9a1c77e2b8";

fn carries_key(request: &Recorded) -> bool {
    request.headers.values().any(|value| value.contains(KEY))
}

#[test]
fn the_editors_key_arrives_and_is_never_logged_or_saved_even_if_the_endpoint_repeats_it() {
    for api in Api::ALL {
        let server = Server::start(script![done(), Response::error(401, &format!("Incorrect API key: {KEY}"))]);
        let project = Project::new().speaking(api).env("HARNESS_LOG", "trace");
        let mut editor = project.serve(&server, json!({}));
        editor.on("secrets/apiKey", |_| json!(KEY));
        editor.task("One.");
        assert_eq!(editor.task("Two.")["outcome"], "failed");
        assert_has(&editor.view.last("notice")["fixes"], &["setApiKey"]);
        assert!(server.requests().iter().all(|request| carries_key(request)));

        let output = editor.process.finish("").exits(0);
        assert_has(&output.stderr, &["the task failed"]);
        assert_lacks(output.stdout + &output.stderr, &[KEY]);
        for path in project.saved_files() {
            assert_lacks(String::from_utf8_lossy(&std::fs::read(path).unwrap()), &[KEY]);
        }
    }
}

#[test]
fn a_key_does_not_follow_a_change_of_endpoint() {
    let (own, other) = (Server::start(script![done()]), Server::start(script![done()]));
    let project = Project::new().env("HARNESS_API_KEY", KEY);
    let (mut editor, origin) = (project.serve(&own, json!({})), own.url());
    editor.on("secrets/apiKey", move |asked| json!((asked["origin"] == origin).then_some(KEY)));
    editor.task("One.");
    editor.call("configure", project.configuration(&other, json!({})));
    editor.task("Two.");
    assert!(carries_key(&own.requests()[0]) && !carries_key(&other.requests()[0]));
    assert!(!other.other_requests().iter().any(|request| carries_key(request)));
}

#[test]
fn a_vendors_variable_is_not_sent_to_another_server() {
    for api in Api::ALL {
        let project = Project::new().speaking(api).env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY);
        assert!(!carries_key(&project.run(script![done()], &[]).exits(0).requests[0]));
    }
}

#[test]
fn a_redirect_to_another_origin_is_not_followed() {
    let other = Server::start(script![done()]);
    let redirect = Response::error(307, "moved").header("location", &format!("{}/v1/chat/completions", other.url()));
    let run = Project::new().env("HARNESS_API_KEY", KEY).run(script![redirect], &[]).exits(1);
    assert!(carries_key(&run.requests[0]));
    assert_eq!(other.connections(), 0);
}

#[cfg(unix)]
#[test]
fn no_key_reaches_a_command() {
    let project = Project::new().env("HARNESS_API_KEY", KEY).env("OPENAI_API_KEY", KEY).env("ANTHROPIC_API_KEY", KEY);
    let run = project
        .env("MINE", "kept")
        .run(script![Answer::call("run_command", json!({"command": "env"})), done()], &["--auto"]);
    assert_has(&run.results()[0], &["MINE=kept"]);
    assert_lacks(&run.results()[0], &[KEY]);
}

#[test]
fn a_local_server_is_reached_past_the_proxy_setting_and_variables() {
    let (server, proxy) = (Server::start(script![done()]), Server::start(script![done()]));
    let project = Project::new().env("HTTP_PROXY", proxy.url()).env("ALL_PROXY", proxy.url());
    project.output(&server, &["run", "One."]).exits(0);
    let mut editor = project.serve(&server, json!({}));
    let mut configuration = project.configuration(&server, json!({}));
    configuration["proxy"] = json!({"url": proxy.url(), "noProxy": []});
    editor.call("configure", configuration);
    editor.task("Two.");
    assert_eq!((server.requests().len(), proxy.connections()), (2, 0));
}
