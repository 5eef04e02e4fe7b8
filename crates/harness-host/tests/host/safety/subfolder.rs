//! In a subfolder of a repository, a git command does all of its work or none.

use super::*;

/// `other` differs from `main` inside and outside the workspace, and `near` only inside.
const REPOSITORY: &str = "git init -qb main; mkdir \"it's here\"; cd it*; echo main | tee in ../out
    echo 'git checkout other; echo finished' >switch.sh; git add -A ..; git commit -qm main
    git checkout -qb near; echo near >in; git commit -qam near
    git checkout -qb other main; echo other | tee in ../out; git commit -qam other; git checkout -q main
    git config alias.co checkout; git config alias.go '!git switch'";
const STATE: &str = "git log --format=%s%d; git status --short; git stash list; cat in ../out";

/// Runs `line` after `before`, and returns the repository's state before and after, with what was printed.
fn run(before: &str, line: &str, typed: &str) -> ([String; 2], String) {
    let project = Project::with(&[("../user/.gitconfig", "[user]\nname = t\nemail = t@example.invalid\n")]);
    // Commands may write anywhere in the temp folder.
    let top = tempfile::tempdir_in("/var/tmp").unwrap();
    let root = top.path().join("it's here");
    let sh = |script: &str, folder: &std::path::Path| {
        Process::start(project.program("sh").args(["-ec", script]).current_dir(folder)).finish("").exits(0).stdout
    };
    sh(&format!("{REPOSITORY}\n{before}"), top.path());
    let earlier = sh(STATE, &root);
    let flags = ["--auto", "--set", "sandbox.mode=required", "--dir", root.to_str().unwrap()];
    let ran = project.run_typing(typed, task_of(&[shell(line)]), &flags).exits(0);
    ([earlier, sh(STATE, &root)], ran.stderr.clone())
}

#[test]
fn what_would_rewrite_files_outside_does_not_start_until_it_is_allowed_outside() {
    let dirty = "echo mine | tee in ../out";
    for (before, line) in [
        ("", "git checkout other"),
        ("", "git -C .. -c a.b=c switch other 2>&1 | tail -n 3"),
        ("git checkout -q other", "git checkout -"),
        ("", "git checkout other -- ../out"),
        ("", "git merge other"),
        ("", "git pull . other"),
        ("", "git rebase other"),
        ("", "git cherry-pick other"),
        ("", "git reset --hard other"),
        ("", "git rm -q in ../out"),
        (dirty, "git stash"),
        (dirty, "git restore :/"),
        (&format!("{dirty}; git stash -q"), "git stash pop"),
        ("", "git co other"),
        ("", "git go other"),
        ("", "sh switch.sh"),
    ] {
        let ([earlier, later], printed) = run(before, line, "n\n");
        assert_eq!(later, earlier, "{line}");
        assert_has(printed, &["git did not run", "Run it outside the sandbox?"]);
    }
    assert_has(&run("", "git checkout other", "y\n").0[1], &["HEAD -> other", "\nother\nother\n"]);
}

#[test]
fn what_stays_inside_runs_in_the_sandbox() {
    for line in [
        "echo new >in; git add -A; sh -c 'git commit -qm new'",
        "git checkout -b new",
        "git co near",
        "git merge near",
        "git checkout other -- in",
        "git reset --hard near",
        "echo mine >in; git stash; git stash pop",
        "git mv in moved; touch in",
    ] {
        let ([earlier, later], printed) = run("", line, "");
        assert_ne!(later, earlier, "{line}: {printed}");
        assert_lacks(printed, &["outside the sandbox", "✗"]);
    }
}

#[test]
fn a_checkout_that_gets_past_the_guard_is_not_silent() {
    assert_has(run("", "$(git --exec-path)/git checkout other", "").1, &["seems to have blocked"]);
}
