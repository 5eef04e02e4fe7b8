//! Where the user's answers come from: stdin, unless that holds data.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::{Once, OnceLock};

use harness_protocol::Notice;

use super::screen::{self, Screen};
use super::style::Style;

const NOBODY: &str = "There is no terminal to ask at, so every question gets a no. Choose what runs unasked with \
    --mode, or pipe the answers in with --answers-on-stdin.";

/// Set once stdin is known to be data. `None` inside means that there is no terminal either.
static TERMINAL: OnceLock<Option<Terminal>> = OnceLock::new();

struct Terminal {
    keys: File,
    screen: File,
}

/// From now on stdin answers nothing. A job with neither data nor a terminal among its streams was detached on
/// purpose, and must not wait for anyone.
pub fn leave_stdin(had_data: bool) {
    #[expect(clippy::disallowed_methods, reason = "the terminal is no workspace file")]
    let open = |name| File::options().read(true).write(true).open(name).ok();
    let [keys, screen] = if cfg!(windows) { ["CONIN$", "CONOUT$"] } else { ["/dev/tty"; 2] };
    let is_attended = had_data || io::stderr().is_terminal();
    TERMINAL.get_or_init(|| Some(Terminal { keys: is_attended.then(|| open(keys))??, screen: open(screen)? }));
}

/// The terminal, when it is not stdin.
pub fn own_terminal() -> Option<&'static File> {
    Some(&TERMINAL.get()?.as_ref()?.keys)
}

/// Whether a person types the answers, and so can be asked again.
pub fn are_typed() -> bool {
    TERMINAL.get().map_or_else(|| io::stdin().is_terminal(), Option::is_some)
}

/// Shows a question on stderr, and also where it is answered if stderr leads elsewhere.
pub fn ask(question: &str) {
    let _ = screen::stderr().write_all(question.as_bytes());
    if let Some(Some(terminal)) = TERMINAL.get().filter(|_| !io::stderr().is_terminal()) {
        let _ = Screen::new(&terminal.screen).write_all(question.as_bytes());
    }
}

/// One line with its ending. It is empty at the end of input.
pub fn read_line() -> String {
    static TOLD: Once = Once::new();
    let mut line = Vec::new();
    match TERMINAL.get() {
        None => drop(io::stdin().lock().read_until(b'\n', &mut line)),
        // A terminal hands over one line for each read, so the buffer takes nothing further.
        Some(Some(terminal)) => drop(BufReader::new(&terminal.keys).read_until(b'\n', &mut line)),
        Some(None) => TOLD.call_once(|| {
            let _ = writeln!(screen::stderr());
            Style::for_stderr().print_notice(&Notice::warning(NOBODY));
        }),
    }
    // Windows PowerShell starts what it pipes with a BOM.
    String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').to_owned()
}

/// Ends the question's line with the answer, unless the terminal has shown it being typed.
pub fn echo(line: &str, answer: &str) {
    if !(are_typed() && line.ends_with('\n')) {
        let _ = writeln!(screen::stderr(), "{answer}");
    }
}
