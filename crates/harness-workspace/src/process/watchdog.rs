//! Ends commands that a Unix process group cannot: those that outlive a killed host, and those that leave the group.
//!
//! One idle `sh` reads a pipe from the host, and the system closes that pipe however the host ends. Every command
//! carries a mark in its environment, which its descendants inherit even when they start a new session.

use std::{
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{self, Child, Stdio},
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::UNIX_EPOCH,
};

/// Each host has its own variable, so a host that a command starts leaves our mark in place.
static VARIABLE: LazyLock<String> = LazyLock::new(|| {
    format!("HARNESS_TREE_{}_{}", process::id(), UNIX_EPOCH.elapsed().unwrap_or_default().as_micros())
});
static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

/// One command's registration with the watchdog.
pub(super) struct Registration {
    number: u64,
    group: Option<u32>,
}

impl Registration {
    /// Marks a command that is about to start. The watchdog runs from now on.
    pub fn mark(command: &mut tokio::process::Command) -> io::Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        command.env(&*VARIABLE, format!("{number}."));
        send("").map(|()| Self { number, group: None })
    }

    /// Covers the members of the group that clear their environment.
    pub fn follow_group(&mut self, group: Option<u32>) {
        self.group = group;
        self.tell_of_group("watch");
    }

    pub fn kill_marked(&self) {
        tell("kill", self.number);
    }

    fn tell_of_group(&self, verb: &str) {
        if let Some(group) = self.group {
            tell(verb, group.into());
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // The system may reuse the group's id for an unrelated process.
        self.tell_of_group("forget");
    }
}

fn tell(verb: &str, number: u64) {
    if let Err(error) = send(&format!("{verb} {number}\n")) {
        tracing::warn!(%error, "could not reach the process watchdog");
    }
}

/// Starts the watchdog first if it is not running.
fn send(line: &str) -> io::Result<()> {
    let mut slot = crate::lock(&WATCHDOG);
    if !slot.as_mut().is_some_and(|watchdog| matches!(watchdog.try_wait(), Ok(None))) {
        *slot = Some(start()?);
    }
    slot.as_mut()
        .and_then(|watchdog| watchdog.stdin.as_mut())
        .ok_or(io::ErrorKind::BrokenPipe)?
        .write_all(line.as_bytes())
}

fn start() -> io::Result<Child> {
    #[expect(clippy::disallowed_methods, reason = "the watchdog has to outlive the host")]
    let mut command = process::Command::new("/bin/sh");
    command.args(["-c", include_str!("watchdog.sh"), "harness-watchdog", &VARIABLE]);
    command.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/").process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}
