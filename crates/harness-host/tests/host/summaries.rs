//! Compact Conversation: how a summary is asked for, and what happens when that fails or is stopped.

use crate::kit::*;

/// Three finished tasks with long answers. The model meets later tasks with [`done`], and summaries with `summaries`.
struct Talk {
    editor: Editor,
    server: Server,
    project: Project,
}

impl Talk {
    fn new(summaries: Vec<Step>, settings: Value) -> Self {
        let tasks = numbered(3, |number| Answer::text(&format!("Answer-{number}: {}", filler(3000))));
        let asked = std::sync::atomic::AtomicUsize::new(0);
        let server = Server::start(script![Step::with(move |request| match is_summary(request) {
            true => summaries[asked.fetch_add(1, std::sync::atomic::Ordering::SeqCst).min(summaries.len() - 1)].clone(),
            false => tasks.clone(),
        })]);
        let project = Project::new();
        let mut editor = project.serve(&server, json!({}));
        for request in ["Build the shop.", "Add a cart.", "Add a checkout."] {
            editor.task(request);
        }
        let mut configuration = project.configuration(&server, settings);
        configuration["settings"]["user"]["compaction.keepLastMessages"] = json!(2);
        editor.call("configure", configuration);
        Self { editor, server, project }
    }

    fn summary_requests(&self) -> Vec<std::sync::Arc<Recorded>> {
        self.server.requests().into_iter().filter(|request| is_summary(request)).collect()
    }

    fn trace(&mut self, clear: bool) -> Vec<Value> {
        self.editor.call_here("compaction/trace", json!({"clear": clear})).as_array().unwrap().clone()
    }

    /// What the model gets with the next task.
    fn next_request(&mut self) -> String {
        assert_eq!(self.editor.task("Go on.")["outcome"], "done");
        self.server.requests().pop().unwrap().text()
    }

    #[track_caller]
    fn assert_unchanged(&mut self) {
        assert!(self.editor.view.all("compaction").is_empty());
        self.editor.call("configure", self.project.configuration(&self.server, json!({})));
        self.next_request();
        assert!(self.server.requests().last().unwrap().extends(&self.server.requests()[2]));
    }
}

#[test]
fn the_summary_model_writes_it_and_its_trace_stays_in_memory() {
    let summary = Answer::text(SUMMARY).thinking("Musing about it.").usage(7000, 30);
    let mut talk = Talk::new(script![summary], json!({"compaction.summaryModel": "cheap"}));
    let before = talk.editor.view.status.clone();
    talk.editor.compact();
    let after = &talk.editor.view.status;
    assert!(after["context"]["conversation"].as_u64() < before["context"]["conversation"].as_u64());
    assert_eq!(after["usage"]["outputTokens"], 60);
    assert_eq!(talk.summary_requests()[0].body["model"], "cheap");
    assert_eq!(talk.editor.view.all("answer").len(), 3, "the transcript keeps every message");

    assert_has(&talk.trace(false)[0], &["cheap", "Build the shop.", SUMMARY, "Musing about it.", "finished"]);
    assert!(talk.trace(true).is_empty());
    for path in talk.project.saved_files() {
        assert_lacks(String::from_utf8_lossy(&std::fs::read(path).unwrap()), &["Musing about it."]);
    }
    let sent = talk.next_request();
    assert_has(&sent, &[SUMMARY, "Add a checkout.", "Answer-2:"]);
    assert_lacks(&sent, &["Answer-0:", "Answer-1:"]);
}

#[test]
fn a_failed_summary_changes_nothing() {
    for failure in script![Response::error(400, "no"), Answer::text(" "), Answer::text(&filler(9000))] {
        let mut talk = Talk::new(vec![failure], json!({}));
        talk.editor.compact();
        assert_has(talk.editor.view.notices(), &["was not compacted"]);
        talk.assert_unchanged();
    }
}

