//! A real terminal, which controls the session of the host that runs on it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use harness_testkit::wait_until;
use rustix::fs::{Mode, OFlags};
use rustix::pty;

pub struct Terminal {
    /// `None` once the terminal has closed.
    keys: Option<File>,
    screen: Vec<u8>,
    host: Child,
}

impl Terminal {
    pub fn run(command: &mut Command) -> Self {
        Self::run_with(command, |_| {})
    }

    /// All three streams are the terminal, except those that `redirect` changes.
    pub fn run_with(command: &mut Command, redirect: impl FnOnce(&mut Command)) -> Self {
        let keys = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&keys, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&keys).and_then(|()| pty::unlockpt(&keys)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = rustix::fs::open(pty::ptsname(&keys, []).unwrap(), flags, Mode::empty()).unwrap();
        rustix::io::ioctl_fionbio(&keys, true).unwrap();
        let stream = || Stdio::from(device.try_clone().unwrap());
        redirect(command.stdin(stream()).stdout(stream()).stderr(stream()));
        let host = in_own_session(command, Some(device)).spawn().unwrap();
        Self { keys: Some(keys.into()), screen: Vec::new(), host }
    }

    /// Types, waits until the screen shows something new, and returns the screen up to there.
    #[track_caller]
    pub fn type_until(&mut self, typed: &str, shown: &str) -> String {
        let keys = self.keys.as_mut().unwrap();
        keys.write_all(typed.as_bytes()).unwrap();
        let find = |screen: &[u8]| screen.windows(shown.len()).position(|part| part == shown.as_bytes());
        wait_until(shown, || {
            // It fails whenever there is no more to read.
            let _ = keys.read_to_end(&mut self.screen);
            find(&self.screen).is_some()
        });
        let end = find(&self.screen).unwrap() + shown.len();
        String::from_utf8(self.screen.drain(..end).collect()).unwrap()
    }

    /// What closing the window does.
    pub fn close(&mut self) {
        self.keys = None;
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the host to end", || self.host.try_wait().unwrap().is_some());
        self.host.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.host.kill();
        let _ = self.host.wait();
    }
}

/// Keeps the process from the terminal that the tests run in.
pub fn in_own_session(command: &mut Command, terminal: Option<OwnedFd>) -> &mut Command {
    let enter = move || {
        rustix::process::setsid()?;
        Ok(terminal.as_ref().map_or(Ok(()), rustix::process::ioctl_tiocsctty)?)
    };
    #[expect(unsafe_code, reason = "a process can only start its own session")]
    // SAFETY: `enter` makes two system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(enter)
    }
}
