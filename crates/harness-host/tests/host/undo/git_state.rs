//! Files that changed together with git's state wait until the user has taken that state back.

use super::*;

const BRANCHES: &str = "echo base >a; git add .; git commit -qm base; git switch -qc other; echo other >a; echo o >o; \
    git add .; git commit -qm other; git switch -q main";

/// All that the user can see of the files and of git.
fn everything(project: &Project) -> String {
    sh(project, "git status; git log --format=%H; git stash list --format=%H; git diff HEAD; git diff --cached")
}

/// The command that a preview gives for git.
fn advice(preview: &str) -> &str {
    preview.split_once("run `").and_then(|(_, rest)| rest.split_once('`')).unwrap_or_else(|| panic!("{preview}")).0
}

fn formats() -> Vec<&'static str> {
    let has_reftable = sh(&Project::new(), "git init -q --ref-format=reftable 2>&1 || true").is_empty();
    ["git init -q", "git init -q --ref-format=reftable"][..1 + usize::from(has_reftable)].to_vec()
}

#[test]
fn the_given_command_and_a_second_revert_take_everything_back() {
    let cases = [
        ("echo main >a; git commit -qam main", "git merge other", "git merge --abort"),
        ("echo main >a; git commit -qam main", "git rebase other", "git rebase --abort"),
        ("echo main >a; git commit -qam main", "git cherry-pick other", "git cherry-pick --abort"),
        ("true", "git checkout other", "git switch main"),
        ("echo mine >u", "git merge other", "git reset "),
        ("git merge -q other; echo mine >>a", "git reset --hard HEAD~", "git reset "),
        ("echo mine >>a; git stash -q", "git stash pop", "git stash store"),
        ("echo mine >>a", "git stash", "git stash pop"),
        ("true", "git mv a b", "git reset"),
    ];
    for (init, (setup, line, expected)) in formats().into_iter().flat_map(|init| cases.map(|case| (init, case))) {
        let project = Project::new();
        sh(&project, &format!("{init}; {BRANCHES}; {setup}"));
        let before = everything(&project);
        project.run(script![command(line), done()], &["--auto"]).exits(0);
        let after = everything(&project);
        let preview = project.offline(&["revert", "--yes"]).exits(3).stdout;
        assert_eq!(everything(&project), after, "{line}");
        assert!(advice(&preview).starts_with(expected), "{line}: {preview}");
        sh(&project, advice(&preview));
        project.offline(&["revert", "--yes"]).exits(0);
        assert_eq!(everything(&project), before, "{init}; {line}");
    }
}

#[test]
fn the_advice_also_works_after_later_steps() {
    let cases: [(&str, &[&str]); 3] = [
        ("echo mine >>a", &["git stash", "echo agent >>a"]),
        ("true", &["git checkout other", "echo agent >>a"]),
        ("true", &["git checkout -b feature", "echo agent >>a", "git commit -am agent"]),
    ];
    for (setup, lines) in cases {
        let project = Project::new();
        sh(&project, &format!("git init -q; {BRANCHES}; {setup}"));
        let before = everything(&project);
        project.run(lines.iter().map(|it| command(it)).chain([done()]).map(Step::from).collect(), &["--auto"]).exits(0);
        for _ in 0..3 {
            let preview = project.offline(&["revert", "--yes"]).stdout;
            sh(&project, preview.split('`').find(|words| words.starts_with("git ")).unwrap_or("true"));
        }
        assert_eq!(everything(&project), before, "{lines:?}");
    }
}

#[test]
fn a_commit_under_later_ones_holds_nothing_back() {
    let setup = format!("git init -q; {BRANCHES}; echo mine >untracked");
    let project = after_commands(&setup, &["echo new >a; git add -A; git commit -qm new"]);
    sh(&project, "git commit -qm mine --allow-empty");
    assert_lacks(project.offline(&["revert", "--yes"]).exits(0).stdout, &["git "]);
    assert_eq!([project.read("a"), project.read("untracked")], ["base\n", "mine\n"]);
}

#[test]
fn a_dropped_stash_entry_is_named() {
    let project = after_commands(&format!("git init -q; {BRANCHES}; echo mine >a; git stash -q"), &["git stash drop"]);
    assert_has(project.offline(&["revert", "--yes"]).stdout, &["`git stash store"]);
}

#[test]
fn an_edit_that_was_committed_later_is_reverted_and_the_commit_is_named() {
    let project = after_commands(&format!("git init -q; {BRANCHES}"), &["echo new >a", "git commit -qam new"]);
    assert_has(project.offline(&["revert", "--yes"]).exits(0).stdout, &["restore      a", "which `git reset "]);
}

#[test]
fn a_nested_repository_is_watched_too() {
    let project = after_commands(&format!("git init -q sub; cd sub; {BRANCHES}"), &["git -C sub checkout other"]);
    let preview = project.offline(&["revert", "--yes"]).exits(3).stdout;
    sh(&project, advice(&preview));
    assert_eq!(sh(&project, "git -C sub status -sb"), "## main\n");
}

#[test]
fn a_crash_does_not_hide_what_became_of_git() {
    let project = Project::new();
    sh(&project, &format!("git init -q; {BRANCHES}"));
    let server = Server::start(script![command(&format!("git checkout other; {}", held("true"))), done()]);
    let mut host = Process::start(&mut project.command(&server, &["run", "Go.", "--auto"]));
    await_held(&project);
    host.kill();
    let preview = project.offline(&["revert", "--yes", "--include", "."]).exits(3).stdout;
    assert_eq!((advice(&preview), sh(&project, "git status -s").as_str()), ("git switch main", ""));
}

#[test]
fn the_branch_is_known_in_every_ref_format() {
    for init in formats() {
        let project = Project::new();
        sh(&project, &format!("{init}; {BRANCHES}"));
        let run = project.run(script![write_call("new", "new"), done()], &["--auto"]).exits(0);
        assert_has(run.requests[0].text(), &["Git branch: main"]);
        sh(&project, "git switch -q other");
        assert_has(project.offline(&["revert", "--yes"]).exits(1).stderr, &["`main`", "`other`"]);
    }
}
