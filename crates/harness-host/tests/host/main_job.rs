//! Ask for a change, see the diff, approve it, and find the file changed.

use crate::kit::*;

fn fix_the_greeting() -> Vec<Step> {
    let edit = json!({"path": "greet.txt", "old_text": "Helo", "new_text": "Hello"});
    script![
        Answer::text("Let me look.").thinking("A typo, perhaps.").and_call("read_file", json!({"path": "greet.txt"})),
        Answer::call("replace_in_file", edit),
        Answer::text("I fixed the typo."),
    ]
}

#[test]
fn the_terminal_applies_an_approved_edit_on_every_api() {
    for (api, flags) in Api::ALL.into_iter().flat_map(|api| [(api, &[][..]), (api, &["--no-stream"])]) {
        let project = Project::with(&[("greet.txt", "Helo, world\n")]).speaking(api);
        let run = project.run_typing("y\n", fix_the_greeting(), flags).exits(0);
        assert_eq!(project.read("greet.txt"), "Hello, world\n");
        assert_has(&run.stdout, &["I fixed the typo."]);
        assert_lacks(&run.stdout, &["A typo, perhaps.", "Apply?"]);
        assert_has(&run.stderr, &["-Helo, world", "+Hello, world", "Apply?"]);
        assert_has(&run.results()[0], &["Helo, world"]);
        assert!(run.requests.iter().all(|request| request.api() == Some(api)));
    }
}

#[test]
fn the_editor_applies_an_approved_edit_on_every_api() {
    for api in Api::ALL {
        let (project, server) =
            (Project::with(&[("greet.txt", "Helo\n")]).speaking(api), Server::start(fix_the_greeting()));
        let mut editor: Editor = project.serve(&server, json!({}));
        editor.send("Fix the greeting.");
        let card = editor.question();
        let path = &card["approval"]["proposal"]["file"]["absolutePath"];
        assert_has(
            editor.call_here("diff/sides", json!({"item": card["id"], "absolutePath": path})),
            &["Helo", "Hello"],
        );
        assert_eq!(project.read("greet.txt"), "Helo\n");

        editor.decide(json!({"kind": "approve"}));
        editor.settle();
        assert_eq!(project.read("greet.txt"), "Hello\n");
        assert_eq!(editor.view.last("reasoning")["text"], "A typo, perhaps.");
        assert_eq!(editor.view.last("answer")["text"], "I fixed the typo.");
        assert_eq!(editor.view.last("taskEnd")["changes"][0]["path"], "greet.txt");
        assert_eq!(editor.task("Thanks.")["outcome"], "done");
        assert!(project.home.join("workspaces").is_dir() && server.faults().is_empty());
    }
}

#[test]
fn several_calls_get_one_result_each_in_order_whatever_goes_wrong() {
    for api in Api::ALL {
        let project =
            Project::with(&[("a.txt", "alpha"), ("b.txt", "beta"), ("../outside.txt", "private")]).speaking(api);
        let calls = read_call("a.txt")
            .and_call("read_file", json!({"path": "../outside.txt"}))
            .and_call("no_such_tool", json!({}))
            .and_call("read_file", json!({"what": "a.txt"}))
            .and_call("read_file", json!("{\"path\": \"b.txt\",}"));
        let results = project.run(script![calls, done()], &[]).exits(0).results();
        assert_eq!(results.len(), 5);
        results
            .iter()
            .zip(["alpha", "rejected", "no_such_tool", "path", "beta"])
            .for_each(|(result, piece)| assert_has(result, &[piece]));
        assert_lacks(&results[1], &["private"]);
    }
}

#[test]
fn a_cut_off_answer_is_continued_and_a_cut_off_call_never_runs() {
    for api in Api::ALL {
        let project = Project::new().speaking(api);
        let run = project.run(script![Answer::text("The first ha").cut_off(), Answer::text("lf.")], &[]).exits(0);
        assert_eq!(run.stdout, "The first half.\n");

        let torn = Answer::call("write_file", json!("{\"path\": \"a.txt\", \"content\": \"hal")).cut_off();
        assert_eq!(project.run(script![torn, done()], &["--auto"]).exits(0).results().len(), 1);
        assert!(!project.root.join("a.txt").exists());
    }
}

#[test]
fn a_retry_is_announced_and_replaces_the_partial_reply() {
    let partial = Response::events([json!({"choices": [{"delta": {"content": "Half a thought"}}]})]).dropped_after(1);
    let server = Server::start(script![partial, Response::error(429, "slow down").header("retry-after", "0"), done()]);
    let project = Project::new();
    let mut editor = project.serve(&server, json!({}));
    assert_eq!(editor.task("Go.")["outcome"], "done");
    assert_eq!((editor.view.all("notice").len(), editor.view.all("answer").len()), (2, 1));
    assert_eq!(editor.view.last("answer")["text"], "All done.");
}

#[test]
fn the_text_of_a_stopped_reply_is_sent_with_the_next_message() {
    for api in Api::ALL {
        let gate = Gate::default();
        let partial = Answer::text("Option one is").thinking("Hmm.").and_call("list_files", json!({})).held(&gate);
        let (project, server) = (Project::new().speaking(api), Server::start(script![partial, done()]));
        let mut editor = project.serve(&server, json!({}));
        editor.send("What are my options?");
        editor.wait_until("the call to begin", |editor| !editor.view.all("tool").is_empty());
        editor.stop();
        gate.wait_until_abandoned();
        assert_eq!(editor.view.last("taskEnd")["outcome"], "cancelled");
        assert!(editor.view.all("tool").is_empty());

        assert_eq!(editor.task("Take that one.")["outcome"], "done");
        assert_has(server.requests()[1].text(), &["Option one is", "Take that one."]);
        assert_eq!(server.faults(), [""; 0]);
    }
}

#[test]
fn the_offline_planner_drives_the_real_tools_and_contacts_nothing() {
    let (project, server) = (Project::new(), Server::start(script![]));
    let arguments = ["run", "create a python script called fib.py that prints fibonacci", "--provider", "mock"];
    let output = Process::start(&mut project.command(&server, &arguments)).finish("y\n").exits(0);
    assert_has(output.stdout, &["not a", "model"]);
    assert_has(project.read("fib.py"), &["def "]);
    assert_eq!(server.connections(), 0);
}
