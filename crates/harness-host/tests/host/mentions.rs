//! `@` in a message, and the search that completes it.

use crate::kit::*;

fn sent(project: &Project, message: &str) -> (String, String) {
    let server = Server::start(script![done()]);
    let output = project.output(&server, &["run", message, "--auto"]).exits(0);
    (server.requests()[0].text(), output.stderr)
}

#[test]
fn files_and_folders_are_attached_once_and_other_words_are_left_alone() {
    let files = [("a.txt", "alpha"), ("b é.txt", "beta"), ("src/inner.rs", "gamma"), ("example.com", "delta")];
    let (request, _) = sent(&Project::with(&files), "See @a.txt, (@a.txt) @\"b é.txt\" @src @nobody me@example.com @");
    assert_has(&request, &["beta", "inner.rs"]);
    assert_lacks(&request, &["gamma", "delta", "Not attached"]);
    assert_eq!(request.matches("alpha").count(), 1);
}

#[test]
fn a_secret_a_denied_file_or_one_outside_is_never_attached() {
    let rules = json!({"version": 1, "rules": [{"effect": "deny", "tool": "read", "path": "private/**"}]}).to_string();
    let files =
        [(".env", "hidden"), ("private/a", "hidden"), ("../outside", "hidden"), (".harness/permissions.json", &rules)];
    let project = Project::with(&files);
    #[cfg(unix)]
    for (link, target) in [("innocent", ".env"), ("exit", "../outside")] {
        std::os::unix::fs::symlink(target, project.root.join(link)).unwrap();
    }
    let (request, stderr) = sent(&project, "@.env @./private/../.env @private/a @../outside @innocent @exit @.");
    assert_lacks(request, &["hidden"]);
    assert_has(stderr, &[".env was not attached", "a was not attached"]);
}

#[test]
fn unsaved_text_is_what_is_attached() {
    let (project, server) = (Project::with(&[("a.txt", "on disk")]), Server::start(script![done()]));
    let mut editor = project.serve(&server, json!({}));
    editor.on("editor/unsavedText", |_| json!("being typed"));
    editor.task("@a.txt");
    assert_has(server.requests()[0].text(), &["being typed"]);
    assert_lacks(server.requests()[0].text(), &["on disk"]);
}

#[test]
fn paths_are_found_by_their_letters_without_what_is_ignored() {
    let project = Project::with(&[("src/parser.rs", ""), ("out/parser.js", ""), (".gitignore", "out/")]);
    let mut editor = project.serve(&Server::start(script![]), json!({}));
    let mut find = |query: &str| editor.call("files/find", json!({"query": query}));
    assert_eq!(find("prsr"), json!([{"path": "src/parser.rs", "isFolder": false}]));
    assert_eq!(find("src")[0]["isFolder"], true);
    project.write("fresh.md", "");
    assert_has(find(""), &["fresh.md"]);
}
