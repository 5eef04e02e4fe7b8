//! What the terminal says about reverting leads to the task that was meant, and to all of it.

use super::*;

/// Pastes the suggested command into a shell in another folder, and returns what it says in turn.
fn paste(project: &Project, said: &str) -> String {
    let words = said.split_once("`harness-host ").unwrap().1.split_once("` takes").unwrap().0;
    let mut shell = project.program("sh");
    shell.current_dir(&project.home).args(["-c", &format!("\"$0\" {words} --provider mock --yes")]);
    Process::start(shell.arg(project.host(&[]).get_program())).finish("").exits(0).stderr
}

fn exist(project: &Project, paths: &[&str]) -> Vec<bool> {
    paths.iter().map(|path| project.root.join(path).exists()).collect()
}

#[test]
fn the_suggested_commands_reach_this_very_task_when_pasted() {
    let project = Project::with(&[("../it's $é/kept", "")]);
    let (other, outside) = ("../it's $é/b", "../outside");
    let flags = [
        "--auto",
        "--dir=.",
        "--dir=../it's $é",
        "--set=chat.saveFolder=~/my chats",
        "--set=allowOutsideWorkspace=true",
    ];
    let steps = script![write_call("a", "a"), write_call(other, "b"), write_call(outside, "c"), done()];
    let run = project.run_typing("y\n", steps, &flags).exits(0);
    project.run(script![write_call("later", "l"), done()], &flags).exits(0);
    let reverted = paste(&project, &run.stderr);
    assert_eq!(exist(&project, &["a", other, outside, "later"]), [false, false, false, true]);
    paste(&project, &reverted);
    assert_eq!(exist(&project, &["a", other, outside, "later"]), [true; 4]);
}

#[test]
fn an_unsaved_run_suggests_no_revert() {
    let run = Project::new().run(script![write_call("a", "a"), done()], &["--auto", "--set=chat.saveEnabled=false"]);
    assert_has(&run.stderr, &["cannot be reverted"]);
    assert_lacks(&run.stderr, &["harness-host revert"]);
}

#[test]
fn without_one_of_the_tasks_folders_nothing_changes_and_the_folder_is_named() {
    let (project, paths) = (Project::with(&[("../second/kept", "")]), ["a", "../second/new/b"]);
    let steps = script![write_call(paths[0], "a"), write_call(paths[1], "b"), done()];
    project.run(steps, &["--auto", "--dir=.", "--dir=../second"]).exits(0);
    let second = project.root.with_file_name("second").display().to_string();
    for arguments in [["revert", "--yes"].as_slice(), &["rewind", &step_of(&project, "> Do"), "--yes"]] {
        assert_has(project.offline(arguments).exits(1).stderr, &[&format!("Add --dir {second} after")]);
        assert_eq!(exist(&project, &paths), [true; 2]);
    }
    project.offline(&["revert", "--yes", "--file", "."]).exits(0);
    assert_eq!(exist(&project, &paths), [false, true]);
    project.offline(&["revert", "--yes", "--dir", ".", "--dir", &second]).exits(0);
    assert_eq!(exist(&project, &paths), [false; 2]);
}

/// The last step whose line holds `text`.
fn step_of(project: &Project, text: &str) -> String {
    let steps = project.offline(&["rewind"]).exits(0).stdout;
    steps.lines().rfind(|line| line.contains(text)).unwrap().split_whitespace().next().unwrap().to_owned()
}

fn after_two_tasks() -> Project {
    let project = Project::new();
    project.run(script![write_call("a", "a"), done()], &["--auto"]).exits(0);
    project.run(script![write_call("b", "b"), write_call("c", "c"), done()], &["--auto", "--continue"]).exits(0);
    project
}

#[test]
fn a_task_that_was_rewound_out_of_the_conversation_alone_is_still_the_last() {
    for step in ["> Do", " c (1 changed)"] {
        let project = after_two_tasks();
        project.offline(&["rewind", &step_of(&project, step), "--conversation-only", "--yes"]).exits(0);
        assert_has(project.offline(&["revert", "--yes", "--file=c", "--hunk=1"]).exits(1).stderr, &["set aside"]);
        for _ in 0..2 {
            project.offline(&["revert", "--yes"]).exits(0);
            assert_eq!(exist(&project, &["a", "b", "c"]), [true, false, false]);
        }
    }
}

#[test]
fn a_task_that_was_rewound_with_its_files_is_passed_over() {
    let project = after_two_tasks();
    project.offline(&["rewind", &step_of(&project, "> Do"), "--yes"]).exits(0);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(exist(&project, &["a", "b", "c"]), [false; 3]);
}

#[test]
fn a_conflict_shows_the_change_that_is_left_and_what_to_do() {
    let project = Project::with(&[("a", LINES)]);
    project.run(script![edit("a", "5", "agent"), done()], &["--auto"]).exits(0);
    project.write("a", with_line(LINES, "5", "mine"));
    let output = project.offline(&["revert", "--yes"]).exits(3);
    assert_has(output.stdout, &["What cannot be applied to a:", "-agent\n+5\n"]);
    assert_has(output.stderr, &["Edit it by hand"]);
}
