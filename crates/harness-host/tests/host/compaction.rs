//! Compaction during a task: when it happens, and what survives it.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::kit::*;

const WINDOW: [&str; 2] = ["--set", "compaction.contextWindowTokens=16000"];

/// Replies that are long in themselves, which collapsing cannot shorten.
fn wordy(count: usize) -> Step {
    numbered(count, |number| {
        let text = format!("Step-{number}: {}", filler(1000));
        Answer::text(&text).thinking("Hmm.").and_call("list_files", json!({"glob": format!("*.{number}")}))
    })
}

#[test]
fn old_results_are_collapsed_in_batches_without_a_request_and_can_still_be_searched() {
    let project = Project::new();
    (0..12).for_each(|number| {
        project.write(
            &format!("{number}.txt"),
            format!("top\nneedle-{number}-x\n{}end\n", "a line of plain text\n".repeat(150)),
        )
    });
    let work = numbered(13, |number| match number {
        12 => Answer::call("search_history", json!({"query": "NEEDLE-0-"})),
        _ => read_call(&format!("{number}.txt")),
    });
    let run = project.run(small_model(16_000, work), &WINDOW).exits(0);
    assert!(!run.requests.iter().any(|request| is_summary(request)));
    assert!(!run.requests[0].tool_names().contains(&"search_history"));
    let breaks = run.requests.windows(2).filter(|pair| !pair[1].extends(&pair[0])).count();
    assert!((1..=4).contains(&breaks), "the cached prefix broke {breaks} times");
    let results = run.results();
    assert!(results[0].contains("collapsed") && !results[0].contains("needle"), "{}", results[0]);
    assert_has(&results[11], &["needle-11-x"]);
    assert_has(&results[12], &["needle-0-x"]);
}

#[test]
fn nothing_collapses_while_half_the_window_is_free_and_then_the_latest_quarter_stays() {
    let project = Project::new();
    (0..40).for_each(|number| project.write(&number.to_string(), "a line of plain text\n".repeat(380)));
    let run = project.run(script![numbered(40, |number| read_call(&number.to_string()))], &[]).exits(0);
    let first = run.requests.iter().find(|request| request.text().contains("bytes collapsed")).unwrap();
    let whole = first.tool_results().iter().filter(|result| !result.contains("bytes collapsed")).count();
    assert!(first.tool_results().len() >= 30 && whole >= 14, "{whole} of {}", first.tool_results().len());
}

#[test]
fn a_summary_keeps_the_request_its_image_and_the_latest_steps_also_after_a_restart() {
    for api in Api::ALL {
        let project = Project::new().speaking(api);
        project.write("shot.png", PNG);
        let work = wordy(14);
        let server = Server::start(small_model(
            16_000,
            Step::with(move |request| match request.history().last() {
                Some(last) if last.to_string().contains("How did it begin?") => {
                    Answer::call("search_history", json!({"query": "step-0:"})).into()
                }
                _ => work.clone(),
            }),
        ));
        let output =
            project.output(&server, &[&["run", "Do the task.", "--image", "shot.png"], &WINDOW[..]].concat()).exits(0);
        let requests = server.requests();
        let last = requests.last().unwrap();
        assert_has(last.text(), &[SUMMARY, "Do the task.", "Step-13:", &BASE64_STANDARD.encode(PNG)]);
        assert_lacks(last.text(), &["Step-0:"]);
        assert_has(requests.iter().find(|request| is_summary(request)).unwrap().text(), &["Step-0:"]);
        assert_has(&output.stderr, &["Compacted from"]);
        assert_lacks(&output.stdout, &[SUMMARY]);

        project.output(&server, &["run", "How did it begin?", "--continue"]).exits(0);
        let resumed = server.requests().split_off(requests.len());
        assert_extends(&resumed[0], last);
        assert_has(resumed[1].tool_results().last().unwrap(), &["Step-0:"]);
        assert_eq!(server.faults(), [""; 0]);
    }
}

#[test]
fn a_nested_instruction_file_comes_again_after_it_was_summarised_away() {
    let project = Project::with(&[("pkg/AGENTS.md", "Use tabs."), ("pkg/a.txt", "a")]);
    let work = numbered(14, |number| {
        Answer::text(&filler(1000)).and_call("read_file", json!({"path": "pkg/a.txt", "end_line": number + 1}))
    });
    let run = project.run(small_model(16_000, work), &WINDOW).exits(0);
    assert_has(run.requests.last().unwrap().text(), &[SUMMARY, "Use tabs."]);
}

#[test]
fn an_overflow_teaches_the_window_and_the_task_goes_on() {
    for api in Api::ALL {
        let (project, server) = (Project::new().speaking(api), Server::start(small_model(12_000, wordy(25))));
        let mut editor = project.serve(&server, json!({}));
        assert_eq!(editor.task("Go.")["outcome"], "done", "{}", editor.view.notices());
        assert_eq!(editor.view.status["context"]["window"], 12_000);
        assert_eq!(server.requests().iter().filter(|request| request.body_bytes / 4 > 12_000).count(), 1);
        assert_eq!((editor.view.notices().as_str(), server.faults().len()), ("", 0));
    }
}

#[test]
fn with_compaction_off_an_overflow_names_the_setting() {
    for key in ["compaction.enabled", "compaction.autoCompact"] {
        let run = Project::new().run(small_model(8000, wordy(20)), &["--set", &format!("{key}=false")]).exits(1);
        assert_has(&run.stderr, &[key]);
        assert!(!run.requests.iter().any(|request| is_summary(request)));
    }
}

#[test]
fn one_step_that_is_larger_than_the_window_is_summarised_in_parts() {
    let work = numbered(1, |_| Answer::text(&filler(30_000)).and_call("list_files", json!({})));
    let run = Project::new().run(small_model(16_000, work), &WINDOW).exits(0);
    assert!(run.requests.iter().all(|request| request.body_bytes / 4 <= 16_000));
    assert_has(run.requests.last().unwrap().text(), &[SUMMARY, "Do the task."]);
}

#[test]
fn a_message_that_can_never_fit_fails_and_does_not_spoil_the_conversation() {
    let (project, server) = (Project::new(), Server::start(small_model(16_000, done())));
    let mut editor = project.serve(&server, json!({}));
    assert_eq!(editor.task(&filler(20_000))["outcome"], "failed");
    assert_has(editor.view.notices(), &["too small", "shorten the message"]);
    assert_eq!(editor.task("Something shorter.")["outcome"], "done");
}

#[test]
fn a_failed_summary_does_not_stop_a_task_that_still_fits_and_is_not_retried_at_every_step() {
    let work = wordy(12);
    let steps = script![Step::with(move |request| if is_summary(request) {
        Response::error(400, "no").into()
    } else {
        work.clone()
    })];
    let run = Project::new().run(steps, &WINDOW).exits(0);
    assert_has(&run.stderr, &["was not compacted"]);
    assert_has(run.requests.last().unwrap().text(), &["Step-0:"]);
    let after_first = run.requests.iter().skip_while(|request| !is_summary(request));
    let (summaries, steps): (Vec<_>, Vec<_>) = after_first.partition(|request| is_summary(request));
    assert!(summaries.len() < steps.len());
}
