use std::{
    fs::File,
    io::Read,
    os::unix::fs::OpenOptionsExt,
    process::Command,
    time::{Duration, Instant},
};

use harness_workspace::process::{Exit, Launch, SPOOL_LIMIT};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use super::{PATIENCE, interrupt, run, shell};
use crate::project::{Project, assert_refused};

/// A named pipe that every process of a command holds open, so that it closes when the last one ends.
pub struct Lifeline {
    project: Project,
    pipe: File,
}

impl Lifeline {
    pub fn new() -> Self {
        let project = Project::new(&[]);
        project.pipe("lifeline");
        let flags = rustix::fs::OFlags::NONBLOCK.bits().cast_signed();
        let pipe = File::options().read(true).custom_flags(flags).open(project.root.join("lifeline")).unwrap();
        Self { project, pipe }
    }

    /// Starts children of each kind, and goes on to `then` once they have all settled.
    fn line(then: &str) -> String {
        let detached = "(perl -MPOSIX -e '$| = 1; setsid; fork or %ENV = (), exec qw(/bin/sleep 300); print qq(\\n); sleep 300' 2>&- &) | read -r";
        format!("exec 3>lifeline; sleep 300 & (trap '' TERM; env -i sleep 300) & {detached}; {then}")
    }

    pub fn launch(&self, then: &str) -> Launch {
        Launch::shell(Self::line(then), &self.project.root)
    }

