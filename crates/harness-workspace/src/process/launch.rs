use std::{
    env,
    ffi::OsString,
    io::{self, PipeReader},
    path::PathBuf,
    process::Stdio,
};

use tokio::process::{ChildStdout, Command};

use super::{
    Process, ServerGuard, ServerProcess, Shell,
    capture::{Capture, Spool},
    run::Stream,
    tree::ProcessTree,
};
use crate::{Error, Masker, sandbox::Sandbox};

const DEFAULT_BUDGET_BYTES: usize = 30_000;

/// The model's keys, which no child inherits.
pub const KEY_VARIABLES: &[&str] = &["HARNESS_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];

/// What opens a password dialog, and what would make an Electron program act as Node.
const REMOVED_VARIABLES: &[&str] = &["GIT_ASKPASS", "SSH_ASKPASS", "ELECTRON_RUN_AS_NODE"];

/// Turns off pagers, prompts and editors, since no user is there to answer them.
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
    spool: Option<Spool>,
    sandbox: Option<Sandbox>,
    budget: usize,
    masker: Masker,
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
            sandbox: None,
            budget: DEFAULT_BUDGET_BYTES,
            masker: Masker::default(),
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

    /// Keeps output that may be cut or folded, up to [`SPOOL_LIMIT`](super::SPOOL_LIMIT), in a private file outside the
    /// workspace. Shorter output creates no file.
    pub fn spool(self, path: impl Into<PathBuf>) -> Self {
        Self { spool: Some(Spool::OnceLong(path.into())), ..self }
    }

    /// Like [`spool`](Self::spool), but the file is there from the start and can be read while the process runs.
    pub fn spool_from_start(self, path: impl Into<PathBuf>) -> Self {
        Self { spool: Some(Spool::FromStart(path.into())), ..self }
    }

    /// Confines the process and its descendants.
    pub fn sandbox(self, sandbox: Option<&Sandbox>) -> Self {
        Self { sandbox: sandbox.cloned(), ..self }
    }

    /// Bounds the output that the result keeps.
    pub fn budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Masks output that has to be cut, since half a secret cannot be recognised afterwards.
    pub fn masker(self, masker: Masker) -> Self {
        Self { masker, ..self }
    }

    /// Starts the process. This must be called within a Tokio runtime.
    pub fn spawn(self) -> Result<Process, Error> {
        self.spawn_as(Self::start)
    }

    /// Starts a long-lived process whose streams are the caller's. This must be called within a Tokio runtime.
    pub fn spawn_server(self) -> Result<ServerProcess, Error> {
        self.spawn_as(|_, mut command| {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut tree = ProcessTree::spawn(command)?;
            let (stdin, stdout, stderr) = tree.take_streams().ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(ServerProcess { stdin, stdout, stderr, guard: ServerGuard(tree) })
        })
    }

    fn spawn_as<T>(self, start: impl FnOnce(Self, Command) -> io::Result<T>) -> Result<T, Error> {
        if !self.cwd.is_dir() {
            return Err(Error::NotFolder { path: self.cwd.display().to_string() });
        }
        let program = self.program.clone();
        self.command().and_then(|command| start(self, command)).map_err(Error::io("start", program.display()))
    }

    fn command(&self) -> io::Result<Command> {
        let program = self.locate()?;
        #[expect(clippy::disallowed_methods, reason = "this is the one way to start a process")]
        let mut command = match &self.sandbox {
            Some(sandbox) => sandbox.command(&program, &self.cwd)?,
            None => Command::new(program),
        };
        command.args(&self.arguments).current_dir(&self.cwd);
        for name in KEY_VARIABLES.iter().chain(REMOVED_VARIABLES) {
            command.env_remove(name);
        }
        command.envs(UNATTENDED.iter().copied()).envs(self.variables.iter().cloned());
        Ok(command)
    }

    /// Windows itself tries only `.exe`, but programs such as `npx` are scripts with another extension of PATHEXT.
    fn locate(&self) -> io::Result<PathBuf> {
        if !cfg!(windows) {
            return Ok(self.program.clone().into());
        }
        let given = self.variables.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let path = given.map(|(_, value)| value.clone()).or_else(|| env::var_os("PATH")).unwrap_or_default();
        // A relative entry would let a project supply the program.
        let path = env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute())).ok();
        which::which_in(&self.program, path, &self.cwd).map_err(|_| io::ErrorKind::NotFound.into())
    }

    fn start(self, mut command: Command) -> io::Result<Process> {
        command.stdin(if self.stdin.is_some() { Stdio::piped() } else { Stdio::null() });

        let (reader, writer) = io::pipe()?;
        let (error_reader, error_writer) = match self.separate_stderr {
            true => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
            false => (None, writer.try_clone()?),
        };
        command.stdout(writer).stderr(error_writer);
        let output =
            Stream::new(Some(asynchronous(reader)?), Capture::new(self.budget, self.spool, self.masker.clone()));
        let errors =
            Stream::new(error_reader.map(asynchronous).transpose()?, Capture::new(self.budget, None, self.masker));
        Ok(Process {
            tree: ProcessTree::spawn(command)?,
            input: self.stdin.unwrap_or_default(),
            output,
            errors,
            sandbox: self.sandbox,
        })
    }
}

fn asynchronous(reader: PipeReader) -> io::Result<ChildStdout> {
    #[cfg(unix)]
    let reader = std::os::fd::OwnedFd::from(reader);
    #[cfg(windows)]
    let reader = std::os::windows::io::OwnedHandle::from(reader);
    ChildStdout::from_std(reader.into())
}
