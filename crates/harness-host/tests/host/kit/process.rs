//! A child process whose output can be read while it runs. It is killed when dropped.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use harness_testkit::wait_until;

pub struct Process {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

#[derive(Debug)]
pub struct Output {
    /// `None` when a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (stdout, stderr) = (Capture::of(child.stdout.take().unwrap()), Capture::of(child.stderr.take().unwrap()));
        Self { child, stdout, stderr }
    }

    /// A process that has ended takes no input, which its output will show.
    pub fn type_in(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref());
    }

    /// The whole lines of stdout from this byte on.
    pub fn lines_from(&self, offset: usize) -> String {
        let bytes = &self.stdout.bytes.lock().unwrap()[offset..];
        let end = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        String::from_utf8(bytes[..end].to_vec()).unwrap()
    }

    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    /// Types the last input, closes stdin, and waits for the end.
    pub fn finish(&mut self, typed: &str) -> Output {
        self.type_in(typed);
        self.child.stdin = None;
        self.wait()
    }

    /// Waits for the end with stdin still open.
    pub fn wait(&mut self) -> Output {
        wait_until("the process to end", || self.child.try_wait().unwrap().is_some());
        wait_until("its output to end", || self.stdout.reader.is_finished() && self.stderr.reader.is_finished());
        Output { code: self.child.wait().unwrap().code(), stdout: self.stdout.text(), stderr: self.stderr() }
    }

    /// What Ctrl+C sends.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    /// What a terminal sends when it closes.
    #[cfg(unix)]
    pub fn hang_up(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::HUP).unwrap();
    }

    /// Ends it with no chance to tidy up, as a crash does.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let reader = std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                shared.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}