    #[track_caller]
    pub fn assert_closes(mut self) {
        let started = Instant::now();
        while self.pipe.read(&mut [0]).is_err() {
            assert!(started.elapsed() < PATIENCE, "a process outlived its command");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

#[tokio::test]
async fn reports_output_in_order_and_how_it_ended() {
    let (finished, live) = run(shell("echo 1; echo 2 >&2; printf 3; exit 37")).await;
    assert_eq!((finished.exit, &*finished.output, &*live), (Exit::Code(37), "1\n2\n3", "1\n2\n3"));
    assert_eq!((finished.omitted_bytes, finished.left_running), (0, false));
    assert_eq!(run(shell("kill -9 $$")).await.0.exit, Exit::Signal(9));
    let (separate, _) = run(shell("echo out; echo error >&2").separate_stderr()).await;
    assert_eq!((&*separate.output, &*separate.stderr), ("out\n", "error\n"));
}

#[tokio::test]
async fn input_never_hangs() {
    assert_eq!(run(shell("cat; $PAGER; : </dev/tty")).await.0.exit, Exit::Code(1));
    let input = "x".repeat(1 << 20);
    assert_eq!(run(shell("cat").stdin(input.as_str())).await.1, input);
    assert_eq!(run(shell("true").stdin(input)).await.0.exit, Exit::Code(0));
}

#[tokio::test]
async fn a_start_that_fails_says_why() {
    assert_refused(Launch::program("no-such-program", ["a"], "/").spawn().map(drop), "Could not start no-such-program");
    assert_refused(Launch::shell("true", "/no/such/folder").spawn().map(drop), "is not a folder");
}

#[tokio::test]
async fn terminal_output_becomes_plain_text_however_it_is_split() {
    let raw = b"\x1b[31mr\xc3\xa9d\x1b[0m\tx\r\n1%\r50%\r\x1b[Kdone\r\n\x1b]0;never closed\nbad \xff\nlast\r";
    let expected = "réd\tx\ndone\n\nbad \u{fffd}\nlast";
    let (whole, live) = run(shell("cat").stdin(raw)).await;
    assert_eq!((&*whole.output, &*live), (expected, expected));
    let trickle = "$| = 1; while (read STDIN, $byte, 1) { print $byte; select undef, undef, undef, 0.002 }";
    let (split, live) = run(Launch::program("perl", ["-e", trickle], "/").stdin(raw)).await;
    assert_eq!(split.output, expected);
    assert!(!live.contains(['\r', '\x1b']) && !live.contains("50%") && live.contains("\ndone\n"), "{live:?}");
}

#[tokio::test]
async fn huge_output_keeps_its_head_and_tail_and_a_capped_spool() {
    let project = Project::new(&[]);
    let launch =
        shell("echo HEAD; yes é | head -c 18000000; echo TAIL").budget(1000).spool(project.root.join("d/spool"));
    let (finished, live) = run(launch).await;
    let (head, tail) =
        finished.output.split_once(&format!("[… {} bytes omitted …]\n", finished.omitted_bytes)).unwrap();
    assert!(head.starts_with("HEAD\né\n") && tail.ends_with("é\nTAIL\n") && finished.output.len() <= 1000);
    assert_eq!([live.len(), head.len() + finished.omitted_bytes as usize + tail.len()], [18_000_010; 2]);
    let spool = project.read("d/spool");
    assert!(spool.starts_with(head) && spool.ends_with("was not kept.]\n") && spool.len() as u64 <= SPOOL_LIMIT);
}

#[tokio::test]
async fn a_spool_appears_once_the_output_outgrows_the_budget() {
    let project = Project::new(&[]);
    let spool = project.root.join("d/spool");
    run(shell("printf %0100d 0").budget(100).spool(&spool)).await;
    assert!(!project.root.join("d").exists());
    let (_, live) = run(shell("echo é; sleep 0.05; printf %098d 0").budget(100).spool(&spool)).await;
    assert_eq!((live.len(), project.read("d/spool")), (101, live));
}

#[tokio::test]
async fn a_spool_from_the_start_can_be_read_while_the_process_runs() {
    let project = Project::new(&[]);
    let process = shell("echo up; sleep 300").spool_from_start(project.root.join("spool")).spawn().unwrap();
    assert_eq!(project.read("spool"), "");
    let (cancel, mut seen) = (CancellationToken::new(), String::new());
    let mut on_output = |_: &str| {
        seen = project.read("spool");
        cancel.cancel();
    };
    process.run(Some(PATIENCE), &cancel, &mut on_output).await;
    assert_eq!(seen, "up\n");
}

#[tokio::test]
async fn a_server_that_fails_leaves_its_error_and_code() {
    let mut server = shell("echo broken >&2; exit 3").spawn_server().unwrap();
    let mut error = String::new();
    server.stderr.read_to_string(&mut error).await.unwrap();
    assert_eq!((server.guard.wait().await, &*error), (Exit::Code(3), "broken\n"));
}

#[tokio::test]
async fn a_lingering_child_is_ended_and_reported() {
    let detached = "perl -MPOSIX -e 'setsid; mkdir q(up); sleep 300' & until [ -d up ]; do :; done";
    for line in ["sleep 300 & :", "sleep 300 >/dev/null 2>&1 & :", detached] {
        let lifeline = Lifeline::new();
        let (finished, _) =
            run(Launch::shell(format!("exec 3>lifeline; {line}; echo up"), &lifeline.project.root)).await;
        assert_eq!((finished.exit, &*finished.output, finished.left_running), (Exit::Code(0), "up\n", true), "{line}");
        lifeline.assert_closes();
    }
}

#[tokio::test]
async fn a_daemon_that_has_detached_outlives_its_command() {
    let lifeline = Lifeline::new();
    let daemon =
        "perl -MPOSIX -e 'setsid; close STDOUT; select undef, undef, undef, 0.01 until -d q(go); mkdir q(done)'";
    let line = format!("exec 3>lifeline; (exec {daemon} 2>/dev/null &) | cat");
    let root = lifeline.project.root.clone();
    assert!(!run(Launch::shell(line, &root)).await.0.left_running);
    run(Launch::shell("mkdir go; until [ -d done ]; do sleep 0.01; done", &root)).await;
    assert!(root.join("done").exists());
    lifeline.assert_closes();
}

#[tokio::test]
async fn a_timeout_ends_the_whole_tree() {
    let lifeline = Lifeline::new();
    let process = lifeline.launch("wait").spawn().unwrap();
    let finished = process.run(Some(Duration::from_millis(300)), &CancellationToken::new(), &mut |_| {}).await;
    assert_eq!(finished.exit, Exit::TimedOut);
    lifeline.assert_closes();
}

#[tokio::test]
async fn cancelling_ends_the_whole_tree_after_it_has_cleaned_up() {
    let lifeline = Lifeline::new();
    let process = lifeline.launch("trap 'echo cleaned; mkdir done; exit' TERM; printf ready; wait").spawn().unwrap();
    let cancel = CancellationToken::new();
    // Blocking the runtime after the request to end keeps a busy machine from using up the short grace.
    let hold = async {
        cancel.cancelled().await;
        tokio::task::yield_now().await;
        let started = Instant::now();
        while !lifeline.project.root.join("done").exists() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
    };
    let mut on_output = |_: &str| cancel.cancel();
    let (finished, ()) = tokio::join!(biased; process.run(Some(PATIENCE), &cancel, &mut on_output), hold);
    assert_eq!((finished.exit, &*finished.output), (Exit::Cancelled, "readycleaned\n"));
    lifeline.assert_closes();
}

#[tokio::test]
async fn a_flood_can_be_cancelled() {
    assert_eq!(interrupt(shell("trap '' TERM; yes")).await.exit, Exit::Cancelled);
}

#[tokio::test]
async fn dropping_a_run_ends_the_whole_tree() {
    let lifeline = Lifeline::new();
    let (ready, never) = (CancellationToken::new(), CancellationToken::new());
    let mut on_output = |_: &str| ready.cancel();
    let running = lifeline.launch("echo ready; wait").spawn().unwrap().run(None, &never, &mut on_output);
    assert_eq!(ready.run_until_cancelled(running).await, None);
    lifeline.assert_closes();
}

/// The test runs itself as the host, which has keys in its environment and is killed by its own command.
#[tokio::test]
async fn a_host_passes_on_no_key_and_leaves_no_process_when_killed() {
    if std::env::var_os("ACT_AS_HOST").is_some() {
        let mut server = Launch::shell(Lifeline::line("echo; wait"), ".").spawn_server().unwrap();
        server.stdout.read_u8().await.unwrap();
        run(Launch::shell(Lifeline::line("env >seen; kill -9 $PPID; wait"), ".")).await;
        return;
    }
    let lifeline = Lifeline::new();
    let mut host = Command::new(std::env::current_exe().unwrap());
    host.arg("leaves_no_process_when_killed").env("ACT_AS_HOST", "1").current_dir(&lifeline.project.root);
    host.envs(["HARNESS_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, "hush-7d41")));
    assert_eq!(host.output().unwrap().status.code(), None);
    let seen = lifeline.project.read("seen");
    assert!(seen.contains("ACT_AS_HOST=1") && !seen.contains("hush-7d41"));
    lifeline.assert_closes();
}
