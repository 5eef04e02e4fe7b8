//! What is typed during a run. On a terminal, only a line that was begun after a question answers it, and any other
//! is a message.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use harness_workspace::lock;

use super::answers::{self, read_line};

const GLANCE: Duration = Duration::from_millis(50);

pub struct Keyboard {
    typing: Mutex<Typing>,
    on_message: Box<dyn Fn(String) + Send + Sync>,
}

struct Typing {
    takes_messages: bool,
    is_asking: bool,
    /// The start of a line that has no end yet.
    draft: Vec<u8>,
}

impl Keyboard {
    pub fn listen(on_message: impl Fn(String) + Send + Sync + 'static) -> Arc<Self> {
        let typing = Typing { takes_messages: answers::are_typed(), is_asking: false, draft: Vec::new() };
        let keyboard = Arc::new(Self { typing: Mutex::new(typing), on_message: Box::new(on_message) });
        let listener = keyboard.clone();
        // A read that blocks would go on waiting after the job has moved to the background.
        std::thread::spawn(move || {
            while listener.glance() {
                std::thread::sleep(GLANCE);
            }
        });
        keyboard
    }

    /// Leaves further typing to the shell.
    pub fn close(&self) {
        self.typing().takes_messages = false;
    }

    /// Takes all that has been typed out of the answer's way. Call it before the question shows.
    pub fn begin_question(&self) {
        let mut typing = self.typing();
        typing.is_asking = true;
        if typing.takes_messages {
            self.take(&mut typing, &tty::everything_typed());
        }
    }

    /// The line that answers the question. It is empty at the end of input.
    pub fn answer(&self) -> String {
        if !self.typing().draft.is_empty() {
            let rest = read_line() + "\n";
            self.take(&mut self.typing(), rest.as_bytes());
            answers::ask("That line was begun before the question, so it is a message. Your answer: ");
        }
        read_line()
    }

    pub fn end_question(&self) {
        self.typing().is_asking = false;
    }

    /// Says whether to look again.
    fn glance(&self) -> bool {
        let mut typing = self.typing();
        if typing.takes_messages && !typing.is_asking {
            self.take(&mut typing, &tty::lines_typed());
        }
        typing.takes_messages
    }

    /// Lines that come together, as when pasted, are one message.
    fn take(&self, typing: &mut Typing, typed: &[u8]) {
        // Ctrl+D leaves a NUL behind.
        typing.draft.extend(typed.iter().filter(|&&byte| byte != 0));
        let end = typing.draft.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let text = String::from_utf8_lossy(typing.draft.drain(..end).as_slice()).trim().to_owned();
        if !text.is_empty() {
            (self.on_message)(text);
        }
    }

    fn typing(&self) -> MutexGuard<'_, Typing> {
        lock(&self.typing)
    }
}

#[cfg(unix)]
mod tty {
    use std::os::fd::{AsFd, BorrowedFd};

    use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcgetpgrp, tcsetattr};

    fn keys() -> BorrowedFd<'static> {
        super::answers::own_terminal().map_or(rustix::stdio::stdin(), AsFd::as_fd)
    }

    /// Nothing while the keys are someone else's: the shell's in the background, or a pager's in raw mode.
    pub fn lines_typed() -> Vec<u8> {
        let in_background = tcgetpgrp(keys()).is_ok_and(|group| group != rustix::process::getpgrp());
        let by_lines = tcgetattr(keys()).is_ok_and(|modes| modes.local_modes.contains(LocalModes::ICANON));
        if by_lines && !in_background { read_waiting() } else { Vec::new() }
    }

    /// The terminal hands over an unfinished line only in raw mode. In the background this waits for `fg`.
    pub fn everything_typed() -> Vec<u8> {
        // Until then the modes are the shell's own, and must not be the ones that are put back.
        let Ok(usual) = rustix::termios::tcdrain(keys()).and_then(|()| tcgetattr(keys())) else { return Vec::new() };
        let mut raw = usual.clone();
        raw.local_modes.remove(LocalModes::ICANON);
        (raw.special_codes[SpecialCodeIndex::VMIN], raw.special_codes[SpecialCodeIndex::VTIME]) = (0, 0);
        let _ = tcsetattr(keys(), OptionalActions::Now, &raw);
        let typed = read_waiting();
        let _ = tcsetattr(keys(), OptionalActions::Now, &usual);
        typed
    }

    fn read_waiting() -> Vec<u8> {
        let (mut typed, mut buffer) = (Vec::new(), [0; 4096]);
        while rustix::io::ioctl_fionread(keys()).is_ok_and(|waiting| waiting > 0)
            && let Ok(count) = rustix::io::read(keys(), &mut buffer)
        {
            typed.extend(&buffer[..count]);
        }
        typed
    }
}

/// A Windows console is read only at a question, and what was typed before it is dropped.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library has neither call")]
mod tty {
    use std::io::{Read, stdin};
    use std::os::windows::io::AsRawHandle;
    use std::ptr::null_mut;

    use windows_sys::Win32::System::{Console::FlushConsoleInputBuffer, Pipes::PeekNamedPipe};

    pub fn lines_typed() -> Vec<u8> {
        Vec::new()
    }

    pub fn everything_typed() -> Vec<u8> {
        let (mut input, mut waiting) = (stdin().lock(), 0);
        // SAFETY: The handle is open for as long as the process runs, and `waiting` outlives the call.
        unsafe {
            FlushConsoleInputBuffer(
                super::answers::own_terminal().map_or(input.as_raw_handle(), |it| it.as_raw_handle()),
            );
            // The terminals of Git Bash and Cygwin are pipes.
            PeekNamedPipe(input.as_raw_handle(), null_mut(), 0, null_mut(), &mut waiting, null_mut());
        }
        let _ = std::io::copy(&mut input.by_ref().take(waiting.into()), &mut std::io::sink());
        Vec::new()
    }
}
