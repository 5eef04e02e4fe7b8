use std::{
    ffi::OsString,
    io::{self, PipeReader},
    path::PathBuf,
    process::Stdio,
};

use tokio::process::{ChildStdout, Command};

use super::{Process, Shell, capture::Capture, run::Stream, tree::Tree};
use crate::Error;

const DEFAULT_BUDGET_BYTES: usize = 30_000;

/// The host's keys, what opens a password dialog, and what would make an Electron program act as Node.
const REMOVED_VARIABLES: &[&str] =
    &["HARNESS_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GIT_ASKPASS", "SSH_ASKPASS", "ELECTRON_RUN_AS_NODE"];

/// Nobody is there to answer a pager, a prompt or an editor.
const UNATTENDED: &[(&str, &str)] = &[
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("AWS_PAGER", ""),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // Git goes on with the message that it prepared, and refuses an empty one.
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("DEBIAN_FRONTEND", "noninteractive"),
    ("PYTHONUNBUFFERED", "1"),
];

/// A process to start. It gets no terminal, no API key, and no input unless some is given.
#[derive(Debug, Clone)]
#[must_use]
pub struct Launch {
    program: OsString,
    arguments: Vec<OsString>,
    cwd: PathBuf,
    variables: Vec<(OsString, OsString)>,
    stdin: Option<Vec<u8>>,
    separate_stderr: bool,
    spool: Option<PathBuf>,
    budget: usize,
}

impl Launch {
    /// A command line for [`Shell::system`].
    pub fn shell(line: impl AsRef<str>, cwd: impl Into<PathBuf>) -> Self {
        let shell = Shell::system();
        Self::program(shell.program(), shell.arguments(line.as_ref()), cwd)
    }

    /// A program, whose arguments no shell reads.
    pub fn program(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        cwd: impl Into<PathBuf>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            cwd: cwd.into(),
            variables: Vec::new(),
            stdin: None,
            separate_stderr: false,
            spool: None,
            budget: DEFAULT_BUDGET_BYTES,
        }
    }

    /// Gives the process these bytes, and then the end of input.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }

    /// Sets an environment variable, overriding the defaults.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Keeps stderr out of the output and of the live text. Otherwise the two are merged in the order written.
    pub fn separate_stderr(self) -> Self {
        Self { separate_stderr: true, ..self }
    }

    /// Also writes the output, up to [`SPOOL_LIMIT`](super::SPOOL_LIMIT), to a private file outside the workspace.
    pub fn spool(self, path: impl Into<PathBuf>) -> Self {
        Self { spool: Some(path.into()), ..self }
    }

    /// Bounds the output that the result keeps.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Starts the process. This must be called within a Tokio runtime.
    pub fn spawn(self) -> Result<Process, Error> {
        if !self.cwd.is_dir() {
            return Err(Error::NotFolder { path: self.cwd.display().to_string() });
        }
        let program = self.program.clone();
        self.start().map_err(Error::io("start", program.display()))
    }

    fn start(self) -> io::Result<Process> {
        #[expect(clippy::disallowed_methods, reason = "this is the one way to start a process")]
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.cwd);
        for name in REMOVED_VARIABLES {
            command.env_remove(name);
        }
        command.envs(UNATTENDED.iter().copied()).envs(self.variables);
        command.stdin(if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() });

        let (reader, writer) = io::pipe()?;
        let (error_reader, error_writer) = match self.separate_stderr {
            true => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
            false => (None, writer.try_clone()?),
        };
        command.stdout(writer).stderr(error_writer);
        let output = Stream::new(Some(asynchronous(reader)?), Capture::new(self.budget, self.spool.as_deref()));
        let errors = Stream::new(error_reader.map(asynchronous).transpose()?, Capture::new(self.budget, None));
        Ok(Process { tree: Tree::spawn(command)?, input: self.stdin.unwrap_or_default(), output, errors })
    }
}

fn asynchronous(reader: PipeReader) -> io::Result<ChildStdout> {
    #[cfg(unix)]
    let reader = std::os::fd::OwnedFd::from(reader);
    #[cfg(windows)]
    let reader = std::os::windows::io::OwnedHandle::from(reader);
    ChildStdout::from_std(reader.into())
}
