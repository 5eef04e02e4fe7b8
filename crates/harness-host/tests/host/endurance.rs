//! Long and unruly conversations.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use crate::kit::*;

#[test]
fn a_task_of_2000_steps_finishes_in_a_16k_window() {
    let project = Project::new();
    (0..2000)
        .for_each(|number| project.write(&format!("{number}.txt"), "a line of plain text\n".repeat(number % 10 * 8)));
    let server = Server::start(small_model(16_000, numbered(2000, |number| read_call(&format!("{number}.txt")))));
    let mut host = Process::start(
        &mut project.command(&server, &["run", "Read on and on.", "--set", "compaction.contextWindowTokens=16000"]),
    );
    (1..=20).for_each(|hundreds| server.wait_for_requests(hundreds * 100));
    assert_eq!(host.finish("").exits(0).stdout, "All done.\n");

    let (summaries, steps): (Vec<_>, Vec<_>) = server.requests().into_iter().partition(|request| is_summary(request));
    assert_eq!((steps.len(), server.faults().len()), (2001, 0));
    assert!((1..100).contains(&summaries.len()), "{} summaries", summaries.len());
    assert!(steps.iter().all(|request| request.history()[1].to_string().contains("Read on and on.")));
}

/// Replies at random, until it is calmed.
struct Unruly {
    random: Mutex<Rng>,
    is_hanging: AtomicBool,
    is_calm: AtomicBool,
}

impl Unruly {
    fn reply(&self, request: &Recorded) -> Step {
        let mut random = self.random.lock().unwrap();
        let mut answer = Answer::text(&filler(if is_summary(request) { 20 } else { random.usize(..1200) }));
        if self.is_calm.load(Ordering::SeqCst) {
            return done().into();
        }
        if random.bool() {
            answer = answer.thinking("Let me think.");
        }
        for _ in 0..if is_summary(request) { 0 } else { random.usize(..4) } {
            answer = match random.usize(..5) {
                0 => answer.and_call("write_file", json!({"path": "out.txt", "content": random.u64(..).to_string()})),
                1 => answer.and_call("no such tool", json!({})),
                2 => answer.and_call("read_file", json!("{\"path\": \"in")),
                _ => answer.and_call("read_file", json!({"path": "in.txt"})),
            };
        }
        match random.usize(..14) {
            0 => Response::error(400, "no").into(),
            1 => Response::error(503, "busy").header("retry-after", "0").into(),
            2 => answer.cut_off().into(),
            3 => {
                self.is_hanging.store(true, Ordering::SeqCst);
                answer.held(&Gate::default()).into()
            }
            _ => answer.into(),
        }
    }
}

/// Follows what runs to its end, which may be a stop or a crash at any point. Says whether the host still lives.
fn meddle(editor: &mut Editor, model: &Unruly, random: &mut Rng) -> bool {
    loop {
        let (later, is_hanging) =
            (editor.heard.len() + random.usize(1..30), || model.is_hanging.load(Ordering::SeqCst));
        editor.wait_until("a moment to meddle", |editor| {
            editor.view.is_idle() || editor.view.asking().is_some() || is_hanging() || editor.heard.len() >= later
        });
        match random.usize(..if model.is_hanging.swap(false, Ordering::SeqCst) { 2 } else { 12 }) {
            _ if editor.view.is_idle() => return true,
            0 => editor.stop(),
            1 => {
                editor.process.kill();
                return false;
            }
            roll if editor.view.asking().is_some() => {
                drop(editor.decide(json!({"kind": if roll % 2 == 0 { "approve" } else { "reject" }})))
            }
            _ => {}
        }
    }
}

/// The seed fixes the choices. Where a stop or a crash lands also depends on timing, which widens the search.
#[test]
fn any_mix_of_calls_stops_crashes_and_compactions_leaves_a_history_that_every_api_accepts() {
    let seeds = std::env::var("HARNESS_TEST_SEEDS").map_or(6, |count| count.parse().unwrap());
    let mut seen = String::new();
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let model =
            Arc::new(Unruly { random: Mutex::new(random.fork()), is_hanging: false.into(), is_calm: true.into() });
        let replying = model.clone();
        let server = Server::start(script![Step::with(move |request| replying.reply(request))]);
        let mut project =
            Project::with(&[("in.txt", &"a line of plain text\n".repeat(100))]).speaking(Api::ALL[seed as usize % 3]);
        let settings = json!({"compaction.contextWindowTokens": 12_000, "compaction.keepLastMessages": random.usize(..12), "compaction.localFallback": random.bool()});
        let mut editor = project.serve(&server, settings.clone());
        editor.task("Begin.");
        let id = editor.view.id.clone();

        model.is_calm.store(false, Ordering::SeqCst);
        for round in 0..20 {
            match random.usize(..8) {
                0 => project.api = random.choice(Api::ALL).unwrap(),
                1 => project.write("AGENTS.md", format!("Rule {round}.")),
                _ => {}
            }
            editor.call("configure", project.configuration(&server, settings.clone()));
            match random.usize(..5) {
                0 => drop(editor.call_here("conversation/compact", json!({"locally": false}))),
                _ => editor.send("Go on."),
            }
            if !meddle(&mut editor, &model, &mut random) {
                editor = project.serve(&server, settings.clone());
                editor.open(Some(&id));
            }
        }

        model.is_calm.store(true, Ordering::SeqCst);
        for api in Api::ALL {
            project.api = api;
            editor.call("configure", project.configuration(&server, settings.clone()));
            assert_eq!(editor.task("Finish.")["outcome"], "done", "seed {seed}: {}", editor.view.notices());
        }
        assert_eq!(server.faults(), [""; 0], "seed {seed}");
        let mut replayed = project.serve(&server, settings);
        replayed.open(Some(&id));
        assert_eq!(replayed.view.items.len(), editor.view.items.len(), "seed {seed}");
        replayed
            .view
            .items
            .iter()
            .zip(&editor.view.items)
            .for_each(|(replayed, live)| assert_eq!(replayed, live, "seed {seed}"));
        seen.extend(editor.view.items.iter().map(|item| format!("{} {} ", item["kind"], item["outcome"])));
    }
    assert_has(seen, &["compaction", "cancelled", "interrupted"]);
}
