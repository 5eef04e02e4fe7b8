//! No text from a model reaches the terminal as escape codes.

use crate::kit::*;

/// The colours are not among the host's own.
const PIECES: &[&str] = &[
    "\x1b]0;title\x07",
    "\x1b]52;c;AAAA\x1b\\",
    "\x1b[2J",
    "\x1b[8m",
    "\x1b[35m",
    "\x1bc",
    "\u{9b}2K",
    "\u{9d}",
    "\u{85}",
    "\rover",
    "\x08",
    "\x0e",
    "\x7f",
    "\u{202e}",
    "\u{2067}",
    "\u{200f}",
    "é",
    " word",
];

fn hostile(random: &mut fastrand::Rng) -> String {
    (0..6).fold("a".to_owned(), |text, _| text + random.choice(PIECES).unwrap())
}

#[track_caller]
fn assert_inert(screen: &str, seed: u64) {
    let own = [0, 1, 2, 31, 32, 33, 36].map(|code| format!("\x1b[{code}m"));
    let plain = own.iter().fold(screen.replace("\r\n", "\n"), |text, code| text.replace(code, ""));
    let drives = |c: char| (c.is_control() && !"\n\t".contains(c)) || "\u{202e}\u{2067}\u{200f}\u{f8ff}".contains(c);
    assert!(!plain.contains(drives), "seed {seed}: {plain:?}");
}

#[test]
fn whatever_the_model_writes_is_spelled_out_and_json_keeps_it() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = || hostile(&mut random);
        let calls = Answer::call(&text(), json!({}))
            .thinking(&text())
            .and_call("read_file", json!({"path": text()}))
            .and_call("search_text", json!({"query": text(), text(): 1}))
            .and_call("write_file", json!({"path": text(), "content": text()}))
            .and_call("run_command", json!({"command": format!("echo '{}'; exit 1", text())}))
            .and_call("update_todos", json!({"todos": [{"text": text(), "status": "done"}]}));
        let (answer, error) = (text(), text());
        let script = || script![calls.clone(), Answer::text(&answer)];
        let project = Project::new();
        for (steps, flags) in [(script(), &["--auto"][..]), (script![Response::error(400, &error)], &[])] {
            let server = Server::start(steps);
            let mut terminal = Terminal::run(project.command(&server, &["run", "Go."]).args(flags));
            assert_inert(&terminal.type_until("", if flags.is_empty() { "Failed" } else { "Done" }), seed);
        }
        let asked = Project::new().env("HARNESS_LOG", "debug").run(script(), &[]);
        assert_inert(&(asked.stdout.clone() + &asked.stderr), seed);

        let json = Project::new().run(script(), &["--json"]).exits(0);
        assert_inert(&json.stdout, seed);
        assert!(json.stdout.lines().any(|line| serde_json::from_str::<Value>(line).unwrap()["item"]["text"] == answer));
    }
}

#[test]
fn a_file_gets_the_exact_answer() {
    let (project, server) = (Project::new(), Server::start(script![Answer::text("a\x1b[1mb\r\n")]));
    let file = std::fs::File::create(project.root.join("../answer")).unwrap();
    let mut terminal = Terminal::run_with(&mut project.command(&server, &["run", "Go."]), |it| _ = it.stdout(file));
    terminal.type_until("", "Done");
    assert_has(project.read("../answer"), &["a\x1b[1mb"]);
}
