//! The planner's next step for each intent, given what its earlier calls returned.

use serde_json::{Value, json};

use super::intent::Intent;
use super::starters::{self, PYTHON};

const MAX_QUOTED_LINES: usize = 40;
const MAX_QUOTED_CHARS: usize = 4000;

const ABILITIES: &str = "I did not recognise that request. Choose a real model for open-ended work, or ask me to:

- create a python script called fib.py that prints fibonacci
- list the files, or explain this project
- read README.md
- search for TODO
- run the tests, or run `git status`
- replace `old` with `new` in a file
- delete a file";

pub(super) struct CallOutcome<'a> {
    pub text: &'a str,
    pub failed: bool,
}

pub(super) struct PlannerStep {
    pub thought: String,
    pub text: String,
    pub action: Option<PlannedCall>,
}

pub(super) struct PlannedCall {
    pub tool: &'static str,
    pub arguments: Value,
}

fn call(thought: &str, text: impl Into<String>, tool: &'static str, arguments: Value) -> PlannerStep {
    PlannerStep { thought: thought.to_owned(), text: text.into(), action: Some(PlannedCall { tool, arguments }) }
}

fn answer(text: String) -> PlannerStep {
    PlannerStep { thought: "The result is in, so I will report what happened.".to_owned(), text, action: None }
}

fn list(thought: &str) -> PlannerStep {
    call(thought, "I will list the files.", "list_files", json!({}))
}

fn run(thought: &str, lead: &str, command: &str) -> PlannerStep {
    call(thought, format!("{lead} `{command}`."), "run_command", json!({"command": command}))
}

/// Tells the outcome in the tool's own words, so that a rejection or a failure is never passed off as success.
fn report(outcome: &CallOutcome<'_>, success: &str, attempt: &str) -> PlannerStep {
    let lead = if outcome.failed { format!("{attempt} did not succeed:") } else { success.to_owned() };
    answer(format!("{lead}\n\n{}", quote(outcome.text)))
}

fn quote(text: &str) -> String {
    let text = text.trim_end();
    let lines = text.split_inclusive('\n').take(MAX_QUOTED_LINES);
    let shown: String = lines.flat_map(str::chars).take(MAX_QUOTED_CHARS).collect();
    let longest_run = shown.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let more = if shown.len() < text.len() { "\n…" } else { "" };
    format!("{fence}text\n{}{more}\n{fence}", shown.trim_end())
}

pub(super) fn next(intent: &Intent, outcomes: &[CallOutcome<'_>]) -> PlannerStep {
    match (intent, outcomes) {
        (Intent::Create { path, wish }, _) => create(path, wish, outcomes),
        (Intent::Replace { old, new, path }, []) => call(
            "This is an exact replacement in one file.",
            format!("I will edit `{path}`."),
            "replace_in_file",
            json!({"path": path, "old_text": old, "new_text": new}),
        ),
        (Intent::Replace { path, .. }, [.., last]) => {
            report(last, &format!("I edited `{path}`."), &format!("Editing `{path}`"))
        }
        (Intent::Delete { path }, []) => {
            call("One file is to go.", format!("I will delete `{path}`."), "delete_file", json!({"path": path}))
        }
        (Intent::Delete { path }, [.., last]) => {
            report(last, &format!("I deleted `{path}`."), &format!("Deleting `{path}`"))
        }
        (Intent::Read { path }, []) => {
            call("The request names a file.", format!("I will read `{path}`."), "read_file", json!({"path": path}))
        }
        (Intent::Read { path }, [.., last]) => {
            report(last, &format!("This is `{path}`:"), &format!("Reading `{path}`"))
        }
        (Intent::Search { query }, []) => call(
            "A plain text search of the workspace answers this.",
            format!("I will search for `{query}`."),
            "search_text",
            json!({"query": query}),
        ),
        (Intent::Search { .. }, [.., last]) => report(last, "The search returned:", "The search"),
        (Intent::Run { command }, []) => run("The command is given word for word.", "I will run", command),
        (Intent::RunTests, []) => list("The project's files will show how its tests are run."),
        (Intent::RunTests, [files]) if !files.failed => match test_command(files.text) {
            Some(command) => run("The files show which test runner this project uses.", "I will run", &command),
            None => answer("I found no test runner that I know. Give me the command: run `make test`.".to_owned()),
        },
        (Intent::Run { .. }, [.., last]) | (Intent::RunTests, [_, .., last]) => {
            report(last, "The command returned:", "The command")
        }
        (Intent::List, []) => list("A listing of the workspace answers this."),
        (Intent::Explain, []) => list("The layout and the README say the most about a project."),
        (Intent::Explain, [files]) if !files.failed && readme(files.text).is_some() => {
            let arguments = json!({"path": readme(files.text)});
            call("There is a README, which describes the project.", "I will read the README.", "read_file", arguments)
        }
        (Intent::Explain, [files, .., last]) => {
            let readme = report(last, "Its README begins:", "Reading the README").text;
            answer(format!("The project holds these files:\n\n{}\n\n{readme}", quote(files.text)))
        }
        (Intent::List | Intent::Explain | Intent::RunTests, [.., last]) => {
            report(last, "The workspace holds:", "Listing the files")
        }
        (Intent::Unknown, []) => list("No recipe matches this request, so I will look around and say what I can do."),
        (Intent::Unknown, [.., last]) => {
            answer(format!("{}\n\n{ABILITIES}", report(last, "The workspace holds:", "Listing the files").text))
        }
    }
}

fn create(path: &str, wish: &str, outcomes: &[CallOutcome<'_>]) -> PlannerStep {
    let starter = starters::starter(path, wish);
    let created = format!("I created `{path}`.");
    match (outcomes, &starter.command) {
        ([], _) => call(
            "The request names a new file. I will pick a starter by its extension.",
            format!("I will create `{path}` as {}.", starter.summary),
            "create_file",
            json!({"path": path, "content": starter.content}),
        ),
        ([creation], Some(command)) if !creation.failed => {
            run("Running the file will show whether it works.", &format!("{created} To try it, I can run"), command)
        }
        ([creation], _) => report(creation, &created, &format!("Creating `{path}`")),
        ([.., last], _) => report(last, &format!("{created} Running it returned:"), &format!("{created} Running it")),
    }
}

fn readme(listing: &str) -> Option<&str> {
    listing.split_whitespace().find(|name| name.to_ascii_lowercase().starts_with("readme"))
}

fn test_command(listing: &str) -> Option<String> {
    let names = || listing.split_whitespace();
    let runners = [
        ("Cargo.toml", "cargo test"),
        ("package.json", "npm test"),
        ("go.mod", "go test ./..."),
        ("pom.xml", "mvn test"),
        ("pytest.ini", "pytest"),
        ("conftest.py", "pytest"),
    ];
    if let Some((_, command)) = runners.iter().find(|(manifest, _)| names().any(|name| name == *manifest)) {
        Some((*command).to_owned())
    } else if names().any(|name| name.ends_with(".py")) {
        // `unittest` looks inside a folder by itself only when that is a package.
        let is_loose =
            names().any(|name| name.starts_with("tests/")) && names().all(|name| name != "tests/__init__.py");
        let folder = if is_loose { " discover -s tests" } else { "" };
        Some(format!("{PYTHON} -m unittest{folder}"))
    } else {
        names().any(|name| name == "Makefile").then(|| "make test".to_owned())
    }
}