#[test]
fn stop_changes_nothing_and_never_falls_back() {
    let gate = Gate::default();
    let mut talk = Talk::new(script![Answer::text(SUMMARY).held(&gate)], json!({"compaction.localFallback": true}));
    talk.editor.call_here("conversation/compact", json!({"locally": false}));
    talk.editor.wait_until("progress", |editor| {
        editor.view.status["activity"]["label"] == "Compacting: request 1, attempt 1, receiving"
    });
    talk.editor.stop();
    gate.wait_until_abandoned();
    assert_eq!(talk.trace(false)[0]["finish"], "cancelled");
    talk.assert_unchanged();
}

#[test]
fn the_local_extract_stands_in_only_when_enabled_and_says_that_it_is_incomplete() {
    let mut talk = Talk::new(script![Response::error(400, "no")], json!({"compaction.localFallback": true}));
    talk.editor.compact();
    assert_eq!(talk.editor.view.last("compaction")["local"], true);
    assert_has(talk.editor.view.notices(), &["local extract"]);
    assert_has(talk.next_request(), &["INCOMPLETE", "Build the shop.", "Add a checkout."]);

    let talk = Talk::new(script![done()], json!({}));
    let compact = |setting| {
        talk.project
            .output(&talk.server, &["compact", "--local", "--set", "compaction.keepLastMessages=2", "--set", setting])
    };
    assert_has(compact("compaction.localFallback=false").exits(1).stderr, &["compaction.localFallback"]);
    assert_has(compact("compaction.localFallback=true").exits(0).stderr, &["Compacted from"]);
    assert!(talk.summary_requests().is_empty());
}

#[test]
fn a_cut_off_summary_is_tried_three_times_with_growing_room() {
    let mut talk = Talk::new(script![Answer::text("Cut").cut_off()], json!({"compaction.contextWindowTokens": 20_000}));
    talk.editor.compact();
    let limit = |request: &Recorded| {
        request.body["max_tokens"].as_u64().or(request.body["max_completion_tokens"].as_u64()).unwrap()
    };
    let limits: Vec<_> = talk.summary_requests().iter().map(|request| limit(request)).collect();
    assert!(matches!(limits[..], [first, second, 8192] if first < second), "{limits:?}");
    talk.assert_unchanged();
}

#[test]
fn a_summary_that_stays_too_long_is_used_with_a_warning() {
    let mut talk = Talk::new(script![Answer::text(&filler(4500)), Answer::text(&filler(4000))], json!({}));
    talk.editor.compact();
    assert_eq!(talk.editor.view.last("compaction")["summary"], filler(4000));
    assert_has(talk.editor.view.notices(), &["longer than"]);
}

#[test]
fn a_refused_part_is_split_until_it_fits_and_the_trace_keeps_the_last_ten() {
    let mut talk = Talk::new(small_model(1000, done()), json!({}));
    talk.editor.compact();
    let accepted: String = talk
        .summary_requests()
        .iter()
        .filter(|request| request.body_bytes / 4 <= 1000)
        .map(|request| request.text())
        .collect();
    assert_has(accepted, &["Build the shop.", "Answer-0:", "Add a cart.", "Answer-1:"]);
    assert_has(&talk.editor.view.last("compaction")["summary"], &[SUMMARY]);
    let trace = talk.trace(false);
    assert_eq!((trace.len(), &trace[9]["number"]), (10, &json!(talk.summary_requests().len())));
}

#[test]
fn a_compaction_gives_up_at_64_requests() {
    let mut talk = Talk::new(small_model(330, done()), json!({}));
    talk.editor.compact();
    assert_eq!(talk.summary_requests().len(), 64);
    assert_has(talk.editor.view.notices(), &["more than 64 requests"]);
    talk.assert_unchanged();
}

#[test]
fn the_offline_planner_writes_no_summary() {
    let mut talk = Talk::new(script![done()], json!({"provider": "mock"}));
    talk.editor.compact();
    assert_has(talk.editor.view.notices(), &["was not compacted"]);
    talk.assert_unchanged();
}
