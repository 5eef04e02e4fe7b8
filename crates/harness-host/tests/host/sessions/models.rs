//! A model that is picked in one conversation, and what is known of it when the settings change.

use super::*;

fn models_asked(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| request.body["model"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_model_answers_from_the_next_step_and_the_transcript_says_where() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Answer::call("list_files", json!({})).held(&gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    editor.call("configure", project.configuration(&server, json!({"model": "second"})));
    editor.send("And this.");
    gate.open();
    editor.settle();
    assert_eq!(models_asked(&server), ["scripted", "second"]);

    let id = editor.view.id.clone();
    let mut editor = editor.reload(&project, &server, &id);
    let kinds: Vec<_> = editor.view.items.iter().map(|item| item["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["user", "tool", "user", "notice", "answer", "taskEnd"]);
    assert_eq!(editor.view.status["endpoint"]["model"], "second");
    editor.task("Again.");
    assert_eq!((&*models_asked(&server)[2], &*editor.view.notices()), ("second", "Model: `second`, from here on.\n"));
}

#[test]
fn another_conversation_keeps_its_model_and_its_endpoint() {
    let (project, [old, new]) = (Project::new(), [(); 2].map(|()| Server::start(script![done()])));
    let mut editor = project.serve(&old, json!({}));
    editor.task("One.");
    let first = editor.begin_another();
    editor.call("configure", project.configuration(&new, json!({"model": "second"})));
    editor.task("Two.");
    editor.open(Some(&first));
    editor.task("Three.");
    editor.process.finish("").exits(0);

    let mut editor = project.serve(&new, json!({"model": "second"}));
    editor.open(Some(&first));
    editor.task("Four.");
    editor.call_here("models/choose", json!({"model": "third"}));
    editor.task("At its own endpoint.");
    editor.call_here("models/choose", json!({}));
    editor.task("Five.");
    assert_eq!(
        [models_asked(&old), models_asked(&new)],
        [vec!["scripted", "scripted", "scripted", "third"], vec!["second"; 2]]
    );
}

#[test]
fn a_model_from_another_window_reaches_only_new_conversations() {
    let (project, server) = (Project::new(), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    let mut configuration = project.configuration(&server, json!({"model": "second"}));
    configuration["keepModels"] = true.into();
    editor.call("configure", configuration);
    editor.task("One.");
    editor.open(None);
    editor.task("Two.");
    assert_eq!(models_asked(&server), ["scripted", "second"]);
}

#[test]
fn what_was_learned_of_a_model_outlasts_other_settings_and_other_models() {
    let answer = Step::with(|request| match request.body.get("temperature") {
        Some(_) => {
            Step::from(Response::error(400, "Unsupported parameter: 'temperature' is not supported with this model."))
        }
        None => done().into(),
    });
    let overflow = Response::error(
        400,
        "This model's maximum context length is 20000 tokens. However, you requested 30000 tokens.",
    );
    let (project, server) = (Project::new(), Server::start(script![overflow, answer]));
    let mut editor = project.serve(&server, json!({"temperature": 0.5}));
    editor.task("One.");
    let asked = server.requests().len();
    for settings in [json!({"model": "other"}), json!({"temperature": 0.7, "showThinking": false})] {
        editor.call("configure", project.configuration(&server, settings));
        editor.call_here("context/meter", json!({}));
    }
    assert_eq!(editor.task("Two.")["outcome"], "done");
    assert_eq!((server.requests().len(), &editor.view.status["context"]["window"]), (asked + 1, &json!(20_000)));
}

#[test]
fn a_conversation_follows_its_server_to_a_new_port_but_not_a_pick_in_another() {
    let (project, [first, moved, picked]) = (Project::new(), [(); 3].map(|()| Server::start(script![done()])));
    let mut editor = project.serve(&first, json!({}));
    editor.task("One.");
    let id = editor.view.id.clone();
    let mut editor = editor.reload(&project, &moved, &id);
    editor.task("Two.");
    editor.open(None);
    editor.call("configure", project.configuration(&picked, json!({})));
    editor.reload(&project, &picked, &id).task("Three.");
    assert_eq!([first, moved, picked].map(|server| server.requests().len()), [1, 2, 0]);
}

#[test]
fn a_model_that_is_chosen_while_another_fails_takes_over() {
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![Response::error(404, "The model is gone.").held_after(0, &gate), done()]);
    let mut editor = project.serve(&server, json!({}));
    editor.send("Go.");
    editor.wait_until("the held request", |_| server.requests().len() == 1);
    editor.call_here("models/choose", json!({"model": "second"}));
    gate.open();
    editor.settle();
    assert_eq!(models_asked(&server), ["scripted", "second"]);
    assert_eq!(editor.view.last("taskEnd")["outcome"], "done");
}
