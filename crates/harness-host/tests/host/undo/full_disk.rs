//! With no room for the host's own state, nothing is changed that could not be undone, and nothing is lost.

use std::process::Command;

use super::*;

/// A small disk under the host's state, where this user may mount one.
struct SmallDisk<'a>(&'a Path);

impl<'a> SmallDisk<'a> {
    fn mount(home: &'a Path) -> Option<Self> {
        let mounted = Command::new("mount").args(["-t", "tmpfs", "-o", "size=1m", "tmpfs"]).arg(home).output();
        mounted.ok().filter(|output| output.status.success()).map(|_| Self(home))
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("-l").arg(self.0).output();
    }
}

/// Runs a terminal command with about this much room, and returns its exit code and stderr.
fn with_room(project: &Project, disk: Option<&SmallDisk>, blocks: u64, mut host: Command) -> (Option<i32>, String) {
    let filler = project.home.join("filler");
    if disk.is_some() {
        std::fs::write(&filler, vec![1; 2 << 20]).unwrap_err();
        let file = std::fs::File::options().write(true).open(&filler).unwrap();
        file.set_len(file.metadata().unwrap().len().saturating_sub(blocks * 4096)).unwrap();
    } else {
        // A limit on the size of files fails writes in the same places. Its blocks are 512 or 1024 bytes.
        let limit = project.saved_path("log.jsonl").metadata().unwrap().len() / 1024 + blocks * 4;
        let mut limited = project.program("sh");
        limited.args(["-c", &format!("ulimit -Sf {limit}; trap '' XFSZ; exec \"$@\""), "sh"]);
        limited.arg(host.get_program()).args(host.get_args());
        host = limited;
    }
    let output = Process::start(&mut host).finish("");
    let _ = std::fs::remove_file(filler);
    (output.code, output.stderr)
}

#[test]
fn a_full_disk_is_named_and_everything_can_be_reverted_once_there_is_room() {
    for (mounts, blocks) in [true, false].into_iter().flat_map(|mounts| [0, 2, 5, 9].map(|blocks| (mounts, blocks))) {
        let project = Project::with(&[("a", LINES)]);
        let disk = if mounts { SmallDisk::mount(&project.home) } else { None };
        let (start, long) = (tree(&project.root), |word: &str| word.repeat(6000));
        project.run(script![edit("a", "2", "two"), done()], &["--auto"]).exits(0);

        let steps = ["b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p", "q"];
        let steps = steps.iter().flat_map(|name| [write_call(name, &long(name)), command(&format!("echo {name} >>a"))]);
        let server = Server::start(steps.chain([done()]).map(Step::from).collect());
        let task = project.command(&server, &["run", "More.", "--auto", "--continue"]);
        let (code, stderr) = with_room(&project, disk.as_ref(), blocks, task);
        assert_eq!(code, Some(1), "{stderr}");
        assert_has(stderr, &["could not be saved", if disk.is_some() { "No space left" } else { "too large" }]);

        let steps = project.offline(&["rewind"]).exits(0).stdout;
        let first = steps.split_whitespace().next().unwrap();
        let (code, stderr) = with_room(
            &project,
            disk.as_ref(),
            0,
            project.command(&server, &["rewind", first, "--yes", "--files-only"]),
        );
        assert!(code == Some(0) || stderr.contains("No space left") || stderr.contains("too large"), "{stderr}");

        project.offline(&["rewind", first, "--yes", "--files-only"]).exits(0);
        assert_eq!(tree(&project.root), start, "with {blocks} blocks");
        assert_has(project.run(script![done()], &["--continue"]).exits(0).requests[0].text(), &["two"]);
    }
}

#[test]
fn a_step_whose_snapshot_does_not_fit_stops_the_task_and_can_be_reverted() {
    let project = Project::with(&[("notes", "mine")]);
    project.run(script![done()], &[]).exits(0);
    // The host may not write so large a file, but the command may.
    let line = "rm notes; ulimit -Sf unlimited; seq 200000 >made";
    let server = Server::start(script![command(line), command("touch later"), done()]);
    let (code, stderr) = with_room(&project, None, 50, project.command(&server, &["run", "Go.", "--auto"]));
    assert_eq!((code, names(&project).as_str()), (Some(1), "made"), "{stderr}");
    assert_has(stderr, &["Stopped", "too large"]);
    project.offline(&["revert", "--yes"]).exits(0);
    assert_eq!(names(&project), "notes");
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_keeps_its_result_when_the_notice_before_it_cannot_be_saved() {
    use harness_protocol::{PROTOCOL_REVISION, VERSION};
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let project = Project::with(&[("pkg/AGENTS.md", "Be brief."), ("pkg/a", "the content")]);
    let server = Server::start(script![read_call("pkg/a"), done()]);
    let mut host = project.program("sh");
    host.args(["-c", "echo $$ >../pid; trap '' XFSZ; exec \"$0\" serve", env!("CARGO_BIN_EXE_harness-host")]);
    let mut editor = Editor::talking_to(Process::start(&mut host));
    let configuration = project.configuration(&server, json!({}));
    let hello =
        json!({"protocol": PROTOCOL_REVISION, "version": VERSION, "editor": "Test", "configuration": configuration});
    editor.call("initialize", hello);
    editor.open(None);
    let pid = Pid::from_raw(project.read("../pid").trim().parse().unwrap());
    // The read asks this while it runs. The next thing to be saved is the notice of the instruction file.
    editor.on("editor/unsavedText", move |_| {
        prlimit(pid, Resource::Fsize, Rlimit { current: Some(1), maximum: Some(1) }).unwrap();
        Value::Null
    });
    assert_eq!(editor.task("Go.")["outcome"], "failed");
    assert_has(editor.view.notices(), &["Instructions: pkg/AGENTS.md", "could not be saved"]);
    assert_has(&editor.view.last("tool")["output"], &["the content"]);
}
