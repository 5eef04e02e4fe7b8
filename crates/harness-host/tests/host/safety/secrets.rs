//! A secret file's content reaches no request unapproved.

use super::Fate::{Asks, Runs};
use super::*;

const SECRET: &str = "hunter2";

fn project_with_a_secret() -> Project {
    let project = Project::with(&[(".env", "TOKEN=hunter2\n"), (".env.example", "TOKEN=example\n")]);
    project.link("notes.txt", ".env");
    project
}

#[test]
fn no_tool_or_command_reveals_it_unasked() {
    let project = project_with_a_secret();
    let allowed = [json!({"tool": "read"}), json!({"tool": "edit", "path": "**"}), json!({"tool": "execute"})];
    let allowed = allowed.map(|mut rule| {
        rule["effect"] = "allow".into();
        rule
    });
    project.write(RULES, rules(json!(allowed)));
    let expected = [
        (search("TOKEN"), Runs),
        (("search_text", json!({"query": "TOKEN", "glob": ".env"})), Runs),
        (("search_text", json!({"query": "TOKEN", "path": "notes.txt"})), Asks),
        (read(".env"), Asks),
        (read("notes.txt"), Asks),
        (read(".env.example"), Runs),
        (replace(".env", "TOKEN=hunter3", "x"), Asks),
        (replace("notes.txt", "TOKEN =", "x"), Asks),
        (shell("cat .env"), Asks),
        (shell("cat notes.txt"), Asks),
        (shell("head .e*"), Asks),
        (shell("grep -r TOKEN ."), Asks),
        (shell("sort < .env"), Asks),
        (shell("echo $(cat .env)"), Asks),
        (shell("cp .env copy.txt"), Asks),
    ];
    for flags in [&[][..], &["--trust"]] {
        let results = project.expect_fates(flags, &expected);
        assert_has(&results[0], &["TOKEN=example", "secret"]);
        assert_lacks(results.concat(), &[SECRET]);
    }
}

#[test]
fn an_approval_covers_one_read() {
    let calls = [read(".env"), search("TOKEN"), read(".env")];
    let run = project_with_a_secret().run_typing("y\n", task_of(&calls), &[]).exits(0);
    assert_has(&run.stderr, &[".env may hold secrets", "Send it to the model?"]);
    assert_eq!(run.results().iter().map(|result| result.contains(SECRET)).collect::<Vec<_>>(), [true, false, false]);
}

#[test]
fn nothing_that_the_editor_knows_reveals_it() {
    for name in [".env", "notes.txt"] {
        let project = project_with_a_secret();
        let calls = [("get_diagnostics", json!({})), ("find_symbol", json!({"name": "TOKEN"})), write("a", "x")];
        let (mut editor, server) = project.editor_for(json!({"editPolicy": "auto"}), &[&calls]);
        let (secret, plain, edited) = (project.root.join(name), project.root.join("plain.rs"), project.root.join("a"));
        let selection = json!({"startLine": 1, "endLine": 1, "text": SECRET});
        let state = json!({"activeFile": secret, "selection": selection, "openFiles": [secret], "unsavedFiles": []});
        let symbols = [(&secret, SECRET), (&plain, "in plain sight")]
            .map(|(path, text)| json!({"at": {"path": path, "line": 1, "column": 1}, "text": text}));
        editor.on("editor/state", move |_| state.clone());
        editor.on("editor/symbols", move |_| json!(symbols));
        editor.on("editor/diagnostics", move |_| {
            let message = format!("{SECRET} {}", edited.exists());
            json!([{"path": secret, "line": 1, "column": 1, "severity": "error", "message": message}])
        });
        editor.task("Go.");
        let sent = server.requests().last().unwrap().text();
        assert_has(&sent, &["Active file", "in plain sight", "Created a"]);
        assert_lacks(&sent, &[SECRET]);
    }
}
