use harness_workspace::shell::{Dialect, analyze};

use super::{bash, project};
use crate::project::Project;

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(str::to_owned).collect()
}

#[test]
fn each_command_is_a_part() {
    let analysis = bash(&project(), "cd src && cargo test 2>&1 | tail -5; echo \"$(touch m)\"");
    let parts: Vec<_> = analysis.parts.iter().map(|part| (part.text.as_str(), part.read_only)).collect();
    let expected = [
        ("cd src", true),
        ("cargo test 2>&1", false),
        ("tail -5", true),
        ("touch m", false),
        ("echo \"$(touch m)\"", true),
    ];
    assert_eq!(parts, expected);
}

#[test]
fn allow_rules_match_strictly() {
    let project = project();
    let is_allowed =
        |line| bash(&project, line).parts.iter().all(|part| part.read_only || part.has_prefix(&words("cargo test")));
    for line in [
        "cargo test",
        "'cargo' test -p x 2>&1 | tail",
        "cargo test >/dev/null",
        "cd src && cargo test",
        "cargo test \"$(cat <<'EOF'\nit's $a (b)\nEOF\n)\"",
    ] {
        assert!(is_allowed(line), "{line}");
    }
    for line in [
        "cargo",
        "cargo testx",
        "./cargo test",
        "cargo $X test",
        "A=1 cargo test",
        "cargo test > m",
        "(cargo test) > m",
        "cargo test; touch m",
        "cargo test $(touch m)",
        "cargo test `ls`",
        "cargo test ${x@P}",
        "cargo test < /dev/tcp/127.0.0.1/9",
        "sudo cargo test",
        "cargo test '",
        "for x in test publish; do cargo $x; done",
        "",
    ] {
        assert!(!is_allowed(line), "{line}");
    }
}

#[test]
fn deny_rules_match_loosely() {
    let project = Project::new(&[]);
    let matches = |line, prefix| bash(&project, line).parts.iter().any(|part| part.may_run(&words(prefix)));
    for line in [
        "git push",
        "/usr/bin/git 'push' origin",
        "git -C x --no-pager push",
        "A=1 sudo -u x env git push > m",
        "sh -c 'ls; git push'",
        "find . -exec git push ';'",
        "echo `git push`",
        "git $VERB",
        "git push; (",
    ] {
        assert!(matches(line, "git push"), "{line}");
    }
    for line in ["git status", "git commit -m push", "echo git push", "command -v git push"] {
        assert!(!matches(line, "git push"), "{line}");
    }
    assert!(matches("git push origin main --force", "git push --force") && !matches("git push", "git push --force"));
    assert!(matches("rm x -f -r", "rm -rf") && !matches("rm -f x", "rm -rf"));
}

#[test]
fn suggested_prefixes_are_narrow() {
    let project = Project::new(&[]);
    for (line, expected) in [
        ("cargo test -p x", Some("cargo test")),
        ("npm run build -- --watch", Some("npm run build")),
        ("git commit -m x", Some("git commit")),
        ("pytest -q", Some("pytest")),
        ("python3 -m pytest -q", Some("python3 -m pytest")),
        ("uv run pytest", Some("uv run pytest")),
        ("npx tsc --noEmit", Some("npx tsc")),
        ("git", None),
        ("git -C x push", None),
        ("git config a b", None),
        ("npm run", None),
        ("npm exec x", None),
        ("docker run x", None),
        ("uv run python x.py", None),
        ("python3 x.py", None),
        ("bash -c ls", None),
        ("sudo cargo test", None),
        ("xargs rm", None),
        ("find . -delete", None),
        ("rm -rf x", None),
        ("cargo test > m", None),
    ] {
        assert_eq!(bash(&project, line).parts[0].suggested_prefix(), expected.map(words), "{line}");
    }
}

#[test]
fn visible_writes_are_listed() {
    let project = project();
    for (line, expected) in [
        ("echo x > m 2>/dev/null", "m"),
        ("cd src && echo x >> ../.git/config", ".git/config"),
        ("echo x > link.txt", "a.txt link.txt"),
        ("rm -f src/*.rs", "src/lib.rs src/main.rs"),
        ("mv a.txt src", "a.txt src/a.txt"),
        ("cp a.txt m", "m"),
        ("cp -t docs a.txt b.txt", "docs/a.txt docs/b.txt"),
        ("ln -s a.txt m", "m"),
        ("sudo tee -a m", "m"),
        ("sed -i s/a/b/ a.txt", "a.txt"),
        ("sed -i '' -e s/a/b/ a.txt", "a.txt"),
        ("touch -d now m", "m"),
        ("chmod +x a.txt", "a.txt"),
        ("chmod -x a.txt", "a.txt"),
        ("sort -o m a.txt", "m"),
        ("git config core.hooksPath x", ".git/config"),
        ("sh -c 'cd src && touch m'", "src/m"),
    ] {
        let writes: Vec<_> = bash(&project, line).parts.into_iter().flat_map(|part| part.writes).collect();
        assert_eq!(writes, expected.split(' ').map(|path| project.root.join(path)).collect::<Vec<_>>(), "{line}");
    }
}

#[test]
fn a_denied_folder_is_withheld_like_a_secret() {
    let project = project();
    let denied = project.root.join("docs");
    for line in ["cat docs/guide.md", "grep -r x --include=*.md .", "ls docs", "git show HEAD:docs/guide.md"] {
        let analysis =
            analyze(line, Dialect::Bash, &project.root, &project.workspace, &|path| path.starts_with(&denied));
        assert!(!analysis.is_read_only() && analysis.parts[0].reads[0].starts_with(&denied), "{line}");
    }
}

#[test]
fn a_line_that_cannot_be_checked_is_refused() {
    let project = Project::new(&[]);
    let nested = format!("{}ls{}", "echo \"$(".repeat(2000), ")\"".repeat(2000));
    for line in [
        "echo ".repeat(30_000),
        nested,
        ["sh"; 1000].join("|"),
        "eval ".repeat(1000) + "ls",
        "env ".repeat(1000) + "ls",
    ] {
        let analysis = bash(&project, &line);
        assert!(!analysis.is_read_only() && analysis.danger.is_some_and(|why| why.contains("to be checked")));
    }
    assert!(bash(&project, &["true"; 2000].join(" && ")).is_read_only());
}
