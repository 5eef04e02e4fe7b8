//! Typing at a Windows console.

use std::fs::File;
use std::os::windows::{io::AsRawHandle, process::CommandExt};
use std::process::{Command, Stdio};

use windows_sys::Win32::System::Console::{INPUT_RECORD, KEY_EVENT, WriteConsoleInputW};

use crate::kit::*;

fn type_at(console: &File, text: &str) {
    for character in text.encode_utf16() {
        let mut record = INPUT_RECORD { EventType: KEY_EVENT as u16, ..Default::default() };
        record.Event.KeyEvent.bKeyDown = 1;
        record.Event.KeyEvent.wRepeatCount = 1;
        // Enter's key code is its character.
        record.Event.KeyEvent.wVirtualKeyCode = if character == 13 { 13 } else { 0 };
        record.Event.KeyEvent.uChar.UnicodeChar = character;
        #[expect(unsafe_code, reason = "nothing else can press a key")]
        // SAFETY: The handle is open, and both pointers outlive the call.
        let is_written = unsafe { WriteConsoleInputW(console.as_raw_handle(), &record, 1, &mut 0) };
        assert_ne!(is_written, 0);
    }
}

/// The test runs itself to get a console of its own.
#[test]
fn a_yes_typed_ahead_answers_nothing() {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    if std::env::var_os("HAS_OWN_CONSOLE").is_none() {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.arg("console::a_yes_typed_ahead").env("HAS_OWN_CONSOLE", "1").creation_flags(CREATE_NO_WINDOW);
        return assert_has(Process::start(&mut test).finish("").stdout, &["ok. 1 passed"]);
    }
    let console = File::options().read(true).write(true).open("CONIN$").unwrap();
    let (project, gate) = (Project::new(), Gate::default());
    let server = Server::start(script![write_call("no.txt", "a").held(&gate), write_call("yes.txt", "a"), done()]);
    let screen = File::create(project.root.join("../screen")).unwrap();
    let mut command = project.command(&server, &["run", "Go."]);
    let mut host = command.stdin(console.try_clone().unwrap()).stdout(Stdio::null()).stderr(screen).spawn().unwrap();
    gate.wait_until_reached();
    type_at(&console, "y\ry");
    gate.open();
    for (question, answer) in [(1, "n\r"), (2, "y\r")] {
        wait_until("the question", || project.read("../screen").matches("Apply?").count() >= question);
        type_at(&console, answer);
    }
    assert!(host.wait().unwrap().success());
    assert_eq!(["no.txt", "yes.txt"].map(|name| project.root.join(name).exists()), [false, true]);
}
