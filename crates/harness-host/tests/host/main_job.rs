//! Ask for a change, see the diff, approve it, and find the file changed.

use crate::kit::*;

fn fix_the_greeting() -> Vec<harness_testkit::Step> {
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
