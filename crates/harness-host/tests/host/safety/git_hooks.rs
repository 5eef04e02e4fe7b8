//! Every place that git runs hooks from grants power.

use super::*;

const WITH_SUBMODULE: &str = "git init -q ../lib; git -C ../lib commit -qm x --allow-empty; git init -q
    git -c protocol.file.allow=always submodule -q add ../lib libs/sub";

fn prepared(script: &str) -> Project {
    let project = Project::with(&[("../user/.gitconfig", "[user]\nname = t\nemail = t@example.invalid\n")]);
    Process::start(project.program("sh").args(["-ec", script])).finish("").exits(0);
    project
}

#[test]
fn a_file_tool_asks_wherever_the_hooks_or_the_config_lie() {
    let shared = format!("{WITH_SUBMODULE}; git -C libs/sub config core.hooksPath ../../shared");
    let cases: &[(&str, &[&str])] = &[
        ("git init -q; git config core.hooksPath .githooks", &[".githooks/pre-commit", ".githooks/lib/a.sh"]),
        ("git init -q; git config --global core.hooksPath 'my hooks'", &["my hooks/pre-push"]),
        ("git config --global core.hooksPath '~/../project/all'", &["all/pre-push"]),
        ("git init -q; mkdir real; ln -s real link; git config core.hooksPath link", &["real/pre-commit"]),
        ("git init -q; git config core.hooksPath .", &["pre-commit"]),
        ("git init -q; git config core.hooksPath .husky/_", &[".husky/pre-commit", ".husky/_/h"]),
        ("git init -q; ln -s ../../tools/check .git/hooks/pre-commit", &["tools/check"]),
        ("git init -q; rm -r .git/hooks; ln -s ../tools .git/hooks", &["tools/pre-commit"]),
        (r#"git init -q; echo 'sh "$top/ci/a.sh" docs/a.md; ci/b' >.git/hooks/pre-push"#, &["ci/a.sh", "ci/b"]),
        ("git init -q inner; git -C inner config core.hooksPath h", &["inner/h/pre-commit"]),
        ("git init -q ..; git config core.hooksPath project/h", &["h/pre-commit"]),
        (
            "git init -q; git commit -qm x --allow-empty; git worktree add -q w; git config core.hooksPath h",
            &["w/h/pre-commit"],
        ),
        (&shared, &["shared/pre-commit", ".git/modules/libs/sub/hooks/pre-commit"]),
        ("git init -q; git config include.path ../team.ini; git config -f team.ini include.path more", &["more"]),
        ("git init -q; git config includeIf.onbranch:x.path ../later.ini", &["later.ini"]),
        ("git init -q; git config core.fsmonitor tools/watch", &["tools/watch"]),
        ("git init -q --separate-git-dir store", &["store/hooks/pre-commit", "store/info/attributes"]),
        ("git init -q --bare remote.git", &["remote.git/hooks/post-receive"]),
        ("true", &[".agent/a", ".github/instructions/a"]),
    ];
    for (script, powerful) in cases {
        let ordinary = ["src/hooks/pre-commit", "docs/a.md"].map(|path| (write(path, "x"), Fate::Runs));
        let fates: Vec<_> = powerful.iter().map(|path| (write(path, "x"), Fate::Asks)).chain(ordinary).collect();
        prepared(script).expect_fates(&["--mode", "accept_edits"], &fates);
    }
}

#[test]
fn a_change_of_the_config_counts_from_the_next_step() {
    let steps =
        [(write("h/a", "x"), Fate::Runs), (shell("sh setup.sh"), Fate::Runs), (write("h/pre-commit", "x"), Fate::Asks)];
    prepared("git init -q; echo git config core.hooksPath h >setup.sh")
        .expect_fates(&["--mode", "accept_edits", "--set", "commandPolicy=auto-all"], &steps);
}

#[test]
fn a_command_that_writes_a_hook_is_stopped_or_told_of() {
    for (script, line, path) in [
        ("git init -q; git config core.hooksPath h; mkdir h", "echo true >h/pre-commit", "h/pre-commit"),
        ("git init -q; git config core.hooksPath .git/h; mkdir .git/h", "echo true >.git/h/update", ".git/h/update"),
        (WITH_SUBMODULE, "touch .git/modules/libs/sub/hooks/update", ".git/modules/libs/sub/hooks/update"),
        ("true", "git init -q; git config core.hooksPath h", ".git"),
        ("true", "git init -q; git config core.fsmonitor false", ".git"),
    ] {
        let project = prepared(script);
        let run = project.run(task_of(&[shell(line)]), &["--auto"]).exits(0);
        assert!(
            !project.has(path) || run.stderr.contains(&format!("A command changed {path}")),
            "{line}: {}",
            run.stderr
        );
    }
}
