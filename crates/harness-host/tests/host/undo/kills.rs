//! The host is killed at random moments of a task and of a revert.

use std::time::Duration;

use fastrand::Rng;

use super::*;

const STEPS: usize = 6;

fn version(number: usize) -> String {
    format!("version {number}\n").repeat(4000)
}

/// The seed fixes the step and the delay. Where the kill lands also depends on timing, which widens the search.
#[test]
fn a_kill_loses_no_completed_step_and_leaves_no_half_written_file() {
    for seed in seeds(8) {
        eprintln!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let project = Project::with(&[("a", &version(0))]);
        let start = tree(&project.root);
        let call = |step| match step % 3 {
            0 => write_call("a", &version(step + 1)),
            1 => write_call(&format!("new{step}/b"), &version(step + 1)),
            _ => command(&format!("mkdir made{step}")),
        };
        let server = Server::start((0..STEPS).map(call).chain([done()]).map(Step::from).collect());
        let mut host = Process::start(&mut project.command(&server, &["run", "Go.", "--auto", "--no-stream"]));
        server.wait_for_requests(random.usize(1..=STEPS));
        std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
        host.kill();
        // A result that the model has been sent belongs to a completed step.
        let completed = server.requests().last().unwrap().tool_results();

        let results = project.run(script![done()], &["--continue"]).exits(0).results();
        assert!(results.starts_with(&completed), "{completed:?} became {results:?}");
        for (path, (_, text)) in tree(&project.root) {
            let is_whole = (0..=STEPS).any(|number| text == version(number));
            assert!(is_whole || project.root.join(&path).is_dir(), "{path} has {} bytes", text.len());
        }
        let is_left_out = project.offline(&["revert"]).stdout.contains("left out");
        project.offline(&["revert", "--yes", "--include", "."][..if is_left_out { 4 } else { 2 }]).exits(0);
        assert!(tree(&project.root) == start, "{:?} is left", tree(&project.root).keys());
    }
}

#[test]
fn a_killed_revert_can_be_undone_or_finished() {
    for seed in seeds(2) {
        let project = Project::new();
        (0..200).for_each(|number| project.write(&number.to_string(), "old\n"));
        let before = tree(&project.root);
        project.run(script![command("for f in *; do echo new >$f; done"), done()], &["--auto"]).exits(0);
        let (after, server) = (tree(&project.root), Server::start(script![]));
        let mut host = Process::start(&mut project.command(&server, &["revert", "--yes"]));
        wait_until("the revert to begin", || project.read("0") == "old\n");
        host.kill();

        let (arguments, expected) = if seed % 2 == 0 {
            (&["revert", "--yes", "--undo"][..], after)
        } else {
            (&["revert", "--yes"][..], before)
        };
        project.offline(arguments).exits(0);
        assert_eq!(tree(&project.root), expected, "seed {seed}");
    }
}
