//! Finding the model's real window, warning of a server that cannot do the job, and `doctor`.

use crate::kit::*;

fn llama_cpp(window: u64, supports_tools: bool) -> Server {
    let props = json!({"default_generation_settings": {"n_ctx": window}, "chat_template_caps": {"supports_tools": supports_tools}});
    Server::start(script![done()]).route("/props", Response::json(200, &props))
}

fn loaded_in_ollama(window: u64) -> Response {
    Response::json(200, &json!({"models": [{"name": "scripted:latest", "context_length": window}]}))
}

#[test]
fn the_meter_shows_the_servers_window_and_adds_up_to_the_reported_usage() {
    let models = json!({"data": [{"id": "scripted", "max_model_len": 32_000}]});
    let server = Server::start(script![done().usage(4000, 5)]).route("/v1/models", Response::json(200, &models));
    let project = Project::new();
    let mut editor = project.serve(&server, json!({}));
    editor.task(&"word ".repeat(2600));
    let meter = |part: &str| editor.view.status["context"][part].as_i64().unwrap();
    assert_eq!((meter("window"), meter("reservedOutput")), (32_000, 4000));
    assert_eq!(meter("framing"), 2 * 12, "a request and its reply");
    let parts = ["system", "tools", "conversation", "images", "calibration", "reservedOutput"];
    assert_eq!(parts.map(meter).iter().sum::<i64>(), meter("used"));
    assert!((4000..4050).contains(&(meter("used") - meter("reservedOutput"))), "{}", editor.view.status);
}

#[test]
fn a_first_request_is_sized_by_what_an_earlier_run_heard() {
    let project = Project::new();
    for (model, limit) in [
        (json!({"id": "scripted", "max_model_len": 12_000}), 1500),
        (json!({"id": "scripted", "context_length": 900_000, "top_provider": {"max_completion_tokens": 5000}}), 5000),
    ] {
        let steps = script![Answer::call("list_files", json!({})), done()];
        let server = Server::start(steps).route("/v1/models", Response::json(200, &json!({"data": [model]})));
        (0..2).for_each(|_| drop(project.output(&server, &["run", "Go."]).exits(0)));
        let limits: Vec<_> = server.requests().iter().map(|request| request.body["max_tokens"].clone()).collect();
        assert_eq!(limits[1..], [limit, limit]);
    }
}

#[test]
fn a_template_without_tools_is_pointed_out_once() {
    let (project, server) = (Project::new(), llama_cpp(32_000, false));
    let mut editor = project.serve(&server, json!({}));
    assert_eq!(
        [editor.task(&"word ".repeat(2600)), editor.task("Two.")].map(|end| end["outcome"].clone()),
        ["done"; 2]
    );
    assert_eq!(editor.view.notices().matches("cannot call tools").count(), 1);
}

#[test]
fn instructions_that_fill_the_window_stop_the_task() {
    let (project, server) = (Project::with(&[("AGENTS.md", &"Be brief.\n".repeat(2000))]), llama_cpp(4096, true));
    assert_has(project.output(&server, &["run", "Go."]).exits(1).stderr, &["4096 tokens is too small", "instructions"]);
    assert!(server.requests().is_empty());
}

#[test]
fn ollama_is_never_sent_what_it_would_truncate_whatever_the_setting_says() {
    let server = Server::start(script![done()]).route("/api/ps", loaded_in_ollama(4096));
    let project = Project::new();
    let mut editor = project.serve(&server, json!({"compaction.contextWindowTokens": 100_000}));
    assert_eq!(editor.task(&"word ".repeat(5000))["outcome"], "failed");
    assert_has(editor.view.notices(), &["OLLAMA_CONTEXT_LENGTH"]);
    assert!(server.requests().is_empty());
}

#[test]
fn a_reply_to_a_request_that_ollama_truncated_on_loading_is_not_acted_on() {
    let loaded = std::sync::Arc::new(std::sync::OnceLock::new());
    let loading = loaded.clone();
    let server = Server::start(script![Step::with(move |_| {
        loading.get_or_init(|| loaded_in_ollama(4096));
        write_call("a.txt", "a")
    })]);
    let unloaded = Response::json(200, &json!({"models": []}));
    let server = server.route("/api/ps", Step::with(move |_| loaded.get().unwrap_or(&unloaded).clone()));
    let project = Project::new();
    let mut editor = project.serve(&server, json!({"editPolicy": "auto"}));
    assert_eq!(editor.task(&"word ".repeat(5000))["outcome"], "failed");
    assert_has(editor.view.notices(), &["dropped part", "OLLAMA_CONTEXT_LENGTH"]);
    assert!(!project.root.join("a.txt").exists());
}

#[test]
fn doctor_reports_the_endpoint_key_model_window_and_sandbox() {
    let (project, server) = (Project::new().env("HARNESS_API_KEY", "sk-doctor"), llama_cpp(32_768, true));
    let report = project.output(&server, &["doctor"]).exits(0).stdout;
    assert_has(
        &report,
        &[&server.url(), "Key: accepted", "Sandbox: ", "scripted answers", "32768 tokens, as the endpoint reports"],
    );
    assert_lacks(&report, &["sk-doctor"]);
    assert_eq!(server.requests().len(), 1);
    assert_has(project.output(&llama_cpp(8192, true), &["doctor"]).exits(0).stdout, &["will compact often"]);
}

#[test]
fn doctor_does_not_tick_an_endpoint_that_fails() {
    let server = Server::start(script![Response::error(400, "No.")]);
    let report = Project::new().output(&server, &["doctor"]).exits(1).stdout;
    assert!(report.starts_with(&format!("error: Endpoint: {}", server.url())), "{report}");
}

#[test]
fn doctor_fails_with_the_cause() {
    for (server, cause) in [
        (Server::start(script![Response::error(401, "bad key")]), "HARNESS_API_KEY"),
        (Server::start(script![Response::error(404, "The model `scripted` does not exist")]), "--model"),
        (llama_cpp(32_768, false), "cannot call tools"),
        (llama_cpp(512, true), "too small"),
    ] {
        assert_has(Project::new().output(&server, &["doctor"]).exits(1).stdout, &[cause]);
    }
}
