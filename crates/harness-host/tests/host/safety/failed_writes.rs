//! A full disk or a crash in the middle of a write. A limit on file size causes both, at a known byte.

use super::*;

/// Edits a file that is larger than the host may write, and returns the file's text from before.
///
/// A first, unlimited run has saved both versions, so that it is the workspace write which meets the limit.
fn edit_past_the_limit(project: &Project, crashes: bool) -> String {
    let old: String = (0..50_000).map(|number| format!("line {number}\n")).collect();
    let script = || task_of(&[replace("big", "line 0\n", "the first line\n")]);
    project.write("big", &old);
    project.run(script(), &["--auto"]).exits(0);
    project.write("big", &old);

    let server = Server::start(script());
    let host = project.command(&server, &["run", "Edit it.", "--auto"]);
    let limits = format!("ulimit -c 0; ulimit -f 200; trap {} XFSZ; exec \"$@\"", if crashes { "-" } else { "''" });
    let mut limited = project.program("sh");
    let output = limited.args(["-c", &limits, "sh"]).arg(host.get_program()).args(host.get_args()).output().unwrap();
    assert_eq!(output.status.code(), (!crashes).then_some(0), "{output:?}");
    if !crashes {
        assert_has(&results(&server)[0], &["big", "too large"]);
    }
    old
}

fn project(hard_linked: bool) -> Project {
    let project = Project::with(&[("big", "")]);
    if hard_linked {
        std::fs::hard_link(project.root.join("big"), project.root.join("../twin")).unwrap();
    }
    project
}

#[track_caller]
fn assert_untouched(project: &Project, old: &str, hard_linked: bool) {
    assert!(project.read("big") == old && (!hard_linked || project.read("../twin") == old));
    assert_eq!(project.root.read_dir().unwrap().count(), 1, "a temporary file was left");
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    for hard_linked in [false, true] {
        let project = project(hard_linked);
        assert_untouched(&project, &edit_past_the_limit(&project, false), hard_linked);
    }
}

#[test]
fn a_crash_leaves_the_old_file_or_it_is_recovered() {
    for hard_linked in [false, true] {
        let project = project(hard_linked);
        let old = edit_past_the_limit(&project, true);
        assert_eq!(project.read("big") != old, hard_linked, "only a write in place can be torn");
        assert_has(&project.run(task_of(&[]), &["--continue"]).exits(0).results()[0], &["Interrupted"]);
        assert_untouched(&project, &old, hard_linked);
    }
}
