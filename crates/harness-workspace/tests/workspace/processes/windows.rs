use std::{
    fs::File,
    os::windows::fs::OpenOptionsExt,
    process::Command,
    time::{Duration, Instant},
};

use harness_workspace::process::{Exit, Launch};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use super::{PATIENCE, interrupt, run, shell};
use crate::project::{Project, assert_refused};

/// A file that a command's child holds open, so that nobody can have it to themselves until the child has ended.
pub struct Lifeline(Project);

impl Lifeline {
    pub fn new() -> Self {
        Self(Project::new(&[]))
    }

    /// Starts the child, which is this test program, and goes on to `then` once it has the file.
    fn line(then: &str) -> String {
        let program = std::env::current_exe().unwrap().display().to_string().replace('\'', "''");
        format!(
            "$env:HOLD_LIFELINE = 1; \
             $start = [Diagnostics.ProcessStartInfo]::new('{program}', 'a_timeout_ends_the_whole_tree'); \
             $start.UseShellExecute = $false; $start.RedirectStandardOutput = $true; \
             $child = [Diagnostics.Process]::Start($start); \
             while (-not (Test-Path lifeline)) {{ Start-Sleep -Milliseconds 10 }}; {then}"
        )
    }

    pub fn launch(&self, then: &str) -> Launch {
        Launch::shell(Self::line(then), &self.0.root)
    }

    #[track_caller]
    pub fn assert_closes(self) {
        let started = Instant::now();
        while File::options().read(true).share_mode(0).open(self.0.root.join("lifeline")).is_err() {
            assert!(started.elapsed() < PATIENCE, "a process outlived its command");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

#[tokio::test]
async fn reports_output_in_order_and_how_it_ended() {
    let (finished, live) = run(shell("echo 1; [Console]::Error.WriteLine(2); echo 3; exit 37")).await;
    assert_eq!((finished.exit, &*finished.output, &*live), (Exit::Code(37), "1\n2\n3\n", "1\n2\n3\n"));
    assert!(!finished.left_running);
    let (separate, _) = run(shell("echo out; [Console]::Error.WriteLine('error')").separate_stderr()).await;
    assert_eq!((separate.exit, &*separate.output, &*separate.stderr), (Exit::Code(0), "out\n", "error\n"));
}

#[tokio::test]
async fn the_last_command_decides_the_exit_code() {
    for (line, code) in [("cmd /c exit 5 # a comment", 5), ("cmd /c exit 5; echo fine", 0), ("Get-Item absent", 1)] {
        assert_eq!(run(shell(line)).await.0.exit, Exit::Code(code), "{line}");
    }
}

#[tokio::test]
async fn quotes_and_any_script_arrive_and_return_unchanged() {
    let (finished, _) = run(shell("echo 'é 日本  \"a b\" \\\"c\\ %PATH% ^&'\necho \"two  $(1 + 1)\\\"")).await;
    assert_eq!(finished.output, "é 日本  \"a b\" \\\"c\\ %PATH% ^&\ntwo  2\\\n");
}

#[tokio::test]
async fn input_never_hangs() {
    assert_eq!(run(shell("Read-Host")).await.0.exit, Exit::Code(1));
    let input = "x".repeat(1 << 20);
    assert_eq!(run(shell("[Console]::In.ReadToEnd().Length").stdin(input.as_str())).await.1, "1048576\n");
    assert_eq!(run(shell("exit 0").stdin(input)).await.0.exit, Exit::Code(0));
}

#[tokio::test]
async fn input_is_read_as_utf8() {
    let (finished, _) = run(shell("[Console]::In.ReadToEnd()").stdin("é 日本")).await;
    assert_eq!(finished.output, "é 日本\n");
}

#[tokio::test]
async fn a_batch_file_is_found_on_the_path_but_never_in_the_project() {
    let project = Project::new(&[("../tools/greet.cmd", "@echo hello %1\r\n"), ("greet.cmd", "@echo planted\r\n")]);
    let greet = |path: &std::path::Path| Launch::program("greet", ["you"], &project.root).env("PATH", path);
    assert_eq!(run(greet(&project.root.with_file_name("tools"))).await.0.output, "hello you\n");
    assert_refused(greet(".".as_ref()).spawn().map(drop), "Could not start greet");
}

#[tokio::test]
async fn a_lingering_child_is_ended_and_reported() {
    let lifeline = Lifeline::new();
    let (finished, _) = run(lifeline.launch("echo up")).await;
    assert_eq!((finished.exit, &*finished.output, finished.left_running), (Exit::Code(0), "up\n", true));
    lifeline.assert_closes();
}

/// This test is also the child that holds a lifeline.
#[tokio::test]
async fn a_timeout_ends_the_whole_tree() {
    if std::env::var_os("HOLD_LIFELINE").is_some() {
        let _held = File::create("lifeline").unwrap();
        return std::thread::sleep(5 * PATIENCE);
    }
    let lifeline = Lifeline::new();
    let process = lifeline.launch("Start-Sleep 300").spawn().unwrap();
    let started = Instant::now();
    while !lifeline.0.root.join("lifeline").exists() && started.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(5));
    }
    let finished = process.run(Some(Duration::from_millis(100)), &CancellationToken::new(), &mut |_| {}).await;
    assert_eq!(finished.exit, Exit::TimedOut);
    lifeline.assert_closes();
}

#[tokio::test]
async fn cancelling_ends_the_whole_tree_even_in_a_flood() {
    let lifeline = Lifeline::new();
    assert_eq!(interrupt(lifeline.launch("while ($true) { echo y }")).await.exit, Exit::Cancelled);
    lifeline.assert_closes();
}

/// The test runs itself as the host, which has keys in its environment and ends without tidying up.
#[tokio::test]
async fn a_host_passes_on_no_key_and_leaves_no_process_when_killed() {
    if std::env::var_os("ACT_AS_HOST").is_some() {
        let report = "Set-Content seen \"$env:ACT_AS_HOST$env:HARNESS_API_KEY\"; echo ready; Start-Sleep 300";
        let mut server = Launch::shell(Lifeline::line(report), ".").spawn_server().unwrap();
        server.stdout.read_u8().await.unwrap();
        std::process::exit(9);
    }
    let lifeline = Lifeline::new();
    let mut host = Command::new(std::env::current_exe().unwrap());
    host.arg("leaves_no_process_when_killed").current_dir(&lifeline.0.root);
    // Names of variables have no case here.
    host.env("ACT_AS_HOST", "1").env("Harness_Api_Key", "hush-7d41");
    assert_eq!(host.output().unwrap().status.code(), Some(9));
    assert_eq!(lifeline.0.read("seen"), "1\r\n");
    lifeline.assert_closes();
}
